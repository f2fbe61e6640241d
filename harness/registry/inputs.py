"""Names and digests for what a plugin reads, which hold in another folder or on another machine.

An input is `$VARIABLE`, `import library`, or a file: `/absolute`, `./in the working folder`,
or else relative to the plugin's home or to the import path, as `helper.py` and `package/a.py`.
"""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import TypeAlias

from xxhash import xxh3_64_hexdigest

from . import libraries

Inputs: TypeAlias = dict[str, str]
ABSENT, LISTING = "absent", "folder "
_OUR_OWN = re.compile(r"__pycache__|\.harness|results|mlflow\.db.*|.*-harness")
UNSTEADY = "unsteady"
"""The digest of a file that the run itself changes. It matches nothing."""


def is_portable(name: str) -> bool:
    """Whether it is a file that can be sent along with its plugin."""
    return not name.startswith(("$", "import ", "./")) and not Path(name).is_absolute()


def locate(name: str, home: Path) -> Path:
    if name.startswith("import "):
        top = name.removeprefix("import ")
        spec = None if libraries.find(top) else PathFinder.find_spec(top, [str(home)])
        beside = spec and (spec.submodule_search_locations or [spec.origin or ""])[0]
        return Path(beside) if beside else libraries.find(top) or home / f"{top}.py"
    if not is_portable(name):
        return Path(name)
    top, _, rest = name.partition("/")
    place = None if (home / name).exists() else libraries.find(top.partition(".")[0])
    return place / rest if place and (rest or place.name == top) else home / name


def digest_input(name: str, home: Path, variables: Mapping[str, str] | None = None) -> str:
    """What a run would find there now, in a process that has these variables set too."""
    if name.startswith("$"):
        value = (variables or {}).get(name[1:]) or os.environ.get(name[1:])
        return ABSENT if value is None else digest_bytes(os.fsencode(f"{name}={value}"))
    path = locate(name, home)
    if not name.startswith("import ") or not path.exists():
        return digest_file(path)
    return libraries.describe(path) if libraries.library_of(str(path)) else "found"


def digest_bytes(content: bytes, name: str = "") -> str:
    """Line endings make no difference to Python's source."""
    return xxh3_64_hexdigest(content.replace(b"\r\n", b"\n") if name.endswith(".py") else content)


def digest_file(path: Path) -> str:
    """Of a file's content, or of the names in a folder."""
    try:
        state = path.stat()
        return _digest(path.absolute(), state.st_mtime_ns, state.st_ctime_ns, state.st_size)
    except (OSError, ValueError):
        return ABSENT


@lru_cache(maxsize=10_000)
def _digest(path: Path, *state: int) -> str:
    if path.is_dir():
        names = sorted(each.name for each in path.iterdir() if not _OUR_OWN.fullmatch(each.name))
        return LISTING + digest_bytes(os.fsencode("/".join(names)))
    return digest_bytes(path.read_bytes(), path.name) if path.is_file() else UNSTEADY
