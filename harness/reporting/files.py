"""Files in which users' text stays text."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_WRITTEN = ".report-files"


def file_stem(label: str) -> str:
    """A portable file name, different for different labels even where case is ignored."""
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9_]+", "-", plain)[:60].strip("-")
    if stem == label:
        return stem
    return f"{stem}-{hashlib.sha256(label.encode()).hexdigest()[:8]}".lstrip("-")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    text_columns = table.select_dtypes(exclude="number")
    safe = table.assign(**{str(name): table[name].map(_cell) for name in text_columns})
    text = safe.to_csv(index=False, lineterminator="\r\n")
    # A spreadsheet needs the byte-order mark to read accents; the csv module trips over it.
    path.write_text(text, encoding="ascii" if text.isascii() else "utf-8-sig", newline="")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def remove_stale(folder: Path, written: Iterable[Path]) -> None:
    """Delete what the last report in this folder wrote and this one did not."""
    record = folder / _WRITTEN
    before = record.read_text(encoding="utf-8").splitlines() if record.exists() else []
    now = {path.relative_to(folder).as_posix() for path in written}
    for path in (*folder.glob("*"), *folder.glob("figures/*")):
        name = path.relative_to(folder).as_posix()
        if name in before and name not in now:
            path.unlink()
    record.write_text("\n".join(sorted(now)), encoding="utf-8")
