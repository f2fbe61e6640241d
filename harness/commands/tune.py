"""`harness tune`."""

import os
from collections.abc import Sequence
from concurrent.futures import Executor
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from harness.api.errors import BadInput
from harness.engine.pool import Pool
from harness.registry import Source
from harness.store.location import Location
from harness.suite.loading import SuiteSource, load_suite
from harness.suite.tuned import check_destination, tuned_text, tuning_efforts

from .output import make_console
from .planner import Planner, listed

if TYPE_CHECKING:
    import pandas as pd


def tune(
    suite: SuiteSource,
    *,
    out: str | os.PathLike[str],
    trials: int | None = None,
    seeds: int | None = None,
    profile: str | None = None,
    only: str | Sequence[str] = (),
    without: str | Sequence[str] = (),
    population: int | None = None,
    generations: int | None = None,
    add: str | type | Sequence[str | type] = (),
    plugins: Source | Sequence[Source] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    tracking_uri: str | os.PathLike[str] | None = None,
    quiet: bool = False,
) -> "pd.DataFrame":
    """Give every method the same number of trials, and write a suite with the winners to `out`.

    There are 20 `trials` by default, each of 3 `seeds` that the suite does not report. Where the
    suite has been tuned, only its newcomers are, and just as the others were. The other arguments
    are those of `harness.run`. Returns a row for each trial.
    """
    console, destination = make_console(quiet), Path(out).expanduser()
    if find_spec("optuna") is None:
        raise BadInput("tuning needs Optuna; install the harness's `tune` extra")
    budget = {"population": population, "generations": generations, "seeds": seeds}
    loaded = load_suite(suite, profile, listed(only), listed(without), **budget)
    efforts = tuning_efforts(loaded, budget | {"trials": trials})
    check_destination(destination, loaded)
    location = Location.find(tracking_uri)
    options = {"profile": profile, "only": only, "without": without, "plugin": plugins, "add": add}
    with Pool(workers, scheduler, executor) as pool:
        planner = Planner("tune", loaded, pool, console, **options, **budget)
        plan = planner.plan(loaded, planner.additions)
        from .trials import Tuner

        tuner = Tuner(loaded, plan, efforts, planner, console)
        table = tuner.run(location)
    from harness.store.artifacts import write_whole

    files = [Path(each) for each in listed(plugins) if isinstance(each, str | os.PathLike)]
    text = tuned_text(loaded, plan, tuner.winners(), tuner.records(), files, destination)
    write_whole(destination, text.encode())
    tuner.print_winners()
    again = f"harness run {destination}{f' --profile {profile}' if profile else ''}"
    console.print(f"\nWrote {destination}. To run the winners: {again}")
    return table
