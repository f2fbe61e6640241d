"""Writes a report's folder."""

from pathlib import Path

from harness.analysis.study import Study
from harness.store.results import Results

from . import tables
from .earlier import compare_with_earlier
from .files import replace_report, to_csv
from .illustrations import Illustrations, illustrate
from .latex import to_latex
from .page import render
from .remarks import status

_ALWAYS_WRITTEN = ("runs", "summary", "claims")
_WRITTEN_WITH_ROWS = ("evidence", "diagnostics", "ranking", "transfer", "chances")


class Report(Study):
    """A suite's results as pandas tables, and where they were written. See docs/report.md."""

    folder: Path
    """Where the report is."""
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


def draft_report(
    results: Results, figures: bool = True, cache: Path | None = None
) -> tuple[Report, Illustrations]:
    """The slow part, which writes nothing but the `cache` folder."""
    report = Report(results)
    return report, illustrate(results, report, cache) if figures else Illustrations.none(report)


def write_report(draft: tuple[Report, Illustrations], out: Path) -> Report:
    """Write the page, the figures and the tables. Other files in `out` are left alone."""
    report, drawn = draft
    documents = _documents(report)
    report.folder, report.figures = out, {}
    report.files = [out / name for name in ("report.html", *documents)]
    report.kept_in, report.left_out = compare_with_earlier(out, documents)

    files = dict(documents)
    for experiment in report.manifest.experiments:
        family = [plate for name, plate in drawn.rankings.items() if name == experiment.family]
        own = {
            f"figures/{plate.stem}.{kind}": content
            for plate in drawn.plates[experiment.name] + family
            for kind, content in (("png", plate.png), ("pdf", plate.pdf))
        }
        report.figures[experiment.name] = [out / name for name in own]
        files |= own
    parts = {**drawn._asdict(), "documents": documents}
    files["report.html"] = render("report", report, **parts).encode("utf-8", "backslashreplace")
    replace_report(out, files, report.kept_in)
    return report


def _documents(study: Study) -> dict[str, bytes]:
    shown = [tables.overview_table(study)]
    for experiment in study.manifest.experiments:
        shown += tables.experiment_tables(study, experiment)
    shown += filter(None, [*tables.ranking_tables(study).values(), tables.places_table(study)])
    return {"tables.tex": to_latex(shown, status(study))} | {
        f"{name}.csv": to_csv(getattr(study, name))
        for name in (*_ALWAYS_WRITTEN, *_WRITTEN_WITH_ROWS)
        if name in _ALWAYS_WRITTEN or len(getattr(study, name))
    }
