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
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param, Run
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from harness.api.errors import BadInput, Stopped

from . import database
from .artifacts import Artifacts, write_whole
from .layout import FORMAT, INDEXED_TAGS, Entry, Tag
from .location import Location
from .locks import Locks

STORE_ERRORS = (MlflowException, SQLAlchemyError, sqlite3.Error, OSError)
_MAX_VALUE_LENGTH = 5000


@contextmanager
def open_store(location: Location) -> Iterator["Store"]:
    """Any trouble with the store inside the block becomes `Stopped`, free of credentials."""
    loggers = {
        logging.getLogger(name): logging.getLogger(name).level for name in ("mlflow", "urllib3")
    }
    for logger in loggers:
        logger.setLevel(logging.CRITICAL)
    try:
        with closing(Locks(location.folder)) as locks:
            yield Store(location, locks)
    except STORE_ERRORS as error:
        cause = location.redact(str(error)).partition("\n")[0][:400]
        raise Stopped(f"cannot use the store at {location}: {cause}") from None
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)


class Store:
    def __init__(self, location: Location, locks: Locks) -> None:
        self.location, self.locks = location, locks
        self._home = location.folder / "artifacts"
        self._experiments: dict[str, str] = {}
        with locks.store:
            if location.database:
                if location.is_missing or not location.database.stat().st_size:
                    database.create(location.database, self._home)
                database.relocate(location.database, self._home)
            if not (owner := location.folder / "owner").exists():
                write_whole(owner, uuid.uuid4().hex.encode())
        self._owner = owner.read_text()
        try:
            self.client: Any = MlflowClient(location.uri)
        except ModuleNotFoundError as error:
            raise BadInput(f"the store at {location} needs {error.name}; install it") from None
        self.artifacts = Artifacts(self.client, location)

    def entries(self, key: str | None = None) -> list[Entry]:
        """Our runs that have not been deleted, oldest first: all, or those with one key."""
        path = self.location.database
        found = sorted(database.entries(path, key) if path else self._search(key), key=_age)
        if newer := {entry.tags[Tag.FORMAT] for entry in found} - {str(FORMAT)}:
            raise BadInput(
                f"the store at {self.location} has format {max(newer)}, and this harness reads "
                f"format {FORMAT}; upgrade the harness"
            )
        return found

    def owns(self, entry: Entry) -> bool:
        """Whether the run's checkpoint and lock are ours, rather than another machine's."""
        return bool(self.location.database) or entry.tags.get(Tag.OWNER) == self._owner

    def experiment_id(self, name: str) -> str:
        if name not in self._experiments:
            with self.locks.store:
                self._experiments[name] = self._find_experiment(name) or self._add_experiment(name)
        return self._experiments[name]

    def create_run(self, experiment: str, name: str, kind: str, tags: Mapping[str, str]) -> Entry:
        tags = {Tag.FORMAT: str(FORMAT), Tag.KIND: kind, Tag.OWNER: self._owner, **tags}
        tags = {key: value[:_MAX_VALUE_LENGTH] for key, value in tags.items()}
        now = time.time_ns() // 1_000_000
        return _entry(self.client.create_run(self.experiment_id(experiment), now, tags, name[:250]))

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
            [
                Param(legal_key(key), str(value)[:_MAX_VALUE_LENGTH])
                for key, value in (params or {}).items()
            ],
        )

    def set_tag(self, entry: Entry, key: str, value: str) -> None:
        self.client.set_tag(entry.run_id, key, value[:_MAX_VALUE_LENGTH])
        entry.tags = {**entry.tags, key: value}

    def set_status(self, entry: Entry, status: str) -> None:
        self.client.set_terminated(entry.run_id, status)
        entry.status = status

    def _find_experiment(self, name: str) -> str | None:
        experiment = self.client.get_experiment_by_name(name)
        if experiment is None:
            return None
        found: str = experiment.experiment_id
        if experiment.lifecycle_stage == "active":
            if Tag.FORMAT not in experiment.tags:
                self.client.set_experiment_tag(found, Tag.FORMAT, str(FORMAT))
            return found
        # A deleted experiment keeps its name, and only an active one can be renamed.
        self.client.restore_experiment(found)
        self.client.rename_experiment(found, f"{name} (deleted {found})")
        self.client.delete_experiment(found)
        return None

    def _add_experiment(self, name: str) -> str:
        tags = {Tag.FORMAT: str(FORMAT), "mlflow.experimentKind": "custom_model_development"}
        home = self._home.as_uri() if self.location.database else None
        try:
            return str(self.client.create_experiment(name, home, tags))
        except MlflowException:
            # A command on another machine may have come first.
            if found := self._find_experiment(name):
                return found
            raise

    def experiment_names(self) -> dict[str, str]:
        found = _pages(self.client.search_experiments)
        return {each.experiment_id: each.name for each in found if Tag.FORMAT in each.tags}

    def _search(self, key: str | None) -> Iterator[Entry]:
        condition = f"tags.`{Tag.KEY}` = '{key}'" if key else f"tags.`{Tag.FORMAT}` != ''"
        if experiments := list(self.experiment_names()):
            yield from map(_entry, _pages(self.client.search_runs, experiments, condition))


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
