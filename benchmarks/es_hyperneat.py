"""ES-HyperNEAT's development beside a plain Python version: python benchmarks/es_hyperneat.py"""

import statistics

import numpy as np
import plain_es_hyperneat as plain
from harness_plugins.encodings.hyperneat import EsHyperNEAT
from measuring import cpu_seconds, figure, print_header, print_row

import harness

POPULATION, TURNS = 100, 5


def compare(modules: int, preset: str, generations: int) -> None:
    """Evolve CPPNs on the retina, and let both sides develop the last generation."""
    task = harness.make_task("retina", modules=modules, hidden="lattice")
    encoding = harness.make_encoding(EsHyperNEAT, task, POPULATION, preset=preset)
    params, substrate = EsHyperNEAT.Params(preset=preset), task.substrate
    for _ in range(generations):
        encoding.tell(task.evaluate(encoding.ask(), np.random.default_rng(0))["fitness"])
    inputs = list(map(tuple, substrate.blocks[0].sources.tolist()))
    outputs = list(map(tuple, substrate.blocks[-1].targets.tolist()))
    genomes = [encoding.export(index) for index in range(POPULATION)]
    networks: list[plain.Links] = []

    def develop_plainly() -> None:
        for genome in genomes:
            pattern = plain.read_pattern(genome, substrate.max_weight)
            networks.append(plain.develop(pattern, inputs, outputs, params))

    ours = 1e6 * statistics.median(cpu_seconds(encoding.ask) for _ in range(TURNS)) / POPULATION
    theirs = 1e6 * cpu_seconds(develop_plainly) / POPULATION
    # A deep CPPN magnifies float32's rounding, which can carry a value across a threshold.
    same = sum(
        plain.links_of(row, substrate).keys() == links.keys()
        for row, links in zip(encoding.ask(), networks, strict=True)
    )
    if same < 0.9 * POPULATION:
        raise SystemExit(f"only {same} of {POPULATION} networks have the same links")
    print_row(
        f"{modules} modules, `{preset}`, generation {generations}",
        figure(np.mean([len(links) for links in networks])),
        f"{same} of {POPULATION}",
        figure(ours),
        figure(theirs),
        f"{figure(theirs / ours)}×",
    )


if __name__ == "__main__":
    print_header("Retina", "Mean links", "Same links", "Ours, µs", "Plain Python, µs", "Gain")
    for modules in (2, 16):
        for preset in ("paper", "canonical"):
            for generations in (0, 50):
                compare(modules, preset, generations)
