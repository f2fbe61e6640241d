"""Fast arithmetic for plugins. Import these names from `harness` itself."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submodules=["approx"])
