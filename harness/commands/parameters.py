"""A plugin in words, for `harness list` and the parameter reference."""

import json
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic.fields import FieldInfo

from harness.registry import Plugin

_BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


class Parameter(NamedTuple):
    name: str
    default: str
    allowed: str
    description: str


def summary(plugin: Plugin) -> str:
    return str(plugin.cls.__doc__ or "").strip().partition("\n")[0]


def parameters(plugin: Plugin) -> list[Parameter]:
    return [
        Parameter(field.alias or name, _default(field), _allowed(field), field.description or "")
        for name, field in plugin.cls.Params.model_fields.items()
    ]


def as_typed(value: Any) -> str:
    """A value as a suite file would give it."""
    return "none" if value is None else json.dumps(value, default=str, ensure_ascii=False)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    return as_typed(field.get_default(call_default_factory=True, validated_data={}))


def _allowed(field: FieldInfo) -> str:
    bounds = [
        f"{sign} {getattr(constraint, name):g}"
        for constraint in field.metadata
        for name, sign in _BOUNDS.items()
        if isinstance(getattr(constraint, name, None), int | float)
    ]
    return ", ".join([*_choices(field.annotation), *bounds])


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return [str(choice) for choice in get_args(annotation)]
    return [choice for argument in get_args(annotation) for choice in _choices(argument)]
