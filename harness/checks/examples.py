"""Values for the required parameters that a user did not give."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, get_args

import pydantic
from pydantic.fields import FieldInfo

from harness.registry import Plugin

# Text comes last, because a path would take it too.
_PLAIN_VALUES: list[Any] = [1, 0.5, [1], [1, 2], [1, 2, 3], [[1, 0], [0, 1]], ["text"], {}, "text"]


def complete(plugin: Plugin, given: Mapping[str, Any]) -> dict[str, Any]:
    """The given values, and for any other required one its example or else a value that fits."""
    values = dict(given)
    for name, field in plugin.cls.Params.model_fields.items():
        key = field.alias or name
        if field.is_required() and key not in values:
            for value in field.examples or _fitting(field):
                values[key] = value
                break
    return values


def _fitting(field: FieldInfo) -> Iterator[Any]:
    bounds = [
        getattr(constraint, name)
        for constraint in field.metadata
        for name in ("ge", "gt", "le", "lt")
        if isinstance(getattr(constraint, name, None), int | float)
    ]
    near = [bound + step for step in (0, 1, -1) for bound in bounds]
    middle = [sum(bounds) / 2] if len(bounds) == 2 else []
    choices = [choice for choice in get_args(field.annotation) if isinstance(choice, str | int)]
    for candidate in (*choices, *_PLAIN_VALUES, *near, *middle):
        with suppress(pydantic.ValidationError, pydantic.PydanticUserError):
            yield pydantic.TypeAdapter(field.rebuild_annotation()).validate_python(candidate)
