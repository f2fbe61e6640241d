"""The linear baseline of van den Berg and Whiteson (2013)."""

from pathlib import Path

import numpy as np

import harness
from harness import Array, Genome


class LeastSquares(harness.Encoding):
    """The best linear fit of a task's target from the coordinates: a reference, not a search.

    Each block is fitted from its features and a constant, with no expression and no clipping.
    """

    uses_target = True

    def __init__(self, params: harness.Params, setup: harness.Setup) -> None:
        if setup.target is None:
            raise harness.Unsupported(
                "least squares needs a task with a target, such as target-weights-noise"
            )
        self.params, self.substrate, self.target = params, setup.substrate, setup.target
        self.fits: list[Array] = []
        self.done = False

    def ask(self) -> Array:
        if self.done:
            return np.empty((0, self.substrate.size))
        self.fits = [
            _fit(self.substrate.features(block), self.target[span])
            for block, span in zip(self.substrate.blocks, self.substrate.slices, strict=True)
        ]
        return self.develop(self.params, self.export(0), self.substrate)[None]

    def tell(self, fitness: Array) -> None:
        self.done = True

    def describe(self, index: int) -> dict[str, float]:
        return {"parameters": sum(map(len, self.fits))}

    def export(self, index: int) -> Genome:
        blocks = [{"slopes": fit[:-1].tolist(), "constant": float(fit[-1])} for fit in self.fits]
        return {"format": 1, "feature_names": self.substrate.feature_names, "blocks": blocks}

    @classmethod
    def develop(cls, params: harness.Params, genome: Genome, substrate: harness.Substrate) -> Array:
        if genome.get("format") != 1:
            raise harness.BadInput(f"expected a genome of format 1, got {genome.get('format')!r}")
        form = [len(fit["slopes"]) for fit in genome["blocks"]]
        needed = [substrate.n_features] * len(substrate.blocks)
        if form != needed:
            raise harness.Unsupported(f"the genome's blocks have {form} features, not {needed}")
        return np.concatenate(
            [
                (substrate.features(block) * fit["slopes"]).sum(axis=1) + fit["constant"]
                for block, fit in zip(substrate.blocks, genome["blocks"], strict=True)
            ]
        )

    @classmethod
    def draw(cls, genome: Genome, folder: Path) -> None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(6, 1 + 2 * len(genome["blocks"])), layout="constrained")
        for number, fit in enumerate(genome["blocks"], 1):
            numbered = [f"feature {n + 1}" for n in range(len(fit["slopes"]))]
            names = genome.get("feature_names", numbered)
            axes = figure.add_subplot(len(genome["blocks"]), 1, number)
            axes.bar([*names, "constant"], [*fit["slopes"], fit["constant"]])
            axes.axhline(0, color="black", linewidth=0.8)
            axes.set(title=f"Block {number}", ylabel="coefficient")
        figure.savefig(folder / "genome.png", dpi=100)


def _fit(features: Array, values: Array) -> Array:
    """A slope for each feature, then the constant."""
    # Fitting around one of the values makes the fit of a constant target exact.
    fit: Array = np.linalg.lstsq(np.c_[features, np.ones(len(values))], values - values[0])[0]
    fit[-1] += values[0]
    return fit


@harness.hookimpl
def harness_encodings() -> dict[str, type[harness.Encoding]]:
    return {"least-squares": LeastSquares}
