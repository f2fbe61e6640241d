"""A report's figures and champions, which are drawn again only when what they show has changed."""

from collections.abc import Callable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import ConfigDict, TypeAdapter, ValidationError

from harness.analysis.samples import FeaturedRun, Samples
from harness.analysis.study import Study
from harness.registry.inputs import digest_file
from harness.store.artifacts import write_whole
from harness.store.results import Results
from harness.suite.runs import digest_json

from .figures.lettering import other_fonts
from .figures.printed import Picture, Plate
from .files import file_stem

Drawn = TypeVar("Drawn")
Plates = tuple[dict[str, list[Plate]], dict[str, Plate]]
_AS_JSON = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Illustrations(NamedTuple):
    plates: dict[str, list[Plate]]
    """Each experiment's figures, with the one that sums it up first."""
    rankings: dict[str, Plate]
    """Each family's figure."""
    champions: dict[str, dict[FeaturedRun, list[Picture]]]
    """The pictures of each experiment's featured runs."""

    @classmethod
    def none(cls, study: Study) -> "Illustrations":
        names = [experiment.name for experiment in study.manifest.experiments]
        return cls({name: [] for name in names}, {}, {name: {} for name in names})


def illustrate(results: Results, study: Study, cache: Path | None) -> Illustrations:
    """Matplotlib is imported only if something has to be drawn."""
    lettering = "".join(map(_lettering, study.samples))
    featured = {each.experiment.name: list(each.featured()) for each in study.samples}
    runs = [run for some in featured.values() for run in some]

    def plates() -> Plates:
        from .figures.plates import draw_plates

        return draw_plates(results, study, lettering)

    def pictures() -> list[list[Picture]]:
        from .champions import champion_pictures

        return champion_pictures(results, runs)

    def recall(name: str, kind: Any, basis: object, draw: Callable[[], Drawn]) -> Drawn:
        path = cache and cache / f"{file_stem(study.manifest.title)}.{name}.json"
        return _recall(path, kind, digest_json([tools, basis]), draw) if path else draw()

    tools = _tools(lettering)
    shown = study.manifest.model_dump(mode="json", include={"experiments"})
    drawn = recall("plates", Plates, [shown, results.runs["run_id"].tolist()], plates)
    files = [
        [run.run_id, run.rank, *map(digest_file, results.read_pictures(run.run_id))] for run in runs
    ]
    each = iter(recall("champions", list[list[Picture]], files, pictures))
    champions = {name: {run: next(each) for run in some} for name, some in featured.items()}
    return Illustrations(*drawn, champions)


def _recall(path: Path, kind: Any, key: str, draw: Callable[[], Drawn]) -> Drawn:
    record: TypeAdapter[tuple[str, Drawn]] = TypeAdapter(tuple[str, kind], config=_AS_JSON)
    with suppress(OSError, ValidationError):
        kept_key, kept = record.validate_json(path.read_bytes())
        if kept_key == key:
            return kept
    drawn = draw()
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        write_whole(path, record.dump_json((key, drawn)), is_precious=False)
    return drawn


def _tools(lettering: str) -> list[str]:
    """The code, the libraries and the fonts that a drawing is made with."""
    root = Path(__file__).parents[1]
    code = sorted(
        path for part in ("analysis", "reporting") for path in (root / part).rglob("*.py")
    )
    libraries = map(metadata.version, ("matplotlib", "pillow"))
    return [*map(digest_file, code), *libraries, *map(str, other_fonts(lettering))]


def _lettering(samples: Samples) -> str:
    """The users' text that an experiment's figures may show."""
    return "".join(
        [*samples.methods, *samples.points, *samples.lines, samples.experiment.score.name]
    )
