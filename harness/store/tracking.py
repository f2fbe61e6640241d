"""An open store: our runs and experiments in MLflow."""

import logging
import math
import re
import sqlite3
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from harness.api.errors import BadInput, Outage, Stopped
from harness.engine.records import printable

from . import database
from .artifacts import Artifacts, write_whole
from .layout import FORMAT, INDEXED_TAGS, READABLE_FORMATS, Entry, Tag
from .location import Location
from .locks import Locks

STORE_ERRORS = (MlflowException, SQLAlchemyError, sqlite3.Error, OSError)
_MAX_VALUE_LENGTH = 5000
_MAX_TAG_LENGTH = 8000
_MOST_NAMESAKES = 100
_PASSING = re.compile(
    "connection (refused|reset|aborted|failed)|closed the connection|terminating connection"
    "|timed out|max retries|is locked|disk is full|disk I/O|no space|quota|file too large",
    re.IGNORECASE,
)


@contextmanager
def open_store(location: Location, create: bool = True) -> Iterator["Store"]:
    """Any trouble with the store inside the block becomes `Stopped`, free of credentials."""
    loggers = {
        logging.getLogger(name): logging.getLogger(name).level
        for name in ("mlflow", "sqlalchemy", "urllib3")
    }
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    has_answered = bool(location.database)
    try:
        is_there = location.is_server or (not location.is_missing and database.has_tables(location))
        if not is_there and not create:
            raise NoStore(f"there is no store at {location}; run a suite, or give --tracking-uri")
        with closing(Locks(location.folder)) as locks:
            store = Store(location, locks)
            if location.is_server:
                store.client.search_experiments(max_results=1)
            has_answered = True
            yield store
    except ModuleNotFoundError as error:
        if has_answered:
            raise
        raise BadInput(f"the store at {location} needs {error.name}; install it") from None
    except STORE_ERRORS as error:
        cause = location.redact(str(error)).partition("\n")[0][:400]
        kind = Outage if has_answered and _PASSING.search(cause) else Stopped
        advice = "" if has_answered else "\nCheck the address, the credentials and the server."
        raise kind(f"cannot use the store at {location}: {cause}{advice}") from None
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)


class NoStore(BadInput):
    """Nothing has been stored there yet."""


@contextmanager
def if_permitted() -> Iterator[None]:
    """For a change that can be left out, to what may be another user's on a shared server."""
    try:
        yield
    except STORE_ERRORS as error:
        if not re.search(r"\b403\b|PERMISSION_DENIED|Permission denied", str(error)):
            raise


class Listing(NamedTuple):
    name: str
    tags: Mapping[str, str]


class Store:
    def __init__(self, location: Location, locks: Locks) -> None:
        self.location, self.locks = location, locks
        self._home = location.folder / "artifacts"
        self._experiments: dict[str, str] = {}
        self._home.mkdir(exist_ok=True)
        with locks.store:
            if location.database:
                if location.is_missing:
                    database.create(location.database, self._home)
                database.relocate(location.database, self._home)
            if not (owner := location.folder / "owner").exists():
                write_whole(owner, uuid.uuid4().hex.encode())
            self.client: Any = MlflowClient(location.uri)
        self._owner = owner.read_text()
        self.artifacts = Artifacts(self.client, location)

    def entries(self, key: str | None = None) -> list[Entry]:
        """Our runs that have not been deleted, oldest first: all, or those with one key."""
        path = self.location.database
        found = sorted(database.entries(path, key) if path else self._search(key), key=_age)
        if newer := {entry.tags[Tag.FORMAT] for entry in found} - {*READABLE_FORMATS}:
            raise BadInput(
                f"the store at {self.location} has format {max(newer)}, and this harness reads "
                f"up to format {FORMAT}; upgrade the harness"
            )
        return found

    def owns(self, entry: Entry) -> bool:
        """Whether the run's checkpoint and lock are ours, rather than another machine's."""
        return bool(self.location.database) or entry.tags.get(Tag.OWNER) == self._owner

    def experiment_id(self, name: str) -> str:
        """If another user has that name, or its files are out of reach, `name (2)` and so on."""
        for number in range(1, _MOST_NAMESAKES) if name not in self._experiments else ():
            candidate = printable(name if number == 1 else f"{name} ({number})")
            with self.locks.store, if_permitted():
                if found := self._usable_experiment(candidate):
                    self._experiments[name] = found
                    break
        if name not in self._experiments:
            raise Stopped(f"the store at {self.location} does not let you create an experiment")
        return self._experiments[name]

    def existing_experiment(self, name: str) -> str | None:
        """Its id, without making it."""
        if name in self._experiments:
            return self._experiments[name]
        with if_permitted():
            found = self.client.get_experiment_by_name(printable(name))
            if found and found.lifecycle_stage == "active":
                return str(found.experiment_id)
        return None

    def forget_experiment(self, name: str) -> None:
        """For when the name may have passed to another."""
        self._experiments.pop(name, None)

    def set_experiment_tag(self, experiment_id: str, key: str, value: str) -> None:
        self.client.set_experiment_tag(experiment_id, key, printable(value))

    def create_run(self, experiment: str, name: str, kind: str, tags: Mapping[str, str]) -> Entry:
        tags = {Tag.FORMAT: str(FORMAT), Tag.KIND: kind, Tag.OWNER: self._owner, **tags}
        tags = {key: _fitted(value, _MAX_TAG_LENGTH) for key, value in tags.items()}
        now = time.time_ns() // 1_000_000
        return _entry(
            self.client.create_run(self.experiment_id(experiment), now, tags, printable(name)[:250])
        )

    def log(
        self,
        entry: Entry,
        points: Iterable[tuple[str, int, float]] = (),
        params: Mapping[str, Any] | None = None,
    ) -> None:
        """Log `(key, step, value)` points in order of step. Logging one again changes nothing."""
        # MLflow takes a point for a new one unless its timestamp is the same too.
        rows = [
            (legal_key(key), value, entry.started + step, step)
            for key, step, value in points
            if math.isfinite(value)
        ]
        if self.location.database:
            latest = {row[0]: row for row in rows}
            history = [row for row in rows if row is not latest[row[0]]]
            database.insert_points(self.location.database, entry.run_id, history)
            rows = list(latest.values())
        self.client.log_batch(
            entry.run_id,
            [Metric(*row) for row in rows],
            [Param(legal_key(key), _fitted(value)) for key, value in (params or {}).items()],
        )

    def set_tag(self, entry: Entry, key: str, value: str) -> None:
        self.client.set_tag(entry.run_id, key, _fitted(value))
        entry.tags = {**entry.tags, key: value}

    def set_status(self, entry: Entry, status: str, seconds: float | None = None) -> None:
        """`seconds` is the duration that the UI shows. By default, it is the time until now."""
        end = None if seconds is None else entry.started + math.ceil(1000 * seconds)
        self.client.set_terminated(entry.run_id, status, end)
        entry.status = status

    def seconds_of(self, run_id: str) -> float:
        info = self.client.get_run(run_id).info
        return float(info.end_time - info.start_time) / 1000

    def _usable_experiment(self, name: str) -> str | None:
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            return self._add_experiment(name)
        found: str = experiment.experiment_id
        if experiment.lifecycle_stage != "active":
            # A deleted experiment keeps its name, and only an active one can be renamed.
            self.client.restore_experiment(found)
            self.client.rename_experiment(found, f"{name} (deleted {found})")
            self.client.delete_experiment(found)
            return self._add_experiment(name)
        if not self.artifacts.can_reach(experiment.artifact_location):
            return None
        if self.location.is_server or Tag.FORMAT not in experiment.tags:  # a server may refuse
            self.client.set_experiment_tag(found, Tag.FORMAT, str(FORMAT))
        return found

    def _add_experiment(self, name: str) -> str | None:
        tags = {Tag.FORMAT: str(FORMAT), "mlflow.experimentKind": "custom_model_development"}
        home = None if self.location.is_server else self._home.as_uri()
        try:
            return str(self.client.create_experiment(name, home, tags))
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":
                raise
        # A command on another machine came first, or it is an experiment that we may not see.
        return self._usable_experiment(name) if self.client.get_experiment_by_name(name) else None

    def experiments(self) -> dict[str, Listing]:
        """Ours, by id."""
        found = (each for each in _pages(self.client.search_experiments) if Tag.FORMAT in each.tags)
        return {each.experiment_id: Listing(each.name, each.tags) for each in found}

    def _search(self, key: str | None) -> Iterator[Entry]:
        condition = f"tags.`{Tag.KEY}` = '{key}'" if key else f"tags.`{Tag.FORMAT}` != ''"
        if experiments := list(self.experiments()):
            yield from map(_entry, _pages(self.client.search_runs, experiments, condition))


def _fitted(value: object, length: int = _MAX_VALUE_LENGTH) -> str:
    return printable(value)[:length]


def _pages(search: Any, *arguments: Any) -> Iterator[Any]:
    page = search(*arguments)
    yield from page
    while page.token:
        page = search(*arguments, page_token=page.token)
        yield from page


def _entry(run: Run) -> Entry:
    info = run.info
    tags = {key: value for key, value in run.data.tags.items() if key in INDEXED_TAGS}
    return Entry(
        info.run_id, info.experiment_id, info.status, info.start_time, info.artifact_uri, tags
    )


def _age(entry: Entry) -> tuple[int, str]:
    return entry.started, entry.run_id


@lru_cache(maxsize=1024)
def legal_key(key: str) -> str:
    """MLflow allows few characters in a key, and nothing that reads as an odd path."""
    parts = re.sub(r"[^\w ./-]", "_", key[:240]).split("/")
    legal = "/".join(part if part.strip(".") else "_" for part in parts)
    return legal if legal == key else f"{legal}-{zlib.crc32(key.encode()):08x}"
