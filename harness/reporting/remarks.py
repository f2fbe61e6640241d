"""What the terminal and the page both say besides their tables."""

import tomllib
from contextlib import suppress
from itertools import groupby, takewhile
from operator import itemgetter

from harness.analysis.study import Study
from harness.analysis.wording import count, listing
from harness.suite.plan import Experiment, Plan

from .layout import records

_MOST_FAILURES = 20
_BRIEF = {"the budget": "the budget is too small", "it needs": "there are too few seeds"}


def unreported(manifest: Plan) -> list[str]:
    """The suite file's experiments that the command left out."""
    with suppress(tomllib.TOMLDecodeError):
        reported = {*manifest.not_installed, *(each.name for each in manifest.experiments)}
        listed = tomllib.loads(manifest.text).get("experiments", ())
        return [name for name in listed if name not in reported]
    return []


def opening_comment(manifest: Plan) -> str:
    """The first paragraph of the suite file's comments, where its author says what it is."""
    lines = (line.strip() for line in manifest.text.splitlines())
    comments = takewhile(lambda line: line.startswith("#") and line.strip("# "), lines)
    paragraph = " ".join(line.strip("# ") for line in comments)
    return paragraph[: paragraph.rfind(".") + 1] or paragraph


def unjudged(study: Study) -> str:
    """One line for all the claims that cannot be judged."""
    obstacles = list(study.claims["obstacle"][study.claims["obstacle"] != ""])
    if not obstacles:
        return ""
    reasons = [
        next((_BRIEF[key] for key in _BRIEF if each.startswith(key)), each) for each in obstacles
    ]
    claims = f"{len(obstacles)} of {count(len(study.claims), 'claim')}"
    return f"{claims} cannot be judged: {listing(reasons)}."


def status(study: Study) -> str:
    finished = len(study.runs) - study.failed
    if not study.failed and not study.pending:
        return f"{count(finished, 'run')} finished.{_published(study)}"
    planned = count(len(study.runs) + study.pending, "run")
    parts = [f"{finished:,} of {planned} finished" if finished else f"none of {planned} finished"]
    parts += [f"{study.failed:,} failed"] if study.failed else []
    parts += [f"{study.pending:,} not yet run"] if study.pending else []
    return f"Partial results: {', '.join(parts)}.{_published(study)}"


def _published(study: Study) -> str:
    """Which results were not made here."""
    runs = study.runs[study.runs["published"] != ""]
    if not len(runs):
        return ""
    local = study.runs["method"].drop(runs.index)
    return (
        f" Taken from published results: {len(runs):,} ({listing(runs['published'])}), with that "
        f"machine's CPU times. Run here: {listing(local) or 'none'}."
    )


def diagnostic_results(study: Study, experiment: Experiment) -> list[tuple[str, str]]:
    """Each diagnostic's subject and result. Methods and adjacent points that agree are joined."""
    rows = records(study.diagnostics, experiment=experiment.name)
    methods: dict[tuple[str, str, str], list[str]] = {}
    agreeing = groupby(rows, itemgetter("diagnostic", "method", "result"))
    for (name, method, result), group in agreeing:
        points = [row["point"] for row in group]
        place = f" at {' to '.join(dict.fromkeys([points[0], points[-1]]))}" if points[0] else ""
        methods.setdefault((name, place, result), []).append(method)
    return [
        (f"{name.capitalize()}{place} ({', '.join(labels)})", result)
        for (name, place, result), labels in methods.items()
    ]


def failures(study: Study) -> list[tuple[str, str]]:
    """Which runs failed, and why. Runs of one method with one cause are told together."""
    groups: dict[tuple[str, str, str], list[str]] = {}
    for run in records(study.runs, status="failed"):
        place = f"{run['point']} seed {run['seed']}".strip()
        groups.setdefault((run["experiment"], run["method"], run["failure"]), []).append(place)
    told = []
    for (experiment, method, cause), places in groups.items():
        more = f" and {len(places) - 3} more" if len(places) > 3 else ""
        told.append((f"{experiment} / {method}, {', '.join(places[:3])}{more}", str(cause)))
    if len(told) > _MOST_FAILURES:
        told[_MOST_FAILURES:] = [
            (count(len(told) - _MOST_FAILURES, "other cause"), "See runs.csv.")
        ]
    return told
