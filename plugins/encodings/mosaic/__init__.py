"""Mosaic: a growing sum of patches, each a constant or a wave within an evolved region."""

import harness

from .encoding import Mosaic


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"mosaic": Mosaic}
