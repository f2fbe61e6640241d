"""`harness show`."""

import csv
import math
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

import pandas as pd
from rich.console import Console

from harness.api.errors import BadInput, Unsupported
from harness.engine.champion import with_layout
from harness.registry import Source
from harness.reporting.figures.weights import draw_weights
from harness.store.artifacts import Damaged
from harness.store.curves import load_curves
from harness.store.index import Index
from harness.store.layout import Artifact, Entry, Kind, Tag
from harness.store.location import Location
from harness.store.outcomes import read_champion, read_input, read_outcome
from harness.store.pictures import read_pictures
from harness.store.tracking import open_store

from .output import make_console, output_folder
from .replay import Replay

_MOST_LISTED = 5


def show(run: str, tracking_uri: str | None, plugins: Sequence[Source], out: Path | None) -> None:
    console = make_console()
    with open_store(Location.find(tracking_uri), create=False) as store:
        index = Index(store)
        entry = _find(index, run.strip().lower())
        title = _title(index, entry.run_id)
        champion = read_champion(index, entry.run_id)
        inputs = {name: read_input(index, held) for name, held in champion.stored_inputs.items()}
        curves = store.artifacts.fetch(entry, Artifact.CURVES)
        stored_pictures = read_pictures(index, entry.run_id) or []
    folder = output_folder(out or Path("results", "show", entry.run_id), "")
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(shutil.copytree(champion.folder, Path(scratch, "export")))
        for name, content in inputs.items():
            (draft / "inputs").mkdir(exist_ok=True)
            (draft / "inputs" / Path(name).name).write_bytes(content)
        replay = Replay(draft, plugins)
        console.print(title, style="bold")
        console.print(f"{replay.champion.encoding} on {replay.champion.task}")
        console.print(f"Score in the store: {replay.champion.score:.6g}")
        _write_curves(curves, draft / "curves.csv")
        draw_weights(replay.champion.matrices, draft / "weights.png", dpi=250)
        if not _revisit(replay, draft, console):
            missing = [path for path in stored_pictures if not (draft / path.name).exists()]
            for path in missing:
                shutil.copyfile(path, draft / path.name)
            names = ", ".join(path.name for path in missing) or "it has no others"
            console.print(f"Using the pictures stored with the run: {names}", style="yellow")
        _write_network(replay, draft, console)
        _deliver(draft, folder, console)


def _find(index: Index, prefix: str) -> Entry:
    def listed(run_ids: Sequence[str]) -> str:
        lines = [f"\n  {_title(index, run_id)}" for run_id in run_ids[:_MOST_LISTED]]
        return "".join(lines) + ("\n  ..." if len(run_ids) > _MOST_LISTED else "")

    matches = [run_id for run_id in index.by_id if prefix and run_id.startswith(prefix)]
    if len(matches) > 1:
        raise BadInput(f"{len(matches)} runs begin with {prefix!r}; give more:{listed(matches)}")
    if not matches or index.by_id[matches[0]].tags[Tag.KIND] not in (Kind.SEED, Kind.SUMMARY):
        made = (each for each in index.of_kind(Kind.SEED)[::-1] if Tag.PUBLISHED not in each.tags)
        latest = [each.run_id for each in made if each.is_finished]
        raise BadInput(
            f"the store at {index.store.location} has no seed's run whose id begins with "
            f"{prefix!r}; take a run_id from a report's runs.csv. The latest:"
            f"{listed(latest) or ' none'}"
        )
    entry = index.by_id[matches[0]]
    title = _title(index, entry.run_id)
    if entry.tags[Tag.KIND] == Kind.SUMMARY:
        with index.store.artifacts.fetch(entry, "seeds.csv").open(encoding="utf-8") as file:
            seeds = [row["run_id"] for row in csv.DictReader(file)]
        raise BadInput(f"{title} is a summary, with no champion; give a seed's run:{listed(seeds)}")
    if entry.status == "FAILED":
        raise BadInput(f"{title} failed, so it has no champion: {entry.tags.get(Tag.FAILURE)}")
    if maker := entry.tags.get(Tag.PUBLISHED):
        raise BadInput(
            f"{title} is a published run ({maker}), which comes without its champion; to make it "
            "here, run its suite with --fresh, and --only, --without or --seeds to save time"
        )
    if not entry.is_finished:
        raise BadInput(f"{title} has not finished; run its suite again")
    try:
        read_outcome(index, entry)
    except Damaged as error:
        raise BadInput(f"{error}; run its suite again") from None
    return entry


def _title(index: Index, run_id: str) -> str:
    tags = index.store.backend.details(run_id).tags
    return f"{run_id} ({tags.get('experiment')}: {tags.get(Tag.NAME)})"


def _write_curves(source: Path, path: Path) -> None:
    table = pd.DataFrame(load_curves(source))
    table.set_axis(table.index + 1).to_csv(path, index_label="generation")


def _write_network(replay: Replay, folder: Path, console: Console) -> None:
    """An older champion has no coordinates or network of its own, and gets its task's."""
    champion = replay.champion
    with suppress(Exception):
        if not champion.coordinates:
            (champion := with_layout(champion, replay.task)).save(folder)
    if champion.network and find_spec("onnx") is None:
        console.print("For network.onnx, install the harness's `onnx` extra.", style="yellow")
    elif champion.network:
        from harness.numerics.network import Network
        from harness.numerics.onnx_export import to_onnx

        model = to_onnx(Network.from_description(champion.network), champion.weights)
        (folder / "network.onnx").write_bytes(model.SerializeToString())


def _revisit(replay: Replay, folder: Path, console: Console) -> bool:
    """Do all that needs the run's plugins. Returns whether both of them could draw."""
    champion, undone = replay.champion, []

    @contextmanager
    def trying(action: str) -> Iterator[None]:
        try:
            yield
        except Unsupported as reason:
            console.print(f"Cannot {action}: {reason}")
        except (Exception, SystemExit) as error:
            undone.append(action)
            cause = f"{type(error).__name__}: {error}"
            if isinstance(error, BadInput):
                cause = f"{error}\nIf a plugin is missing, install it or give it with --plugin."
            console.print(f"warning: cannot {action}: {cause}", style="yellow")

    def report(source: str, measure: Callable[[], float]) -> None:
        score = measure()
        console.print(f"Score of the exported {source}: {score:.6g} ({replay.task.score.name})")
        if not math.isclose(score, champion.score, rel_tol=1e-6):
            console.print(
                "warning: that is not the stored score; a plugin or the processor has changed",
                style="yellow",
            )

    with trying("score and draw the network"):
        report("weights", replay.score)
        replay.task.draw(champion.weights, folder)
    if champion.genome is None:
        console.print(f"{champion.encoding} exports no genome.")
    else:
        with trying("draw the genome"):
            replay.encoding.draw(champion.genome, folder)
        if not undone:
            with trying("develop the genome"):
                report("genome", lambda: replay.score(replay.develop()))
    return not undone


def _deliver(draft: Path, folder: Path, console: Console) -> None:
    try:
        shutil.copytree(draft, folder, dirs_exist_ok=True)
    except OSError as error:
        raise BadInput(f"--out: cannot write to {folder}: {error}") from None
    for path in sorted(draft.rglob("*")):
        if path.is_file():
            console.print(f"Wrote {folder / path.relative_to(draft)}")
