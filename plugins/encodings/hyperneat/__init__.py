"""HyperNEAT (Stanley, D'Ambrosio and Gauci, 2009), and its variants."""

import harness

from .encoding import HyperNEAT, LimitedHyperNEAT, ProductHyperNEAT, RbfHyperNEAT, WaveletHyperNEAT
from .evolvable_substrate import EsHyperNEAT
from .leo import LeoHyperNEAT


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {
        "hyperneat": HyperNEAT,
        "hyperneat-limited": LimitedHyperNEAT,
        "rbf-hyperneat": RbfHyperNEAT,
        "wavelet-hyperneat": WaveletHyperNEAT,
        "product-hyperneat": ProductHyperNEAT,
        "hyperneat-leo": LeoHyperNEAT,
        "es-hyperneat": EsHyperNEAT,
    }
