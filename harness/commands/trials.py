"""The search of `harness tune`: Optuna proposes trials, and they are run as any suite is."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import optuna
import pandas as pd
from rich.console import Console

from harness.api.errors import BadInput, suggest
from harness.api.validation import validate
from harness.store.index import Index
from harness.store.location import Location
from harness.store.plans import name_for
from harness.store.reuse import Reuse
from harness.store.tracking import open_store
from harness.store.trials import save_trial
from harness.suite.loading import Suite
from harness.suite.plan import Experiment, Method, Plan
from harness.suite.schema import MethodTable
from harness.suite.spaces import Range, Space, Tuning

from .executing import make_runs
from .planner import Planner

_ROUND = 4
"""Trials of a method that run side by side. It is fixed, so that the workers change nothing."""
_RANDOM_TRIALS = 5
Settings = dict[str, Any]


@dataclass
class _Search:
    """One method's trials in one experiment. The first has the method as the suite gives it."""

    experiment: Experiment
    method: Method
    space: Mapping[str, Range | list[Any]]
    study: optuna.Study
    scores: list[tuple[Settings, float]] = field(default_factory=list)

    def propose(self, number: int) -> tuple[optuna.Trial | None, Settings]:
        if number == 0:
            return None, {}
        trial = self.study.ask()
        return trial, {key: self._suggest(trial, key, span) for key, span in self.space.items()}

    def _suggest(self, trial: optuna.Trial, key: str, span: Range | list[Any]) -> Any:
        if isinstance(span, list):
            return span[trial.suggest_categorical(key, range(len(span)))]
        if self._is_whole(key, span):
            return trial.suggest_int(key, int(span.low), int(span.high), log=span.log)
        value = float(f"{trial.suggest_float(key, span.low, span.high, log=span.log):.4g}")
        return min(max(value, span.low), span.high)

    def _is_whole(self, key: str, span: Range) -> bool:
        is_float = isinstance(self.method.params[key], float)
        return not is_float and span.low.is_integer() and span.high.is_integer()

    def extremes(self) -> Iterator[Settings]:
        for key, span in self.space.items():
            ends = span if isinstance(span, list) else [span.low, span.high]
            is_whole = isinstance(span, Range) and self._is_whole(key, span)
            yield from ({key: int(end) if is_whole else end} for end in ends)

    def loss(self, score: float) -> float:
        """A trial with a failed run is worse than any other."""
        sign = 1 if self.experiment.score.minimize else -1
        return math.inf if math.isnan(score) else sign * score

    def best(self) -> tuple[Settings, float]:
        return min(self.scores, key=lambda each: self.loss(each[1]))


class Tuner:
    def __init__(
        self,
        suite: Suite,
        plan: Plan,
        efforts: Mapping[str, Tuning],
        planner: Planner,
        console: Console,
    ) -> None:
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._suite, self._plan, self._efforts = suite, plan, efforts
        self._planner, self._console = planner, console
        self._searches = [
            _Search(experiment, method, space, _new_study())
            for experiment in plan.experiments
            for method in experiment.methods
            if method.label not in efforts[experiment.name].parameters
            and (space := self._space(method))
        ]
        if not self._searches:
            raise BadInput(
                f"{suite.path}: no method has anything to tune; --add one, or give a `tune` table "
                "to one that has not been tuned"
            )
        extremes = [(search, each) for search in self._searches for each in search.extremes()]
        self._plan_trials(
            [(search, f"tune {n}", each) for n, (search, each) in enumerate(extremes)]
        )

    def _space(self, method: Method) -> Mapping[str, Range | list[Any]]:
        """A plugin's own space leaves out what the suite has set."""
        usual = self._planner.registry.get("encoding", method.plugin).cls.search_space
        free = {k: v for k, v in usual.items() if k in method.params and k not in method.table}
        space = validate(Space, {"tune": method.table.get("tune", free)}, method.where).tune
        for key in space.keys() - method.params.keys():
            raise BadInput(f"{method.where}.tune.{key}: unknown key; {suggest(key, method.params)}")
        for key in space.keys() & method.swept.keys():
            if f"{key}=" in method.label:
                raise BadInput(f"{method.where}.tune.{key}: the method sweeps it; remove one")
        return space

    def _plan_trials(self, trials: list[tuple[_Search, str, Settings]], name: str = "") -> Plan:
        methods: dict[str, dict[str, MethodTable]] = {}
        for search, label, settings in trials:
            table = MethodTable(**search.method.table | settings)
            methods.setdefault(search.experiment.name, {})[f"{search.method.label} {label}"] = table
        bare: Settings = {
            "claims": [],
            "transfer": {},
            "variants": {},
            "complexity": None,
            "tuning": None,
        }
        experiments = {}
        for each, own in methods.items():
            budget = self._efforts[each].model_dump(exclude={"trials", "parameters"})
            changes = bare | budget | {"methods": own}
            experiments[each] = self._suite.experiments[each].model_copy(update=changes)
        suite = replace(self._suite, name=f"{name} tuning", experiments=experiments, without=())
        return self._planner.plan(suite)

    def _trials(self, search: _Search) -> int:
        return self._efforts[search.experiment.name].trials

    def run(self, location: Location) -> pd.DataFrame:
        rows, trials = [], max(map(self._trials, self._searches))
        with open_store(location) as store:
            index = Index(store)
            name = name_for(index, self._suite.path, self._suite.name)
            title = self._plan.model_copy(update={"suite": name}).title
            for first in range(0, trials, _ROUND):
                numbers = range(first, min(first + _ROUND, trials))
                self._console.print(
                    f"Trials {first + 1} to {numbers[-1] + 1} of {trials}", style="bold"
                )
                for row in self._round(numbers, index, name):
                    save_trial(index, f"{title}/{row['experiment']}/tuning", row)
                    rows.append(row)
        return pd.DataFrame(
            {key: row[key] for key in ("experiment", "method", "trial", "score")} | row["settings"]
            for row in rows
        )

    def _round(self, numbers: range, index: Index, name: str) -> Iterator[dict[str, Any]]:
        asked = [
            (each, n, *each.propose(n))
            for each in self._searches
            for n in numbers
            if n < self._trials(each)
        ]
        plan = self._plan_trials([(each, f"trial {n + 1}", s) for each, n, _, s in asked], name)
        planner = self._planner
        reuse = Reuse(index, planner.snapshot, is_fresh=False)
        results = make_runs(plan, "", reuse, {}, planner.pool, planner.snapshot, self._console)
        cells = results.runs.groupby(["experiment", "method"])
        for search, number, trial, settings in asked:
            experiment, label = search.experiment, search.method.label
            runs = cells.get_group((experiment.name, f"{label} trial {number + 1}"))
            score = float(runs["score"].mean(skipna=False))
            search.scores.append((settings, score))
            if trial:
                search.study.tell(trial, search.loss(score))
            yield {
                "experiment": experiment.name,
                "method": label,
                "trial": number + 1,
                "score": score,
                "settings": {key: search.method.params[key] for key in search.space} | settings,
                "run_ids": runs["run_id"].tolist(),
                "failure": runs["failure"].max(),
            }

    def winners(self) -> dict[tuple[str, str], Settings]:
        return {
            (each.experiment.name, each.method.label): each.best()[0] for each in self._searches
        }

    def records(self) -> dict[str, Tuning]:
        records = {name: effort.model_copy(deep=True) for name, effort in self._efforts.items()}
        for each in self._searches:
            if not math.isnan(each.best()[1]):
                records[each.experiment.name].parameters[each.method.label] = list(each.space)
        return records

    def print_winners(self) -> None:
        self._console.print("\nThe mean score on the tuning seeds, as given and at best:")
        for each in self._searches:
            (settings, score), first = each.best(), each.scores[0][1]
            chosen = ", ".join(f"{key}={value}" for key, value in settings.items()) or "as given"
            outcome = (
                "every trial failed"
                if math.isnan(score)
                else f"{first:.4g} -> {score:.4g}, {chosen}"
            )
            self._console.print(f"  {each.experiment.name} / {each.method.label}: {outcome}")


def _new_study() -> optuna.Study:
    sampler = optuna.samplers.TPESampler(n_startup_trials=_RANDOM_TRIALS, seed=0)
    return optuna.create_study(sampler=sampler)
