"""The checks of an encoding."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

import cloudpickle
import numpy as np

from harness.api.arrays import Array
from harness.engine.scoring import ContractError

from . import genomes
from .outcomes import Check, case, forbid_globals, judge_time, seeded_globals
from .trials import Declined, Fitness, Subject, substrates

SECONDS_A_GENERATION = 5.0


def with_noise_too(check: Callable[[Subject], str | None]) -> Callable[[Subject], str | None]:
    """A plugin may take other paths when `setup.deterministic` is false."""

    def twice(subject: Subject) -> str | None:
        remark = check(subject)
        with case("on a noisy task"):
            check(replace(subject, noise=0.01))
        return remark

    return twice


def shapes(subject: Subject) -> str:
    declined = [f"skipped {kind}: {reason}" for kind, reason in subject.declined.items()]
    if not subject.kinds:
        raise ContractError("\n".join(["it declines every kind of substrate", *declined]))
    for kind in subject.kinds:
        with case(f"on the substrate with {kind}"):
            subject.run(substrates()[kind], generations=4)
    return "\n".join([", ".join(subject.kinds), *declined])


def same_seed(subject: Subject) -> str | None:
    first, other, again = (subject.run(seed=seed) for seed in (0, 1, 0))
    if batch := first.parts_from(again):
        raise ContractError(f"two runs with one seed differ from batch {batch} on")
    if first.parts_from(other) or subject.cls.uses_target:
        return None
    return "but another seed gives the same run too; if it should not, draw from setup.rng"


def global_state(subject: Subject) -> None:
    forbid_globals(lambda: subject.start().play())


def resume(subject: Subject) -> None:
    with seeded_globals():
        trial = subject.start()
        while not trial.evolution.has_ended:
            state = cloudpickle.dumps(trial.encoding)
            # A worker has other runs in between, which disturb whatever is kept outside the object.
            subject.run(generations=1, seed=1)
            trial.encoding = cloudpickle.loads(state)
            trial.step()
    if batch := trial.parts_from(subject.run()):
        raise ContractError(f"a run that was pickled differs from batch {batch} on")


def tiny_populations(subject: Subject) -> str:
    remarks = []
    for population in (1, 2, 3):
        try:
            with case(f"with a population of {population}"):
                subject.run(population=population, generations=36 // population)
        except Declined as reason:
            remarks.append(f"skipped {population}: {reason}")
    return "\n".join(remarks)


def survives(cases: Mapping[str, Fitness], subject: Subject) -> None:
    ends_anyway = subject.run().has_quit
    for description, fitness in cases.items():
        with case(description):
            if subject.run(fitness=fitness).has_quit and not ends_anyway:
                raise ContractError("ask returned an empty batch, which ends the run early")


def negative_fitness(subject: Subject) -> None:
    def heeds(offset: float) -> bool:
        rising = subject.run(fitness=lambda closeness: offset + closeness)
        return bool(rising.parts_from(subject.run(fitness=lambda closeness: offset - closeness)))

    cases: dict[str, Fitness] = {
        "with all fitness below 0": lambda closeness: closeness - 100,
        "with fitness of both signs": lambda closeness: closeness - np.median(closeness),
    }
    survives(cases, subject)
    if not heeds(-2) and heeds(2):
        raise ContractError("it follows positive fitness, and ignores negative fitness")


def _some_failed(closeness: Array) -> Array:
    return np.where(np.arange(len(closeness)) % 3 == 0, -np.inf, closeness)


def _all(value: float) -> Fitness:
    return lambda closeness: np.full_like(closeness, value)


_EQUAL = {"with all fitness 0": _all(0), "with all fitness 1": _all(1)}
_FAILED = {"with some at -inf": _some_failed, "with all at -inf": _all(-np.inf)}


def speed(subject: Subject) -> str:
    kind = "deltas" if "deltas" in subject.kinds else subject.kinds[0]
    trial = subject.start(substrates(11)[kind], population=100, generations=100)
    costs: list[float] = []
    for _ in range(4):
        if trial.evolution.has_ended or sum(costs[1:]) > SECONDS_A_GENERATION:
            break
        began = time.perf_counter()
        trial.step()
        if not trial.has_quit:
            costs.append((time.perf_counter() - began) * 100 / len(trial.asked[-1]))
    # The first batch may compile kernels; of the rest, the quickest was least disturbed.
    work = f"100 networks of {trial.task.substrate.size:,} connections"
    return judge_time(min(costs[1:] or costs), SECONDS_A_GENERATION, work)


SHAPES, SAME_SEED = "shapes and dtypes", "same seed, same run"
EXPORTS, LOOKING, PICTURE = "export and develop", "describe and export change nothing", "picture"
CHECKS = [
    Check(
        SHAPES,
        with_noise_too(shapes),
        "return finite floats of shape (n, setup.substrate.size) from ask. Take every size from "
        "the substrate (blocks, n_features, features(block)), and raise "
        "harness.Unsupported(reason) in __init__ only on those that cannot work.",
    ),
    Check(
        SAME_SEED,
        with_noise_too(same_seed),
        "draw all randomness from setup.rng, and keep all state on self: no unseeded "
        "default_rng(), no clock, and no counter or list on the class or the module.",
        SHAPES,
    ),
    Check(
        "no global random state",
        with_noise_too(global_state),
        "draw from setup.rng. If a library uses the `random` module, keep "
        "self.random = harness.OwnRandom(setup.rng) and call the library `with self.random:`.",
        SHAPES,
    ),
    Check(
        "resume after pickling",
        with_noise_too(resume),
        "keep all state on self, the generator setup.rng included, and none on the class or the "
        "module. Leave only caches, locks and open files out in __getstate__. Do not rely on two "
        "arrays sharing memory: pickling parts them.",
        SAME_SEED,
    ),
    Check(
        "tiny populations",
        with_noise_too(tiny_populations),
        "keep at least one parent, as in max(1, population // 2), and never divide by "
        "population - 1. A batch may be larger than the population.",
        SHAPES,
    ),
    Check(
        "negative fitness",
        with_noise_too(negative_fitness),
        "select by rank (argsort, or tournaments) and not in proportion to fitness, and start "
        "the best fitness so far at -inf and not at 0.",
        SAME_SEED,
    ),
    Check(
        "equal fitness",
        with_noise_too(partial(survives, _EQUAL)),
        "select by rank, or guard each division by the spread or the sum of fitness. Keep some "
        "parents even when none is better than another.",
        SHAPES,
    ),
    Check(
        "-inf fitness",
        with_noise_too(partial(survives, _FAILED)),
        "a failed evaluation has a fitness of -inf, and a whole batch may fail. Select by rank, "
        "or mask with np.isfinite(fitness) before any arithmetic.",
        SHAPES,
    ),
    Check(
        EXPORTS,
        with_noise_too(genomes.exports),
        "describe(index) returns {name: number} and export(index) plain JSON, for a row of the "
        "last batch. develop turns that JSON into that row, and on a larger substrate into its "
        "weights or else raises harness.Unsupported. recommend returns one network.",
        SHAPES,
    ),
    Check(
        LOOKING,
        with_noise_too(genomes.looking),
        "only read in describe and export: draw no random number there, and change no state.",
        SAME_SEED,
    ),
    Check(
        PICTURE,
        genomes.picture,
        "make draw(genome, folder) a classmethod that writes PNG files into the folder from the "
        "exported JSON alone.",
        EXPORTS,
    ),
    Check(
        "time for a generation",
        speed,
        "replace Python loops over connections with NumPy on substrate.features(block), or "
        "with a @harness.kernel.",
        SHAPES,
    ),
]
