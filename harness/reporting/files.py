"""A report's files: users' text stays text, and each is written whole or not at all."""

import hashlib
import re
import tempfile
import unicodedata
from pathlib import Path

import pandas as pd

from harness.api.errors import Stopped

_FORMULA = r"\s*[=+\-@]|[\t\r]"
_READ_AS_MISSING = r"(NA|N/A|n/a|NaN|nan|NULL|null|None|<NA>|#NA|#N/A( N/A)?|1\.#(IND|QNAN))\Z"
_MISREAD = re.compile(f"{_FORMULA}|{_READ_AS_MISSING}")
RECORD = ".report-files"


def file_stem(label: str) -> str:
    """A portable file name, different for different labels even where case is ignored."""
    plain = unicodedata.normalize("NFKD", label).encode("ascii", "ignore").decode().lower()
    stem = re.sub(r"[^a-z0-9_]+", "-", plain)[:60].strip("-")
    if stem == label:
        return stem
    return f"{stem}-{hashlib.sha256(label.encode()).hexdigest()[:8]}".lstrip("-")


def to_csv(table: pd.DataFrame) -> bytes:
    cells = table.to_numpy(object, copy=True)
    for column in (place for place, kind in enumerate(table.dtypes) if kind.kind not in "iuf"):
        cells[:, column] = list(map(_cell, cells[:, column]))
    text = pd.DataFrame(cells, columns=table.columns, dtype=object).to_csv(
        index=False, lineterminator="\r\n"
    )
    # A spreadsheet needs the byte-order mark to read accents; the csv module trips over it.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "backslashreplace")


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and _MISREAD.match(value) else value


def replace_report(folder: Path, files: dict[str, bytes], keep_in: Path | None) -> None:
    """Put these files in the place of the last report's, which go to `keep_in` if that is new.

    Nothing moves until all are on the disk, so a full one leaves the last report as it was.
    """
    keep_in = None if keep_in and keep_in.exists() else keep_in
    files = files | {RECORD: "\n".join(sorted(files)).encode()}
    try:
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as draft:
            for number, content in enumerate(files.values()):
                Path(draft, str(number)).write_bytes(content)
            if keep_in:
                (keep_in / "figures").mkdir(parents=True)
            for name in _last_report(folder):
                if keep_in:
                    (folder / name).replace(keep_in / name)
                elif name not in files:
                    (folder / name).unlink()
            for number, name in enumerate(files):
                Path(draft, str(number)).replace(folder / name)
    except OSError as error:
        raise Stopped(
            f"cannot write the report to {folder}: {error.strerror or error}. The runs are in "
            "the store; make room in that folder, or give another --out"
        ) from None


def _last_report(folder: Path) -> list[str]:
    if not (folder / RECORD).exists():
        return []
    listed = (folder / RECORD).read_text(encoding="utf-8", errors="replace").splitlines()
    paths = *folder.glob("*"), *folder.glob("figures/*")
    present = {path.relative_to(folder).as_posix() for path in paths if path.is_file()}
    return sorted(present & {*listed, "report.html", "tables.tex", RECORD})
