"""Motif: sums of small tables, over axes that are chosen by racing them."""

import harness

from .encoding import Motif


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"motif": Motif}
