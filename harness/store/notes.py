"""The descriptions that the UI shows. They are Markdown, and users may write in them too."""

import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from urllib.parse import quote, urlencode

from harness.api.task import Score

from .index import Index
from .layout import Artifact, Tag
from .members import Member, scored
from .tracking import legal_key

_ROOM = 6500
"""Of the 8,000 characters that a run's tag may have. The rest is for the user."""
_MOST_OVERLAID = 50
_GAP = "&emsp;|"  # the UI puts no room between cells
_LINKS_OF_FORMAT_1 = re.compile(r"(\[seed \d+\]\(#[\w/]+\)|the rest are in seeds\.csv)( · )?")


def note_tags(ours: str, before: Mapping[str, str]) -> dict[str, str]:
    """The tags for a new description of ours, followed by what the user wrote in the last."""
    written, note = before.get(Tag.OWN_NOTE, ""), before.get(Tag.NOTE, "")
    rest = note.replace(written, "") if written else _LINKS_OF_FORMAT_1.sub("", note)
    known = set(filter(None, written.splitlines()))
    theirs = "\n".join(line for line in rest.splitlines() if line not in known).strip()
    return {Tag.NOTE: f"{ours}\n\n{theirs}".strip(), Tag.OWN_NOTE: ours}


def plain(text: str) -> str:
    """Users' text, so that Markdown leaves it as it is."""
    marks = r"[\\`*\[\]<>|&~@$]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)"
    return re.sub(marks, lambda found: f"&#{ord(found[0])};", " ".join(text.split()))


def figure(value: float) -> str:
    return f"{value:.4g}" if math.isfinite(value) else "-"


def direction(score: Score) -> str:
    return f"{plain(score.name)}: {'lower' if score.minimize else 'higher'} is better."


def best_first(members: Sequence[Member], score: Score) -> list[Member]:
    ranked = sorted(scored(members), key=lambda member: member.score, reverse=not score.minimize)
    return ranked + [member for member in members if not math.isfinite(member.score)]


def seeds_note(index: Index, members: Sequence[Member], score: Score, lacks: str) -> str:
    def result(member: Member) -> str:
        cause = index.by_id[member.run_id].tags.get(Tag.FAILURE, "no finite score")
        return figure(member.score) if scored([member]) else f"failed: {plain(cause[:80])}"

    head = f"{direction(score)} The seeds, best first{f' ({lacks})' if lacks else ''}."
    if 0 < len(members) <= _MOST_OVERLAID:
        head += f" [Overlay their curves]({_overlay(index, members, score)})"
    rows = ((_link(f"seed {m.seed}", m.run_id), result(m)) for m in best_first(members, score))
    return _with_table(head, ("Seed", plain(score.name)), rows)


def sweep_note(
    points: Iterable[tuple[str, float, str, Sequence[Member]]], score: Score, lacks: str
) -> str:
    """Each point is given as its name, its mean, its summary's id and its seeds."""

    def listed(members: Sequence[Member]) -> str:
        scores = [figure(member.score) for member in best_first(members, score)]
        return ", ".join(scores if len(scores) <= 10 else [*scores[:5], "…", *scores[-5:]])

    head = f"{direction(score)} Each point leads to its seeds{f' ({lacks})' if lacks else ''}."
    rows = (
        (_link(plain(name), run_id), figure(mean), listed(members))
        for name, mean, run_id, members in points
    )
    return _with_table(head, ("Point", "Mean", "Seeds, best first"), rows)


def _link(text: str, run_id: str) -> str:
    return f"[{text}](#/runs/{run_id})"


def _overlay(index: Index, members: Sequence[Member], score: Score) -> str:
    metric = legal_key(f"test/{score.name}")
    query = {
        "runs": [member.run_id for member in members],
        "experiments": sorted({index.by_id[member.run_id].experiment_id for member in members}),
        "metric": metric,
        "plot_metric_keys": [metric],
    }
    values = {key: json.dumps(value, separators=(",", ":")) for key, value in query.items()}
    return f"#/metric?{urlencode(values, quote_via=quote, safe=',')}&x_axis=step"


def _with_table(head: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    text = f"{head}\n\n|{_GAP.join(columns)}|\n|{':--|' * len(columns)}"
    for row in rows:
        if len(text + (line := f"\n|{_GAP.join(row)}|")) > _ROOM:
            return f"{text}\n\nThe rest are in the artifact {Artifact.SEEDS}."
        text += line
    return text
