"""An open store: our runs and experiments in MLflow."""

import math
import re
import sqlite3
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from harness.api.errors import BadInput, Outage, Stopped
from harness.engine.records import printable

from . import database
from .artifacts import Artifacts, write_whole
from .backend import Backend, Listing
from .layout import FORMAT, READABLE_FORMATS, Entry, Tag, now
from .location import Location
from .locks import Locks
from .tables import Tables

if TYPE_CHECKING:
    from .client import Client

STORE_ERRORS = (sqlite3.Error, OSError)
_MAX_VALUE_LENGTH = 5000
_MAX_TAG_LENGTH = 8000
_MAX_NAME_LENGTH = 250
_MOST_NAMESAKES = 100
_PASSING = re.compile(
    "connection (refused|reset|aborted|failed)|closed the connection|terminating connection"
    "|timed out|max retries|is locked|disk is full|disk I/O|no space|quota|file too large",
    re.IGNORECASE,
)


@contextmanager
def open_store(location: Location, create: bool = True) -> Iterator["Store"]:
    """Any trouble with the store inside the block becomes `Stopped`, free of credentials."""
    has_answered = bool(location.database)
    try:
        with ExitStack() as held:
            store = Store(location, held, create)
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


class Store:
    def __init__(self, location: Location, held: ExitStack, create: bool) -> None:
        """What must be closed with the store is put into `held`."""
        self.location, self._held = location, held
        self._home = location.folder / "artifacts"
        self._experiments: dict[str, str] = {}
        if not self._is_there() and not create:
            raise NoStore(f"there is no store at {location}; run a suite, or give --tracking-uri")
        self.locks = held.enter_context(closing(Locks(location.folder)))
        self._home.mkdir(exist_ok=True)
        with self.locks.store:
            if location.database and location.is_missing:
                database.create(location.database, self._home)
            self.backend: Backend = self._tables or self._client
            if location.database:
                database.relocate(self._connection, self._home)
            if not (owner := location.folder / "owner").exists():
                write_whole(owner, uuid.uuid4().hex.encode())
        self._owner = owner.read_text("ascii")
        self.artifacts = Artifacts(lambda: self._client, location)

    def _is_there(self) -> bool:
        if self.location.is_missing or self.location.is_server or self._tables:
            return not self.location.is_missing
        from .client import has_tables

        return has_tables(self.location)

    @cached_property
    def _connection(self) -> sqlite3.Connection:
        assert self.location.database
        connection = database.connect(self.location.database, self.location.patience)
        return self._held.enter_context(closing(connection))

    @cached_property
    def _tables(self) -> Tables | None:
        location = self.location
        is_known = location.database and database.is_known(self._connection, location.folder)
        return Tables(self._connection) if is_known else None

    @cached_property
    def _client(self) -> "Client":
        from .client import Client, silenced

        self._held.enter_context(silenced())
        return Client(self.location)

    def entries(self, key: str | None = None) -> list[Entry]:
        """Our runs that have not been deleted, oldest first: all, or those with one key."""
        found = sorted(self.backend.entries(key), key=lambda entry: (entry.started, entry.run_id))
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
            if (found := self.backend.experiment_named(printable(name))) and found.is_active:
                return found.id
        return None

    def forget_experiment(self, name: str) -> None:
        """For when the name may have passed to another."""
        self._experiments.pop(name, None)

    def set_experiment_tag(self, experiment_id: str, key: str, value: str) -> None:
        self.backend.set_experiment_tag(experiment_id, key, printable(value))

    def create_run(self, experiment: str, name: str, kind: str, tags: Mapping[str, str]) -> Entry:
        tags = {Tag.FORMAT: str(FORMAT), Tag.KIND: kind, Tag.OWNER: self._owner, **tags}
        tags = {key: _fitted(value, _MAX_TAG_LENGTH) for key, value in tags.items()}
        tags[Tag.NAME] = _fitted(name, _MAX_NAME_LENGTH)
        return self.backend.create_run(self.experiment_id(experiment), now(), tags)

    def log(
        self,
        entry: Entry,
        points: Iterable[tuple[str, int, float]] = (),
        params: Mapping[str, Any] | None = None,
    ) -> None:
        """Log `(key, step, value)` points in order of step. Logging one again changes nothing."""
        # MLflow takes a point for a new one unless its timestamp is the same too.
        rows = [
            (legal_key(key), float(value), entry.started + step, step)
            for key, step, value in points
            if math.isfinite(value)
        ]
        texts = {legal_key(key): _fitted(value) for key, value in (params or {}).items()}
        self.backend.log(entry.run_id, rows, texts)

    def set_tag(self, entry: Entry, key: str, value: str) -> None:
        length = _MAX_NAME_LENGTH if key == Tag.NAME else _MAX_VALUE_LENGTH
        self.backend.set_tag(entry.run_id, key, _fitted(value, length))
        entry.tags = {**entry.tags, key: value}

    def set_status(self, entry: Entry, status: str, seconds: float | None = None) -> None:
        """`seconds` is the duration that the UI shows. By default, it is the time until now."""
        ended = now() if seconds is None else entry.started + math.ceil(1000 * seconds)
        self.backend.set_status(entry.run_id, status, ended)
        entry.status = status

    def experiments(self) -> dict[str, Listing]:
        """Ours, by id."""
        return {each.id: each for each in self.backend.experiments() if Tag.FORMAT in each.tags}

    def _usable_experiment(self, name: str) -> str | None:
        found = self.backend.experiment_named(name)
        if found and not found.is_active:
            self.backend.rename_experiment(found, f"{name} (deleted {found.id})")
        if not (found and found.is_active):
            return self._add_experiment(name)
        if not self.artifacts.can_reach(found.artifact_location):
            return None
        if self.location.is_server or Tag.FORMAT not in found.tags:  # a server may refuse
            self.backend.set_experiment_tag(found.id, Tag.FORMAT, str(FORMAT))
        return found.id

    def _add_experiment(self, name: str) -> str | None:
        tags = {Tag.FORMAT: str(FORMAT), "mlflow.experimentKind": "custom_model_development"}
        home = None if self.location.is_server else self._home.as_uri()
        if added := self.backend.create_experiment(name, home, tags):
            return added
        # A command on another machine came first, or it is an experiment that we may not see.
        return self._usable_experiment(name) if self.backend.experiment_named(name) else None


def _fitted(value: object, length: int = _MAX_VALUE_LENGTH) -> str:
    return printable(value)[:length]


@lru_cache(maxsize=1024)
def legal_key(key: str) -> str:
    """MLflow allows few characters in a key, and nothing that reads as an odd path."""
    parts = re.sub(r"[^\w ./-]", "_", key[:240]).split("/")
    legal = "/".join(part if part.strip(".") else "_" for part in parts)
    return legal if legal == key else f"{legal}-{zlib.crc32(key.encode()):08x}"
