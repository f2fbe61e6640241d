"""The default optimiser. docs/optimizers.md has the measurements behind its choice."""

import pydantic

import harness

from .cma_es import CmaEs
from .sampling import first_step
from .snes import Snes

_SHORT = 500


class Auto(harness.Optimizer):
    """`cma-es` for vectors of up to 500 genes, and `snes` for longer ones."""

    class Params(harness.Params):
        sigma: float | None = first_step(None, "The first step size; by default the chosen one's.")
        separable_above: int = pydantic.Field(
            200, ge=0, le=5000, description="Up to this length, `cma-es` with a full covariance."
        )

    def __init__(self, params: Params, start: harness.Array, setup: harness.Setup) -> None:
        self.chosen: harness.Optimizer
        if len(start) <= max(_SHORT, params.separable_above):
            self.chosen = CmaEs(CmaEs.Params(**params.model_dump(exclude_none=True)), start, setup)
        else:
            self.chosen = Snes(Snes.Params(sigma=params.sigma), start, setup)

    def ask(self) -> harness.Array:
        return self.chosen.ask()

    def tell(self, fitness: harness.Array) -> None:
        self.chosen.tell(fitness)

    def recommend(self) -> harness.Array | None:
        return self.chosen.recommend()


@harness.hookimpl
def harness_optimizers() -> dict[str, type[harness.Optimizer]]:
    return {"auto": Auto}
