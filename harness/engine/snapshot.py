"""What the plugins depend on as a command begins. Every run, stored or new, is held to that."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from harness.registry import pickling
from harness.registry.choice import Choice
from harness.registry.inputs import (
    ABSENT,
    LISTING,
    UNSTEADY,
    Inputs,
    digest_input,
    is_portable,
    locate,
)
from harness.registry.libraries import library_of
from harness.suite.runs import Recipe, Run

from . import machine
from .job import Job
from .patches import Patches, differing
from .processes import ENVIRONMENT
from .records import Dependencies
from .tryouts import Opening

Difference = tuple[Choice | None, str]
"""An input's name, with its plugin unless it is the harness's or the whole run's."""
_OPENING, _PATCHES = "its first results", "values set in memory"
_LARGEST_SENT = 20_000_000
_MOST_NAMED = 3


class Snapshot:
    def __init__(self, installed: Collection[str], patches: Patches) -> None:
        """`installed` are the top-level packages that every worker must have for itself."""
        self.installed, self.patches = installed, patches
        self._core = machine.core_inputs()
        self._digests: defaultdict[str, Inputs] = defaultdict(dict)
        self._sources: defaultdict[str, dict[str, bytes]] = defaultdict(dict)
        self._openings: dict[str, Opening] = {}
        self._patched: dict[str, str] = {}
        """For each module that has been compared with a worker's, a digest of what differs."""

    def note_opening(self, recipe: Recipe, opening: Opening) -> None:
        self._openings[recipe.key(0)] = opening
        for choice in recipe.plugins:
            known = self._digests[choice.code]
            for name, digest in opening.dependencies.get(choice.kind, {}).items():
                if name not in known and name.endswith(".py"):
                    self._send(choice, name)
                known.setdefault(name, digest)
        for module in opening.modules.keys() - self._patched.keys():
            is_built_in = module.partition(".")[0] in self.installed
            values = differing(module, opening.modules[module], is_built_in)
            self._patched[module] = pickling.digest(values) if values else ""
            pickled = {module: {path: pickling.dumps(each) for path, each in values.items()}}
            if values:
                self.patches = replace(self.patches, values={**self.patches.values, **pickled})

    def job(self, run: Run) -> Job:
        sources = {each.code: dict(self._sources[each.code]) for each in run.recipe.plugins}
        return Job(run, sources, self.patches)

    def complete(self, recipe: Recipe, read: Dependencies) -> Dependencies:
        """A slice's dependencies, with those of its recipe's opening."""
        opened = self._openings[recipe.key(0)].dependencies
        whole = {owner: opened.get(owner, {}) | inputs for owner, inputs in read.items()}
        return whole | {"run": self._of_whole_run(recipe)}

    def why_stale(self, recipe: Recipe, then: Dependencies) -> str | None:
        """In a few words; None if a run that read this would give the same result now."""
        found = list(self._differences(recipe, then, ("harness", "run")))
        opening = self._openings[recipe.key(0)]
        for plugin in recipe.plugins:  # it now reads a file that it did not read then
            names = opening.files.get(plugin.kind, set()) - then.get(plugin.kind, {}).keys()
            found += [(plugin, name) for name in names]
        changed: defaultdict[str, list[str]] = defaultdict(list)
        for choice, name in (each for each in found if each[1] != _OPENING):
            owner = recipe.encoding.name if name == _PATCHES else "the harness"
            changed[choice.name if choice else owner].append(name)
        lines = [f"{who} has changed ({some_of(names)})" for who, names in sorted(changed.items())]
        if found and not lines:
            return f"{recipe.encoding.name} on {recipe.task.name} now begins with other results"
        return "; ".join(lines) or None

    def as_if_here(self, recipe: Recipe, then: Dependencies, processor: str) -> Dependencies:
        """For a run from another machine: its build of a library and its rounding do not count."""
        adapted = {owner: dict(read) for owner, read in then.items()}
        for choice, name in self._differences(recipe, then, ("harness",)):
            read = adapted[choice.kind if choice else "harness"]
            now = self._present(choice, name) if choice else self._core.get(name, "")
            version = now.rpartition(" ")[0]
            if name.startswith("import ") and version and read[name].startswith(f"{version} "):
                del read[name]
        if processor != machine.processor():
            adapted.get("run", {}).pop(_OPENING, None)
        return adapted

    def has_code(self, recipe: Recipe, then: Dependencies) -> bool:
        """Whether its plugins have these very inputs, with no value set in memory."""
        return not any(self._differences(recipe, then | {"run": {_PATCHES: ""}}, ("run",)))

    def as_now(self, recipe: Recipe, then: Dependencies) -> Dependencies:
        """What a run would find that read these inputs, and all that the recipe's opening reads."""
        read = {
            choice.kind: {name: self._present(choice, name) for name in then.get(choice.kind, ())}
            for choice in recipe.plugins
        }
        return self.complete(recipe, read | {"harness": self._core})

    def discrepancies(self, recipe: Recipe, read: Dependencies) -> list[Difference]:
        """The differences of a new slice that would mix two versions in one report."""

        def is_harmless(choice: Choice, name: str) -> bool:
            """The run's own doing, or what only another machine has. It is just never reused."""
            now, seen = self._present(choice, name), read[choice.kind][name]
            is_theirs = now == ABSENT and not is_portable(name.removeprefix("import "))
            return is_theirs or UNSTEADY in (now, seen) or seen.startswith(LISTING)

        found = self._differences(recipe, read, ("harness",))
        return [
            (choice, name) for choice, name in found if not (choice and is_harmless(choice, name))
        ]

    def send_missing(self, discrepancies: list[Difference]) -> bool:
        """Have later jobs bring these inputs with them. Returns whether they could."""
        sent = [self._send(choice, name) for choice, name in discrepancies if choice]
        return any(sent)

    def _of_whole_run(self, recipe: Recipe) -> Inputs:
        opening = self._openings[recipe.key(0)]
        patched = "".join(self._patched[module] for module in sorted(opening.modules))
        return {_OPENING: opening.digest, _PATCHES: patched}

    def _differences(
        self, recipe: Recipe, then: Dependencies, shared: Iterable[str]
    ) -> Iterator[Difference]:
        now = self._core | self._of_whole_run(recipe)
        for owner in shared:
            yield from (
                (None, n) for n, digest in then.get(owner, {}).items() if now.get(n) != digest
            )
        for choice in recipe.plugins:
            for name, digest in then.get(choice.kind, {}).items():
                if digest == UNSTEADY or digest != self._present(choice, name):
                    yield choice, name

    def _present(self, choice: Choice, name: str) -> str:
        if name not in (known := self._digests[choice.code]):
            known[name] = choice.marks.get(name) or digest_input(name, choice.home, ENVIRONMENT)
        return known[name]

    def _send(self, choice: Choice, name: str) -> bool:
        """A package goes whole, since an import of one of its modules names only the package."""
        relative, sources = name.removeprefix("import "), self._sources[choice.code]
        top = relative.partition("/")[0]
        is_installed = top.removesuffix(".py") in (*self.installed, choice.package)
        if is_installed or not is_portable(relative):
            return False
        place, count = locate(top if relative == name else name, choice.home), len(sources)
        is_package = relative != name or (place / "__init__.py").exists()
        files = [locate(name, choice.home), *(place.rglob("*.py") if is_package else ())]
        for file in () if library_of(str(place)) else files:
            with suppress(OSError, ValueError):
                if file.stat().st_size <= _LARGEST_SENT:
                    sources.setdefault(file.relative_to(place.parent).as_posix(), file.read_bytes())
        return len(sources) > count


def some_of(names: Iterable[str]) -> str:
    shown = ["/".join(name.removeprefix("import ").split("/")[-2:]) for name in sorted(names)]
    more = f" and {len(shown) - _MOST_NAMED} more" if len(shown) > _MOST_NAMED else ""
    return ", ".join(shown[:_MOST_NAMED]) + more
