"""What an experiment found, in a plain sentence or two."""

import math
from collections import Counter

from harness.analysis.standings import BEHIND, BEST
from harness.analysis.stats import LEAST_SEEDS
from harness.analysis.study import Study
from harness.analysis.wording import count, listing, number
from harness.suite.plan import Experiment

from .layout import Row, records

_Rows = list[Row]


def headline(study: Study, experiment: Experiment) -> str:
    rows = records(study.summary, experiment=experiment.name)
    placed = sorted((row for row in rows if row["standing"]), key=lambda row: row["place"])
    problems = [[row for row in placed if row["point"] == p.label] for p in experiment.points]
    problems = [each for each in problems if each]
    if not problems:
        finished = any(row["seeds"] for row in rows)
        return "Only reference methods have results." if finished else "No run has finished."
    if len(problems) == 1:
        sentences = [_lead(problems[0]), _certainty(problems[0])]
    else:
        sentences = _sweep(problems)
    if failing := [row["method"] for row in placed if row["failed"]]:
        sentences.append(f"Failed runs count against {listing(failing)}.")
    return " ".join(filter(None, sentences))


def _lead(rows: _Rows) -> str:
    first, leaders = rows[0], _leaders(rows)
    place = f"At {first['point']}, " if first["point"] else ""
    if len(rows) == 1:
        return f"{place}{first['method']}, the only contender, has {_score(rows)}."
    if len(leaders) > 1:
        return f"{place}{listing(leaders)} share the lead, with {_score(rows[:1])}."
    return f"{place}{first['method']} leads with {_score(rows)}."


def _score(rows: _Rows) -> str:
    """The leader's, and how far the next is behind."""
    own = rows[0]["mean"]
    text = f"a mean {rows[0]['metric']} of {number(own)}"
    if len(rows) == 1 or math.isnan(other := rows[1]["mean"]):
        return text
    way = "lower" if own < other else "higher"
    if min(own, other) <= 0:
        gap = f"{number(abs(own - other))} {way}"
    elif max(own, other) > 3 * min(own, other):
        gap = f"{number(max(own / other, other / own), digits=2)} times {way}"
    else:
        gap = f"{number(100 * abs(own / other - 1), digits=2)}% {way}"
    return f"{text}, which is {gap} than the {number(other)} of {rows[1]['method']}"


def _certainty(rows: _Rows) -> str:
    close = [row["method"] for row in rows[1:] if row["standing"] != BEHIND]
    if len(rows) == 1 or rows[1]["standing"] == BEST:
        return ""
    if _too_few(rows):
        return f"That is not certain: it takes {LEAST_SEEDS} seeds to tell."
    if close:
        return f"That is not certain: its lead over {listing(close)} could be chance."
    return "Its lead over every other method is statistically clear."


def _sweep(problems: list[_Rows]) -> list[str]:
    contests = [rows for rows in problems if len(rows) > 1]
    won = [rows for rows in contests if len(_leaders(rows)) == 1]
    if not won:
        tie = f"No method leads alone at any of {count(len(problems), 'point')}."
        return [tie if contests else "", _lead(problems[len(problems) // 2])]
    wins = Counter(rows[0]["method"] for rows in won).most_common()
    leader, most = wins[0]
    own = [rows for rows in won if rows[0]["method"] == leader]
    clear = sum(rows[1:] == [row for row in rows if row["standing"] == BEHIND] for rows in own)
    share = "every point" if most == len(problems) else f"{most} of {len(problems)} points"
    certainty = f"and that is statistically clear at {'each' if clear == most else clear}"
    if all(map(_too_few, own)):
        certainty = f"but it takes {LEAST_SEEDS} seeds to be certain"
    elif not clear:
        certainty = "but each lead could be chance"
    middle = own[len(own) // 2]
    others = listing(f"{method} at {times}" for method, times in wins[1:])
    return [
        f"{leader} leads at {share}, {certainty}.",
        f"At {middle[0]['point']} it has {_score(middle)}.",
        f"Other leaders: {others}." if others else "",
    ]


def _leaders(rows: _Rows) -> list[str]:
    return [row["method"] for row in rows if row["standing"] == BEST]


def _too_few(rows: _Rows) -> bool:
    return bool(rows[0]["seeds"] + rows[0]["failed"] < LEAST_SEEDS)
