"""Writes a report's folder."""

from pathlib import Path

from harness.analysis.samples import Samples
from harness.analysis.study import Study
from harness.store.results import Results

from . import tables
from .champions import champion_pictures
from .earlier import compare_with_earlier
from .figures.canvas import Plate, house_style, print_plate
from .figures.curves import draw_curves
from .figures.looks import method_looks
from .figures.scores import draw_ranking, draw_scores
from .files import file_stem, replace_report, to_csv
from .latex import to_latex
from .page import render
from .remarks import status

_ALWAYS_WRITTEN = ("runs", "summary", "claims")
_WRITTEN_WITH_ROWS = ("evidence", "diagnostics", "ranking", "transfer", "chances")


class Report(Study):
    """A suite's results as pandas tables, and where they were written. See docs/report.md."""

    folder: Path
    files: list[Path]
    """The page and the tables."""
    figures: dict[str, list[Path]]
    """For each experiment, its PNG and PDF files."""
    kept_in: Path | None
    """Where the folder's last report went, if it had results that this one has not."""
    left_out: dict[Path, str]
    """What kept reports have and this one has not."""

    def __repr__(self) -> str:
        return f"<Report of {self.manifest.title} in {self.folder}. {status(self)}>"

    def _repr_html_(self) -> str:
        return render("notebook", self)


def write_report(results: Results, out: Path, figures: bool = True) -> Report:
    """Write the page, the figures and the tables. Other files in `out` are left alone."""
    report = Report(results)
    documents = _documents(report)
    names = [experiment.name for experiment in results.manifest.experiments]
    plates, rankings = _plates(results, report) if figures else ({n: [] for n in names}, {})
    report.folder, report.figures = out, {}
    report.files = [out / name for name in ("report.html", *documents)]
    report.kept_in, report.left_out = compare_with_earlier(out, documents)

    files = dict(documents)
    for experiment in results.manifest.experiments:
        family = [plate for name, plate in rankings.items() if name == experiment.family]
        own = {
            f"figures/{plate.stem}.{kind}": content
            for plate in plates[experiment.name] + family
            for kind, content in (("png", plate.png), ("pdf", plate.pdf))
        }
        report.figures[experiment.name] = [out / name for name in own]
        files |= own
    champions = champion_pictures(results, report.samples) if figures else {n: {} for n in names}
    parts = {"plates": plates, "rankings": rankings, "champions": champions, "documents": documents}
    files["report.html"] = render("report", report, **parts).encode("utf-8", "backslashreplace")
    replace_report(out, files, report.kept_in)
    return report


def _documents(study: Study) -> dict[str, bytes]:
    shown = [tables.overview_table(study)]
    for experiment in study.manifest.experiments:
        shown += tables.experiment_tables(study, experiment)
    shown += tables.ranking_tables(study).values()
    return {"tables.tex": to_latex(shown, status(study))} | {
        f"{name}.csv": to_csv(getattr(study, name))
        for name in (*_ALWAYS_WRITTEN, *_WRITTEN_WITH_ROWS)
        if name in _ALWAYS_WRITTEN or len(getattr(study, name))
    }


def _plates(results: Results, study: Study) -> tuple[dict[str, list[Plate]], dict[str, Plate]]:
    """Each experiment's figures, with the one that sums it up first; and each family's."""
    looks, plates, rankings = method_looks(study.manifest), {}, {}
    with house_style("".join(map(_lettering, study.samples))):
        for samples in study.samples:
            name, own = samples.experiment.name, {label: looks[label] for label in samples.methods}
            drawings = []
            if samples.fullest_points():
                first, *rest = draw_scores(samples, own)
                drawings = [first, *draw_curves(results, samples, own), *rest]
            plates[name] = [print_plate(drawing, file_stem(name)) for drawing in drawings]
        for family, rows in study.ranking.dropna(subset="place").groupby("family", sort=False):
            rankings[str(family)] = print_plate(draw_ranking(rows, looks), file_stem(str(family)))
    return plates, rankings


def _lettering(samples: Samples) -> str:
    """The users' text that an experiment's figures may show."""
    return "".join(
        [*samples.methods, *samples.points, *samples.lines, samples.experiment.score.name]
    )
