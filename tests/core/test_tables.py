"""Writing to SQLite's tables directly gives what MLflow's client gives."""

import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy
from alembic.migration import MigrationContext
from alembic.operations import Operations
from lab import Lab
from platformdirs import user_cache_path

from harness.store import database
from harness.store.client import Client
from harness.store.layout import Kind, Tag
from harness.store.tables import Tables

TWO = 'a = { plugin = "climber" }\nb = { plugin = "random-search" }'
OF_THE_MOMENT = (Tag.OWNER, Tag.COMMAND, Tag.KEY, Tag.NOTE, Tag.OWN_NOTE, Tag.SUPERSEDED)


def change(lab, statement):
    with closing(sqlite3.connect(lab.folder / "mlflow.db")) as connection, connection:
        connection.execute(statement)


def as_mlflow_reads_it(store):
    client, found = store.client, []
    for experiment in client.search_experiments(view_type=3):
        for run in client.search_runs([experiment.experiment_id], run_view_type=3):
            info, data = run.info, run.data
            curves = {
                key: [
                    (point.step, point.timestamp - info.start_time, point.value)
                    for point in client.get_metric_history(info.run_id, key)
                ]
                for key in data.metrics
                if key not in ("cpu_seconds", "memory_mb")
            }
            assert all(data.metrics[key] == max(curve)[2] for key, curve in curves.items())
            assert info.artifact_uri.startswith(f"{experiment.artifact_location}/{info.run_id}")
            tags = {k: k in OF_THE_MOMENT or v for k, v in data.tags.items()}
            state = info.run_name, info.status, info.lifecycle_stage, info.user_id
            parts = (sorted(each.items()) for each in (tags, data.params, curves))
            found.append((experiment.name, sorted(experiment.tags), *state, *parts))
    return sorted(map(repr, found))


def test_a_changed_schema_goes_through_the_client_which_writes_the_same(lab, monkeypatch):
    other = Lab(lab.folder.with_name("other"))
    shutil.copy(lab.folder / "mlflow.db", other.folder)
    change(other, "ALTER TABLE runs ADD COLUMN from_a_later_mlflow TEXT")
    monkeypatch.setenv("HARNESS_SLICE_SECONDS", "0")
    records = []
    for each, backend in ((lab, Tables), (other, Client)):
        for budget in ({"seeds": 1}, {"seeds": 2}, {"seeds": 1, "generations": 3}):
            each.write(TWO, **budget)
            each.run()
        with each.store() as store:
            assert type(store.backend) is backend
            records.append(as_mlflow_reads_it(store))
    assert records[0] == records[1] and len(records[0]) == 15


def test_a_trigger_or_another_revision_is_not_written_around(lab):
    change(lab, "CREATE TRIGGER counted AFTER INSERT ON metrics BEGIN SELECT 1; END")
    with lab.store() as store:
        assert type(store.backend) is Client
    change(lab, "DROP TRIGGER counted")
    change(lab, "UPDATE alembic_version SET version_num = 'later'")
    shutil.copy(lab.folder / "mlflow.db", lab.folder / "later.db")
    with pytest.raises(Exception, match="schema"), Lab(lab.folder, "later.db").store():
        pass


def test_a_damaged_empty_database_is_passed_over(tmp_path, empty_database, monkeypatch):
    [whole] = user_cache_path("harness").glob(database._blank_name())
    (cache := tmp_path / "cache").mkdir()
    (cache / whole.name).write_bytes(whole.read_bytes()[:-8192] + bytes(8192))
    monkeypatch.setattr(database, "user_cache_path", lambda name: cache)
    (tmp_path / "mlflow-harness").mkdir()
    shutil.copy(whole, tmp_path / "mlflow-harness")  # as where the cache cannot be written to
    with Lab(tmp_path).store() as store:
        assert store._connection.execute("PRAGMA quick_check").fetchall() == [("ok",)]


def test_a_long_batch_lets_others_write(lab, monkeypatch):
    monkeypatch.setattr("harness.store.tables._MOST_SECONDS_UNCOMMITTED", 0.1)
    with lab.store() as store, ThreadPoolExecutor(1) as other:
        entry = store.create_run("e", "busy", Kind.TRIAL, {Tag.KEY: "k"})
        with store.backend.batch():
            store.set_tag(entry, "ours", "")
            theirs = other.submit(change, lab, "UPDATE runs SET name = 'theirs'")
            while not theirs.done():
                store.set_tag(entry, "ours", "")
        theirs.result()
        assert store.client.get_run(entry.run_id).info.run_name == "theirs"


def test_a_batch_keeps_whole_changes_and_no_part_of_one(lab):
    with lab.store() as store:
        store.experiment_id("e")
        with pytest.raises(sqlite3.Error), store.backend.batch():
            entry = store.create_run("e", "kept", Kind.TRIAL, {Tag.KEY: "k"})
            store.backend.log(entry.run_id, [("lost", 1.0, 0, 0)], {"unstorable": object()})
        run = store.client.get_run(entry.run_id)
    assert run.info.run_name == "kept" and not run.data.metrics


def test_the_score_has_more_points_than_other_metrics_unless_they_are_asked_for(lab):
    for extra, counts in (("", [50, 50, 11]), ("log_every = 4", [30, 30, 30])):
        lab.write(extra=extra, seeds=1, generations=120)
        [run_id] = lab.run(fresh=True).runs["run_id"]
        with lab.store() as store:
            keys = "train/error", "test/error", "population/mean_fitness"
            curves = [store.client.get_metric_history(run_id, key) for key in keys]
        assert [len(curve) for curve in curves] == counts
        assert {curve[-1].step for curve in curves} == {120}


@pytest.mark.filterwarnings("ignore:Unnamed CHECK")  # MLflow's own
def test_the_compact_table_of_points_can_be_migrated(lab):
    lab.write(seeds=1)
    [run_id] = lab.run().runs["run_id"]
    engine = sqlalchemy.create_engine(lab.uri, poolclass=sqlalchemy.NullPool)
    with engine.begin() as connection:
        query = "SELECT sql FROM sqlite_master WHERE name = 'metrics'"
        assert "WITHOUT ROWID" in connection.exec_driver_sql(query).scalar()
        operations = Operations(MigrationContext.configure(connection))
        operations.drop_index("index_metrics_run_uuid")
        with operations.batch_alter_table("metrics", recreate="always") as table:
            table.add_column(sqlalchemy.Column("later", sqlalchemy.Text))
    with lab.store() as store:
        assert len(store.client.get_metric_history(run_id, "train/error")) == 6


def test_a_reused_command_imports_neither_mlflow_nor_matplotlib_and_draws_the_same(lab):
    lab.write(seeds=1)
    figures = lab.run(figures=True, out="out").figures["e"]
    drawn = [path.read_bytes() for path in figures]
    shutil.rmtree("out")
    script = (
        "import harness, sys; harness.run('toy.toml', out='out', quiet=True); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "pandas" in modules and not {"mlflow", "sqlalchemy", "matplotlib"} & {*modules}
    assert [path.read_bytes() for path in figures] == drawn
    for path in lab.folder.glob("mlflow-harness/drawn/*"):
        os.truncate(path, 100)
    assert len(lab.run(figures=True, out="out").figures["e"]) == len(drawn)
    lab.write('renamed = { plugin = "climber" }', seeds=1)
    assert lab.run(figures=True, out="out").figures["e"][0].read_bytes() != drawn[0]


def test_every_method_has_the_latest_report_in_one_shared_file(lab):
    lab.write(TWO, seeds=1)
    for _ in range(2):
        table = lab.run().folder / "runs.csv"
        copies = list(lab.folder.glob("mlflow-harness/artifacts/*/runs.csv"))
        assert [path.read_bytes() for path in copies] == [table.read_bytes()] * 2
        assert copies[0].samefile(copies[1]) and not copies[0].samefile(table)
