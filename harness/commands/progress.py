"""Shows how far a command has come, and how long is left."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
from rich.progress import Progress as Bar

from harness.engine.records import Progress
from harness.suite.runs import Run

_SECONDS_BETWEEN_LINES = 15
Group = tuple[str, str]


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.2g} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


class Forecast:
    """Runs differ a thousandfold in cost, so each method of each experiment has its own rate."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self._left: dict[Group, float] = dict(Counter(map(self._group, runs)))
        self._done: dict[Group, float] = defaultdict(float)
        self._seconds: dict[Group, float] = defaultdict(float)
        self.total = int(sum(self._left.values()))

    @staticmethod
    def _group(run: Run) -> Group:
        return run.experiment, run.method

    def add(self, run: Run, share: float, seconds: float | None = None) -> None:
        """This share of a run is done; with no seconds, by some other command."""
        group = self._group(run)
        self._left[group] -= share
        if seconds is not None:
            self._done[group] += share
            self._seconds[group] += seconds

    def seconds_left(self, elapsed: float, workers: int) -> float | None:
        """None until every experiment has been sampled."""
        rates = {group: self._seconds[group] / done for group, done in self._done.items() if done}
        work = longest = 0.0
        for group, left in self._left.items():
            if left > 1e-6:
                peers = [rate for other, rate in rates.items() if other[0] == group[0]]
                if not peers:
                    return None
                rate = rates.get(group, max(peers))
                work, longest = work + left * rate, max(longest, min(left, 1) * rate)
        # The pace so far includes the overheads. The first minute leans on the worker count.
        pace = (elapsed + 60) / (sum(self._seconds.values()) + 60 * workers)
        return max(work * pace, longest)


class Display:
    """A bar on a terminal or in a notebook, and plain lines elsewhere."""

    def __init__(self, console: Console, forecast: Forecast) -> None:
        self._console, self._forecast = console, forecast
        self._ended = self._failed = 0
        self._started = self._last_line = time.monotonic()
        self._is_live = not console.quiet and (console.is_interactive or console.is_jupyter)
        columns = BarColumn(), MofNCompleteColumn(), TextColumn("runs, {task.description}")
        self._bar = Bar(*columns, console=console, transient=True, refresh_per_second=2)
        self._task = self._bar.add_task("starting", total=forecast.total)

    def __enter__(self) -> "Display":
        if self._is_live:
            self._bar.start()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self._is_live:
            self._bar.stop()
        elapsed = format_duration(time.monotonic() - self._started)
        self._console.print(f"{self._ended}/{self._forecast.total} runs ended in {elapsed}")

    def advanced(self, run: Run, before: Progress, after: Progress) -> None:
        reached = run.recipe.budget if after.has_ended else after.evaluations
        share = (reached - before.evaluations) / run.recipe.budget
        self._forecast.add(run, share, after.slice_seconds)
        self._ended += after.has_ended
        self._failed += after.failure is not None

    def skipped(self, run: Run, share: float) -> None:
        self._forecast.add(run, share)
        self._ended += share == 1

    def tick(self, workers: int) -> None:
        now = time.monotonic()
        left = self._forecast.seconds_left(now - self._started, workers)
        status = ", ".join(
            [
                *([f"{self._failed} failed"] if self._failed else []),
                f"{format_duration(now - self._started)} so far",
                "estimating the rest" if left is None else f"about {format_duration(left)} left",
            ]
        )
        self._bar.update(self._task, completed=self._ended, description=status)
        if not self._is_live and now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            self._console.print(f"{self._ended}/{self._forecast.total} runs, {status}")
