"""The pictures of a champion, as the page holds them."""

import io
from typing import NamedTuple

from PIL import Image

from harness.analysis.samples import FeaturedRun, Samples
from harness.store.results import Results

from .figures.weights import weights_image

_LARGEST = (1400, 1400)
_LARGEST_ANIMATION = 400_000
_MOST_IN_FULL = 100


class Picture(NamedTuple):
    caption: str
    kind: str
    content: bytes


def champion_pictures(
    results: Results, experiments: list[Samples]
) -> dict[str, dict[FeaturedRun, list[Picture]]]:
    """For each experiment's featured runs. Among very many, only the best are in full size."""
    featured = {each.experiment.name: list(each.featured()) for each in experiments}
    crowded = sum(map(len, featured.values())) > _MOST_IN_FULL
    return {
        name: {run: _pictures(results, run, crowded and run.rank != "best") for run in runs}
        for name, runs in featured.items()
    }


def _pictures(results: Results, run: FeaturedRun, small: bool) -> list[Picture]:
    """Its weights, then what its task and its encoding have drawn."""
    weights = weights_image(results.read_weights(run.run_id), dpi=80 if small else 130)
    pictures = [Picture("weights: red is positive", "webp", _compress(weights))]
    for path in results.read_pictures(run.run_id):
        caption = path.stem.replace("_", " ")
        with Image.open(path) as image:
            if image.format == "GIF" and path.stat().st_size <= _LARGEST_ANIMATION and not small:
                pictures.append(Picture(caption, "gif", path.read_bytes()))
            else:
                still = image.convert("RGBA")
                pictures.append(Picture(caption, "webp", _compress(still.reduce(1 + small))))
    return pictures


def _compress(image: Image.Image) -> bytes:
    image.thumbnail(_LARGEST)
    image.save(encoded := io.BytesIO(), "WEBP", quality=50, method=2)
    return encoded.getvalue()
