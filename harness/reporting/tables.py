"""The report's tables as plain text, for the terminal, the page and LaTeX alike."""

import math
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import pandas as pd

from harness.analysis.study import Study
from harness.analysis.wording import count, interval, number, plus_minus
from harness.suite.plan import Experiment

_MOST_FAILURES = 20
_EXTRAS = {"genome/parameters": "genome", "cpu_seconds": "CPU s"}


class Table(NamedTuple):
    """The first column names the rows; the others are figures."""

    header: list[str]
    rows: list[list[str]]
    caption: str


def records(table: pd.DataFrame, **equal: str) -> list[dict[Any, Any]]:
    """The rows whose columns have the given values."""
    for column, value in equal.items():
        table = table[table[column] == value]
    return table.to_dict("records")


def status(report: Study) -> str:
    finished = len(report.runs) - report.failed
    if not report.failed and not report.pending:
        return f"{count(finished, 'run')} finished."
    planned = count(len(report.runs) + report.pending, "run")
    parts = [f"{finished:,} of {planned} finished" if finished else f"none of {planned} finished"]
    parts += [f"{report.failed:,} failed"] if report.failed else []
    parts += [f"{report.pending:,} not yet run"] if report.pending else []
    return f"Partial results: {', '.join(parts)}."


def experiment_tables(report: Study, experiment: Experiment) -> list[Table]:
    rows = records(report.summary, experiment=experiment.name)
    scores = _sweep_table if len(experiment.points) > 1 else _method_table
    transfers = records(report.transfer, experiment=experiment.name)
    tables = [scores(experiment, rows)]
    if transfers:
        tables.append(_transfer_table(experiment, transfers))
    return tables


def _method_table(experiment: Experiment, rows: list[dict[str, Any]]) -> Table:
    extras = [name for name in _EXTRAS if any(math.isfinite(r.get(name, math.nan)) for r in rows)]
    body = [
        [
            row["method"],
            number(row["mean"]),
            interval(row["low"], row["high"]),
            f"{row['seeds']} (lacks {row['missing']})" if row["missing"] else str(row["seeds"]),
            *(number(row[name]) for name in extras),
        ]
        for row in rows
    ]
    header = ["method", experiment.score.name, "95% interval", "seeds"]
    place = f" at {rows[0]['point']}" if rows[0]["point"] else ""
    caption = f"Means of the final answers, as tested{place}."
    if len(experiment.seeds) == 1:
        caption += " One seed gives no interval."
    return Table(header + [_EXTRAS[name] for name in extras], body, caption)


def _sweep_table(experiment: Experiment, rows: list[dict[str, Any]]) -> Table:
    cells = {(row["method"], row["point"]): _estimate(row, experiment) for row in rows}
    methods = [method.label for method in experiment.methods]
    points = [point.label for point in experiment.points]
    caption = f"Tested {experiment.score.name}: {_estimate_caption(experiment)}."
    if len(methods) > len(points):
        body = [[method, *(cells[method, point] for point in points)] for method in methods]
        return Table(["method", *points], body, caption)
    body = [[point, *(cells[method, point] for method in methods)] for point in points]
    return Table(["point", *methods], body, caption)


def _transfer_table(experiment: Experiment, rows: list[dict[str, Any]]) -> Table:
    lines: dict[str, list[str]] = {}
    for row in rows:
        name = f"{row['method']} {row['point']}".strip()
        lines.setdefault(name, [name]).append(_estimate(row, experiment))
    metrics = dict.fromkeys(row["metric"] for row in rows)
    header = ["=".join(metric.split("/")[1].rsplit("_", 1)) for metric in metrics]
    caption = f"Transfer, with no further evolution: {_estimate_caption(experiment)}."
    return Table(["method", *header], list(lines.values()), caption)


def _estimate(row: dict[str, Any], experiment: Experiment) -> str:
    lacking = len(experiment.seeds) - row["seeds"]
    text = plus_minus(row["mean"], row["high"])
    return f"{text} (lacks {lacking})" if lacking else text


def _estimate_caption(experiment: Experiment) -> str:
    if len(experiment.seeds) == 1:
        return "one seed, which gives no interval"
    return f"the mean of {len(experiment.seeds)} seeds ± its 95% interval"


def ranking_tables(report: Study) -> dict[str, Table]:
    families = dict.fromkeys(report.ranking["family"])
    return {family: _ranking_table(records(report.ranking, family=family)) for family in families}


def _ranking_table(rows: list[dict[str, Any]]) -> Table:
    ranked = [row for row in rows if not pd.isna(row["place"])]
    body = [
        [
            f"{row['place']}. {row['method']}",
            "–".join(dict.fromkeys([str(row["best_place"]), str(row["worst_place"])])),
            f"{row['mean_rank']:.1f}"
            + ("" if math.isnan(row["low"]) else f" ({row['low']:.1f}–{row['high']:.1f})"),
            str(row["wins"]),
            number(row["parameters"]),
            number(row["cpu_seconds"]),
        ]
        for row in ranked
    ]
    caption = "No seed has been run by every method."
    if ranked:
        caption = (
            f"Ranks over {count(ranked[0]['problems'], 'problem')} and "
            f"{count(ranked[0]['seeds'], 'seed')}, with 95% intervals. Places: those that the "
            "data leave open. Wins: problems with the best mean."
        )
    if others := [row["method"] for row in rows if row["note"]]:
        caption += f" Not ranked, for lack of runs: {', '.join(others)}."
    return Table(["method", "places", "mean rank", "wins", *_EXTRAS.values()], body, caption)


def evidence_table(report: Study, claim: int) -> Table:
    body = [
        [
            row["point"],
            *(number(row[name]) for name in ("seeds", "mean", "than_mean", "difference")),
            interval(row["low"], row["high"]),
            *(number(row[name]) for name in ("effect_size", "p_true", "p_false")),
        ]
        for row in records(report.evidence[report.evidence.index == claim])
    ]
    header = ["point", "seeds", "mean", "against", "difference", "95% interval", "d"]
    caption = "These p-values are one-sided and uncorrected."
    return Table([*header, "p (holds)", "p (fails)"], body, caption)


def diagnostic_results(report: Study, experiment: Experiment) -> list[tuple[str, str]]:
    """Each diagnostic's subject and result. Methods and adjacent points that agree are joined."""
    rows = records(report.diagnostics, experiment=experiment.name)
    methods: dict[tuple[str, str, str], list[str]] = {}
    agreeing = groupby(rows, itemgetter("diagnostic", "method", "result"))
    for (name, method, result), group in agreeing:
        points = [row["point"] for row in group]
        place = f" at {' to '.join(dict.fromkeys([points[0], points[-1]]))}" if points[0] else ""
        methods.setdefault((name, place, result), []).append(method)
    return [
        (f"{name.capitalize()}{place} ({', '.join(labels)})", result)
        for (name, place, result), labels in methods.items()
    ]


def failures(report: Study) -> list[tuple[str, str]]:
    """Which runs failed, and why. Runs of one method with one cause are told together."""
    groups: dict[tuple[str, str, str], list[str]] = {}
    for run in records(report.runs, status="failed"):
        place = f"{run['point']} seed {run['seed']}".strip()
        groups.setdefault((run["experiment"], run["method"], run["failure"]), []).append(place)
    told = []
    for (experiment, method, cause), places in groups.items():
        more = f" and {len(places) - 3} more" if len(places) > 3 else ""
        told.append((f"{experiment} / {method}, {', '.join(places[:3])}{more}", str(cause)))
    if len(told) > _MOST_FAILURES:
        told[_MOST_FAILURES:] = [
            (count(len(told) - _MOST_FAILURES, "other cause"), "See runs.csv.")
        ]
    return told
