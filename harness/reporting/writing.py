"""Writes a report's folder."""

from pathlib import Path

from harness.analysis.study import Study
from harness.store.results import Results

from .champions import pictures_of
from .figures.canvas import Drawing, house_style, method_looks, save
from .figures.curves import draw_curves
from .figures.scores import draw_ranking, draw_scores
from .files import file_stem, remove_stale, write_csv
from .latex import render_latex
from .page import Plate, render
from .tables import status

_ALWAYS_WRITTEN = ("runs", "summary", "claims")
_WRITTEN_WITH_ROWS = ("evidence", "diagnostics", "ranking", "transfer")


class Report(Study):
    """A suite's tables, and where they were written. `figures` has each experiment's files."""

    def __init__(self, results: Results, folder: Path) -> None:
        super().__init__(results)
        self.folder = folder
        self.files = [folder / "report.html", folder / "tables.tex"]
        self.figures: dict[str, list[Path]] = {}

    def __repr__(self) -> str:
        return f"<Report of {self.manifest.title} in {self.folder}. {status(self)}>"

    def _repr_html_(self) -> str:
        return render("notebook", self)


def write_report(results: Results, out: Path) -> Report:
    """Write the page, the figures and the tables. Other files in `out` are left alone."""

    def keep(drawing: Drawing, owner: str) -> Plate:
        files = save(drawing.figure, out / "figures" / f"{file_stem(owner)}-{drawing.name}")
        return Plate(files, drawing.caption, drawing.figure.get_figwidth())

    (out / "figures").mkdir(parents=True, exist_ok=True)
    report, looks = Report(results, out), method_looks(results.manifest)
    for name in (*_ALWAYS_WRITTEN, *_WRITTEN_WITH_ROWS):
        if len(table := getattr(report, name)) or name in _ALWAYS_WRITTEN:
            report.files.append(out / f"{name}.csv")
            write_csv(table, report.files[-1])

    plates, pictures = {}, {}
    with house_style():
        ranked = report.ranking.dropna(subset="place").groupby("family", sort=False)
        ranks = {family: keep(draw_ranking(rows, looks), str(family)) for family, rows in ranked}
        for samples in report.samples:
            name, own = samples.experiment.name, {label: looks[label] for label in samples.methods}
            drawings = []
            if samples.fullest_points():
                drawings = [draw_curves(results, samples, own), *draw_scores(samples, own)]
                drawings.sort(key=lambda drawing: drawing.name != "sweep")
            plates[name] = [keep(drawing, name) for drawing in drawings]
            pictures[name] = {run: pictures_of(results, run.run_id) for run in samples.featured()}
            family = [ranks[each] for each in ranks if each == samples.experiment.family]
            report.figures[name] = [path for plate in plates[name] + family for path in plate.files]

    page = render("report", report, plates=plates, ranks=ranks, pictures=pictures, looks=looks)
    (out / "tables.tex").write_text(render_latex(report), encoding="utf-8")
    (out / "report.html").write_text(page, encoding="utf-8")
    remove_stale(out, report.files[2:] + [path for own in report.figures.values() for path in own])
    return report
