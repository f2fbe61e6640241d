"""What each of the report's tables holds."""

import math

import pandas as pd

from harness.analysis.standings import BEHIND, BEST, CLOSE
from harness.analysis.stats import LEAST_SEEDS
from harness.analysis.study import Study
from harness.analysis.wording import budget, count, interval, number, plus_minus, score_name
from harness.store.layout import PUBLISHED_SECONDS
from harness.suite.plan import Experiment

from .files import file_stem
from .layout import REFERENCE, Cells, Row, Table, matrix, records, where

_EXTRAS = {
    "genome/parameters": "genome",
    "parameters": "genome",
    "cpu_seconds": "CPU s",
    PUBLISHED_SECONDS: "published CPU s",
}


def overview_table(study: Study) -> Table:
    """Every method on every problem."""
    experiments = {each.name: each for each in study.manifest.experiments}
    cells: Cells = {}
    for row in records(study.summary):
        experiment = experiments[row["experiment"]]
        score = f"{row['metric']} {'↓' if experiment.score.minimize else '↑'}"
        problem = "\n".join(filter(None, [experiment.name, row["point"], score]))
        cells[row["method"], problem] = number(row["mean"]) + _gaps(row), _mark(row, experiment)
    marks = {mark for _, mark in cells.values()}
    caption = "Mean tested scores; ↓ means that lower is better. Bold is the best, and underlined"
    caption += " is not shown to be worse."
    if min(len(each.seeds) for each in experiments.values()) < LEAST_SEEDS:
        caption += f" With under {LEAST_SEEDS} seeds, no method can be shown to be worse."
    if REFERENCE in marks:
        caption += " Italic is a reference method, which sees the target and does not compete."
    columns = [
        "experiment",
        "point",
        "method",
        "metric",
        "mean",
        "low",
        "high",
        "seeds",
        "standing",
    ]
    about = f"{file_stem(study.manifest.suite)}-overview", f"{study.manifest.title}.", caption
    return matrix(*about, study.summary[columns], cells, best_first(study.summary))


def experiment_tables(study: Study, experiment: Experiment) -> list[Table]:
    """Its scores; then its grid of optimisers, its level and its transfers, where it has them."""
    data = where(study.summary, experiment=experiment.name)
    rows, order = records(data), best_first(data)
    tables = [_score_table(experiment, data, order)]
    if "optimizer" in data and (crossed := data[data["optimizer"].notna()]).size:
        cells = {
            (f"{row['encoding']} {row['point']}".strip(), row["optimizer"]): _score(row, experiment)
            for row in records(crossed)
        }
        caption = f"Each encoding under each optimiser: {_estimate_caption(experiment)}."
        grid = matrix(*_about(experiment, "optimizers"), caption, crossed, cells)
        tables.append(grid._replace(header=["encoding", *grid.header[1:]]))
    if "reached_level" in data and data["reached_level"].notna().any():
        cells = {
            (row["method"], row["point"] or "runs at the level"): (_reached(row), "")
            for row in rows
        }
        level = f"{experiment.level:g}"
        caption = f"The runs that reached {level}, and the mean evaluations that those took."
        tables.append(matrix(*_about(experiment, "level"), caption, data, cells, order))
    if len(transfers := where(study.transfer, experiment=experiment.name)):
        tables.append(_transfer_table(experiment, transfers, rows, order))
    return tables


def chance_table(study: Study, experiment: Experiment) -> Table:
    data = where(study.chances, experiment=experiment.name)
    order = best_first(where(study.summary, experiment=experiment.name))
    means = data.groupby(["method", "than"])["chance"].mean().to_dict()
    body = [
        [own, *(f"{means[own, other]:.0%}" if (own, other) in means else "" for other in order)]
        for own in order
    ]
    caption = "The chance that a run of the row's method beats a run of the column's"
    caption += ", averaged over the points." if len(experiment.points) > 1 else "."
    return Table(*_about(experiment, "chances"), caption, data, ["method", *order], body)


def ranking_tables(study: Study) -> dict[str, Table]:
    families = study.ranking.groupby("family", sort=False)
    return {str(family): _ranking_table(str(family), data) for family, data in families}


def places_table(study: Study) -> Table | None:
    """Every method's place in every family, if there are several."""
    ranked = study.ranking.dropna(subset="place")
    if ranked["family"].nunique() < 2:
        return None
    cells: Cells = {}
    for row in records(ranked):
        standing = BEST if row["place"] == 1 else CLOSE if row["best_place"] == 1 else BEHIND
        cells[row["method"], row["family"]] = str(row["place"]), standing
    caption = (
        "Each method's place by its mean rank. Underlined is not shown to be behind any other. The "
        "methods are in the order of their mean place, with those that lack a family last."
    )
    name = f"{file_stem(study.manifest.suite)}-places"
    return matrix(name, "Places.", caption, ranked, cells, best_first(ranked))


def evidence_table(study: Study, claim: int) -> Table:
    data = study.evidence[study.evidence.index == claim]
    body = [
        [
            row["point"],
            *(number(row[name]) for name in ("seeds", "mean", "than_mean", "difference")),
            interval(row["low"], row["high"]),
            *(number(row[name]) for name in ("effect_size", "p_true", "p_false")),
        ]
        for row in records(data)
    ]
    header = ["point", "seeds", "mean", "against", "difference", "95% interval", "d"]
    about = f"claim-{claim + 1}", f"{study.claims['claim'][claim]}."
    caption = "These p-values are one-sided and uncorrected."
    return Table(*about, caption, data, [*header, "p (holds)", "p (fails)"], body)


def _score_table(experiment: Experiment, data: pd.DataFrame, order: list[str]) -> Table:
    about = _about(experiment, "scores")
    if len(experiment.points) > 1:
        cells = {(row["method"], row["point"]): _score(row, experiment) for row in records(data)}
        caption = f"Tested {experiment.score.name}: {_estimate_caption(experiment)}."
        return matrix(*about, caption, data, cells, order)
    rows = sorted(records(data), key=lambda row: order.index(row["method"]))
    extras = _extras(data)
    body = [
        [
            *(row["method"], number(row["mean"]), interval(row["low"], row["high"])),
            *(number(row["median"]), f"{row['seeds']}{_gaps(row)}"),
            *(number(row[name]) for name in extras),
        ]
        for row in rows
    ]
    header = [
        "method",
        "mean",
        "95% interval",
        "median",
        "seeds",
        *map(_EXTRAS.__getitem__, extras),
    ]
    place = f" at {rows[0]['point']}" if rows[0]["point"] else ""
    caption = f"Tested {experiment.score.name}{place}, best first."
    caption += " One seed gives no interval." if len(experiment.seeds) == 1 else ""
    marks = {(index, 1): _mark(row, experiment) for index, row in enumerate(rows)}
    return Table(*about, caption, data, header, body, marks)


def _transfer_table(
    experiment: Experiment, data: pd.DataFrame, summary: list[Row], order: list[str]
) -> Table:
    finished = {(row["method"], row["point"]): row["seeds"] for row in summary}
    cells: Cells = {}
    for row in sorted(records(data), key=lambda row: order.index(row["method"])):
        text, tried = plus_minus(row["mean"], row["high"]), finished[row["method"], row["point"]]
        if row["seeds"] < tried:
            text = f"{text} ({row['seeds']} of {tried})" if row["seeds"] else "cannot transfer"
        target = "=".join(row["metric"].split("/")[1].rsplit("_", 1))
        cells[f"{row['method']} {row['point']}".strip(), target] = text, ""
    caption = f"Transfer, with no further evolution: {_estimate_caption(experiment)}."
    return matrix(*_about(experiment, "transfer"), caption, data, cells)


def _ranking_table(family: str, data: pd.DataFrame) -> Table:
    ranked, extras = records(data.dropna(subset="place")), _extras(data)
    body = [
        [
            row["method"],
            f"{row['mean_rank']:.1f}",
            "–".join(dict.fromkeys([str(row["best_place"]), str(row["worst_place"])])),
            *(number(row[name]) for name in ("wins", *extras)),
        ]
        for row in ranked
    ]
    caption = "No seed has been run by every method."
    if ranked:
        caption = (
            f"Ranks over {count(ranked[0]['problems'], 'problem')} and "
            f"{count(ranked[0]['seeds'], 'seed')}; 1 is best. More seeds could put a method at any "
            "of its possible places, whose test covers all pairs and so is more cautious than a "
            "problem's own. Wins are the problems on which it leads."
        )
    if others := [row["method"] for row in records(data) if row["note"]]:
        caption += f" Not ranked, for lack of runs: {', '.join(others)}."
    header = ["method", "mean rank", "possible places", "wins", *map(_EXTRAS.__getitem__, extras)]
    return Table(f"{file_stem(family)}-ranking", f"Ranking: {family}.", caption, data, header, body)


def _extras(data: pd.DataFrame) -> list[str]:
    return [name for name in _EXTRAS if name in data and data[name].notna().any()]


def best_first(summary: pd.DataFrame) -> list[str]:
    """Those that have met the most problems come first, by their mean place."""
    places = summary.groupby("method", sort=False)["place"].agg(["count", "mean"])
    return list(places.sort_values(["count", "mean"], ascending=[False, True]).index)


def _about(experiment: Experiment, kind: str) -> tuple[str, str]:
    title = f"{experiment.name}: {score_name(experiment)}; {budget(experiment)}. {experiment.note}"
    return f"{file_stem(experiment.name)}-{kind}", title.strip()


def _mark(row: Row, experiment: Experiment) -> str:
    sees_target = any(m.uses_target and m.label == row["method"] for m in experiment.methods)
    return REFERENCE if sees_target else str(row["standing"])


def _score(row: Row, experiment: Experiment) -> tuple[str, str]:
    return plus_minus(row["mean"], row["high"]) + _gaps(row), _mark(row, experiment)


def _gaps(row: Row) -> str:
    gaps = {"failed": row["failed"], "to run": row["missing"] - row["failed"]}
    told = ", ".join(f"{seeds} {state}" for state, seeds in gaps.items() if seeds)
    return f" ({told})" if told else ""


def _reached(row: Row) -> str:
    if math.isnan(row["reached_level"]):
        return "-"
    runs = f"{round(row['reached_level'] * row['seeds'])} of {row['seeds'] + row['failed']}"
    return f"{runs}, after {number(row['evaluations_to_level'])}" if row["reached_level"] else runs


def _estimate_caption(experiment: Experiment) -> str:
    if len(experiment.seeds) == 1:
        return "one seed, which gives no interval"
    return f"the mean of {len(experiment.seeds)} seeds ± its 95% interval"
