"""Links into the MLflow UI, and where one is being served."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from .index import Index
from .layout import Kind, Tag
from .location import Location
from .locks import try_lock
from .tracking import Store
from .views import MAIN_VIEW, VIEW_TAG

HOST = "127.0.0.1"
_PORTS = "ui"


def link(server: str, experiment_id: str, has_view: bool = True) -> str:
    # Without the first option the UI opens on a page for language models, with no runs.
    page = f"{server}/#/experiments/{experiment_id}/runs?workflowType=machine_learning"
    return f"{page}&compareRunsMode=CHART" + f"&viewStateShareKey={MAIN_VIEW}" * has_view


def comparison_links(index: Index, server: str) -> dict[str, str]:
    """Each comparison, and the seeds of a command that has not finished."""
    experiments = index.store.experiments()
    compared = {entry.experiment_id for entry in index.of_kind(Kind.SUMMARY)}
    unmarked = {e.experiment_id for e in index.of_kind(Kind.SEED) if e.tags[Tag.FORMAT] == "1"}
    names = {experiments[each].name for each in compared & experiments.keys()}
    links = {}
    for experiment_id, name, tags, *_ in sorted(experiments.values(), key=lambda each: each.name):
        whole = name.replace("/seeds", "")
        target = link(server, experiment_id, VIEW_TAG + MAIN_VIEW in tags)
        if experiment_id in compared:
            links[name] = target
        elif tags.get(Tag.UNFINISHED) or (experiment_id in unmarked and whole not in names):
            links[f"{whole} (unfinished)"] = target
    return links


@contextmanager
def serving(location: Location, port: int) -> Iterator[None]:
    """Tell other commands of a UI, by a lock that the system frees however this process ends."""
    (folder := location.folder / _PORTS).mkdir(exist_ok=True)
    with FileLock(folder / str(port)):
        yield


def ui_address(store: Store) -> str | None:
    """The tracking server, or else a UI that `harness ui` is serving for this store."""
    if store.location.uri.startswith("http"):
        return str(store.location)
    with store.locks.store:  # or another command's look at a lock would pass for a UI
        for path in sorted((store.location.folder / _PORTS).glob("*")):
            if (lock := try_lock(path)) is None:
                return f"http://{HOST}:{path.name}"
            lock.release()
    return None
