"""An encoding that is added on the command line, as `NAME` or `NAME:key=value,key=value`."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from harness.api.errors import BadInput

# A comma inside a list is not followed by a key, and one inside a table is followed by its end.
_SEPARATOR = re.compile(r",(?=\s*[\w-]+\s*=)(?![^{]*\})")


@dataclass(frozen=True)
class Addition:
    name: str
    params: Mapping[str, Any]

    @classmethod
    def parse(cls, text: str) -> "Addition":
        name, _, settings = text.partition(":")
        params = {}
        for setting in filter(None, _SEPARATOR.split(settings.strip())):
            key, equals, value = setting.partition("=")
            if not equals:
                raise BadInput(f"{text}: expected NAME or NAME:key=value,key=value")
            params[key.strip()] = _value(value.strip())
        return cls(name.strip(), params)


def _value(text: str) -> Any:
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):  # the shell has taken its quotes
        return Addition.parse(f":{text[1:-1]}").params if re.fullmatch("{.*}", text) else text
