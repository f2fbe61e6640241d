"""Where a store is, and how to speak of it without giving its credentials away."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from harness.api.errors import BadInput

_SCHEMES = ("http", "https", "postgresql", "mysql", "mssql", "databricks")
_SQLITE = re.compile(r"sqlite(\+\w+)?:///(file:)?(?P<path>.*?)(?P<query>\?\w+=[^/]*|\?)?")
_USER = re.compile(r"(?<=://).*@")
_QUERY = re.compile(r"[?#].*")


@dataclass(frozen=True)
class Location:
    uri: str = field(repr=False)
    database: Path | None
    """The file, if the store is SQLite."""
    is_default: bool

    @classmethod
    def find(cls, given: str | os.PathLike[str] | None = None) -> "Location":
        """The given store, or else MLflow's own default."""
        uri = os.fspath(given or os.environ.get("MLFLOW_TRACKING_URI") or "mlflow.db")
        source = "--tracking-uri" if given else "MLFLOW_TRACKING_URI"
        sqlite = _SQLITE.fullmatch(uri)
        if sqlite or (uri.endswith(".db") and "://" not in uri):
            name = unquote(sqlite["path"]) if sqlite else uri
            if name in ("", ":memory:"):
                raise BadInput(f"{source}: a store in memory would be lost; give a file's path")
            path = Path(name).expanduser().resolve()
            timeout = re.search(r"\btimeout=\d*\.?\d+", (sqlite and sqlite["query"]) or "")
            query = f"?{timeout[0]}" if timeout else ""
            return cls(f"sqlite:///{quote(path.as_posix(), safe='/:')}{query}", path, not given)
        location = cls(uri, None, not given)
        if re.split(r"[+:]", uri)[0] not in _SCHEMES:
            raise BadInput(
                f"{source}: {location} is not a store; "
                "give sqlite:///PATH/mlflow.db or http://HOST:PORT"
            )
        return location

    def __str__(self) -> str:
        if self.database:
            return str(self.database)
        scheme, separator, rest = self.uri.rpartition("://")
        return scheme + separator + _QUERY.sub("", rest.rpartition("@")[2]).rstrip("/")

    @property
    def is_missing(self) -> bool:
        path = self.database
        return path is not None and not (path.exists() and path.stat().st_size)

    @property
    def patience(self) -> float:
        """How many seconds to wait for an SQLite store that another is writing to."""
        return float(self.uri.partition("?timeout=")[2] or 60)

    @property
    def is_server(self) -> bool:
        """Otherwise this process speaks to the database itself, and keeps the artifacts."""
        return self.uri.startswith(("http", "databricks"))

    @property
    def folder(self) -> Path:
        """Checkpoints, locks and artifacts: beside the database, or else in the working folder."""
        if self.database:
            return self.database.with_name(f"{self.database.stem}-harness")
        return Path.cwd() / ".harness" / hashlib.sha256(str(self).encode()).hexdigest()[:12]

    def redact(self, text: str) -> str:
        """The text without the URI's user, password or query."""
        if self.database:
            return text
        private = _USER.findall(self.uri) + _QUERY.findall(self.uri.rpartition("@")[2])
        for secret in filter(None, re.split("[:@/?#&=]", "/".join(private))):
            for form in (secret, unquote(secret), quote(secret, safe="")):
                text = re.sub(rf"(?<!\w){re.escape(form)}(?!\w)", "***", text)
        return text
