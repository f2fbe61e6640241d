"""The pictures of a champion, as the page holds them."""

import io

from PIL import Image

from harness.analysis.samples import FeaturedRun
from harness.store.results import Results

from .figures.printed import Picture
from .figures.weights import weights_image

_LARGEST = (3000, 3000)
_LARGEST_FILE = 400_000
# The more champions a page has, the more their pictures are squeezed, so that it can be mailed.
_MOST_AS_DRAWN, _MOST_IN_FULL = 24, 100


def champion_pictures(results: Results, runs: list[FeaturedRun]) -> list[list[Picture]]:
    return [_pictures(results, run, len(runs)) for run in runs]


def _pictures(results: Results, run: FeaturedRun, crowd: int) -> list[Picture]:
    """Its weights, then what its task and its encoding have drawn."""
    small = crowd > _MOST_IN_FULL and run.rank != "best"
    as_drawn = ("png", "gif") if crowd <= _MOST_AS_DRAWN else () if small else ("gif",)
    weights = weights_image(results.read_weights(run.run_id), dpi=80 if small else 130)
    pictures = [Picture("weights: red is positive", "webp", _compress(weights))]
    for path in results.read_pictures(run.run_id):
        caption, kind = path.stem.replace("_", " "), path.suffix[1:]
        if kind in as_drawn and path.stat().st_size <= _LARGEST_FILE:
            pictures.append(Picture(caption, kind, path.read_bytes()))
        else:
            with Image.open(path) as image:
                still = image.convert("RGBA").reduce(2 if small else 1)
            pictures.append(Picture(caption, "webp", _compress(still)))
    return pictures


def _compress(image: Image.Image) -> bytes:
    image.thumbnail(_LARGEST)
    image.save(encoded := io.BytesIO(), "WEBP", quality=50, method=2)
    return encoded.getvalue()
