"""The checks of an encoding's optional methods."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from harness.api.arrays import Array
from harness.api.encoding import Genome
from harness.api.errors import Unsupported
from harness.api.substrate import Substrate
from harness.engine.evolution import genome_to_json
from harness.engine.scoring import ContractError, check_batch

from .outcomes import Skip, case, pictures_from, seeded_globals
from .rehearsal import Rehearsal, substrates

# Room for float32 sums whose order depends on the size of the batch.
_TOLERANCE = 1e-4


def exports(subject: Rehearsal) -> str:
    remarks = set()
    for kind in subject.kinds:
        substrate = substrates()[kind]
        with case(f"on the substrate with {kind}"):
            # Noise, because some encodings recommend a network only then.
            noise = np.random.default_rng(0).normal
            trial = subject.start(substrate, lambda near: noise(near, 0.01), generations=4)  # noqa: B023
            for weights in trial.batches():
                for index in {0, len(weights) - 1}:
                    _check_description(trial.encoding.describe(index))
                    genome = _as_stored(trial.encoding.export(index))
                    remarks.add(_compare(subject, genome, weights[index], substrate, "ask"))
            if (recommended := trial.encoding.recommend()) is not None:
                network = _one_network(recommended, substrate, "recommend")
                genome = _as_stored(trial.encoding.export_recommended())
                _compare(subject, genome, network, substrate, "recommend")
        if genome is not None:
            larger = substrates(4)[kind]
            with case(f"on a larger substrate with {kind}"), suppress(Unsupported):
                _one_network(subject.cls.develop(subject.params, genome, larger), larger, "develop")
    if "" not in remarks:
        raise Skip(min(remarks))
    return ""


def looking(subject: Rehearsal) -> None:
    with seeded_globals():
        trial = subject.start()
        for weights in trial.batches():
            for index in (0, len(weights) - 1):
                trial.encoding.describe(index)
                trial.encoding.export(index)
    if batch := trial.parts_from(subject.run()):
        raise ContractError(f"a run in which they are called differs from batch {batch} on")


def picture(subject: Rehearsal) -> str:
    trial = subject.start(generations=4)
    genome = [_as_stored(trial.encoding.export(0)) for _ in trial.batches()][-1]
    if genome is None:
        raise Skip("it exports no genome")
    return pictures_from(lambda folder: subject.cls.draw(genome, folder))


def _check_description(metrics: Any) -> None:
    numbers = int | float | np.number | np.bool_
    if not isinstance(metrics, Mapping) or not all(
        isinstance(value, numbers) for value in metrics.values()
    ):
        raise ContractError(f"describe returned {metrics!r:.80}; expected a dict of numbers")


def _as_stored(genome: Genome | None) -> Genome | None:
    stored: Genome | None = json.loads(genome_to_json(genome))
    return stored


def _one_network(network: Any, substrate: Substrate, source: str) -> Array:
    if np.size(network) != substrate.size:
        raise ContractError(
            f"{source} returned shape {np.shape(network)}; expected ({substrate.size},)"
        )
    weights = check_batch(np.reshape(network, (1, -1)), substrate.size, source)
    if not np.isfinite(weights).all():
        raise ContractError(f"{source} returned NaN or infinite weights")
    return weights.ravel()


def _compare(
    subject: Rehearsal, genome: Genome | None, expected: Array, substrate: Substrate, source: str
) -> str:
    """Returns why there was nothing to compare, if so."""
    if genome is None:
        return "it exports no genome"
    try:
        developed = subject.cls.develop(subject.params, genome, substrate)
    except Unsupported as reason:
        return str(reason) or "it does not develop genomes"
    limit = np.inf if subject.cls.uses_target else substrate.max_weight
    weights = _one_network(developed, substrate, "develop")
    if (
        gap := np.abs(weights.clip(-limit, limit) - expected.clip(-limit, limit)).max()
    ) > _TOLERANCE:
        raise ContractError(f"develop's weights differ from {source}'s by up to {gap:.3g}")
    return ""
