"""Finds a font for each letter of users' text."""

import io
import string
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from platformdirs import user_cache_path

from harness.registry.inputs import digest_file

_USUAL = Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


def fonts_for(text: str) -> list[Path]:
    """The usual font, then any others that the text needs."""
    needed = (font_with(letter) for letter in sorted(set(text)) if letter.isprintable())
    return list(dict.fromkeys([_USUAL, *filter(None, needed)]))


def font_settings(text: str) -> dict[Any, Any]:
    usual, *others = fonts_for(text)
    return {
        "font.family": [_family(path) for path in (_ascii_part(), usual, *others)],
        # Publishers prefer Type 42, but Matplotlib cannot embed every font in that way.
        "pdf.fonttype": 3 if others else 42,
    }


@cache
def font_with(letter: str) -> Path | None:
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
    path = user_cache_path("harness") / f"font-{digest_file(Path(__file__))}-{mpl.__version__}.ttf"
    with suppress(OSError, RuntimeError):  # missing or damaged
        if font_manager.get_font(path).get_char_index(ord("a")):
            return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            _cut_usual_font().save(draft := Path(folder, path.name))
            return draft.replace(path)
    except OSError:
        return _USUAL


def _cut_usual_font() -> Any:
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
    return font
