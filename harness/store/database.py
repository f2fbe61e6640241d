"""An SQLite store's file: making it, recognising its tables, and following it when it moves."""

import os
import re
import shutil
import sqlite3
import tempfile
import uuid
from contextlib import closing, suppress
from pathlib import Path

from platformdirs import user_cache_path

from harness.engine import machine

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
_KEYS_BY_RUN = {
    "metrics": 'run_uuid, "key", step, timestamp, value, is_nan',
    "latest_metrics": 'run_uuid, "key"',
    "params": 'run_uuid, "key"',
    "tags": 'run_uuid, "key"',
}
"""The large tables' primary keys, in the order in which we keep their rows."""
_PRIMARY_KEY = re.compile(r"(?<=PRIMARY KEY \()[^)]*")
_versions: dict[str, set[tuple[str]]] = {}


def connect(path: Path, patience: float = 60) -> sqlite3.Connection:
    """It starts no transaction unasked, and waits for this many seconds where others write."""
    connection = sqlite3.connect(path, timeout=patience, isolation_level=None)
    connection.execute("PRAGMA temp_store = MEMORY")  # for savepoints
    # A transaction that outgrew the cache would lock readers out until its end.
    connection.execute("PRAGMA cache_size = -32000")
    return connection


def is_known(connection: sqlite3.Connection, folder: Path) -> bool:
    """Whether the schema is the installed MLflow's, and what we use of it has not changed."""
    if os.environ.get("MLFLOW_WORKSPACE") or not _has_known_tables(connection):
        return False
    if (mlflow := _blank_name()) not in _versions:
        with closing(connect(_blank(folder))) as blank:
            _versions[mlflow] = _version(blank)
    return _version(connection) == _versions[mlflow]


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
    shutil.copyfile(_blank(artifacts.parent), draft)
    with closing(connect(draft)) as connection:  # its commit puts the whole copy on the disk
        connection.execute(
            "UPDATE experiments SET artifact_location = ? || '/' || experiment_id, "
            "creation_time = ?, last_update_time = ?",
            (artifacts.as_uri(), now(), now()),
        )
    draft.replace(path)


def _blank_name() -> str:
    return f"empty-mlflow-{machine.versions()['mlflow']}.db"


def _blank(folder: Path) -> Path:
    """An empty database of the installed MLflow's, which takes seconds to build.

    It is kept in the user's cache or, if that cannot be written to, in the store's folder.
    """
    cached, spare = (each / _blank_name() for each in (user_cache_path("harness"), folder))
    for path in filter(_is_whole, (cached, spare)):
        return path
    with suppress(OSError, sqlite3.Error):
        return _build(cached)
    return _build(spare)


def _is_whole(path: Path) -> bool:
    with suppress(OSError, sqlite3.Error):
        if path.is_file():
            with closing(connect(path)) as blank:
                return bool(_version(blank)) and [*blank.execute("PRAGMA quick_check")] == [("ok",)]
    return False


def _build(path: Path) -> Path:
    from .client import create_tables

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        create_tables(draft := Path(folder, path.name))
        with closing(connect(draft)) as connection:
            for table in _KEYS_BY_RUN if _has_known_tables(connection) else ():
                _keep_in_order_of_run(connection, table)
            connection.execute("VACUUM")
        return draft.replace(path)


def _keep_in_order_of_run(connection: sqlite3.Connection, table: str) -> None:
    """Keep each row of an empty table once, where MLflow has it in two or three indexes too.

    The columns and what is unique stay as they are, so every query of MLflow's gives the same
    answer. Its indexes stay too, but empty, since a later migration may name them.
    """
    query = "SELECT sql FROM sqlite_master WHERE tbl_name = ? AND sql NOT NULL ORDER BY type DESC"
    definition, *indexes = (sql for [sql] in connection.execute(query, [table]).fetchall())
    keys = [set(key.split(", ")) for key in _PRIMARY_KEY.findall(definition)]
    are_by_run = all(f"ON {table} (run_uuid" in sql and "WHERE" not in sql for sql in indexes)
    if are_by_run and keys == [set(_KEYS_BY_RUN[table].split(", "))]:
        connection.execute(f"DROP TABLE {table}")
        connection.execute(f"{_PRIMARY_KEY.sub(_KEYS_BY_RUN[table], definition)} WITHOUT ROWID")
        for index in indexes:
            connection.execute(f"{index} WHERE 0")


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
