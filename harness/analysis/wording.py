"""Numbers and users' text, as people read them."""

import math
import unicodedata
from collections.abc import Iterable

from harness.suite.plan import Experiment

_BREAKS_LAYOUT = ("Cc", "Cs", "Zl", "Zp")


def number(value: float, digits: int = 3) -> str:
    """A few significant digits, or a whole number up to a million."""
    if math.isnan(value):
        return "-"
    if abs(value) < 1e6 and (abs(value) >= 10 ** (digits - 1) - 0.05 or value == round(value)):
        return str(round(value))
    return f"{value:#.{digits}g}"


def interval(low: float, high: float) -> str:
    return "-" if math.isnan(low) else f"{number(low)} to {number(high)}"


def plus_minus(mean: float, high: float) -> str:
    if math.isnan(high):
        return number(mean)
    is_rounding = high - mean < 1e-13 * abs(mean)
    return f"{number(mean)} ± {number(0 if is_rounding else high - mean, digits=2)}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(names: Iterable[str], most: int = 4) -> str:
    """Such as "a, b and c", with each name once."""
    told = list(dict.fromkeys(names))
    if len(told) > most:
        told[most - 1 :] = [f"{len(told) - most + 1} others"]
    return " and ".join(filter(None, [", ".join(told[:-1]), *told[-1:]]))


def one_line(text: str, limit: int = 1000) -> str:
    """Text with no control character, cut to a length."""
    text = "".join(" " if unicodedata.category(c) in _BREAKS_LAYOUT else c for c in text)
    if len(text) <= limit:
        return text
    # Labels of one sweep differ at the end, and a traceback has its cause there.
    return f"{text[: limit // 2]}…{text[-(limit // 2 - 1) :]}"


def budget(experiment: Experiment) -> str:
    generations = count(experiment.generations, "generation")
    seeds = count(len(experiment.seeds), "seed")
    return f"population {experiment.population} × {generations} × {seeds}"


def score_name(experiment: Experiment) -> str:
    direction = "lower" if experiment.score.minimize else "higher"
    return f"{experiment.score.name} ({direction} is better)"
