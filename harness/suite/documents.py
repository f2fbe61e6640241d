"""A suite as plain data: read from its file or from a dict, with all that it extends merged in."""

import os
import re
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeAlias

from harness.api.errors import BadInput, suggest

from .schema import MAX_EXTENDED, MAX_FILE_BYTES, MAX_KEY_PARTS

Document: TypeAlias = dict[str, Any]

# tomllib's time and memory grow with the square of the parts in a dotted key.
_KEY_PART = r"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+\."""
_LONG_KEY = re.compile(rf"(?:^|[\[{{,])(?:{_KEY_PART}){{{MAX_KEY_PARTS}}}", re.MULTILINE)
_NEVER_FILES = ("plugin", "claims", "description", "note", "family", "complexity", "tuning")


def shipped_suites() -> dict[str, Path]:
    folder = Path(str(files("harness_suites")))
    return {path.stem: path for path in sorted(folder.glob("*.toml"))}


def find_suite(source: str | os.PathLike[str], folder: Path = Path()) -> Path:
    path, shipped = folder / Path(source).expanduser(), shipped_suites()
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        return path
    if str(source) in shipped:
        return shipped[str(source)]
    nearby = [path_from(folder, file) for file in path.parent.glob("*.toml")]
    raise BadInput(f"there is no suite {source}; {suggest(str(source), [*shipped, *nearby])}")


def read(path: Path) -> tuple[str, Document]:
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise BadInput(
            f"{path}: {size:,} bytes is over the limit of {MAX_FILE_BYTES:,} for a suite; "
            "put large matrices in files of their own"
        )
    try:
        text = path.read_text(encoding="utf-8-sig")
        if key := _LONG_KEY.search(text):
            line = text.count("\n", 0, key.start()) + 1
            raise ValueError(f"a key in line {line} is over the limit of {MAX_KEY_PARTS} parts")
        return text, tomllib.loads(text)
    except UnicodeDecodeError as error:
        raise BadInput(f"{path}: not UTF-8 text ({error.reason}); save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path}: not valid TOML: {error}") from None
    except OSError as error:
        raise BadInput(f"{path}: cannot be read: {error.strerror}") from None


def from_python(value: Any, classes: list[type]) -> Any:
    """What a file could hold. A class stands as its name, and is added to `classes`."""
    if isinstance(value, type):
        classes.append(value)
        return value.__name__
    if isinstance(value, Mapping):
        return {key: from_python(part, classes) for key, part in value.items() if part is not None}
    if isinstance(value, list | tuple | range):
        return [from_python(part, classes) for part in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def extended(document: Document, path: Path, line: list[Path]) -> Document:
    """The document on top of what it extends. Each experiment that names no methods is marked.

    `line` has the files that have been read so far, and gains the others.
    """
    own, base = dict(document), {}
    if (name := own.pop("extends", None)) is not None:
        if not isinstance(name, str):
            raise BadInput(f"{path}: extends: expected a suite's name or path, got {name!r:.80}")
        try:
            parent = find_suite(name, path.parent)
        except BadInput as error:
            raise BadInput(f"{path}: extends: {error}") from None
        if parent.resolve() in line or len(line) > MAX_EXTENDED:
            chain = " -> ".join(each.name for each in (*line, parent))
            problem = "a cycle" if parent.resolve() in line else f"more than {MAX_EXTENDED} suites"
            raise BadInput(f"{path}: extends: {chain} is {problem}; remove one of these links")
        line.append(parent.resolve())
        base = extended(read(parent)[1], parent, line)
        base = moved(base, parent.parent, path.parent)
    merged = merge(base, own)
    if isinstance(base.get("plugins"), list) and isinstance(own.get("plugins"), list):
        merged["plugins"] = [*base["plugins"], *own["plugins"]]
    for table in _tables(merged.get("experiments")).values():
        table.setdefault("shares_methods", not table.get("methods"))
    return merged


def moved(value: Any, old: Path, new: Path) -> Any:
    """Text that names a file in the old folder names the same file from the new one."""
    if isinstance(value, dict):
        return {k: v if k in _NEVER_FILES else moved(v, old, new) for k, v in value.items()}
    if isinstance(value, list):
        return [moved(part, old, new) for part in value]
    if not isinstance(value, str) or Path(value).is_absolute() or old.resolve() == new.resolve():
        return value
    if not os.path.isfile(old / value):  # noqa: PTH113
        return value
    return path_from(new.resolve(), old.resolve() / value)


def path_from(folder: Path, path: Path) -> str:
    """With `/` on every system. It is relative, unless it is on another of Windows' drives."""
    is_near = path.absolute().drive.lower() == folder.absolute().drive.lower()
    return Path(os.path.relpath(path, folder) if is_near else path.absolute()).as_posix()


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> Document:
    """Tables merge key by key. Anything else, a list too, is replaced."""
    merged = dict(base)
    for key, value in changes.items():
        below = merged[key] if isinstance(merged.get(key), dict) else {}
        merged[key] = merge(below, value) if isinstance(value, dict) else value
    return merged


def _tables(value: Any) -> dict[str, Document]:
    return (
        {k: v for k, v in value.items() if isinstance(v, dict)} if isinstance(value, dict) else {}
    )
