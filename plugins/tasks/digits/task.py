"""Greydanus and Kobak (2024), Scaling down deep learning with MNIST-1D."""

from pathlib import Path

import numpy as np
from pydantic import Field

import harness
from harness import Array, Layer, Metrics, grid

from .data import CLASSES, POSITIONS, Samples, samples

BATCH = 128
# Test accuracies after gradient descent, from the table in the package's README.
_PUBLISHED = {"linear": 0.32, "perceptron": 0.68, "convolution": 0.94}
_PUBLISHED_SHUFFLED = _PUBLISHED | {"convolution": 0.56}


def cross_entropy(logits: Array, labels: Array) -> Array:
    """Each network's mean loss, from `(n, cases, classes)` logits."""
    behind = logits - logits.max(axis=2, keepdims=True)
    # The bound keeps the terms clear of the denormals, which are slow.
    totals = np.exp(behind.clip(-60)).sum(axis=2)
    return np.asarray((np.log(totals) - behind[:, np.arange(len(labels)), labels]).mean(axis=1))


class Digits(harness.Task):
    """Classify the sequences of MNIST-1D with a network that could be a convolution.

    A digit may lie anywhere in its sequence, so an encoding gains by repeating the same weights at
    every position. It needs the extra `digits`.
    """

    class Params(harness.Params):
        shuffled: bool = Field(
            False, description="Put the 40 positions in a fixed random order, hiding the symmetry."
        )
        features: int = Field(
            8, ge=1, le=640, description="Hidden nodes at each position. Each adds 1,650 weights."
        )

    score = harness.Score("accuracy")
    preview_cost = 8  # the test set, in batches

    def __init__(self, params: Params, rng: np.random.Generator) -> None:
        with harness.needs("mnist1d", "it comes with the extra 'digits': pip install mnist1d"):
            import mnist1d  # noqa: F401
        # Made here, once in each process, since no run's time should include it.
        self.training, self.testing = samples(params.shuffled)
        layers = [
            Layer("inputs", grid(POSITIONS, 1)),
            Layer("features", grid(POSITIONS, params.features), "relu", bias=True, pool=POSITIONS),
            Layer("outputs", grid(CLASSES, 1), bias=True),
        ]
        self.network = harness.Network(layers, deltas=True)
        self.substrate = self.network.substrate
        published = _PUBLISHED_SHUFFLED if params.shuffled else _PUBLISHED
        self.reference_lines = {"chance": 1 / CLASSES, **published}

    def _measure(self, weights: Array, shown: Samples) -> Metrics:
        logits = self.network.forward(weights, shown.sequences)
        loss = cross_entropy(logits, shown.labels)
        accuracy = (logits.argmax(axis=2) == shown.labels).mean(axis=1)
        return {"fitness": 1 / (1 + loss), "accuracy": accuracy, "cross_entropy": loss}

    def evaluate(self, weights: Array, rng: np.random.Generator) -> Metrics:
        sequences, labels = self.training
        chosen = rng.choice(len(labels), BATCH, replace=False)
        return self._measure(weights, Samples(sequences[chosen], labels[chosen]))

    def test(self, weights: Array, rng: np.random.Generator) -> Metrics:
        return self._measure(weights, self.testing)

    def draw(self, weights: Array, folder: Path) -> None:
        from .picture import draw_digits

        draw_digits(self.network, weights, self.testing, folder / "digits.png")
