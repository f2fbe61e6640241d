"""What MLflow's comparisons hold: means, intervals, and who leads."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from harness.analysis import mean_curves
from harness.analysis.stats import band
from harness.analysis.wording import count, listing
from harness.api.arrays import Array
from harness.store import notes
from harness.store.curves import load_curves, logged_generations
from harness.store.index import Index
from harness.store.layout import PUBLISHED_SECONDS, Artifact, Tag
from harness.store.links import link
from harness.store.members import Member, scored
from harness.store.outcomes import read_outcome
from harness.store.results import Results
from harness.store.seeds import planned_params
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
            for name in ("cpu_seconds", PUBLISHED_SECONDS):
                finals[name] = mean_of([each[name] for each in outcomes if name in each])
            seconds = float(
                np.mean([each["seconds"] for each in outcomes if "seconds" in each] or 0)
            )
        points += [(metric, 0, value) for metric, value in finals.items()]
        note = notes.seeds_note(index, members, experiment.score, summary.lacks)
        params = planned_params(experiment, method, summary.values)
        return Content(note, points, params, seconds, self._publishers(members))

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
        params = planned_params(self._experiment, method, {})
        publishers = self._publishers([member for _, _, members in parts for member in members])
        return Content(note, points, params, float(np.mean(seconds)), publishers)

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

    def _publishers(self, members: Sequence[Member]) -> str:
        tags = (self._index.by_id[member.run_id].tags for member in members)
        makers = Counter(each[Tag.PUBLISHED] for each in tags if Tag.PUBLISHED in each)
        return "; ".join(f"{count(times, 'run')}, {maker}" for maker, times in makers.items())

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
