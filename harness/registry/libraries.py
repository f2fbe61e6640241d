"""Tells installed libraries from a user's own code, and one installation from another."""

import base64
import csv
import hashlib
import os
import re
import sys
import sysconfig
from contextlib import suppress
from functools import cache
from pathlib import Path

STANDARD = "python"
_STANDARD_FOLDER = Path(sysconfig.get_path("stdlib"))


def find(top: str) -> Path | None:
    """The file or folder that importing this top-level name would load. It imports nothing."""
    for finder in sys.meta_path:
        if spec := finder.find_spec(top, None):
            return Path([*(spec.submodule_search_locations or ()), spec.origin or ""][0])
    return None


@cache
def library_of(file: str) -> str | None:
    """The top-level name of the library that a file belongs to, or `STANDARD`, or None."""
    path = Path(file).absolute()
    for place in (path, *path.parents):
        root = place.parent
        if root.name in ("site-packages", "dist-packages") or place.name in _records(root):
            return place.name.partition(".")[0]
    return STANDARD if path.is_relative_to(_STANDARD_FOLDER) else None


@cache
def describe(place: Path) -> str:
    """A library's version, and a digest of its files that is the same in any copy of it."""
    root, digests, versions = place.parent, {}, []
    for record in _records(root).get(place.name, []):
        versions.append(record.parent.stem.partition("-")[2])
        installed, prefix = record.stat().st_mtime_ns, f"{root}/"
        for name, recorded in _recorded_files(record, installed):
            try:
                is_intact = os.stat(prefix + name).st_mtime_ns <= installed  # noqa: PTH116
                digests[name] = recorded if recorded and is_intact else _as_recorded(root / name)
            except OSError:
                pass
    for path in () if digests else [place] if place.is_file() else place.rglob("*.py"):
        digests[path.relative_to(place.parent).as_posix()] = _as_recorded(path)
    listing = "\n".join(sorted(map(" ".join, digests.items())))
    content = hashlib.sha256(listing.encode(errors="surrogateescape")).hexdigest()[:8]
    return " ".join([*sorted(versions), content])


def installations() -> tuple[tuple[str, int], ...]:
    """Something that is quick to find, and changes whenever a package is installed or removed."""
    found = []
    for entry in sys.path:
        with suppress(OSError), os.scandir(entry or ".") as folder:
            listed = (each for each in folder if each.name.endswith((".dist-info", ".egg-info")))
            found += [(each.path, each.stat().st_mtime_ns) for each in listed]
    return tuple(found)


def forget() -> None:
    """Something may have been installed since this process last looked."""
    for function in (library_of, describe, _records):
        function.cache_clear()


@cache
def _records(root: Path) -> dict[str, list[Path]]:
    """For each name in a folder of the import path, the installers' lists of its files."""
    records: dict[str, list[Path]] = {}
    if root in {Path(entry).absolute() for entry in sys.path}:
        for record in root.glob("*.dist-info/RECORD"):
            for name in _recorded_tops(record, record.stat().st_mtime_ns):
                records.setdefault(name, []).append(record)
    return records


@cache
def _recorded_tops(record: Path, written: int) -> set[str]:
    return set(re.findall(r"\n([^/,\n]+)", "\n" + record.read_text("utf-8")))


@cache
def _recorded_files(record: Path, written: int) -> list[tuple[str, str]]:
    """With their digests."""
    rows = filter(None, csv.reader(record.read_text("utf-8").splitlines()))
    others = re.compile(r"^\.\.|\.dist-info/|\.pyc$")
    return [(name, digest) for name, digest, _ in rows if not others.search(name)]


def _as_recorded(path: Path) -> str:
    digest = hashlib.sha256(path.read_bytes()).digest()
    return f"sha256={base64.urlsafe_b64encode(digest).decode().rstrip('=')}"
