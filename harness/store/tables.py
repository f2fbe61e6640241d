"""An SQLite store, through its tables: the rows that MLflow's client would write, without it.

That spares a command MLflow's import, and lets many runs share one commit. It is used only where
`database.is_known` says that the tables are those that this file was written for.
"""

import json
import sqlite3
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import itemgetter
from typing import Any

from .backend import Details, Item, Listing, Point
from .layout import INDEXED_TAGS, Entry, Tag, now

_MOST_SECONDS_UNCOMMITTED = 2.0
_SECONDS_FOR_OTHERS = 0.12
"""Others cannot write during a transaction, and SQLite has them try again every 0.1 s."""
_OURS = "workspace = 'default'"


class Tables:
    """A `Backend`. The connection must leave transactions to it."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection, self._execute = connection, connection.execute
        self._batches, self._began = 0, 0.0

    @contextmanager
    def batch(self) -> Iterator[None]:
        self._batches += 1
        try:
            yield
        finally:  # what is whole is kept even after an error, as it would be without a batch
            self._batches -= 1
            if not self._batches:
                self._connection.commit()

    def write_each(self, write: Callable[[Item], object], items: Sequence[Item]) -> None:
        with self.batch():
            for item in items:
                write(item)

    @contextmanager
    def _whole(self) -> Iterator[None]:
        """One change, of which all is kept or nothing. These do not nest."""
        with self.batch():
            is_due = time.monotonic() > self._began + _MOST_SECONDS_UNCOMMITTED
            if is_due and self._connection.in_transaction:
                self._connection.commit()
                time.sleep(_SECONDS_FOR_OTHERS)
            if not self._connection.in_transaction:
                self._execute("BEGIN IMMEDIATE")
                self._began = time.monotonic()
            self._execute("SAVEPOINT change")
            try:
                yield
            except BaseException:
                if self._connection.in_transaction:  # a full disk has rolled all of it back
                    self._execute("ROLLBACK TO change")
                raise
            self._execute("RELEASE change")

    def entries(self, key: str | None) -> Iterator[Entry]:
        wanted = ", ".join("?" * len(INDEXED_TAGS))
        rows = self._execute(
            "SELECT run_uuid, CAST(experiment_id AS TEXT), status, start_time, artifact_uri, "
            "(SELECT json_group_object(key, value) FROM tags AS own "
            f" WHERE own.run_uuid = runs.run_uuid AND +own.key IN ({wanted})) "
            "FROM runs CROSS JOIN tags USING (run_uuid) "
            "WHERE lifecycle_stage = 'active' AND key = ? AND value = coalesce(?, value)",
            (*INDEXED_TAGS, Tag.KEY if key else Tag.FORMAT, key),
        )
        for run_id, experiment_id, status, started, artifact_uri, tags in rows.fetchall():
            yield Entry(run_id, experiment_id, status, started, artifact_uri, json.loads(tags))

    def details(self, run_id: str) -> Details:
        tags, params, metrics = (
            dict(self._execute(f"SELECT key, value FROM {table} WHERE run_uuid = ?", [run_id]))
            for table in ("tags", "params", "latest_metrics")
        )
        [milliseconds] = self._one(
            "SELECT coalesce(end_time - start_time, 0) FROM runs WHERE run_uuid = ?", run_id
        )
        return Details(tags, params, metrics, milliseconds / 1000)

    def create_run(self, experiment_id: str, started: int, tags: Mapping[str, str]) -> Entry:
        run_id = uuid.uuid4().hex
        with self._whole():
            name, home, stage = self._one(
                "SELECT name, artifact_location, lifecycle_stage FROM experiments "
                "WHERE experiment_id = ?",
                experiment_id,
            )
            if stage != "active":
                raise sqlite3.IntegrityError(f"the experiment {name!r} has been deleted")
            uri = f"{home.rstrip('/')}/{run_id}"  # MLflow would add a folder, of 4 kB
            self._execute(
                "INSERT INTO runs (run_uuid, name, start_time, artifact_uri, experiment_id, "
                "source_type, source_name, entry_point_name, user_id, status, source_version, "
                "lifecycle_stage) "
                "VALUES (?, ?, ?, ?, ?, 'UNKNOWN', '', '', 'unknown', 'RUNNING', '', 'active')",
                (run_id, tags[Tag.NAME], started, uri, experiment_id),
            )
            self._put("tags", "run_uuid", run_id, tags)
        indexed = {key: tags[key] for key in INDEXED_TAGS if key in tags}
        return Entry(run_id, experiment_id, "RUNNING", started, uri, indexed)

    def log(self, run_id: str, points: Sequence[Point], params: Mapping[str, str]) -> None:
        values = "(key, value, timestamp, step, run_uuid, is_nan) VALUES (?, ?, ?, ?, ?, 0)"
        rows = sorted(((*point, run_id) for point in points), key=itemgetter(0))  # as they are kept
        with self._whole():
            self._connection.executemany(f"INSERT OR IGNORE INTO metrics {values}", rows)
            self._connection.executemany(
                f"INSERT INTO latest_metrics {values} ON CONFLICT (key, run_uuid) DO UPDATE "
                "SET value = excluded.value, timestamp = excluded.timestamp, step = excluded.step "
                "WHERE (excluded.step, excluded.value) > (step, value)",
                {row[0]: row for row in rows}.values(),
            )
            self._put("params", "run_uuid", run_id, params)

    def set_tag(self, run_id: str, key: str, value: str) -> None:
        with self._whole():
            self._put("tags", "run_uuid", run_id, {key: value})
            if key == Tag.NAME:
                self._execute("UPDATE runs SET name = ? WHERE run_uuid = ?", (value, run_id))

    def set_status(self, run_id: str, status: str, ended: int) -> None:
        self._update_run(run_id, status=status, end_time=ended)

    def delete_run(self, run_id: str) -> None:
        self._update_run(run_id, lifecycle_stage="deleted", deleted_time=now())

    def experiments(self) -> list[Listing]:
        return self._listings("lifecycle_stage", "active")

    def experiment(self, experiment_id: str) -> Listing:
        return self._listings("experiment_id", experiment_id)[0]

    def experiment_named(self, name: str) -> Listing | None:
        return next(iter(self._listings("name", name)), None)

    def create_experiment(self, name: str, home: str | None, tags: Mapping[str, str]) -> str | None:
        with self._whole():
            added = self._execute(
                "INSERT OR IGNORE INTO experiments (name, artifact_location, lifecycle_stage, "
                "creation_time, last_update_time) VALUES (?, ?, 'active', ?, ?)",
                (name, home, *[now()] * 2),
            )
            if not added.rowcount:
                return None
            self._put("experiment_tags", "experiment_id", str(added.lastrowid), tags)
        return str(added.lastrowid)

    def rename_experiment(self, experiment: Listing, name: str) -> None:
        with self._whole():
            self._execute(
                "UPDATE experiments SET name = ?, last_update_time = ? WHERE experiment_id = ?",
                (name, now(), experiment.id),
            )

    def set_experiment_tag(self, experiment_id: str, key: str, value: str) -> None:
        with self._whole():
            self._put("experiment_tags", "experiment_id", experiment_id, {key: value})

    def _one(self, query: str, value: str) -> Any:
        for row in self._execute(query, [value]).fetchall():
            return row
        raise sqlite3.IntegrityError(f"{value} has been removed from it")

    def _put(self, table: str, column: str, owner: str, pairs: Mapping[str, str]) -> None:
        self._connection.executemany(
            f"INSERT OR REPLACE INTO {table} (key, value, {column}) VALUES (?, ?, ?)",
            ((*pair, owner) for pair in pairs.items()),
        )

    def _update_run(self, run_id: str, **columns: object) -> None:
        changes = ", ".join(f"{column} = ?" for column in columns)
        with self._whole():
            self._execute(
                f"UPDATE runs SET {changes} WHERE run_uuid = ?", (*columns.values(), run_id)
            )

    def _listings(self, column: str, value: str) -> list[Listing]:
        rows = self._execute(
            "SELECT CAST(experiment_id AS TEXT), name, "
            "(SELECT json_group_object(key, value) FROM experiment_tags AS own "
            " WHERE own.experiment_id = experiments.experiment_id), "
            "lifecycle_stage = 'active', artifact_location "
            f"FROM experiments WHERE {_OURS} AND {column} = ?",
            [value],
        )
        return [
            Listing(key, name, json.loads(tags), bool(is_active), home)
            for key, name, tags, is_active, home in rows.fetchall()
        ]
