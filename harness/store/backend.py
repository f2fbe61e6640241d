"""The few things that the store asks of MLflow. `Tables` and `Client` each do them all."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol, TypeVar

from .layout import Entry

Item = TypeVar("Item")
Point = tuple[str, float, int, int]
"""A metric's key, its finite value, its timestamp and its step."""


class Listing(NamedTuple):
    """An experiment."""

    id: str
    name: str
    tags: Mapping[str, str]
    is_active: bool
    artifact_location: str


class Details(NamedTuple):
    """What a run has besides its entry."""

    tags: Mapping[str, str]
    params: Mapping[str, str]
    metrics: Mapping[str, float]
    """The latest value of each."""
    seconds: float


class Backend(Protocol):
    """Keys and values come legal and cut to length. Trouble is raised as one of `STORE_ERRORS`."""

    def batch(self) -> AbstractContextManager[object]:
        """What is written in this block may be kept only when the block ends."""

    def write_each(self, write: Callable[[Item], object], items: Sequence[Item]) -> None:
        """Independent writes, in whichever way is quickest."""

    def entries(self, key: str | None) -> Iterator[Entry]:
        """Our runs that have not been deleted: all, or those with one key."""

    def details(self, run_id: str) -> Details: ...
    def create_run(self, experiment_id: str, started: int, tags: Mapping[str, str]) -> Entry: ...
    def log(self, run_id: str, points: Sequence[Point], params: Mapping[str, str]) -> None: ...
    def set_tag(self, run_id: str, key: str, value: str) -> None: ...
    def set_status(self, run_id: str, status: str, ended: int) -> None: ...
    def delete_run(self, run_id: str) -> None: ...

    def experiments(self) -> Iterable[Listing]:
        """Those that have not been deleted."""

    def experiment(self, experiment_id: str) -> Listing: ...
    def experiment_named(self, name: str) -> Listing | None:
        """A deleted experiment keeps its name."""

    def create_experiment(self, name: str, home: str | None, tags: Mapping[str, str]) -> str | None:
        """Its id, or None if the name is taken."""

    def rename_experiment(self, experiment: Listing, name: str) -> None: ...
    def set_experiment_tag(self, experiment_id: str, key: str, value: str) -> None: ...
