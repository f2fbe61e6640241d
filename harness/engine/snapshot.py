"""What the plugins depend on as a command begins. Every run, stored or new, is held to that."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress

from harness.registry.choice import Choice
from harness.registry.inputs import (
    UNSTEADY,
    Inputs,
    digest_bytes,
    digest_input,
    is_portable,
    locate,
)
from harness.registry.libraries import library_of
from harness.suite.runs import Recipe, Run

from . import machine
from .patches import refuse_patched
from .processes import ENVIRONMENT
from .records import Dependencies
from .worker import Job, Opening

Difference = tuple[Choice | None, str]
"""An input's name, with its plugin unless it is the harness's."""
_OPENING = "its first results"
_LARGEST_SENT = 20_000_000
_MOST_NAMED = 3


class Snapshot:
    def __init__(self, installed: Collection[str]) -> None:
        self._installed = installed
        """Top-level packages that every worker must have for itself."""
        self._core = machine.core_inputs()
        self._digests: defaultdict[str, Inputs] = defaultdict(dict)
        self._sources: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
        self._openings: dict[str, str] = {}

    def note_opening(self, recipe: Recipe, opening: Opening) -> None:
        self._openings[recipe.key(0)] = opening.digest
        for choice in recipe.plugins:
            known = self._digests[choice.code]
            for name, digest in opening.dependencies.get(choice.kind, {}).items():
                if name not in known and name.endswith(".py"):
                    if (path := locate(name, choice.home)) != choice.file:
                        refuse_patched(path, choice.name)
                    self._send(choice, name)
                known.setdefault(name, digest)

    def job(self, run: Run) -> Job:
        return Job(run, {each.code: dict(self._sources[each.code]) for each in run.recipe.plugins})

    def complete(self, recipe: Recipe, dependencies: Dependencies) -> Dependencies:
        return dependencies | {"run": {_OPENING: self._openings[recipe.key(0)]}}

    def differences(self, recipe: Recipe, then: Dependencies) -> Iterator[Difference]:
        """Each input that is not now as it was then."""
        shared = self._core | {_OPENING: self._openings[recipe.key(0)]}
        for name, digest in (then.get("harness", {}) | then.get("run", {})).items():
            if shared.get(name) != digest:
                yield None, name
        for choice in recipe.plugins:
            for name, digest in then.get(choice.kind, {}).items():
                if digest == UNSTEADY or digest != self._present(choice, name):
                    yield choice, name

    def why_stale(self, recipe: Recipe, then: Dependencies) -> str | None:
        """In a few words; None if a run that read this would give the same result now."""
        changed: defaultdict[str, list[str]] = defaultdict(list)
        for choice, name in self.differences(recipe, then):
            changed[choice.name if choice else _OPENING if name == _OPENING else "the harness"] += [
                name
            ]
        lines = [
            f"{who} has changed ({_listed(names)})"
            for who, names in changed.items()
            if who != _OPENING
        ]
        if changed and not lines:
            return f"{recipe.encoding.name} on {recipe.task.name} now begins with other results"
        return "; ".join(lines) or None

    def as_if_here(self, recipe: Recipe, then: Dependencies, processor: str) -> Dependencies:
        """For a run from another machine: its build of a library and its rounding do not count."""
        adapted = {owner: dict(read) for owner, read in then.items()}
        for choice, name in self.differences(recipe, then):
            read = adapted[choice.kind] if choice else adapted.get("harness", {})
            now = self._present(choice, name) if choice else self._core.get(name, "")
            version = now.rpartition(" ")[0]
            if name.startswith("import ") and version and read[name].startswith(f"{version} "):
                del read[name]
        return adapted if processor == machine.processor() else adapted | {"run": {}}

    def discrepancies(self, recipe: Recipe, read: Dependencies, is_local: bool) -> list[Difference]:
        """The differences of a new slice that would mix two versions in one report.

        Another machine has variables and data files of its own, and so its runs are not reused.
        """
        return [
            (choice, name)
            for choice, name in self.differences(recipe, read)
            if choice is None
            or (
                UNSTEADY not in (read[choice.kind][name], self._present(choice, name))
                and not name.startswith("$")
                and (is_local or is_portable(name) or name.startswith("import "))
            )
        ]

    def send_missing(self, discrepancies: list[Difference]) -> bool:
        """Have later jobs bring these inputs with them. Returns whether they could."""
        sent = [self._send(choice, name) for choice, name in discrepancies if choice]
        return any(sent)

    def describe(self, discrepancies: list[Difference]) -> str:
        return _listed([name for _, name in discrepancies])

    def _present(self, choice: Choice, name: str) -> str:
        known = self._digests[choice.code]
        if name not in known:
            is_set = name.startswith("$") and name[1:] in ENVIRONMENT
            fixed = is_set and digest_bytes(f"{name}={ENVIRONMENT[name[1:]]}".encode())
            known[name] = fixed or digest_input(name, choice.home)
        return choice.definition if name == "its class" else known[name]

    def _send(self, choice: Choice, name: str) -> bool:
        """A package goes whole, since an import of one of its modules names only the package."""
        relative, sources = name.removeprefix("import "), self._sources[choice.code]
        top = relative.partition("/")[0]
        if not is_portable(relative) or top.removesuffix(".py") in (
            *self._installed,
            choice.package,
        ):
            return False
        place, count = locate(top if relative == name else name, choice.home), len(sources)
        modules = place.rglob("*.py") if name.endswith(".py") or relative != name else ()
        for file in () if library_of(str(place)) else (locate(name, choice.home), *modules):
            with suppress(OSError, ValueError):
                if file.stat().st_size <= _LARGEST_SENT:
                    sources.setdefault(file.relative_to(place.parent).as_posix(), file.read_bytes())
        return len(sources) > count


def _listed(names: list[str]) -> str:
    shown = ["/".join(name.removeprefix("import ").split("/")[-2:]) for name in sorted(names)]
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(shown[:_MOST_NAMED]) + more
