import io

import numpy as np
import pytest
from analysis.synthetic import experiment, results
from matplotlib.figure import Figure
from PIL import Image

from harness.analysis.samples import gather
from harness.reporting import method_looks
from harness.reporting.figures.canvas import house_style, print_plate
from harness.reporting.figures.curves import draw_curves
from harness.reporting.figures.lettering import short, short_labels
from harness.reporting.figures.marks import reference_lines
from harness.reporting.figures.scores import draw_scores
from harness.reporting.figures.weights import draw_weights


def looks_of(*lists):
    made = (experiment({label: [1] for label in own}, str(n)) for n, own in enumerate(lists))
    return method_looks(results(*made).manifest)


def styles(looks):
    return {label: look[:3] for label, look in looks.items()}


def test_every_method_has_a_look_of_its_own():
    looks = list(styles(looks_of([f"method {index}" for index in range(36)])).values())
    assert len(set(looks)) == 36 and len({color for color, _, _ in looks[:18]}) == 18


@pytest.mark.parametrize("size", [1, 8, 9, 17])
def test_an_added_method_changes_no_other_look(size):
    first, second = ["a"], [f"m{index}" for index in range(size)]
    before = styles(looks_of(first, second))
    for added in "uvwxyz":
        assert before.items() < styles(looks_of([*first, added], [*second, added])).items()


def test_a_label_has_its_look_in_any_suite_that_leaves_it_free():
    labels = ["hyperneat", "no-hidden", "wavelet", "direct", "dct", "mosaic"]
    assert styles(looks_of(labels[::-1])).items() > styles(looks_of(labels[2:])).items()


def test_shortened_labels_stay_distinct():
    labels = [f"{'x' * 30}[size={size},{'y' * 30}]" for size in (3, 5, 55)]
    labels += [f"{'z' * 20}{a}{'z' * 30}{b}{'z' * 20}" for a in "12" for b in "12"]
    names = list(short_labels([*labels, "a\tb", "a b"]).values())
    assert len(set(names)) == 9 and max(map(len, names)) <= 40
    assert "size=55" in names[2]


def drawings(*made):
    found = results(*made)
    [samples], looks = gather(found), method_looks(found.manifest)
    drawn = *draw_scores(samples, looks), *draw_curves(found, samples, looks)
    return {drawing.name: drawing for drawing in drawn}


@pytest.mark.filterwarnings("error")
def test_no_letter_is_drawn_as_a_box():
    """With or without a font for Chinese; and no font has the last letter."""
    label = "σ≤波\U0010fffd"  # noqa: RUF001
    with house_style(label):
        plate = print_plate(drawings(experiment({label: [1, 2]}))["seeds"], "x")
    assert short(label).endswith("[U+10FFFD]") and short(label).encode() in plate.svg


def test_bands_neither_set_the_scale_nor_pass_what_any_run_has_shown():
    scores = {"wild": [[0.0, 0.0, 30.0]] * 2, "calm": [[1.0, 2.0, 3.0]] * 2}
    drawn = drawings(experiment(scores, sweep=[{"k": 1}, {"k": 2}]))
    for name in ("sweep", "curves", "anytime"):
        axes = drawn[name].figure.axes[0]
        shaded = np.concatenate([each.get_paths()[0].vertices[:, 1] for each in axes.collections])
        assert shaded.min() == 0 and 30 <= shaded.max() <= 31
        assert axes.get_ylim()[1] < 12


def test_a_reference_line_is_the_seeds_mean_and_follows_the_sweep_if_it_varies():
    made = experiment({"a": [[1, 3], [5, 7]]}, sweep=[{"size": 11}, {"size": 33}])
    found = results(made, extra=lambda score: {"reference/centre": score, "reference/chance": 0.1})
    axes = Figure().add_subplot()
    reference_lines(axes, gather(found)[0], {0: 11, 1: 33})
    assert [list(line.get_ydata()) for line in axes.lines] == [[2, 6], [0.1, 0.1]]


@pytest.mark.parametrize("scale", [1e-300, 1, 1e308])
def test_positive_weights_are_red_and_sources_run_down(scale):
    draw_weights({"main": scale * np.array([[1.0], [-1.0]])}, file := io.BytesIO())
    image = Image.open(file)
    (red, _, blue), (less_red, _, more_blue) = (image.getpixel((100, y)) for y in (60, 180))
    assert red > blue and less_red < more_blue
