"""An encoding that is added on the command line, as `NAME` or `NAME:key=value,key=value`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from harness.api.errors import BadInput


@dataclass(frozen=True)
class Addition:
    name: str
    params: Mapping[str, Any]

    @classmethod
    def parse(cls, text: str) -> "Addition":
        name, _, settings = text.partition(":")
        params = {}
        # A comma inside a list is not followed by a key.
        for setting in filter(None, re.split(r",(?=\s*[\w-]+\s*=)", settings.strip())):
            key, equals, value = setting.partition("=")
            if not equals:
                raise BadInput(f"{text}: expected NAME or NAME:key=value,key=value")
            params[key.strip()] = _value(value.strip())
        return cls(name.strip(), params)


def _value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text  # the shell has taken its quotes
