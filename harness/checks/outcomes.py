"""What a check is, and how whatever happens in one becomes a line of advice."""

import random
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from threadpoolctl import threadpool_limits

from harness.api.errors import NotInstalled
from harness.api.randomness import global_generators, set_global_generators
from harness.engine.scoring import ContractError


class Skip(Exception):
    """The check does not apply. The message says why."""


@dataclass(frozen=True)
class Check:
    name: str
    function: Callable[[Any], str | None]
    """Raises if the plugin is at fault, and may return a remark."""
    advice: str
    needs: str | None = None
    """An earlier check, whose failure would only be repeated by this one."""


@dataclass(frozen=True)
class Outcome:
    name: str
    status: Literal["ok", "skip", "FAIL"]
    detail: str = ""
    advice: str = ""

    @property
    def failed(self) -> bool:
        return self.status == "FAIL"

    def __str__(self) -> str:
        detail = self.detail.replace("\n", "\n        ")
        line = f"  {self.status:<4}  {self.name}{': ' if detail else ''}{detail}"
        return f"{line}\n        To mend it: {self.advice}" if self.advice else line


def carry_out(checks: Sequence[Check], subject: Any, classes: list[type]) -> Iterator[Outcome]:
    blockers: dict[str | None, str] = {}
    for check in checks:
        if blocker := blockers.get(check.needs):
            blockers[check.name] = blocker
            yield Outcome(check.name, "skip", f"mend '{blocker}' first")
            continue
        try:
            with threadpool_limits(1), seeded_globals(), warnings.catch_warnings(action="ignore"):
                outcome = Outcome(check.name, "ok", check.function(subject) or "")
        except NotInstalled:
            raise
        except Skip as reason:
            outcome = Outcome(check.name, "skip", str(reason))
        except (Exception, SystemExit) as error:
            blockers[check.name] = check.name
            outcome = Outcome(check.name, "FAIL", _explain(error, classes), check.advice)
        yield outcome


@contextmanager
def case(description: str) -> Iterator[None]:
    """Says in which circumstances an error inside the block came about."""
    try:
        yield
    except BaseException as error:
        error.__dict__.setdefault("harness_cases", []).insert(0, description)
        raise


def _explain(error: BaseException, classes: list[type]) -> str:
    cause = str(error).strip()[:600]
    if not isinstance(error, ContractError):
        cause = f"{type(error).__name__}: {cause}"
    cases = ", ".join(getattr(error, "harness_cases", ()))
    own = {base.__module__.partition(".")[0] for cls in classes for base in cls.__mro__}
    own.discard("harness")
    places = [
        f"\nat {frame.f_code.co_filename}:{line}, in {frame.f_code.co_name}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] in own
    ]
    return "".join([f"{cases}: " if cases else "", cause, *places[-1:]])


@contextmanager
def seeded_globals(seed: int = 0) -> Iterator[None]:
    """As in a run, the global generators are seeded; so using them fails one check, not all."""
    outside = global_generators()
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        set_global_generators(outside)


def forbid_globals(work: Callable[[], object]) -> None:
    def next_draws() -> dict[str, float]:
        return {"random": random.random(), "np.random": np.random.random()}  # noqa: NPY002

    # Not a seed that a plugin would choose, so that seeding is noticed as well as drawing.
    seed = 2_718_281_828
    with seeded_globals(seed):
        untouched = next_draws()
    with seeded_globals(seed):
        work()
        used = [name for name, draw in next_draws().items() if draw != untouched[name]]
    if used:
        raise ContractError(f"it drew from, or seeded, the global state of {' and '.join(used)}")


def judge_time(seconds: float, limit: float, work: str) -> str:
    took = f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"
    remark = f"{took} for {work} (the limit is {limit:g} s)"
    if seconds > limit:
        raise ContractError(remark)
    return remark


def pictures_from(draw: Callable[[Path], None]) -> str:
    with tempfile.TemporaryDirectory() as folder:
        draw(Path(folder))
        if not (names := sorted(path.name for path in Path(folder).iterdir())):
            raise Skip("it draws none")
    return ", ".join(names)
