"""Made-up results, so that the analysis is tested on known answers."""

import numpy as np
import pandas as pd

from harness.api.task import Score
from harness.store.results import RUN_COLUMNS, Results
from harness.suite.claims import Claim
from harness.suite.plan import Cell, Experiment, Method, Plan, Point

FAILS, PENDING = "fails", "pending"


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
    blank = {"keys": [""] * len(seeds), "run_ids": [], "reused": []}
    blank = {key: value for key, value in blank.items() if key in Cell.model_fields}
    defaults = {"description": "", "note": "", "family": "", "task": "task", "task_params": {}}
    defaults |= {"population": 10, "generations": 8, "log_every": None, "claims": []}
    made = Experiment(
        name=name,
        score=Score("error" if minimize else "speed", minimize),
        seeds=seeds,
        methods=[Method(label=label, **plain | (methods or {}).get(label, {})) for label in scores],
        points=points,
        cells=[
            Cell(method=label, point=point.label, reference_lines=lines or {}, **blank)
            for label in scores
            for point in points
        ],
        **defaults | keys,
    )
    return made, scores


def results(*experiments, extra=lambda score: {}, pictures=()):
    """`extra` gives a run's further metrics. Curves approach the final score from above."""
    rows, finals = [], {}
    for made, scores in experiments:
        for label, table in scores.items():
            for (point, seed), score in np.ndenumerate(table):
                run_id = f"{len(rows):032x}"
                row = {"experiment": made.name, "method": label, "point": made.points[point].label}
                row |= {"seed": seed, "reused": seed == 0, "run_id": run_id, "invalid": 0}
                if score == FAILS:
                    rows.append(row | {"status": "failed", "failure": "ValueError: <b>[red]boom"})
                elif score != PENDING:
                    metrics = {f"{kind}/{made.score.name}": score for kind in ("train", "test")}
                    metrics |= {"genome/parameters": 20.0 + seed} | extra(score)
                    row |= {"status": "finished", "failure": "", "score": score, "evaluations": 80}
                    rows.append(row | {"cpu_seconds": 0.5} | metrics)
                    finals[run_id] = made.generations, metrics

    def read_curves(run_id):
        generations, metrics = finals[run_id]
        decay = np.linspace(1, 0, generations) ** 4
        return np.rec.fromarrays([v + decay for v in metrics.values()], names=list(metrics))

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
