"""The two MLflow experiments of a suite's experiment: its comparison, and its seeds."""

from collections.abc import Iterator, Mapping, Sized
from itertools import count

from harness.suite.plan import Experiment
from harness.suite.runs import digest_json

from .index import Index
from .layout import Kind, Tag
from .notes import direction, note_tags
from .seeds import seeds_experiment
from .tracking import Store, if_permitted
from .views import live_view

_EARLIER = " (earlier "
_Seeds = Mapping[tuple[str, str], Sized]
"""A command's runs, by method and point."""


def update(store: Store, experiment_id: str, tags: Mapping[str, str], note: str = "") -> None:
    """Write what has changed of an experiment's description and tags."""
    before = store.backend.experiment(experiment_id).tags
    with store.backend.batch():
        for key, value in {**tags, **(note_tags(note, before) if note else {})}.items():
            if before.get(key, "") != value:
                store.set_experiment_tag(experiment_id, key, value)


def mark_unfinished(store: Store, title: str, experiment: Experiment, command: str) -> str:
    """Give the seeds that a command is about to make a view. Returns their experiment's id."""
    experiment_id = store.experiment_id(seeds_experiment(title, experiment.name))
    view = live_view(experiment.score, command, bool(experiment.points[0].label))
    update(store, experiment_id, view | {Tag.UNFINISHED: "true"}, _seeds_note(experiment))
    return experiment_id


def mark_compared(store: Store, title: str, experiment: Experiment) -> None:
    if found := store.existing_experiment(seeds_experiment(title, experiment.name)):
        with if_permitted():
            update(store, found, {Tag.UNFINISHED: ""}, _seeds_note(experiment))


def _seeds_note(experiment: Experiment) -> str:
    return (
        f"{direction(experiment.score)} These are single seeds. Methods are compared in the "
        "experiment of this name without /seeds."
    )


def _conditions_of(experiment: Experiment) -> str:
    """The budget, and a digest of all else that methods must share to be compared."""
    swept = sorted(experiment.points[0].values)
    task = [experiment.task, experiment.task_params, swept, experiment.scramble]
    problem = digest_json([*task, experiment.score.name, experiment.score.minimize])
    return f"{experiment.population} × {experiment.generations}, {problem[:8]}"


def comparison_for(
    index: Index, name: str, experiment: Experiment, seeds: _Seeds
) -> tuple[str, str | None]:
    """The id of the comparison under these conditions, and the new name of one that made way."""
    store, conditions = index.store, _conditions_of(experiment)
    store.forget_experiment(name)
    present = store.backend.experiment(store.experiment_id(name))
    held = present.tags.get(Tag.CONDITIONS)
    if not held and _covers(index, present.id, experiment, seeds):
        store.set_experiment_tag(present.id, Tag.CONDITIONS, held := conditions)
    if held == conditions:
        return present.id, None
    budget = f": {held.partition(',')[0]}" if held else ""
    known = store.experiments().values()
    earlier = [each for each in known if each.name.startswith(name + _EARLIER)]
    aside = next(_free_names(store, name, budget, len(earlier) + 1))
    store.backend.rename_experiment(present, aside)
    for each in earlier:
        if each.tags.get(Tag.CONDITIONS) == conditions:
            with if_permitted():
                store.backend.rename_experiment(each, present.name)
                break
    store.forget_experiment(name)
    update(store, store.experiment_id(name), {Tag.CONDITIONS: conditions})
    return store.experiment_id(name), aside


def _free_names(store: Store, name: str, budget: str, first: int) -> Iterator[str]:
    names = (f"{name}{_EARLIER}{number}{budget})" for number in count(first))
    return (each for each in names if store.backend.experiment_named(each) is None)


def _covers(index: Index, experiment_id: str, experiment: Experiment, seeds: _Seeds) -> bool:
    """Whether a command can take over a comparison of format 1, which names no conditions."""
    budget = str(experiment.population), str(experiment.generations)
    runs = (
        index.store.backend.details(entry.run_id)
        for entry in index.of_kind(Kind.SUMMARY)
        if entry.experiment_id == experiment_id and entry.is_finished
    )
    return all(
        (run.params.get("population"), run.params.get("generations")) == budget
        and run.metrics.get("seeds", 1)
        <= len(seeds.get((run.tags["method"], run.tags["point"]), ()))
        for run in runs
    )
