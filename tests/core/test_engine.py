import hashlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from harness import approx
from harness.engine import worker
from harness.engine.evolution import Evolution
from harness.engine.records import Progress
from harness.engine.scoring import Scorer
from harness.registry import Registry
from harness.suite.loading import load_suite
from harness.suite.planning import make_plan
from harness.suite.runs import RESULTS_VERSION


def complete(path, seconds=60):
    suite = load_suite(path)
    run = next(make_plan(suite, Registry(suite.plugins)).runs())
    progress, slices = Progress(), 0
    while not progress.has_ended:
        progress = progress.followed_by(worker.advance(run, progress.state, seconds))
        slices += 1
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
    assert sliced.curves.tobytes() == whole.curves.tobytes()
    assert sliced.answer.weights.tobytes() == whole.answer.weights.tobytes()


def test_what_cannot_be_pickled_runs_in_one_piece(lab):
    progress, slices = complete(lab.write(climber('fault = "unpicklable"')), seconds=0)
    assert slices == 1
    assert progress.answer.score == complete(lab.write())[0].answer.score


def test_an_empty_batch_ends_the_run(lab):
    progress, _ = complete(lab.write(climber('fault = "stops"')))
    assert (progress.evaluations, len(progress.curves), progress.failure) == (10, 2, None)


def test_champions_transfer_to_a_larger_substrate(lab):
    task, extra = 'plugin = "visual-discrimination"', "transfer.size = [11, 13]"
    answer = complete(lab.write('a = { plugin = "hyperneat" }', task, extra))[0].answer
    assert answer.metrics["transfer/size_11/distance"] == answer.score
    assert answer.metrics["transfer/size_13/distance"] != answer.score


GOLDEN = {1: "e4ee7959608c3271"}


def test_results_change_only_with_the_results_version(lab):
    """If this fails, raise RESULTS_VERSION and add the new digest. Never edit an old one."""
    values = []
    for method, task in [
        (climber('batch = 3, sigma = 2, fault = "nan"'), 'plugin = "ones", noise = 0.1'),
        (climber('fault = "global-random"'), 'plugin = "ones"'),
    ]:
        curves = complete(lab.write(method, task))[0].curves
        values += [curves[name] for name in sorted(curves.dtype.names)]
    block = harness.Block("main", harness.grid(2, 3), harness.grid(1, 2))
    values.append(harness.express(harness.Substrate([block], deltas=True).features().ravel()))
    # Few digits, since processors differ in the last bits of kernels and of linear algebra.
    x = np.linspace(-4, 4, 9, dtype=np.float32)
    values += [[function(v) for v in x] for function in (approx.sin, approx.exp, approx.tanh)]
    values.append(
        complete(lab.write('a = { plugin = "direct" }', generations=3))[0].curves["train/error"]
    )
    text = " ".join(f"{value:.4g}" for value in np.concatenate(values))
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == GOLDEN[RESULTS_VERSION]
