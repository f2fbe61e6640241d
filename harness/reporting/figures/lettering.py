"""Users' text in figures: short, distinct, and in a font that has its letters."""

import atexit
import io
import shutil
import string
import tempfile
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from os.path import commonprefix
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager

from harness.analysis.wording import one_line

_LONGEST = 36
_USUAL = Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


def short(text: str) -> str:
    """A letter that no installed font has is spelt out, since boxes would all look alike."""
    letters = one_line(text, _LONGEST)
    return "".join(each if _font_with(each) else f"[U+{ord(each):04X}]" for each in letters)


def short_labels(labels: Iterable[str]) -> dict[str, str]:
    """Labels that would be cut to the same text keep the part in which they differ."""
    names = {label: short(label) for label in labels}
    for name in [name for name, uses in Counter(names.values()).items() if uses > 1]:
        alike = [label for label in names if names[label] == name]
        start = max(len(commonprefix(alike)) - 10, 0)  # noqa: RUF071
        for label in alike:
            names[label] = short(f"{label[:10]}…{label[start : start + 24]}…")
    uses = Counter(names.values())
    return {
        label: name if uses[name] == 1 else f"{name} ({number})"
        for number, (label, name) in enumerate(names.items(), 1)
    }


def fonts_for(text: str) -> list[Path]:
    """The usual font, then any others that the text needs."""
    needed = (_font_with(letter) for letter in sorted(set(text)) if letter.isprintable())
    return list(dict.fromkeys([_USUAL, *filter(None, needed)]))


def font_settings(text: str) -> dict[Any, Any]:
    usual, *others = fonts_for(text)
    return {
        "font.family": [_family(path) for path in (_ascii_part(), usual, *others)],
        # Publishers prefer Type 42, but Matplotlib cannot embed every font in that way.
        "pdf.fonttype": 3 if others else 42,
    }


@cache
def _font_with(letter: str) -> Path | None:
    if font_manager.get_font(_USUAL).get_char_index(ord(letter)):
        return _USUAL
    for path in _installed():
        with suppress(OSError, RuntimeError):  # a file that is no font
            font = font_manager.get_font(path)
            if font.scalable and font.get_char_index(ord(letter)):
                return path
    return None


@cache
def _installed() -> list[Path]:
    def preference(path: Path) -> tuple[bool, bool, Path]:
        return "bold" in path.name.lower(), "sans" not in path.name.lower(), path

    return sorted(map(Path, font_manager.findSystemFonts()), key=preference)


@cache
def _family(path: Path) -> str:
    font_manager.fontManager.addfont(path)
    return font_manager.get_font(path).family_name


@cache
def _ascii_part() -> Path:
    """A small copy of the usual font. Parsing the whole one for each PDF took a third of a
    report's time."""
    from fontTools import subset

    options = subset.Options(legacy_kern=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    font, cutter = (
        subset.load_font(io.BytesIO(_USUAL.read_bytes()), options),
        subset.Subsetter(options),
    )
    cutter.populate(text=string.printable + "−×±…–")
    cutter.subset(font)
    for record in font["name"].names:
        record.string = str(record).replace("DejaVu", "Harness")
    try:
        folder = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        font.save(path := Path(folder, "ascii.ttf"))
    except OSError:
        return _USUAL
    return path
