"""An SQLite store's file: making it, recognising its tables, and following it when it moves."""

import os
import shutil
import sqlite3
import tempfile
import uuid
from contextlib import closing, suppress
from importlib import metadata
from pathlib import Path

from platformdirs import user_cache_path

from .layout import Tag, now

_KEY_AND_VALUE, _POINT = "key value", "key value timestamp step is_nan run_uuid"
KNOWN_COLUMNS = {
    "experiments": "experiment_id name artifact_location lifecycle_stage creation_time "
    "last_update_time workspace",
    "experiment_tags": f"{_KEY_AND_VALUE} experiment_id",
    "runs": "run_uuid name source_type source_name entry_point_name user_id status start_time "
    "end_time source_version lifecycle_stage artifact_uri experiment_id deleted_time",
    "tags": f"{_KEY_AND_VALUE} run_uuid",
    "params": f"{_KEY_AND_VALUE} run_uuid",
    "metrics": _POINT,
    "latest_metrics": _POINT,
}
"""The tables that `Tables` reads and writes, as MLflow 3.19 has them."""
_ITS_KEY = 'PRIMARY KEY ("key", timestamp, step, run_uuid, value, is_nan)'
_KEY_BY_RUN = 'PRIMARY KEY (run_uuid, "key", step, timestamp, value, is_nan)'


def connect(path: Path, patience: float = 60) -> sqlite3.Connection:
    """It starts no transaction unasked, and waits for this many seconds where others write."""
    connection = sqlite3.connect(path, timeout=patience, isolation_level=None)
    connection.execute("PRAGMA temp_store = MEMORY")  # for savepoints
    # A transaction that outgrew the cache would lock readers out until its end.
    connection.execute("PRAGMA cache_size = -32000")
    return connection


def is_known(connection: sqlite3.Connection) -> bool:
    """Whether the schema is the installed MLflow's, and what we use of it has not changed."""
    if os.environ.get("MLFLOW_WORKSPACE") or not _has_known_tables(connection):
        return False
    with tempfile.TemporaryDirectory() as spare, closing(connect(_blank(Path(spare)))) as blank:
        return _version(connection) == _version(blank)


def _has_known_tables(connection: sqlite3.Connection) -> bool:
    triggered = connection.execute("SELECT tbl_name FROM sqlite_master WHERE type = 'trigger'")
    return not KNOWN_COLUMNS.keys() & {table for [table] in triggered} and all(
        {row[1] for row in connection.execute(f"PRAGMA table_info({table})")} == set(names.split())
        for table, names in KNOWN_COLUMNS.items()
    )


def _version(connection: sqlite3.Connection) -> set[tuple[str]]:
    """MLflow's number for the schema, and its tables' names."""
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    return {*connection.execute(f"SELECT version_num FROM alembic_version UNION {tables}")}


def create(path: Path, artifacts: Path) -> None:
    """Build the file under another name, since a half-built store would never open again."""
    for leftover in artifacts.parent.glob("building-*"):
        leftover.unlink()
    draft = artifacts.with_name(f"building-{uuid.uuid4().hex}.db")
    with tempfile.TemporaryDirectory() as spare:
        shutil.copyfile(_blank(Path(spare)), draft)
    with closing(connect(draft)) as connection:  # its commit puts the whole copy on the disk
        connection.execute(
            "UPDATE experiments SET artifact_location = ? || '/' || experiment_id, "
            "creation_time = ?, last_update_time = ?",
            (artifacts.as_uri(), now(), now()),
        )
    draft.replace(path)


def _blank(spare: Path) -> Path:
    """An empty database of the installed MLflow's, which takes seconds to build and is cached."""
    cached = user_cache_path("harness") / f"mlflow-{metadata.version('mlflow')}.db"
    with suppress(OSError, sqlite3.Error):
        if cached.is_file():
            with closing(connect(cached)) as connection:
                if _version(connection):
                    return cached
    from .client import create_tables

    create_tables(built := spare / cached.name)
    with closing(connect(built)) as connection:
        _cluster_points(connection)
    with suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cached.parent) as folder:
            with closing(connect(built)) as source, closing(connect(Path(folder, "db"))) as copy:
                source.backup(copy)
            Path(folder, "db").replace(cached)
    return built


def _cluster_points(connection: sqlite3.Connection) -> None:
    """Keep each point once and in order of run, where MLflow has a table and three indexes.

    The columns and what is unique stay as they are, so every query of MLflow's gives the same
    answer. Its indexes stay too, but empty, since a later migration may name them.
    """
    query = "SELECT sql FROM sqlite_master WHERE tbl_name = 'metrics' AND sql NOT NULL ORDER BY type DESC"  # noqa: E501
    table, *indexes = (sql for [sql] in connection.execute(query).fetchall())
    are_by_run = all("ON metrics (run_uuid" in sql and "WHERE" not in sql for sql in indexes)
    if _has_known_tables(connection) and _ITS_KEY in table and are_by_run:
        connection.execute("DROP TABLE metrics")
        connection.execute(f"{table.replace(_ITS_KEY, _KEY_BY_RUN)} WITHOUT ROWID")
        for index in indexes:
            connection.execute(f"{index} WHERE 0")
    connection.execute("VACUUM")


def relocate(connection: sqlite3.Connection, artifacts: Path) -> None:
    """MLflow keeps absolute artifact paths. Point ours at where the folder is now."""
    home = artifacts.as_uri()
    moved = connection.execute(
        "SELECT experiment_id, artifact_location FROM experiments "
        "JOIN experiment_tags USING (experiment_id) "
        "WHERE key = ? AND artifact_location LIKE 'file:%-harness/artifacts' "
        "AND artifact_location != ?",
        (Tag.FORMAT, home),
    ).fetchall()
    for experiment_id, old in moved:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            connection.execute(
                "UPDATE runs SET artifact_uri = ? || substr(artifact_uri, ?) "
                "WHERE experiment_id = ? AND instr(artifact_uri, ?) = 1",
                (home, len(old) + 1, experiment_id, old),
            )
            connection.execute(
                "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?",
                (home, experiment_id),
            )
