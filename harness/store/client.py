"""Any store, through MLflow's own client. Importing this takes seconds."""

import logging
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import sqlalchemy
from mlflow import MlflowClient
from mlflow.entities import Experiment, Metric, Param, Run
from mlflow.exceptions import MlflowException
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository
from mlflow.store.tracking.dbmodels.models import SqlRun
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore
from sqlalchemy.exc import SQLAlchemyError

from harness.api.errors import BadInput

from .backend import Details, Item, Listing, Point
from .layout import INDEXED_TAGS, Entry, Tag
from .location import Location

_CONNECT_SECONDS = 5
_REQUESTS_AT_ONCE = 8
"""Within the 10 connections that MLflow's client keeps open."""


@contextmanager
def _as_os_error() -> Iterator[None]:
    """So that others can catch it without importing MLflow."""
    try:
        yield
    except (MlflowException, SQLAlchemyError) as error:
        raise OSError(str(error)) from error


@_as_os_error()
def _persistently(request: Callable[[], Any]) -> Any:
    """A server may close an idle connection just as it is used, and MLflow then gives up."""
    try:
        return request()
    except MlflowException as error:
        if "Connection aborted" not in str(error):
            raise
    return request()


@contextmanager
def silenced() -> Iterator[None]:
    """Their messages would show credentials, and the error that follows says enough."""
    loggers = map(logging.getLogger, ("mlflow", "sqlalchemy", "urllib3"))
    levels = {logger: logger.level for logger in loggers}
    for logger in levels:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


@silenced()
@_as_os_error()
def create_tables(path: Path) -> None:
    store = SqlAlchemyStore(Location.find(path).uri, path.parent.as_uri())  # type: ignore[no-untyped-call]
    store.engine.dispose()


@silenced()
@_as_os_error()
def has_tables(location: Location) -> bool:
    """Raises if they are an older MLflow's, which opening a client would migrate unasked."""
    url = sqlalchemy.make_url(location.uri)
    # MLflow itself would try a wrong address again and again, for minutes.
    option = "timeout" if url.get_backend_name() in ("sqlite", "mssql") else "connect_timeout"
    patience = {} if option in url.query or location.database else {option: _CONNECT_SECONDS}
    engine = sqlalchemy.create_engine(url, connect_args=patience, poolclass=sqlalchemy.NullPool)
    present = set(sqlalchemy.inspect(engine).get_table_names())
    needed = set(SqlRun.metadata.tables)
    if needed & present and needed - present:
        uri = f"sqlite:///{location}" if location.database else "URI"
        raise BadInput(
            f"the store at {location} is an older MLflow's, and has been left as it is. Give "
            f"another with --tracking-uri, or back it up and run `mlflow db upgrade "
            f"{shlex.quote(uri)}`, after which the older MLflow cannot open it"
        )
    return bool(needed & present)


class Client:
    """A `Backend`, which also moves the artifacts that are on no disk of this machine."""

    @_as_os_error()
    def __init__(self, location: Location) -> None:
        self._client, self._is_server = MlflowClient(location.uri), location.is_server
        self._uri = location.uri
        if location.is_server:
            self._client.search_experiments(max_results=1)

    def call(self, method: str, *arguments: Any, **options: Any) -> Any:
        return _persistently(partial(getattr(self._client, method), *arguments, **options))

    def upload(self, entry: Entry, path: Path, into: str | None) -> None:
        """A file, or a folder's content."""
        method = "log_artifacts" if path.is_dir() else "log_artifact"
        if self._uri.startswith("databricks"):
            self.call(method, entry.run_id, str(path), into)
        else:  # the client would first ask for the run, which may not be committed yet
            repository = _persistently(
                partial(get_artifact_repository, entry.artifact_uri, self._uri)
            )
            _persistently(partial(getattr(repository, method), str(path), into))

    def batch(self) -> AbstractContextManager[object]:
        return nullcontext()

    def write_each(self, write: Callable[[Item], object], items: Sequence[Item]) -> None:
        """A run takes some ten requests, so a server is sent several runs at once."""
        threads = ThreadPoolExecutor(_REQUESTS_AT_ONCE if self._is_server else 1)
        try:
            list(threads.map(write, items))
        finally:
            threads.shutdown(cancel_futures=True)

    def entries(self, key: str | None) -> Iterator[Entry]:
        condition = f"tags.`{Tag.KEY}` = '{key}'" if key else f"tags.`{Tag.FORMAT}` != ''"
        if ours := [each.id for each in self.experiments() if Tag.FORMAT in each.tags]:
            yield from map(_entry, self._pages("search_runs", ours, condition))

    def details(self, run_id: str) -> Details:
        run = self.call("get_run", run_id)
        milliseconds = (run.info.end_time or run.info.start_time) - run.info.start_time
        return Details(run.data.tags, run.data.params, run.data.metrics, milliseconds / 1000)

    def create_run(self, experiment_id: str, started: int, tags: Mapping[str, str]) -> Entry:
        return _entry(self.call("create_run", experiment_id, started, tags, tags[Tag.NAME]))

    def log(self, run_id: str, points: Sequence[Point], params: Mapping[str, str]) -> None:
        metrics = [Metric(*point) for point in points]
        self.call("log_batch", run_id, metrics, [Param(*param) for param in params.items()])

    def set_tag(self, run_id: str, key: str, value: str) -> None:
        self.call("set_tag", run_id, key, value)

    def set_status(self, run_id: str, status: str, ended: int) -> None:
        self.call("set_terminated", run_id, status, ended)

    def delete_run(self, run_id: str) -> None:
        self.call("delete_run", run_id)

    def experiments(self) -> Iterator[Listing]:
        return map(_listing, self._pages("search_experiments"))

    def experiment(self, experiment_id: str) -> Listing:
        return _listing(self.call("get_experiment", experiment_id))

    def experiment_named(self, name: str) -> Listing | None:
        found = self.call("get_experiment_by_name", name)
        return _listing(found) if found else None

    def create_experiment(self, name: str, home: str | None, tags: Mapping[str, str]) -> str | None:
        try:
            return str(self.call("create_experiment", name, home, tags))
        except OSError as error:
            if getattr(error.__cause__, "error_code", "") != "RESOURCE_ALREADY_EXISTS":
                raise
        return None

    def rename_experiment(self, experiment: Listing, name: str) -> None:
        if not experiment.is_active:  # MLflow renames only an active one
            self.call("restore_experiment", experiment.id)
        self.call("rename_experiment", experiment.id, name)
        if not experiment.is_active:
            self.call("delete_experiment", experiment.id)

    def set_experiment_tag(self, experiment_id: str, key: str, value: str) -> None:
        self.call("set_experiment_tag", experiment_id, key, value)

    def _pages(self, search: str, *arguments: Any) -> Iterator[Any]:
        yield from (page := self.call(search, *arguments))
        while page.token:
            yield from (page := self.call(search, *arguments, page_token=page.token))


def _entry(run: Run) -> Entry:
    info = run.info
    tags = {key: value for key, value in run.data.tags.items() if key in INDEXED_TAGS}
    return Entry(
        info.run_id, info.experiment_id, info.status, info.start_time, info.artifact_uri, tags
    )


def _listing(found: Experiment) -> Listing:
    is_active = found.lifecycle_stage == "active"
    return Listing(found.experiment_id, found.name, found.tags, is_active, found.artifact_location)
