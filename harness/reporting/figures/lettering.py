"""Users' text in figures: short, distinct, and in a font that has its letters."""

from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix
from pathlib import Path

from harness.analysis.wording import one_line

_LONGEST = 36


def short(text: str) -> str:
    """A letter that no installed font has is spelt out, since boxes would all look alike."""
    letters = one_line(text, _LONGEST)
    return "".join(each if all(other_fonts(each)) else f"[U+{ord(each):04X}]" for each in letters)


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


def other_fonts(text: str) -> list[Path | None]:
    """The font of each letter beyond ASCII. Without such letters, Matplotlib is not imported."""
    if text.isascii():
        return []
    from .fonts import font_with

    return [font_with(letter) for letter in sorted(set(text)) if not letter.isascii()]
