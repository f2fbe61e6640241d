"""Writes the leaderboard's tables from its published results: python docs/make_leaderboard.py

A page has a table between `<!-- NAME -->` and `<!-- end -->`.
"""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

import harness
from harness.analysis.standings import BEST
from harness.analysis.wording import plus_minus
from harness.reporting import Report
from harness.reporting.tables import best_first

PAGES = [Path(__file__).parents[1] / name for name in ("README.md", "docs/leaderboard.md")]
PAPERS = ["visual", "line", "noise", "bisection"]
SMALLEST = 1e-4


def render(page: Path, report: Report) -> str:
    made = tables(report)
    return re.sub(
        r"<!-- ([\w ]+) -->\n.*?<!-- end -->",
        lambda found: f"<!-- {found[1]} -->\n{made[found[1]]}\n<!-- end -->",
        page.read_text("utf-8"),
        flags=re.S,
    )


def tables(report: Report) -> dict[str, str]:
    ranked = report.ranking.dropna(subset="place")
    families = ranked["method"].value_counts()
    everywhere = list(families.index[families == ranked["family"].nunique()])
    order = list(dict.fromkeys([*best_first(ranked), *report.summary["method"]]))

    def table(cells: Mapping[tuple[str, str], str], methods: list[str] = order) -> str:
        grid = pd.Series(cells).unstack(sort=False, fill_value="")
        rows = [
            [f"`{each}`", *grid.loc[each]]
            for each in order
            if each in methods and each in grid.index
        ]
        lines = [["Method", *grid.columns], ["---", *["---:"] * len(grid.columns)], *rows]
        return "\n".join(f"| {' | '.join(line)} |" for line in lines)

    arrows = {e.name: "↓" if e.score.minimize else "↑" for e in report.manifest.experiments}
    papers, others, short, long, costs = {}, {}, {}, {}, {}
    for row in report.summary.itertuples():
        point = row.point.removeprefix("noise=").removeprefix("mapping=").replace("=", " ")
        title = " ".join(filter(None, [row.experiment.title(), point, arrows[row.experiment]]))
        score = f"< {SMALLEST}" if abs(row.high) < SMALLEST else plus_minus(row.mean, row.high)
        scores = papers if row.experiment in PAPERS else others
        scores[row.method, title] = _bold(score, row.standing == BEST)
    for row in ranked.itertuples():
        cell, place = (row.method, row.family.title()), _bold(str(row.place), row.place == 1)
        is_open = row.best_place < row.worst_place
        short[cell] = place
        long[cell] = f"{place} ({row.best_place}–{row.worst_place})" if is_open else place
        costs[cell] = f"{row.parameters:,.0f}; {row.published_cpu_seconds:.1f}"
    transfers = {
        (row.method, row.metric.split("/")[1].replace("_", " ").title()): plus_minus(
            row.mean, row.high
        )
        for row in report.transfer.itertuples()
        if row.seeds
    }
    return {
        "places in short": table(short, everywhere),
        "places": table(long),
        "scores on the papers tasks": table(papers),
        "scores on the others": table(others),
        "costs": table(costs),
        "transfer": table(transfers),
    }


def _bold(text: str, is_bold: bool) -> str:
    return f"**{text}**" if is_bold else text


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        uri = f"sqlite:///{folder}/mlflow.db"
        report = harness.run("leaderboard", tracking_uri=uri, out=folder, figures=False, quiet=True)
        for page in PAGES:
            page.write_text(render(page, report), encoding="utf-8")
