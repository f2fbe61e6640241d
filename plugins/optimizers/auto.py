"""The default optimiser. docs/optimizers.md has the measurements behind its choice."""

import pydantic

import harness

from .cma_es import CmaEs
from .sampling import first_step
from .snes import Snes


class Auto(harness.Optimizer):
    """`cma-es` for short vectors, and `snes` for long ones."""

    class Params(harness.Params):
        sigma: float = first_step(1.0)
        separable_above: int = pydantic.Field(
            200, ge=0, le=5000, description="The longest vector that gets `cma-es`."
        )

    def __init__(self, params: Params, start: harness.Array, setup: harness.Setup) -> None:
        self.chosen: harness.Optimizer
        if len(start) <= params.separable_above:
            self.chosen = CmaEs(CmaEs.Params(**dict(params)), start, setup)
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
