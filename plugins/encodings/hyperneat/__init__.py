"""HyperNEAT (Stanley, D'Ambrosio and Gauci, 2009), and variants with other kinds of node."""

import harness

from .encoding import HyperNEAT, LimitedHyperNEAT, ProductHyperNEAT, RbfHyperNEAT, WaveletHyperNEAT


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {
        "hyperneat": HyperNEAT,
        "hyperneat-limited": LimitedHyperNEAT,
        "rbf-hyperneat": RbfHyperNEAT,
        "wavelet-hyperneat": WaveletHyperNEAT,
        "product-hyperneat": ProductHyperNEAT,
    }
