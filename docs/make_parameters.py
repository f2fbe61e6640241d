"""Writes parameters.md from the built-in plugins: python docs/make_parameters.py"""

from collections.abc import Iterator
from pathlib import Path

from harness.commands.parameters import Parameter, parameters, summary
from harness.registry import Plugin, Registry
from harness.registry.discovery import DISTRIBUTION

PAGE = Path(__file__).with_name("parameters.md")
OPENING = """# Parameters

`python docs/make_parameters.py` generates this page from the code. `harness list NAME` prints the
same for any plugin. A `preset` replaces some of the defaults below it. For a default of `none`,
leave the key out."""


def render() -> str:
    parts = [OPENING]
    for kind, plugins in Registry().plugins.items():
        parts.append(f"## {kind.title()}s")
        built_in = {
            plugin: parameters(plugin)
            for _, plugin in sorted(plugins.items())
            if plugin.distribution == DISTRIBUTION
        }
        for plugin in built_in:
            parts += _section(plugin, built_in)
    return "\n\n".join(parts) + "\n"


def _section(plugin: Plugin, others: dict[Plugin, list[Parameter]]) -> Iterator[str]:
    yield f"### `{plugin.name}`"
    yield summary(plugin)
    own = others[plugin]
    # The furthest ancestor, so that a reader follows one link at most.
    for model in reversed(plugin.cls.Params.__mro__[1:]):
        base = next((other for other in others if other.cls.Params is model), None)
        if base and others[base]:
            own = [parameter for parameter in own if parameter not in others[base]]
            ending = ", and these:" if own else "."
            yield f"It has the parameters of [`{base.name}`](#{base.name}){ending}"
            break
    if own:
        rows = [(f"`{each.name}`", f"`{each.default}`", *each[2:]) for each in own]
        table = [("Parameter", "Default", "Allowed", "Meaning"), ("---",) * 4, *rows]
        yield "\n".join(f"| {' | '.join(map(_cell, row))} |" for row in table)
    elif not others[plugin]:
        yield "It has no parameters."


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
