"""`harness check`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from harness.api.errors import BadInput, suggest
from harness.checks import Outcome, check_plugin, complete
from harness.registry import Plugin, Registry, Source
from harness.registry.choice import configure
from harness.suite.additions import Addition

from .output import make_console
from .parameters import as_typed


def check(subject: str | type, /, *, plugin: Source | None = None, **params: Any) -> None:
    """Test a plugin, by name or class, as `harness check` does.

    `plugin` is a file that registers it. Raises `AssertionError` with advice if a check fails.
    """
    __tracebackhide__ = True
    if isinstance(subject, type):
        # Under a name of its own, which no installed plugin can have.
        addition = Addition(f"class {subject.__name__}", {})
        registry = Registry([{addition.name: subject}])
    elif isinstance(subject, str):
        registry, addition = Registry([plugin] if plugin else []), Addition.parse(subject)
    else:
        raise BadInput(f"expected a plugin's name or its class, got {subject!r:.80}")
    lines = list(_lines(registry, addition.name, {**addition.params, **params}))
    if any(isinstance(line, Outcome) and line.failed for line in lines):
        raise AssertionError("\n".join(map(str, lines)))


def print_checks(name: str, files: Sequence[Source]) -> bool:
    """Print each outcome as it comes. Returns whether none failed."""
    console, registry, addition = make_console(), Registry(files), Addition.parse(name)
    statuses: list[str] = []
    for line in _lines(registry, addition.name, addition.params):
        status = line.status if isinstance(line, Outcome) else "title"
        console.print(str(line), style={"title": "bold", "skip": "dim", "FAIL": "red"}.get(status))
        statuses.append(status)
    for failure in registry.failures:
        console.print(f"warning: {failure}", style="yellow")
    passed, skipped, failed = map(statuses.count, ("ok", "skip", "FAIL"))
    console.print(f"{passed} passed, {skipped} skipped" + (f", {failed} failed" if failed else ""))
    return not failed


def _lines(registry: Registry, name: str, given: Mapping[str, Any]) -> Iterator[str | Outcome]:
    """A title and the outcomes, for each plugin of this name."""
    plugins = [known[name] for known in registry.plugins.values() if name in known]
    if not plugins:
        fix = suggest(name, (each for known in registry.plugins.values() for each in known))
        advice = "If it is yours, install it or give its file with --plugin."
        raise BadInput("\n".join([f"unknown plugin {name!r}; {fix}", *registry.failures, advice]))
    for plugin in plugins:
        values = complete(plugin, given)
        outcomes = _begin(registry, plugin, values, values.keys() - given.keys())
        settings = ", ".join(f"{key}={as_typed(value)}" for key, value in values.items())
        yield f"The {plugin.kind} {name} ({plugin.origin}){' with ' if values else ''}{settings}"
        yield from outcomes


def _begin(
    registry: Registry, plugin: Plugin, values: Mapping[str, Any], guessed: set[str]
) -> Iterator[Outcome]:
    try:
        return check_plugin(configure(registry, plugin, {plugin.name: values}, Path.cwd()))
    except BadInput as error:
        if not guessed:
            raise
        raise BadInput(
            f"{error}\nThe check made up a value for {', '.join(sorted(guessed))}. Give one as "
            f"{plugin.name}:{min(guessed)}=VALUE, or in the field's examples=[...]"
        ) from None
