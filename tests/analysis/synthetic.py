"""Made-up results, so that the analysis is tested on known answers."""

import numpy as np
import pandas as pd

from harness.api.task import Score
from harness.reporting import draft_report, write_report
from harness.store.results import RUN_COLUMNS, Results
from harness.suite.claims import Claim
from harness.suite.plan import Cell, Experiment, Method, Plan, Point

FAILS, PENDING = "fails", "pending"
SCRIPT, FORMULA, MATH = "<script>alert(1)</script>", "=1+1", r"_é $\bad{ 50% [/red] 波"


def claim(method, relation, than, **keys):
    text = f"{method} is {relation} than {than}"
    return Claim.model_validate(
        {"text": text, "method": method, "is": relation, "than": than} | keys
    )


def experiment(scores, name="trial", sweep=None, minimize=True, lines=None, methods=None, **keys):
    """An experiment and its scores: for each label, one for each seed, or a row for each point.

    `sweep` lists each point's values. `methods` has what differs from a plain method.
    """
    scores = {label: np.atleast_2d(np.array(rows, dtype=object)) for label, rows in scores.items()}
    seeds = list(range(next(iter(scores.values())).shape[1]))
    points = [
        Point(label=",".join(f"{key}={value}" for key, value in values.items()), values=values)
        for values in sweep or [{}]
    ]
    plain = {"plugin": "some", "params": {}, "task": {}, "uses_target": False}
    defaults = {"description": "", "note": "", "family": "", "task": "task", "task_params": {}}
    defaults |= {"population": 10, "generations": 8, "log_every": None, "claims": []}
    made = Experiment(
        name=name,
        score=Score("error" if minimize else "speed", minimize),
        seeds=seeds,
        methods=[Method(label=label, **plain | (methods or {}).get(label, {})) for label in scores],
        points=points,
        cells=[
            Cell(
                method=label, point=point.label, reference_lines=lines or {}, keys=[""] * len(seeds)
            )
            for label in scores
            for point in points
        ],
        **defaults | keys,
    )
    return made, scores


def results(*experiments, extra=lambda score: {}, pictures=(), costs=True):
    """`extra` gives a run's further metrics. Curves approach the final score from the bad side."""
    rows, finals = [], {}
    for made, scores in experiments:
        for label, table in scores.items():
            for (point, seed), score in np.ndenumerate(table):
                run_id = f"{len(rows):032x}"
                row = {"experiment": made.name, "method": label, "point": made.points[point].label}
                row |= {"seed": seed, "reused": seed == 0, "run_id": run_id, "invalid": 0}
                row["published"] = ""
                if score == FAILS:
                    rows.append(row | {"status": "failed", "failure": "ValueError: <b>[red]boom"})
                elif score != PENDING:
                    metrics = {f"{kind}/{made.score.name}": score for kind in ("train", "test")}
                    metrics |= {"genome/parameters": 20.0 + seed} | extra(score)
                    row |= {"status": "finished", "failure": "", "score": score, "evaluations": 80}
                    rows.append(row | {"cpu_seconds": 0.5} | metrics)
                    finals[run_id] = made.generations, 1 if made.score.minimize else -1, metrics

    def read_curves(run_id):
        generations, sign, metrics = finals[run_id]
        decay = np.linspace(1, 0, generations) ** 4
        curves = {name: value + sign * decay for name, value in metrics.items()}
        spent = np.arange(1, generations + 1) / generations
        curves |= {"evaluations": 80 * spent, "cpu_seconds": 0.5 * spent} if costs else {}
        return np.rec.fromarrays(list(curves.values()), names=list(curves))

    manifest = Plan(
        suite="made-up",
        profile=None,
        description="Made-up results",
        command="harness run made-up",
        created="2027-01-01T00:00:00",
        versions={"python": "3.11"},
        text="# the suite's text",
        experiments=[made for made, _ in experiments],
    )
    columns = list(dict.fromkeys([*RUN_COLUMNS, *(key for row in rows for key in row)]))
    return Results(
        manifest,
        pd.DataFrame(rows, columns=columns),
        read_curves,
        lambda run_id: {"main": np.eye(4)},
        lambda run_id: list(pictures),
    )


def leaderboard(families=7, seeds=10, **keys):
    """18 methods, of which a later one is mostly worse, on a problem or a sweep in each family."""
    rng = np.random.default_rng(0)
    labels = [f"encoding-{letter}" for letter in "abcdefghijklmnop"]
    labels += [f"a-rather-long-label[preset=canonical,size={n},activation=gauss]" for n in (3, 5)]
    made = []
    for index in range(families):
        sweep = [{"splits": splits} for splits in (2, 6, 14)] if index == 2 else [{}]
        skill = np.arange(18) + rng.normal(0, 2, 18) + 6
        scores = np.abs(rng.normal(skill[:, None, None], 2, (18, len(sweep), seeds)))
        about = {"family": f"family {index}", "description": "Match a target with seams in it."}
        about["claims"] = [claim(label, "better", labels[8]) for label in labels[:5]]
        scores = dict(zip(labels, scores, strict=True))
        made.append(experiment(scores, f"task-{index}", sweep, **about | keys))
    return made


def fracture(**keys):
    """The paper's two sweeps at their full size: 6,440 runs."""
    rng, made = np.random.default_rng(0), []
    shares = {"hyperneat": 0.8, "no-hidden": 0.95, "wavelet": 0.4, "least-squares": 1}
    for name, key, points, seeds in (("noise", "noise", 11, 10), ("bisection", "splits", 15, 100)):
        fit = np.sqrt(np.arange(points))[:, None] * rng.uniform(40, 90, (points, seeds))
        scores = {
            label: share * fit * (rng.lognormal(0, 0.3, fit.shape) if share < 1 else 1)
            for label, share in shares.items()
        }
        about = {"methods": {"least-squares": {"uses_target": True}}}
        about["claims"] = [claim("wavelet", "better", "least-squares", margin="20%")]
        sweep = [{key: level} for level in range(points)]
        made.append(experiment(scores, name, sweep, **about | keys))
    return made


def written_to(found, folder, cache=None):
    return write_report(draft_report(found, cache=cache), folder)
