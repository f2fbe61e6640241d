"""The wavelet encoding of van den Berg and Whiteson (2013)."""

import harness

from .encoding import Wavelet


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"wavelet": Wavelet}
