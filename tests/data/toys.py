"""Small plugins for the tests, each of which can be told to misbehave."""

import os
import re
import signal
import time
from asyncio import CancelledError
from pathlib import Path

import numpy as np

import harness


class Climber(harness.Encoding):
    """Perturbs the best network found so far."""

    class Params(harness.Params):
        sigma: float = 0.1
        batch: int | None = None
        pause: float = 0.0
        fault: str = ""

    def __init__(self, params, setup):
        if params.fault == "declines":
            raise harness.Unsupported("it wants a rounder substrate")
        self.params, self.rng, self.asked = params, setup.rng, 0
        self.batch = np.zeros((params.batch or setup.population, setup.substrate.size))
        self.best = self.batch[0]
        if params.fault == "unpicklable":
            self.generator = (number for number in range(3))

    def ask(self):
        self.asked += 1
        time.sleep(self.params.pause)
        if self.asked > 1 and (log := os.environ.get("TOY_LOG")):
            with open(log, "a") as file:  # noqa: PTH123
                file.write(f"{os.getpid()}\n")
        noise = np.random if self.params.fault == "global-random" else self.rng
        self.batch = self.best + noise.normal(0, self.params.sigma, self.batch.shape)
        self.batch[0] = self.best
        is_due = self.asked == 3 and not Path("mended").exists()
        return self._misbehave() if is_due else self.batch

    def _misbehave(self):
        match self.params.fault:
            case "raises":
                raise RuntimeError("<b>boom</b>")
            case "garbles":
                raise RuntimeError("\udc80\0")
            case "cancels":
                raise CancelledError
            case "sleeps":
                time.sleep(1000)
            case "spins":  # and holds the GIL
                re.match("(a+)+b", "a" * 100)
            case "exits":
                raise SystemExit(3)
            case "dies":
                os.kill(os.getpid(), signal.SIGKILL)
            case "shape":
                return self.batch[:, 1:]
            case "stops":
                return []
            case "nan":
                self.batch[1, 0], self.batch[2, 1] = np.nan, np.inf
        return self.batch

    def tell(self, fitness):
        assert len(fitness) == len(self.batch) and not np.isnan(fitness).any()
        self.best = self.batch[fitness.argmax()]


class Ones(harness.Task):
    """Wants every weight to be 1."""

    score = harness.Score("error", minimize=True)

    class Params(harness.Params):
        size: int = 2
        noise: float = 0.0

    def __init__(self, params, rng):
        nodes = harness.grid(params.size)
        self.substrate = harness.Substrate([harness.Block("main", nodes, nodes)])
        self.noise, self.deterministic = params.noise, not params.noise

    def evaluate(self, weights, rng):
        error = ((weights - 1) ** 2).sum(axis=1)
        if self.noise:
            error = error + rng.normal(0, self.noise, len(error))
        return {"fitness": -error, "error": error}


@harness.hookimpl
def harness_encodings():
    return {"climber": Climber}


@harness.hookimpl
def harness_tasks():
    return {"ones": Ones}
