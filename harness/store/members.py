"""Which stored seeds stand for a method in a comparison: the command's, and all that match them."""

import csv
import io
import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from harness.suite.runs import Recipe

from .artifacts import Damaged, write_whole
from .index import Index
from .layout import Artifact, Entry, Tag
from .outcomes import read_outcome


class Member(NamedTuple):
    seed: int
    run_id: str
    score: float
    """NaN if the run failed."""


def scored(members: Iterable[Member]) -> list[Member]:
    return [member for member in members if math.isfinite(member.score)]


def save_members(folder: Path, members: Iterable[Member]) -> None:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([Member._fields, *members])
    write_whole(folder / Artifact.SEEDS, text.getvalue().encode(), is_precious=False)


def read_members(index: Index, summary: Entry) -> list[Member]:
    """Less those that have been deleted since."""

    def parse(path: Path) -> list[Member]:
        _, *rows = csv.reader(path.read_text("utf-8").splitlines())
        return [Member(int(seed), run_id, float(score)) for seed, run_id, score in rows]

    with suppress(Damaged):
        members = index.store.artifacts.read(summary, Artifact.SEEDS, parse)
        return [member for member in members if member.run_id in index.by_id]
    return []


def widen(
    index: Index, own: list[Member], before: list[Member], recipe: Recipe | None, is_wary: bool
) -> list[Member]:
    """A command's seeds, with the others that the store has of the same parameters and code.

    Unless wary, it does not read again the files of those that stood beside these very runs before.
    """

    def keys(members: list[Member]) -> dict[int, str]:
        return {each.seed: index.by_id[each.run_id].tags[Tag.KEY] for each in members}

    found = {member.seed: member for member in own}
    # Seeds that have none in common, as a pilot's and a study's, are not pooled.
    wanted = keys(before) if keys(own).items() & keys(before).items() else {}
    if recipe and own:
        wanted |= _following(index, recipe, max(found) + 1)
    models = [member.run_id for member in scored(own)]
    earlier = {member.run_id for member in scored(before)}
    is_continued = earlier.issuperset(models) if models else not earlier
    vouched = {member.run_id: member for member in before if is_continued and not is_wary}
    for seed in sorted(wanted.keys() - found.keys()):
        for entry in index.with_key(wanted[seed]):
            if member := vouched.get(entry.run_id) or _if_alike(index, seed, entry, models):
                found[seed] = member
                break
    return sorted(found.values())


def _following(index: Index, recipe: Recipe, first: int) -> Iterator[tuple[int, str]]:
    for seed in count(first):
        if not index.with_key(key := recipe.key(seed)):
            return
        yield seed, key


def _if_alike(index: Index, seed: int, entry: Entry, models: list[str]) -> Member | None:
    if entry.is_finished and models and not entry.tags.get(Tag.SUPERSEDED):
        with suppress(Damaged):
            if read_alike(index, entry.run_id, models[0]):
                return Member(seed, entry.run_id, read_outcome(index, entry)["score"])
    return None


def read_alike(index: Index, first: str, second: str, owners: Collection[str] = ()) -> bool:
    """Whether two finished runs found the same in all that both read, or that these owners did."""
    ours, theirs = (
        read_outcome(index, index.by_id[run_id]).get("dependencies") for run_id in (first, second)
    )
    if ours is None or theirs is None:  # format 1
        return ours is theirs
    return all(agree(ours.get(owner, {}), theirs.get(owner, {})) for owner in owners or ours)


def agree(first: Mapping[str, str], second: Mapping[str, str]) -> bool:
    return all(first[name] == second[name] for name in first.keys() & second.keys())
