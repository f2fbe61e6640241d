"""Where a store is, and how to speak of it without giving its credentials away."""

import hashlib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

from harness.api.errors import BadInput

_SCHEMES = ("http", "https", "postgresql", "mysql", "mssql", "databricks")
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
        if uri.startswith("sqlite:///") or (uri.endswith(".db") and "://" not in uri):
            name = uri.removeprefix("sqlite:///")
            path = Path(unquote(name) if name != uri else name).expanduser().resolve()
            return cls(f"sqlite:///{quote(path.as_posix(), safe='/:')}", path, not given)
        location = cls(uri, None, not given)
        if re.split(r"[+:]", uri)[0] not in _SCHEMES:
            source = "--tracking-uri" if given else "MLFLOW_TRACKING_URI"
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
        return self.database is not None and not self.database.exists()

    def existing(self) -> "Location":
        if self.is_missing:
            raise BadInput(f"there is no store at {self}; run a suite, or give --tracking-uri")
        return self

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
