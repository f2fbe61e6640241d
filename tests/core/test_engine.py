import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lab import plan, shared_pool

import harness
from harness.engine import worker
from harness.engine.evolution import Evolution
from harness.engine.job import Job
from harness.engine.records import Progress
from harness.engine.scoring import Scorer
from harness.store.curves import metric_names


def complete(path, seconds=60):
    job, pool = Job(next(plan(path).runs())), shared_pool()
    progress, slices = Progress(), 0
    while not progress.has_ended:
        latest = pool.submit(worker.advance, job, progress.state, seconds).result()
        progress, slices = progress.followed_by(latest), slices + 1
    return progress, slices


def climber(settings):
    return f'a = {{ plugin = "climber", {settings} }}'


class Scripted(harness.Encoding):
    """Asks the batches that it was given."""

    def __init__(self, batches, recommended=None):
        self.batches, self.told, self.recommended = iter(batches), [], recommended

    def ask(self):
        return np.array(next(self.batches, []), float).reshape(-1, 1)

    def tell(self, fitness):
        self.told.append(fitness.tolist())

    def describe(self, index):
        return {"index": index}

    def recommend(self):
        return self.recommended


class Identity(harness.Task):
    """A network's one weight is its fitness, except that 2.5 scores NaN."""

    score = harness.Score("value")
    substrate = harness.Substrate([harness.Block("main", [0], [0])])

    def __init__(self, deterministic):
        self.deterministic, self.seen = deterministic, []

    def evaluate(self, weights, rng):
        self.seen += weights[:, 0].tolist()
        return {"fitness": np.where(weights == 2.5, np.nan, weights)[:, 0], "value": weights[:, 0]}


def evolve(encoding, task, population, generations):
    evolution, rows = Evolution(encoding, population, generations, 0), []
    while not evolution.has_ended:
        rows += evolution.step(task)
    return evolution, rows


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(1, 9), min_size=12), st.integers(1, 4), st.booleans())
def test_batches_of_any_size_give_the_same_budget_and_champions(sizes, population, deterministic):
    values = np.random.default_rng(0).uniform(-2, 2, sum(sizes))
    encoding = Scripted(np.split(values, np.cumsum(sizes)[:-1]))
    evolution, rows = evolve(encoding, Identity(deterministic), population, 3)
    best = values[: 3 * population].reshape(3, -1).max(axis=1)
    assert evolution.evaluations == 3 * population
    expected = np.maximum.accumulate(best) if deterministic else best
    assert [row["train/value"] for row in rows] == expected.tolist()
    assert len(encoding.told) == np.count_nonzero(np.cumsum(sizes) <= 3 * population)


def test_broken_networks_rank_last_are_counted_and_never_win():
    encoding, task = Scripted([[np.nan, -1, np.inf, 2.5]]), Identity(True)
    evolution, [row] = evolve(encoding, task, 4, 1)
    assert encoding.told == [[-np.inf, -1, -np.inf, -np.inf]]
    assert (evolution.invalid, row["population/invalid"], row["genome/index"]) == (3, 3, 1)
    assert evolution.answer(task).score == -1


def test_a_run_with_no_sound_network_has_no_answer():
    evolution, _ = evolve(Scripted([[np.nan]]), task := Identity(True), 1, 1)
    with pytest.raises(Exception, match="no champion"):
        evolution.answer(task)


def test_weights_are_clipped_and_a_recommendation_is_the_answer():
    evolution, [row] = evolve(Scripted([[7]], recommended=[-9]), task := Identity(True), 1, 1)
    assert (row["train/value"], evolution.answer(task).score) == (3, -3)


def test_unchanged_networks_are_not_evaluated_again():
    scorer, task = Scorer(None), Identity(True)
    for batch in ([1.0, 2, 1], [2.0, 0, 1], [0.0, 0]):
        assert scorer.score(task, np.array(batch)[:, None], None)["value"].tolist() == batch
    assert task.seen == [1, 2, 0]


@pytest.mark.parametrize(
    ("method", "task"),
    [
        (climber("batch = 3"), 'plugin = "ones", noise = 0.1'),
        (climber('fault = "global-random"'), 'plugin = "ones"'),
        ('a = { plugin = "hyperneat" }', 'plugin = "visual-discrimination"'),
        ('a = { plugin = "wavelet", preset = "coded" }', 'plugin = "line-following"'),
    ],
)
def test_checkpoints_neither_change_a_run_nor_repeat_a_generation(lab, method, task):
    whole, one = complete(lab.write(method, task))
    sliced, many = complete(lab.suite, seconds=0)
    assert one == 1 and many >= 6 == len(sliced.curves)
    assert all(
        (sliced.curves[name] == whole.curves[name]).all() for name in metric_names(whole.curves)
    )
    assert sliced.champion.weights.tobytes() == whole.champion.weights.tobytes()


def test_what_cannot_be_pickled_runs_in_one_piece(lab):
    progress, slices = complete(lab.write(climber('fault = "unpicklable"')), seconds=0)
    assert slices == 1
    assert progress.champion.score == complete(lab.write())[0].champion.score


def test_an_empty_batch_ends_the_run(lab):
    progress, _ = complete(lab.write(climber('fault = "stops"')))
    assert (progress.evaluations, len(progress.curves), progress.failure) == (10, 2, None)


def test_champions_transfer_to_a_larger_substrate(lab):
    task, extra = 'plugin = "visual-discrimination"', "transfer.size = [11, 13]"
    answer = complete(lab.write('a = { plugin = "hyperneat" }', task, extra))[0].champion
    assert answer.metrics["transfer/size_11/distance"] == answer.score
    assert answer.metrics["transfer/size_13/distance"] != answer.score


@pytest.mark.parametrize("optimizer", ["cma-es", "snes", "open-es", "ga"])
def test_every_optimiser_resumes_exactly(lab, optimizer):
    path = lab.write(f'a = {{ plugin = "dct", optimizer = "{optimizer}" }}', population=20)
    whole, sliced = complete(path)[0], complete(path, seconds=0)[0]
    assert sliced.champion.weights.tobytes() == whole.champion.weights.tobytes()


@pytest.mark.parametrize(("encoding", "is_blind"), [("direct", True), ("dct", False)])
def test_scrambling_changes_only_what_draws_on_geometry(lab, encoding, is_blind):
    method, task = f'a = {{ plugin = "{encoding}" }}', 'plugin = "bit-mirroring", size = 3'
    plain, scrambled = (
        complete(lab.write(method, task, f"scramble = {flag}", population=20))[0].champion
        for flag in ("false", "true")
    )
    assert np.array_equal(plain.weights, scrambled.weights) == is_blind
    scrambled.save(lab.folder / "champion")
    assert np.allclose(harness.Replay("champion").develop(), scrambled.weights, atol=1e-5)


def test_a_costly_preview_is_rare_and_the_answer_has_the_full_test():
    class Costly(Identity):
        preview_cost = 1

        def preview(self, weights, rng):
            return {"value": weights[:, 0] + 10}

    rising = np.linspace(0, 2, 25)
    evolution, rows = evolve(Scripted(rising[:, None]), task := Costly(True), 1, 25)
    assert sorted({row["test/value"] for row in rows}) == (rising[[0, 10, 20, 24]] + 10).tolist()
    assert evolution.answer(task).score == 2


@pytest.mark.parametrize("description", ["big", {"size": "big"}, None])
def test_a_wrong_description_names_describe(description):
    encoding = Scripted([[1]])
    encoding.describe = lambda index: description
    with pytest.raises(Exception, match="describe returned"):
        evolve(encoding, Identity(True), 1, 1)
