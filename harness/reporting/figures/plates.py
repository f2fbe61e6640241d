"""Draws all the figures of a report."""

from harness.analysis.study import Study
from harness.store.results import Results

from ..files import file_stem
from .canvas import house_style, print_plate
from .curves import draw_curves
from .looks import method_looks
from .printed import Plate
from .scores import draw_ranking, draw_scores


def draw_plates(
    results: Results, study: Study, lettering: str
) -> tuple[dict[str, list[Plate]], dict[str, Plate]]:
    """Each experiment's, and each family's. `lettering` is the users' text that they may show."""
    looks, plates, rankings = method_looks(study.manifest), {}, {}
    with house_style(lettering):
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
