"""Turns pydantic's errors into messages that give the key and the fix."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import pydantic

from .errors import BadInput, suggest

Table = TypeVar("Table", bound=pydantic.BaseModel)


def validate(
    model: type[Table],
    given: Any,
    where: str,
    folder: Path | None = None,
    places: Mapping[str, str] | None = None,
) -> Table:
    """Build a model or raise `BadInput`, whose lines begin `where.key:`.

    Paths are relative to `folder`. `places` replaces `where` for keys that were given elsewhere.
    """
    try:
        return model.model_validate(given, context={"folder": folder or Path.cwd()})
    except pydantic.ValidationError as error:
        problems: dict[str, str] = {}
        for problem in error.errors(include_url=False):
            place = (places or {}).get(str(next(iter(problem["loc"]), "")), where)
            key = place + "".join(_real_keys(problem, given))
            # A union reports once for each of its members; a validator's own words are the best.
            if key not in problems or problem["type"] == "value_error":
                problems[key] = _explain(problem, model)
        lines = [f"{key.replace(': .', ': ')}: {text}" for key, text in problems.items()]
        raise BadInput("\n".join(lines[:10])) from None


def _real_keys(problem: Mapping[str, Any], given: Any) -> Iterator[str]:
    """The error's place in the input, less the names of union members that pydantic adds."""
    for part in problem["loc"]:
        if isinstance(given, Mapping) and part in given:
            yield f".{part}"
            given = given[part]
        elif isinstance(given, list) and isinstance(part, int) and part < len(given):
            yield f"[{part}]"
            given = given[part]
        elif isinstance(given, Mapping) and part == problem["loc"][-1]:
            yield f".{part}"


def _explain(problem: Mapping[str, Any], model: type[pydantic.BaseModel]) -> str:
    kind, given = problem["type"], problem["input"]
    if kind == "extra_forbidden":
        *parents, key = problem["loc"]
        return f"unknown key; {suggest(str(key), _keys_at(model, parents))}"
    if kind == "missing":
        return "this key is required; add it"
    if kind == "value_error":
        return str(problem["ctx"]["error"])
    if kind == "literal_error":
        known = problem["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"unknown value {given!r}; {suggest(str(given), known)}"
    if kind in ("model_type", "dict_type"):
        return f"expected a table, as in {{ key = value }}, got {given!r:.80}"
    return f"{problem['msg'].removeprefix('Input ')}, got {given!r:.80}"


def _keys_at(model: type[pydantic.BaseModel], path: list[Any]) -> list[str]:
    def fields(model: type[pydantic.BaseModel]) -> dict[str, Any]:
        return {field.alias or name: field.annotation for name, field in model.model_fields.items()}

    for part in path:
        model = next(_models_in(fields(model).get(part)), model)
    return list(fields(model))


def _models_in(annotation: Any) -> Iterator[type[pydantic.BaseModel]]:
    for argument in get_args(annotation):
        yield from _models_in(argument)
    if pydantic.BaseModel in getattr(annotation, "__mro__", ()):
        yield annotation
