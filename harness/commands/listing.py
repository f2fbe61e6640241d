"""`harness list`."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

from rich.console import Console
from rich.table import Table

from harness.api.errors import BadInput, suggest
from harness.registry import Plugin, Registry
from harness.suite.documents import shipped_suites
from harness.suite.loading import load_suite

from .output import make_console
from .parameters import as_typed, parameters, summary


def list_all(name: str | None, files: Sequence[Path]) -> None:
    console, registry = make_console(), Registry(files)
    for failure in registry.failures:
        console.print(f"warning: {failure}", style="yellow")
    if name is not None:
        known = [plugin for plugins in registry.plugins.values() for plugin in plugins.values()]
        if not (matches := [plugin for plugin in known if plugin.name == name]):
            raise BadInput(f"unknown plugin {name!r}; {suggest(name, (p.name for p in known))}")
        for plugin in matches:
            _explain(plugin, console)
        return
    for kind, plugins in registry.plugins.items():
        console.print(f"{kind.title()}s".replace("ize", "ise"), style="bold underline")
        for _, plugin in sorted(plugins.items()):
            settings = ", ".join(f"{each.name}={each.default}" for each in parameters(plugin))
            _entry(console, plugin.name, plugin.origin, summary(plugin), settings)
        console.print()
    console.print("Suites", style="bold underline")
    for title, path in shipped_suites().items():
        suite = load_suite(path)
        experiments = f"experiments: {', '.join(suite.experiments)}"
        _entry(console, title, str(path), suite.description, experiments)
    console.print("\n`harness list NAME` explains a plugin's parameters.")


def _entry(console: Console, name: str, origin: str, description: str, details: str = "") -> None:
    console.print(name, style="bold", end="")
    console.print(f"  ({origin})", style="dim")
    for text, style in ((description, None), (details, "dim")):
        for line in textwrap.wrap(text, console.width - 4, break_on_hyphens=False):
            console.print(f"    {line}", style=style)


def _explain(plugin: Plugin, console: Console) -> None:
    _entry(console, plugin.name, plugin.origin, summary(plugin))
    table = Table("parameter", "default", "allowed", "meaning", box=None)
    table.columns[0].no_wrap = True
    for parameter in parameters(plugin):
        table.add_row(*parameter)
    console.print(table, soft_wrap=False)
    if space := getattr(plugin.cls, "search_space", None):
        console.print(f"`harness tune` tries {as_typed(dict(space))}")
