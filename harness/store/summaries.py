"""The runs that people look at in the UI: one for each method and point, with its mean curves."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api.arrays import Array
from harness.engine.records import CPU_SECONDS
from harness.suite.plan import Experiment, Method, Point
from harness.suite.runs import digest_json

from .curves import EVALUATIONS, logged_generations
from .index import Index
from .journal import flat_params
from .layout import Entry, Kind, Tag
from .links import save_view
from .tracking import if_permitted

_MOST_LINKS = 50


@dataclass(frozen=True)
class Summary:
    method: Method
    point: Point
    colour: str
    run_ids: Mapping[int, str]
    """The finished runs, by seed."""
    statistics: Mapping[str, float]
    curves: Callable[[], Mapping[str, Array]]
    """At the logged generations. Called only if the stored summary is out of date."""
    files: Mapping[str, Path]


def replace_summaries(
    index: Index, title: str, experiment: Experiment, summaries: Sequence[Summary]
) -> None:
    """Make the experiment show these summaries and no others."""
    store, name = index.store, f"{title}/{experiment.name}"
    experiment_id = store.experiment_id(name)
    save_view(store, experiment_id, experiment.score.name)
    with store.locks.store:
        known = store.entries() if store.locks.had_company() else index.of_kind(Kind.SUMMARY)
        stale = {
            entry.run_id: entry
            for entry in known
            if entry.experiment_id == experiment_id and entry.tags[Tag.KIND] == Kind.SUMMARY
        }
        current = {entry.tags[Tag.KEY]: entry for entry in stale.values() if entry.is_finished}
        # The UI lists the newest run first.
        for summary in reversed(summaries):
            labels = [summary.method.label, summary.point.label, summary.colour]
            key = digest_json([labels, summary.run_ids, experiment.seeds, experiment.log_every])
            entry = current.get(key) or _create(index, name, experiment, summary, key)
            stale.pop(entry.run_id, None)
            for relative, path in summary.files.items():
                copy = store.artifacts.stage(entry) / relative
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(path, copy)
            if summary.files:
                store.artifacts.publish(entry)
        for run_id in stale:
            with if_permitted():
                store.client.delete_run(run_id)


def _create(index: Index, name: str, experiment: Experiment, summary: Summary, key: str) -> Entry:
    store, method, point = index.store, summary.method, summary.point
    tags = {
        Tag.KEY: key,
        "experiment": experiment.name,
        "method": method.label,
        "point": point.label,
        "mlflow.runColor": summary.colour,
        "mlflow.note.content": " · ".join(_links(index, summary.run_ids)),
    }
    entry = store.create_run(name, f"{method.label} {point.label}".strip(), Kind.SUMMARY, tags)
    steps = logged_generations(experiment.generations, experiment.log_every)
    points = [
        (metric, step, float(value))
        for metric, curve in summary.curves().items()
        if metric not in (CPU_SECONDS, EVALUATIONS)
        for step, value in zip(steps, curve, strict=True)
    ]
    points += [(metric, steps[-1], float(value)) for metric, value in summary.statistics.items()]
    task = experiment.task_params | point.values | method.task
    params = {
        "population": experiment.population,
        "generations": experiment.generations,
        "scramble": experiment.scramble,
        **flat_params("encoding", method.plugin, method.params),
        **flat_params("task", experiment.task, task),
    }
    store.log(entry, points, params)
    members = "".join(f"{seed},{run_id}\n" for seed, run_id in summary.run_ids.items())
    (store.artifacts.stage(entry) / "seeds.csv").write_text(f"seed,run_id\n{members}")
    store.artifacts.publish(entry)
    store.set_status(entry, "FINISHED")
    return entry


def _links(index: Index, run_ids: Mapping[int, str]) -> Iterator[str]:
    for seed, run_id in list(run_ids.items())[:_MOST_LINKS]:
        yield f"[seed {seed}](#/experiments/{index.by_id[run_id].experiment_id}/runs/{run_id})"
    if len(run_ids) > _MOST_LINKS:
        yield "the rest are in seeds.csv"
