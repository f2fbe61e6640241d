"""The checks of an encoding's optional methods."""

import json
from contextlib import suppress
from typing import Any

import numpy as np

from harness.api.arrays import Array
from harness.api.encoding import Encoding, Genome
from harness.api.errors import Unsupported
from harness.api.substrate import Substrate
from harness.engine.evolution import genome_to_json
from harness.engine.scoring import ContractError, check_batch, check_description

from .outcomes import Skip, case, pictures_from
from .trials import Subject, substrates

# Room for float32 sums whose order depends on the size of the batch.
_TOLERANCE = 1e-4


def exports(subject: Subject) -> str:
    remarks = set()
    for kind in subject.kinds:
        with case(f"on the substrate with {kind}"):
            genome, remark = _last_export(subject, substrates()[kind])
        remarks.add(remark)
        if genome is not None:
            larger = substrates(4)[kind]
            with case(f"on a larger substrate with {kind}"), suppress(Unsupported):
                _one_network(subject.cls.develop(subject.params, genome, larger), larger, "develop")
    if "" not in remarks:
        raise Skip(min(remarks))
    return ""


def _last_export(subject: Subject, substrate: Substrate) -> tuple[Genome | None, str]:
    """Compares genomes with their networks. Gives one, and why none could be compared, if so."""
    found: dict[str, Genome | None] = {}

    def look(encoding: Encoding, weights: Array) -> None:
        for index in {0, len(weights) - 1}:
            check_description(encoding.describe(index))
            genome = _as_stored(encoding.export(index))
            found[_compare(subject, genome, weights[index], substrate, "ask")] = genome

    encoding = subject.run(substrate, look, generations=4).encoding
    if (network := recommended(encoding, substrate)) is not None:
        genome = _as_stored(encoding.export_recommended())
        _compare(subject, genome, network, substrate, "recommend")
    return found[min(found)], min(found)


def recommended(encoding: Encoding, substrate: Substrate) -> Array | None:
    network = encoding.recommend()
    return None if network is None else _one_network(network, substrate, "recommend")


def looking(subject: Subject) -> None:
    def look(encoding: Encoding, weights: Array) -> None:
        for index in (0, len(weights) - 1):
            encoding.describe(index)
            encoding.export(index)

    if batch := subject.run(look=look).parts_from(subject.run()):
        raise ContractError(f"a run in which they are called differs from batch {batch} on")


def picture(subject: Subject) -> str:
    genome, _ = _last_export(subject, subject.usual)
    if genome is None:
        raise Skip("it exports no genome")
    return pictures_from(lambda folder: subject.cls.draw(genome, folder))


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
    subject: Subject, genome: Genome | None, expected: Array, substrate: Substrate, source: str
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
