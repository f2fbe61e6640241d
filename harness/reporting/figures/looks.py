"""Each method's colour, dash and marker."""

import hashlib
from typing import Any, NamedTuple

from harness.suite.plan import Plan

from .lettering import short_labels

# Okabe and Ito's colours, then Paul Tol's. Markers and dashes make sure for colour-blind readers.
_COLOURS = [
    *("#0072B2", "#E69F00", "#009E73", "#56B4E9", "#D55E00", "#CC79A7", "#332288", "#999933"),
    *("#882255", "#44AA99", "#CC6677", "#117733", "#AA4499", "#997700", "#6699CC", "#EE3377"),
    *("#663333", "#225555"),
]
_MARKERS = "os^DvP<X>"
_DASHES = ["-", "--", "-.", ":"]
_SALT = 102648  # one under which few of the shipped suites' labels want the same look


class Look(NamedTuple):
    color: str
    linestyle: str
    marker: str
    name: str
    """The label, short enough for a figure."""
    gid: str | None = None
    """Names its marks in SVG, so that the page can pick them out."""

    @property
    def style(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in ("color", "linestyle", "marker", "gid")}


def method_looks(manifest: Plan) -> dict[str, Look]:
    """A label picks its own look, or the next free one. Reference methods are black.

    Methods pick in the suite's order, so one that is added at the end changes no other's.
    """
    listed = [pair for each in manifest.experiments for pair in enumerate(each.methods)]
    latest = {method.label: index for index, method in sorted(listed, key=lambda pair: pair[0])}
    references = {method.label for _, method in listed if method.uses_target}
    names, looks, taken, size = short_labels(latest), {}, set[int](), len(_MARKERS)
    for number, label in enumerate(sorted(latest, key=latest.__getitem__)):
        if label in references:
            style = "#000000", _DASHES[(number - len(taken) + 1) % len(_DASHES)], "x"
        else:
            lap = len(taken) // size
            wishes = sorted(range(size), key=lambda slot: _digest(f"{_SALT}{slot}{label}"))
            slot = next(lap * size + slot for slot in wishes if lap * size + slot not in taken)
            taken.add(slot)
            marker = _MARKERS[(slot + lap) % size]
            style = _COLOURS[slot % len(_COLOURS)], _DASHES[lap % len(_DASHES)], marker
        looks[label] = Look(*style, names[label], f"method-{number}")
    return looks


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()
