"""Writes api.md from the signatures and docstrings of `harness`: python docs/make_api.py"""

import re
from collections.abc import Iterator
from pathlib import Path

import griffe

import harness

PAGE = Path(__file__).with_name("api.md")
OPENING = """# Python API

`python docs/make_api.py` generates this page from the code. Import every name from `harness`.
[Plugins](plugins.md) explains how the contracts fit together."""
# By the module that defines a name. The first that fits counts.
SECTIONS = {
    "Running suites": ("commands.run", "commands.tune", "commands.report", "reporting"),
    "Handing on results": ("commands.bundles", "commands.publishing"),
    "Champions": ("commands.replay", "engine"),
    "Writing a plugin": ("api.encoding", "api.vector", "api.optimizer", "api.task", "api.params"),
    "Substrates and networks": ("api.substrate", "numerics.network"),
    "Trying a plugin": ("commands.check", "factories"),
    "Errors": ("api.errors",),
    "Helpers for plugins": ("",),
}
INTERNAL = (
    *(f"Layer.{name}" for name in ("levels", "width", "connect", "own_blocks", "respond")),
    *("Layer.describe", "Network.feeds", "Network.inputs", "Champion.files"),
)
WIDTH = 100


def render() -> str:
    package = griffe.load("harness", search_paths=[Path(harness.__file__).parents[1]])
    sections = {title: [] for title in SECTIONS}
    for name in sorted(harness.__all__, key=str.lower):
        found = package[name].final_target
        home = found.path.removeprefix("harness.")
        sections[next(t for t, homes in SECTIONS.items() if home.startswith(homes))].append(found)
    # A class and a function may have one name, and the second heading's anchor is then numbered.
    names = [each.name for found in sections.values() for each in found]
    anchors = {
        name: name.lower() + "-1" * (name.lower() in map(str.lower, names[:place]))
        for place, name in enumerate(names)
    }
    index = [
        f"| {title} | {', '.join(f'[`{each.name}`](#{anchors[each.name]})' for each in found)} |"
        for title, found in sections.items()
    ]
    parts = [OPENING, "\n".join(["| For | Names |", "| --- | --- |", *index])]
    for title, found in sections.items():
        parts += [f"## {title}", *(part for each in found for part in _entry(each))]
    return "\n\n".join(filter(None, parts)) + "\n"


def _entry(found: griffe.Object) -> Iterator[str]:
    yield f"### `{found.name}`"
    if not found.is_module:
        yield f"```python\n{_declaration(found)}\n```"
    yield _text(found)
    if members := list(_members(found)):
        rows = [f"| `{_cell(_short(each))}` | {_cell(_text(each))} |" for each in members]
        yield "\n".join(["| Member | |", "| --- | --- |", *rows])


def _members(found: griffe.Object) -> Iterator[griffe.Object]:
    """Those with a docstring: its own, and those of any base that has no entry."""
    bases = found.resolved_bases if found.is_class else []
    for owner in [*(base for base in bases if base.name not in harness.__all__), found]:
        for name, member in owner.members.items():
            is_public = name == "__init__" or not name.startswith("_")
            is_listed = is_public and not member.is_alias and not member.path.endswith(INTERNAL)
            if is_listed and member.docstring:
                yield member


def _declaration(found: griffe.Object) -> str:
    if found.is_attribute:
        return f"{found.name} = {found.value}"
    if found.is_function:
        return _call(f"def {found.name}", found, f" -> {found.returns}")
    if "__init__" in found.members:
        return _call(f"class {found.name}", found["__init__"], "")
    bases = ", ".join(str(base).rpartition(".")[2] for base in found.bases)
    return f"class {found.name}({bases})" if bases else f"class {found.name}"


def _call(head: str, function: griffe.Function, tail: str) -> str:
    parameters = list(_parameters(function, typed=True))
    if len(line := f"{head}({', '.join(parameters)}){tail}") <= WIDTH:
        return line
    return "\n".join([f"{head}(", *(f"    {each}," for each in parameters), f"){tail}"])


def _parameters(function: griffe.Function, typed: bool) -> Iterator[str]:
    kinds, is_starred = griffe.ParameterKind, False
    for each in function.parameters:
        stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}.get(each.kind, "")
        if each.kind is kinds.keyword_only and not is_starred:
            yield "*"
        is_starred |= each.kind in (kinds.var_positional, kinds.keyword_only)
        kind = f": {each.annotation}" if typed and each.annotation else ""
        default = "" if stars or each.default is None else f"{' = ' if kind else '='}{each.default}"
        if each.name not in ("self", "cls", "_"):
            yield f"{stars}{each.name}{kind}{default}"


def _short(member: griffe.Object) -> str:
    if member.is_function:
        marks = [mark for mark in ("abstractmethod", "classmethod") if mark in member.labels]
        call = f"{member.name}({', '.join(_parameters(member, typed=False))})"
        return " ".join([*(f"@{mark}" for mark in marks), call])
    kind = getattr(member, "annotation", None)
    return f"{member.name}: {kind}".replace("_params.", "") if kind else member.name


def _text(found: griffe.Object) -> str:
    text = found.docstring.value if found.docstring else ""
    return re.sub(r"docs/([\w-]+\.md)", r"[\1](\1)", text)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
