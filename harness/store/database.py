"""What we do to a database directly, where MLflow's client is unsafe, silent or too slow."""

import json
import shlex
import sqlite3
import uuid
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import sqlalchemy
from mlflow.store.tracking.dbmodels.models import SqlRun
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from harness.api.errors import BadInput

from .layout import INDEXED_TAGS, Entry, Tag
from .location import Location

_CONNECT_SECONDS = 5
Point = tuple[str, float, int, int]
"""A metric's key, value, timestamp and step."""


@contextmanager
def _transaction(path: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(path, timeout=60)) as connection, connection:
        yield connection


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


def create(path: Path, artifacts: Path) -> None:
    """Build the tables under another name, since a half-built store would never open again."""
    for leftover in artifacts.parent.glob("building-*"):
        leftover.unlink()
    draft = artifacts.with_name(f"building-{uuid.uuid4().hex}.db")
    store = SqlAlchemyStore(Location.find(draft).uri, artifacts.as_uri())  # type: ignore[no-untyped-call]
    store.engine.dispose()
    draft.replace(path)


def relocate(path: Path, artifacts: Path) -> None:
    """MLflow keeps absolute artifact paths. Point ours at where the folder is now."""
    home = artifacts.as_uri()
    with _transaction(path) as connection:
        moved = connection.execute(
            "SELECT experiment_id, artifact_location FROM experiments "
            "JOIN experiment_tags USING (experiment_id) "
            "WHERE key = ? AND artifact_location LIKE 'file:%-harness/artifacts' "
            "AND artifact_location != ?",
            (Tag.FORMAT, home),
        ).fetchall()
        for experiment_id, old in moved:
            connection.execute(
                "UPDATE runs SET artifact_uri = ? || substr(artifact_uri, ?) "
                "WHERE experiment_id = ? AND instr(artifact_uri, ?) = 1",
                (home, len(old) + 1, experiment_id, old),
            )
            connection.execute(
                "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                (home, experiment_id),
            )


def entries(path: Path, key: str | None) -> Iterator[Entry]:
    """Our runs. The client's search would also load every parameter and metric of each."""
    wanted = ", ".join("?" * len(INDEXED_TAGS))
    query = (
        "SELECT run_uuid, CAST(experiment_id AS TEXT), status, start_time, artifact_uri, "
        "(SELECT json_group_object(key, value) FROM tags AS own "
        f" WHERE own.run_uuid = runs.run_uuid AND own.key IN ({wanted})) "
        "FROM tags JOIN runs USING (run_uuid) "
        "WHERE lifecycle_stage = 'active' AND key = ? AND value = coalesce(?, value)"
    )
    with _transaction(path) as connection:
        for row in connection.execute(query, (*INDEXED_TAGS, Tag.KEY if key else Tag.FORMAT, key)):
            run_id, experiment_id, status, started, artifact_uri, tags = row
            yield Entry(run_id, experiment_id, status, started, artifact_uri, json.loads(tags))


def insert_points(path: Path, run_id: str, points: Iterable[Point]) -> None:
    """Add to the metrics' histories. It leaves their latest values to the client."""
    with _transaction(path) as connection:
        connection.executemany(
            "INSERT OR IGNORE INTO metrics (key, value, timestamp, step, run_uuid, is_nan) "
            "VALUES (?, ?, ?, ?, ?, 0)",
            ((*point, run_id) for point in points),
        )
