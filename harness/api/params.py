"""The parameters of a plugin."""

import dataclasses
import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

import pydantic

_KINDS = {bool: "true or false", int: "a number", float: "a number", str: "text"}


class Model(pydantic.BaseModel):
    """A frozen table that refuses unknown keys, and values of another kind than it declares."""

    model_config = pydantic.ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_default=True,
        defer_build=True,
        ser_json_inf_nan="strings",
    )

    @pydantic.field_validator("*", mode="wrap")
    @classmethod
    def _keep_kind(
        cls,
        given: Any,
        validate: pydantic.ValidatorFunctionWrapHandler,
        info: pydantic.ValidationInfo,
    ) -> Any:
        # A plugin may mean "no limit" by a default of inf.
        if (
            isinstance(given, float)
            and math.isinf(given)
            and given == cls.model_fields[info.field_name or ""].default
        ):
            return given
        # Strict mode would also refuse a list for a tuple, and text for a path.
        value = validate(given)
        came, wanted = _KINDS.get(type(given)), _KINDS.get(type(value))
        if came and wanted and came != wanted:
            raise ValueError(f"expected {wanted}, got {given!r}")
        return value


class Params(Model):
    """A plugin's parameters: a frozen pydantic model that refuses unknown keys.

    A `pathlib.Path` field is an input file. It is found relative to the suite, its content is
    part of a run's identity, and it is sent to cluster workers.
    """

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    """For each value of a field named `preset`, the defaults that it replaces."""

    @pydantic.model_validator(mode="before")
    @classmethod
    def _apply_preset(cls, given: Any) -> Any:
        if not cls.presets or not isinstance(given, Mapping):
            return given
        preset = given.get("preset", cls.model_fields["preset"].default)
        return {**cls.presets.get(str(preset), {}), **given}

    @pydantic.field_validator("*")
    @classmethod
    def _find_files(cls, value: Any, info: pydantic.ValidationInfo) -> Any:
        folder = (info.context or {}).get("folder", Path.cwd())

        def find(given: Path) -> Path:
            if not (path := folder / given.expanduser()).is_file():
                raise ValueError(f"there is no file {path}; paths are relative to {folder}")
            return Path(path.absolute())

        return replace_paths(value, find)


def replace_paths(value: Any, replace: Callable[[Path], Path]) -> Any:
    """A parameter's value, with each path in it replaced, at any depth."""
    if isinstance(value, Path):
        return replace(value)
    if isinstance(value, pydantic.BaseModel):
        parts = {name: replace_paths(part, replace) for name, part in value}
        changed = {name: part for name, part in parts.items() if part is not getattr(value, name)}
        return value.model_copy(update=changed) if changed else value
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        names = [field.name for field in dataclasses.fields(value) if field.init]
        return dataclasses.replace(
            value, **{name: replace_paths(getattr(value, name), replace) for name in names}
        )
    if type(value) is dict:
        return dict(replace_paths(list(value.items()), replace))
    if isinstance(value, list | tuple | set | frozenset):
        ordered = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
        return getattr(value, "_make", type(value))(replace_paths(v, replace) for v in ordered)
    return value
