import pickle

import numpy as np
import pytest
from harness_plugins.optimizers.normals import draw_seeds, fill_normal
from lab import plan
from scipy import stats

import harness

NAMES = ["cma-es", "snes", "open-es", "ga"]
SUBSTRATE = harness.Substrate([harness.Block("main", [0], [0])])
each = pytest.mark.parametrize("name", NAMES)
with_and_without_noise = pytest.mark.parametrize("deterministic", [True, False])


def begin(name, genes=5, population=20, generations=100, deterministic=False, **params):
    rng = np.random.default_rng(1000)
    setup = harness.Setup(SUBSTRATE, population, generations, rng, deterministic=deterministic)
    return harness.make_optimizer(name, np.zeros(genes), setup, **params)


def closeness(vectors):
    return -((vectors - 1.0) ** 2).sum(axis=-1)


def search(optimizer, batches, fitness=closeness):
    asked = []
    while len(asked) < batches and len(vectors := optimizer.ask()):
        asked.append(vectors.copy())
        optimizer.tell(fitness(asked[-1]))
    return asked


@each
@with_and_without_noise
@pytest.mark.parametrize(("genes", "population"), [(1, 1), (2, 2), (3, 3), (1, 20), (9, 21)])
def test_it_finds_the_top_of_a_sphere(name, genes, population, deterministic):
    asked = search(begin(name, genes, population, 150, deterministic), 150)
    assert closeness(np.concatenate(asked)).max() > -0.02


@each
@with_and_without_noise
@pytest.mark.parametrize("genes", [5, 201])
def test_it_resumes_exactly_and_leaves_no_trace(
    name, genes, deterministic, tmp_path, monkeypatch, capfd, recwarn
):
    monkeypatch.chdir(tmp_path)
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    optimizer = begin(name, genes, deterministic=deterministic)
    for expected in search(begin(name, genes, deterministic=deterministic), 120 // genes**0.3):
        optimizer = pickle.loads(pickle.dumps(optimizer))
        assert np.array_equal(search(optimizer, 1)[0], expected)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002
    assert capfd.readouterr() == ("", "")
    assert not recwarn.list
    assert not list(tmp_path.iterdir())


@each
@pytest.mark.parametrize("levels", [[0.0], [-np.inf], [-np.inf, -1e308, 1e308]])
def test_it_survives_fitness_that_says_nothing(name, levels):
    rng, optimizer = np.random.default_rng(1), begin(name, 2, 2, deterministic=True)
    asked = search(optimizer, 500, lambda vectors: rng.choice(levels, len(vectors)))
    assert len(asked) == 500
    assert np.isfinite(np.concatenate(asked)).all()


@each
def test_an_endless_slope_overflows_nothing(name):
    asked = search(begin(name, 1), 600, lambda vectors: vectors[:, 0].astype(float))
    assert 5 < np.concatenate(asked).max() < 1e12


@each
def test_a_checkpoint_is_much_smaller_than_a_batch(name):
    optimizer = begin(name, 2000, 400)
    batch = search(optimizer, 2)[-1]
    assert len(pickle.dumps(optimizer)) < batch.nbytes / 8


@pytest.mark.parametrize("name", ["cma-es", "snes", "open-es"])
def test_the_mean_is_evaluated_without_noise_and_recommended_with_it(name):
    exact, noisy = begin(name, 50, deterministic=True), begin(name, 50)
    assert not search(exact, 1)[0][0].any()
    assert exact.recommend() is None
    last = search(noisy, 30)[-1]
    assert closeness(noisy.recommend()) > np.median(closeness(last))


@pytest.mark.parametrize("name", ["snes", "open-es"])
def test_equal_fitness_moves_nothing(name):
    optimizer = begin(name)
    search(optimizer, 5, lambda vectors: np.zeros(len(vectors)))
    assert optimizer.recommend() == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(("genes", "step"), [(25, 1), (10_000, 0.1)])
def test_snes_starts_narrower_on_long_vectors(genes, step):
    assert begin("snes", genes, 100).ask().std() == pytest.approx(step, rel=0.05)


@pytest.mark.parametrize("name", ["snes", "open-es", "ga"])
def test_a_batchs_memory_is_used_again_only_when_nobody_holds_it(name):
    optimizer = begin(name, 1000)

    def last_row():
        batch = optimizer.ask()
        optimizer.tell(closeness(batch))
        return batch[-1]

    assert not np.shares_memory(last_row(), last_row())
    address, rival = last_row().ctypes.data, harness.aligned((20, 1000))
    assert last_row().ctypes.data == address != rival[-1].ctypes.data


def test_snes_follows_its_formulas():
    optimizer = begin("snes", 7, 10, sigma=0.5)
    (batch,) = search(optimizer, 1)
    z = batch[np.argsort(-closeness(batch))] / 0.5
    shares = np.maximum(0, np.log(6) - np.log(np.arange(1, 11)))
    utilities, rate = shares / shares.sum() - 0.1, (3 + np.log(7)) / (5 * np.sqrt(7))
    assert optimizer.mean == pytest.approx(0.5 * utilities @ z, abs=1e-6)
    assert optimizer.sigma == pytest.approx(0.5 * np.exp(rate / 2 * utilities @ (z**2 - 1)), 1e-5)


def test_open_es_mirrors_its_samples_and_first_steps_by_its_rate():
    optimizer = begin("open-es", 7, 10, sigma=0.5, learning_rate=0.2)
    (batch,) = search(optimizer, 1)
    assert np.array_equal(batch[0::2], -batch[1::2])
    gradient = (stats.rankdata(closeness(batch)) - 5.5) @ batch
    assert optimizer.mean == pytest.approx(0.1 * np.sign(gradient), 1e-4)


def test_the_ga_keeps_its_best_and_its_step_decays_over_the_budget():
    asked = search(begin("ga", 500, 10, 20, sigma=1.0, decay=0.01, parents=0.1), 21)
    assert (np.diff([closeness(batch).max() for batch in asked]) >= 0).all()
    steps = [(batch[:-1] - batch[-1]).std() for batch in asked[::10]]
    assert steps == pytest.approx([1, 0.1, 0.01], rel=0.05)


@pytest.mark.parametrize(
    ("genes", "settings", "chosen"),
    [
        (10, {"separable_above": 0}, "cma-es"),
        (500, {}, "cma-es"),
        (501, {}, "snes"),
        (501, {"sigma": 0.2}, "snes"),
        (501, {"separable_above": 501}, "cma-es"),
    ],
)
def test_auto_chooses_by_length(genes, settings, chosen):
    runs = begin("auto", genes, **settings), begin(chosen, genes, **settings)
    assert np.array_equal(*(search(optimizer, 3) for optimizer in runs))


def test_the_deviates_are_normal_and_independent():
    rows = np.empty((20, 50_001), np.float32)
    for seed, row in zip(draw_seeds(np.random.default_rng(0), 20), rows, strict=True):
        fill_normal(seed, row)
    values = rows.ravel().astype(float)
    assert stats.kstest(values, "norm").pvalue > 0.01
    assert 40 < np.count_nonzero(np.abs(values) > 4) < 90
    # Rows, neighbours, and the two halves of a pair.
    parts = np.vstack([rows[:, :25_000], rows[:, 1:25_001], rows[:, 25_000:-1]])
    for moment in (1, 2):
        assert np.abs(np.corrcoef(parts**moment) - np.eye(60)).max() < 0.03


@pytest.mark.parametrize("profile", [None, "quick", "paper"])
def test_the_shipped_suite_crosses_three_encodings_with_every_optimiser(profile):
    crossed = {f"{e}[optimizer={name}]" for e in ("direct", "dct", "cppn") for name in NAMES}
    for experiment in plan("optimizers", profile).experiments:
        assert {cell.method for cell in experiment.cells} == crossed
