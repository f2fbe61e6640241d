"""What MLflow's comparisons hold: means, intervals, and who leads."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from harness.analysis import mean_curves
from harness.analysis.stats import band
from harness.analysis.wording import count, listing
from harness.api.arrays import Array
from harness.store import notes
from harness.store.curves import load_curves, logged_generations
from harness.store.index import Index
from harness.store.layout import Artifact
from harness.store.links import link
from harness.store.members import Member, scored
from harness.store.outcomes import read_outcome
from harness.store.results import Results
from harness.store.seeds import run_params
from harness.store.summaries import Content, Summary
from harness.store.views import SWEEP_MEAN, place_of
from harness.suite.plan import Experiment, Method


class Contents:
    def __init__(self, index: Index, results: Results, experiment: Experiment) -> None:
        self._index, self._experiment = index, experiment
        self._results = replace(results, read_curves=self._read_curves)

    def of_point(self, method: Method, summary: Summary, members: Sequence[Member]) -> Content:
        experiment, index, finished = self._experiment, self._index, scored(members)
        steps = logged_generations(experiment.generations, experiment.log_every)
        bands = mean_curves(self._results, [member.run_id for member in finished], steps)
        curves = {name: each.mean for name, each in bands.items()}
        for name in (f"{kind}/{experiment.score.name}" for kind in ("train", "test")):
            if name in bands:
                curves |= {f"{name}/low": bands[name].low, f"{name}/high": bands[name].high}
        points = [
            (metric, step, float(value))
            for metric, curve in curves.items()
            for step, value in zip(steps, curve, strict=True)
        ]
        finals, seconds = _counts(summary), 0.0
        if outcomes := [read_outcome(index, index.by_id[member.run_id]) for member in finished]:
            score = band(np.array([member.score for member in finished]))
            finals |= {"score": summary.mean, "score_low": float(score.low)}
            finals["score_high"] = float(score.high)
            finals["cpu_seconds"] = float(np.mean([each["cpu_seconds"] for each in outcomes]))
            seconds = float(np.mean([each.get("seconds", 0) for each in outcomes]))
        points += [(metric, 0, value) for metric, value in finals.items()]
        note = notes.seeds_note(index, members, experiment.score, summary.lacks)
        return Content(note, points, self._params(method, summary.values), seconds)

    def of_sweep(
        self, method: Method, summary: Summary, parts: Sequence[tuple[Summary, str, list[Member]]]
    ) -> Content:
        """Each part is a point's summary, with its run's id and its seeds."""
        finals = _counts(summary) | {SWEEP_MEAN: summary.mean}
        points = [(metric, 0, value) for metric, value in finals.items()]
        for step, (part, _, _) in enumerate(parts):
            metric, axis, value = place_of(part.values)
            points += (
                [(metric, step, part.mean), (axis, step, value)]
                if axis
                else [(metric, 0, part.mean)]
            )
        rows = [
            (part.name().removeprefix(method.label), part.mean, run_id, members)
            for part, run_id, members in parts
        ]
        note = notes.sweep_note(rows, self._experiment.score, summary.lacks)
        seconds = [self._index.store.backend.details(run_id).seconds for _, run_id, _ in parts]
        return Content(note, points, self._params(method, {}), float(np.mean(seconds)))

    def description(self, experiment_id: str, shown: Sequence[Summary]) -> str:
        """The UI shows only the first line unasked, and the list of experiments shows it raw."""
        experiment = self._experiment
        seeds = sorted({each.seeds + each.failed + each.missing for each in shown})
        first = [
            notes.direction(experiment.score),
            _leader(shown, experiment.score.minimize),
            f"Methods have {seeds[0]} to {seeds[-1]} seeds." if len(seeds) > 1 else "",
            f"[Open the comparison]({link('', experiment_id)[1:]})",
        ]
        rest = (
            f"Population {experiment.population} × {count(experiment.generations, 'generation')}. "
            "Click a method for its seeds. Its Artifacts have the report, which says which "
            "differences are certain."
        )
        about = notes.plain(f"{experiment.description} {experiment.note}"[:3000])
        return "\n\n".join(filter(None, [" ".join(filter(None, first)), rest, about]))

    def _params(self, method: Method, values: Mapping[str, object]) -> dict[str, object]:
        experiment = self._experiment
        task = {**experiment.task_params, **values, **method.task}
        plugins = (method.plugin, method.params), (experiment.task, task)
        return run_params(experiment, experiment.scramble, *plugins)

    def _read_curves(self, run_id: str) -> Array:
        """Without costs, and of any run: the command's own reader knows only the command's."""
        entry = self._index.by_id[run_id]
        return self._index.store.artifacts.read(entry, Artifact.CURVES, load_curves)


def mean_of(values: Sequence[float]) -> float:
    return float(band(np.array(values)).mean) if values else np.nan


def _counts(summary: Summary) -> dict[str, float]:
    return {"seeds": summary.seeds, "failed": summary.failed, "missing": summary.missing}


def _leader(shown: Sequence[Summary], minimize: bool) -> str:
    """Reference methods see the answer, and so do not compete."""
    rivals = [each for each in shown if each.seeds and not each.is_reference]
    points, pick = {each.point for each in rivals}, min if minimize else max
    best = {point: pick(each.mean for each in rivals if each.point == point) for point in points}
    leaders = [each for each in rivals if each.mean == best[each.point]]
    if not leaders:
        return ""
    opening = "Best mean" + " besides references" * any(each.is_reference for each in shown)
    if len(points) == 1:
        names = notes.plain(listing(sorted(each.name() for each in leaders), most=3))
        return f"{opening}: {names}, {notes.figure(leaders[0].mean)}."
    wins = Counter(sorted(each.method for each in leaders)).most_common(3)
    told = listing(f"{notes.plain(method)} at {times}" for method, times in wins)
    return f"{opening}: {told} of {len(points)} points."
