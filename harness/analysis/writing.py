"""Writes a report's folder."""

from pathlib import Path

import pandas as pd

from harness.store.results import RUN_COLUMNS, Results

from .canvas import Drawing, house_style, method_looks, save
from .curves import draw_curves
from .diagnostics import diagnostics_table
from .evidence import claim_tables
from .files import file_stem, remove_stale, write_csv
from .finals import draw_finals, draw_ranking
from .latex import render_latex
from .page import Illustrations, Plate, render_page
from .pictures import champions, pictures_of
from .ranking import ranking_table
from .report import Report
from .samples import Samples, gather
from .summary import summary_table, transfer_table

_ALWAYS_WRITTEN = ("runs", "summary", "claims")


def write_report(results: Results, out: Path) -> Report:
    """Write the page, the figures and the tables. Other files in `out` are left alone."""
    (out / "figures").mkdir(parents=True, exist_ok=True)
    experiments = gather(results)
    claims, evidence = claim_tables(experiments)
    metrics = [column for column in results.runs if column not in RUN_COLUMNS]
    tables = {
        "runs": results.runs[RUN_COLUMNS + metrics],
        "summary": summary_table(experiments),
        "claims": claims,
        "evidence": evidence,
        "diagnostics": diagnostics_table(experiments),
        "ranking": ranking_table(experiments),
        "transfer": transfer_table(experiments),
    }
    written = []
    for name, table in tables.items():
        if name in _ALWAYS_WRITTEN or len(table):
            written.append(out / f"{name}.csv")
            write_csv(table, written[-1])

    illustrations = _illustrate(results, experiments, tables["ranking"], out / "figures")
    page, latex = out / "report.html", out / "tables.tex"
    files, figures = [page, latex, *written], {}
    for experiment in results.manifest.experiments:
        ranked = illustrations.families.get(experiment.family)
        plates = illustrations.experiments[experiment.name] + ([ranked] if ranked else [])
        figures[experiment.name] = [path for plate in plates for path in plate.files]
        written += figures[experiment.name]

    report = Report(manifest=results.manifest, folder=out, files=files, figures=figures, **tables)
    latex.write_text(render_latex(report), encoding="utf-8")
    page.write_text(render_page(report, illustrations), encoding="utf-8")
    remove_stale(out, written)
    return report


def _illustrate(
    results: Results, experiments: list[Samples], ranking: pd.DataFrame, folder: Path
) -> Illustrations:
    def keep(drawing: Drawing, owner: str) -> Plate:
        files = save(drawing.figure, folder / f"{file_stem(owner)}-{drawing.name}")
        return Plate(files, drawing.caption, drawing.figure.get_figwidth())

    looks = method_looks(results.manifest)
    found = Illustrations({}, {}, {})
    with house_style():
        for samples in experiments:
            name, own = samples.experiment.name, {label: looks[label] for label in samples.methods}
            drawings = []
            if samples.fullest_points():
                drawings = [draw_curves(results, samples, own), *draw_finals(samples, own)]
                drawings.sort(key=lambda drawing: drawing.name != "sweep")
            found.experiments[name] = [keep(drawing, name) for drawing in drawings]
            found.champions[name] = {
                champion: pictures_of(results, champion.run_id) for champion in champions(samples)
            }
        for family, rows in ranking.dropna(subset="place").groupby("family", sort=False):
            found.families[str(family)] = keep(draw_ranking(rows, looks), str(family))
    return found
