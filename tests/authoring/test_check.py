"""Every built-in keeps the contract, and each way to break it fails the check that is for it."""

import random
import threading
import time
from pathlib import Path
from typing import Literal

import numpy as np
import pytest
from pydantic import Field

import harness
from harness.checks import check_plugin, complete, encodings, optimizers, tasks
from harness.registry import Registry
from harness.registry.choice import Configured

BUILT_IN = [
    name
    for plugins in Registry().plugins.values()
    for name, plugin in plugins.items()
    if plugin.distribution == "encoding-harness"
]
BROKEN = {}


def breaks(check, words=""):
    def register(cls):
        BROKEN[cls] = check, words
        return cls

    return register


def registered(cls):
    plugins = Registry([{"subject": cls}]).plugins.values()
    return next(known["subject"] for known in plugins if "subject" in known)


def outcomes(cls):
    found = check_plugin(Configured(registered(cls), cls.Params()))
    return {outcome.name: outcome for outcome in found}


class Climber(harness.Encoding):
    def __init__(self, params, setup):
        self.rng, self.shape = setup.rng, (setup.population, setup.substrate.size)
        self.best = np.zeros(setup.substrate.size)

    def noise(self):
        return self.rng.normal(0, 0.1, self.shape)

    def ask(self):
        self.batch = self.best + self.noise()
        return self.batch

    def tell(self, fitness):
        self.best = self.batch[fitness.argmax()]

    def export(self, index):
        return {"weights": self.batch[index]}

    @classmethod
    def develop(cls, params, genome, substrate):
        if len(genome["weights"]) != substrate.size:
            raise harness.Unsupported("another size")
        return np.array(genome["weights"])


@breaks("shapes and dtypes", "several blocks")
class FirstBlockOnly(Climber):
    def __init__(self, params, setup):
        super().__init__(params, setup)
        self.used = setup.substrate.blocks[0].size

    def ask(self):
        return super().ask()[:, : self.used]


@breaks("shapes and dtypes", "dtype int64")
class Integers(Climber):
    def ask(self):
        return super().ask().astype(np.int64)


@breaks("shapes and dtypes", "declines every kind")
class Fussy(Climber):
    def __init__(self, params, setup):
        raise harness.Unsupported("nothing suits me")


@breaks("shapes and dtypes", "SystemExit")
class Exits(Climber):
    def tell(self, fitness):
        raise SystemExit(3)


@breaks("same seed, same run")
class Unseeded(Climber):
    def noise(self):
        return np.random.default_rng().normal(0, 0.1, self.shape)


@breaks("no global random state", "of np.random")
class GlobalNumPy(Climber):
    def noise(self):
        return np.random.normal(0, 0.1, self.shape)  # noqa: NPY002


@breaks("no global random state", "of random")
class SeedsGlobalRandom(Climber):
    def noise(self):
        random.seed(0)
        return super().noise()


@breaks("resume after pickling", "cannot pickle")
class HoldsLock(Climber):
    def tell(self, fitness):
        self.lock = threading.Lock()
        super().tell(fitness)


@breaks("resume after pickling", "differs from batch 2")
class Forgets(Climber):
    def __getstate__(self):
        return vars(self) | {"best": self.best * 0}


@breaks("resume after pickling")
class CountsOnTheClass(Climber):
    def __init__(self, params, setup):
        super().__init__(params, setup)
        random.harness_test_counter = 0

    def noise(self):
        random.harness_test_counter += 1
        return super().noise() / random.harness_test_counter


@breaks("tiny populations", "population of 1")
class TakesRunnerUp(Climber):
    def tell(self, fitness):
        self.best = self.batch[fitness.argsort()[-2]]


@breaks("negative fitness", "ValueError")
class Roulette(Climber):
    def tell(self, fitness):
        shares = np.where(np.isfinite(fitness), fitness, 0) + 1e-9
        self.best = self.batch[self.rng.choice(len(shares), p=shares / shares.sum())]


@breaks("negative fitness", "ignores negative")
class StartsAtZero(Climber):
    record = 0

    def tell(self, fitness):
        if fitness.max() > self.record:
            self.record = fitness.max()
            super().tell(fitness)


@breaks("equal fitness", "NaN")
class Standardises(Climber):
    def tell(self, fitness):
        if len(fitness) > 1 and np.isfinite(fitness).all():
            self.best = self.best + (fitness - fitness.mean()) / fitness.std() @ self.batch / 99


@breaks("equal fitness", "ends the run early")
class DiesOut(Climber):
    def tell(self, fitness):
        super().tell(fitness)
        if len(fitness) > 1 and np.ptp(fitness) == 0:
            self.shape = (0, self.shape[1])


@breaks("-inf fitness", "NaN")
class Softmax(Climber):
    def tell(self, fitness):
        shares = np.exp(fitness - fitness.max())
        self.best = shares / shares.sum() @ self.batch


@breaks("export and develop", "differ from ask's")
class ExportsTheParent(Climber):
    def export(self, index):
        return {"weights": self.best}


@breaks("export and develop", "plain JSON")
class ExportsASet(Climber):
    def export(self, index):
        return {"weights": {1, 2}}


@breaks("export and develop", "dict of numbers")
class DescribesInWords(Climber):
    def describe(self, index):
        return {"mood": "fine"}


@breaks("export and develop", "recommend returned shape")
class RecommendsABatch(Climber):
    def recommend(self):
        return self.batch


@breaks("describe and export change nothing")
class DrawsToDescribe(Climber):
    def describe(self, index):
        return {"luck": self.rng.random()}


@breaks("picture", "KeyError")
class DrawsWhatIsNotThere(Climber):
    @classmethod
    def draw(cls, genome, folder):
        return genome["nodes"]


@breaks("time for a generation", "14,641 connections")
class Dawdles(Climber):
    def ask(self):
        time.sleep(0.1 * (self.shape[1] > 10_000))
        return super().ask()


@breaks("resume after pickling", "on a noisy task")
class ForgetsUnderNoise(Climber):
    def __init__(self, params, setup):
        super().__init__(params, setup)
        self.memory = int(setup.deterministic)

    def __getstate__(self):
        return vars(self) | {"best": self.best * self.memory}


@breaks("-inf fitness", "NaN")
class SoftmaxWithoutNoise(Softmax):
    def __init__(self, params, setup):
        super().__init__(params, setup)
        self.rule = Softmax if setup.deterministic else Climber

    def tell(self, fitness):
        self.rule.tell(self, fitness)


class Greedy(harness.Optimizer):
    def __init__(self, params, start, setup):
        self.best, self.rng, self.count = start, setup.rng, setup.population

    def ask(self):
        self.batch = self.best + self.rng.normal(0, 0.2, (self.count, len(self.best)))
        return self.batch

    def tell(self, fitness):
        self.best = self.batch[fitness.argmax()]


@breaks("shapes and dtypes", "length 1")
class DropsAnAxis(Greedy):
    def ask(self):
        return super().ask()[:, 0] if len(self.best) == 1 else super().ask()


@breaks("shapes and dtypes", "recommend returned shape")
class RecommendsAll(Greedy):
    def recommend(self):
        return self.batch


@breaks("higher fitness is better")
class Minimises(Greedy):
    def tell(self, fitness):
        super().tell(-fitness)


@breaks("resume after pickling", "differs from batch 2")
class LosesItsPlace(Greedy):
    def __getstate__(self):
        return vars(self) | {"best": self.best * 0}


class Ones(harness.Task):
    score = harness.Score("error", minimize=True)

    def __init__(self, params, rng):
        self.rng = rng
        self.substrate = harness.Substrate([harness.Block("main", [0, 1], [0, 1])])

    def error(self, weights, rng):
        return ((weights - 1) ** 2).sum(axis=1)

    def evaluate(self, weights, rng):
        error = self.error(weights, rng)
        return {"fitness": -error, "error": error}


@breaks("substrate and score", "expected a harness.Score")
class ScoreAsText(Ones):
    score = "error"


@breaks("substrate and score", "target has shape")
class SquareTarget(Ones):
    target = np.ones((2, 2))


@breaks("leaves the weights alone")
class Overwrites(Ones):
    def error(self, weights, rng):
        weights -= 1
        return (weights**2).sum(axis=1)


@breaks("shapes and dtypes", "expected shape (1,)")
class OneNumber(Ones):
    def error(self, weights, rng):
        return super().error(weights, rng).sum()


@breaks("shapes and dtypes", "expected test's")
class PreviewsLess(Ones):
    def preview(self, weights, rng):
        return {"error": self.error(weights, rng)}


@breaks("same seed, same results", "preview's")
class UnseededPreview(Ones):
    def preview(self, weights, rng):
        return self.test(weights + np.random.default_rng().random(), rng)


@breaks("same seed, same results")
class UnseededTrials(Ones):
    def error(self, weights, rng):
        return super().error(weights, rng) + np.random.default_rng().random()


@breaks("no global random state")
class GlobalTrials(Ones):
    def error(self, weights, rng):
        return super().error(weights, rng) + random.random()


@breaks("keeps no state")
class KeepsItsGenerator(Ones):
    def error(self, weights, rng):
        return super().error(weights, rng) + self.rng.random()


@breaks("deterministic", "random stream")
class Noisy(Ones):
    deterministic = True

    def error(self, weights, rng):
        return super().error(weights, rng) + rng.random()


@breaks("deterministic", "order of the batch")
class CarriesOver(Ones):
    deterministic = True

    def error(self, weights, rng):
        return super().error(weights, rng).cumsum()


@breaks("deterministic", "other networks")
class Relative(Ones):
    deterministic = True

    def error(self, weights, rng):
        return super().error(weights, rng) / len(weights)


@breaks("all-zero and saturated networks", "every weight at 0")
class Normalises(Ones):
    def error(self, weights, rng):
        return super().error(weights / np.abs(weights).max(axis=1, keepdims=True), rng)


@breaks("fitness agrees with the score")
class Maximises(Ones):
    score = harness.Score("error")


@breaks("picture", "IndexError")
class DrawsABatch(Ones):
    def draw(self, weights, folder):
        return weights[0, 0]


@breaks("time for a generation")
class Plods(Ones):
    def error(self, weights, rng):
        time.sleep(0.1 * (len(weights) == 5))
        return super().error(weights, rng)


@pytest.mark.parametrize("name", BUILT_IN)
def test_built_ins_pass(name):
    harness.check(name, **({"test_trials": 2, "duration": 2} if name == "walking-gait" else {}))


@pytest.mark.parametrize("cls", [Climber, Greedy, Ones])
def test_the_plugins_that_are_broken_below_pass(cls):
    harness.check(cls)


@pytest.mark.parametrize("cls", BROKEN, ids=lambda cls: cls.__name__)
def test_a_broken_plugin_fails_its_check_alone(cls, monkeypatch):
    check, words = BROKEN[cls]
    monkeypatch.setattr(random, "harness_test_counter", 0, raising=False)
    if check == "time for a generation":
        for module in (encodings, tasks):
            monkeypatch.setattr(module, "SECONDS_A_GENERATION", 0.05)
    failures = [outcome for outcome in outcomes(cls).values() if outcome.failed]
    assert [failure.name for failure in failures] == [check]
    assert words in failures[0].detail
    assert "To mend it: " in str(failures[0])


@pytest.mark.parametrize(("base", "module"), [(Climber, encodings), (Ones, tasks)])
def test_every_check_has_a_broken_plugin(base, module):
    broken = {check for cls, (check, _) in BROKEN.items() if issubclass(cls, base)}
    assert broken == {check.name for check in module.CHECKS}


def test_each_check_that_only_optimisers_get_has_a_broken_one():
    own = {check.name for check in optimizers.CHECKS} - {check.name for check in encodings.CHECKS}
    assert own <= {check for cls, (check, _) in BROKEN.items() if issubclass(cls, Greedy)}


def test_a_declined_substrate_is_skipped_with_its_reason():
    class Layered(Climber):
        def __init__(self, params, setup):
            if len(setup.substrate.blocks) == 1:
                raise harness.Unsupported("it needs layers")
            super().__init__(params, setup)

    found = outcomes(Layered)
    assert "skipped deltas: it needs layers" in found["shapes and dtypes"].detail
    assert found["resume after pickling"].status == "ok"
    assert not any(outcome.failed for outcome in found.values())


def test_a_failure_gives_the_line_and_the_advice_and_leaves_global_state_alone():
    before = random.getstate()
    with pytest.raises(AssertionError, match=r"test_check.py:\d+, in tell\n +To mend it: keep"):
        harness.check(TakesRunnerUp)
    assert random.getstate() == before


def test_an_encoding_is_checked_under_the_optimiser_that_it_is_given():
    class Breaks(Greedy):
        def tell(self, fitness):
            raise KeyError("step")

    with pytest.raises(
        AssertionError, match=r"KeyError: 'step'\n +at .*test_check.py:\d+, in tell"
    ):
        harness.check("dct", optimizer=Breaks)


def test_required_parameters_get_values_that_fit():
    class Needy(Climber):
        class Params(harness.Params):
            shown: int = Field(examples=[7])
            count: int = Field(gt=10)
            share: float = Field(gt=0.1, lt=0.2)
            mode: Literal["a", "b"]
            flag: bool
            pair: tuple[int, int]
            given: int

    values = complete(registered(Needy), {"given": 3})
    assert values == {
        **{"shown": 7, "count": 11, "share": pytest.approx(0.15), "mode": "a"},
        **{"flag": True, "pair": (1, 2), "given": 3},
    }


def test_a_required_file_is_asked_for():
    class Reader(Climber):
        class Params(harness.Params):
            table: Path

    with pytest.raises(harness.BadInput, match="table=VALUE"):
        harness.check(Reader)
    harness.check(Reader, table=__file__)
