"""`--dry-run`: from timings to an estimate."""

from dataclasses import replace

import numpy as np
import pytest
from lab import plan

from harness.commands import costs, estimating
from harness.engine.job import Job
from harness.engine.sampling import time_run
from harness.engine.timings import Mark, Timing


def timing(breeding, scoring, **facts):
    """Of batches of 10 that take these seconds, after 1 s of building."""
    bred, whole = np.cumsum([0, *breeding]), 1 + np.cumsum([0, *np.add(breeding, scoring)])
    marks = [Mark(10 * n, *both) for n, both in enumerate(zip(whole, bred, strict=True))]
    return Timing(marks, 0, **{"grows": False} | facts)


def test_a_steady_run_goes_on_at_its_pace_once_warm():
    assert timing([5, 1, 1, 1], 2).evolving(10, 100) == pytest.approx(1 + 4 + 300)
    assert timing([1, 1], 2, has_ended=True).evolving(10, 100) == 7


def test_growing_genomes_slow_the_encoding_and_not_the_task():
    assert timing([1] * 4, 0, grows=True).evolving(10, 400) == pytest.approx(1200, rel=0.05)
    assert timing([0] * 4, 1, grows=True).evolving(10, 400) == pytest.approx(401)


def test_a_clear_trend_is_followed_and_a_hiccup_is_not():
    rising = np.arange(1.0, 201)
    assert timing(rising[:15], 0).evolving(10, 200) == pytest.approx(rising.sum(), rel=0.02)
    assert timing([1] * 6 + [9] + [1] * 8, 0).evolving(10, 200) == pytest.approx(209)


def test_a_slow_batch_is_timed_by_a_part_and_growth_is_seen_in_the_genomes(lab):
    def sample(method, **budget):
        (job := Job(next(plan(lab.write(method, **budget)).runs()))).begin()
        return time_run(job, 0)

    slow = sample('a = { plugin = "climber", pause = 0.05 }', generations=1000)
    assert len(slow.marks) == 2 and slow.evolving(5, 1000) > 50
    assert not sample('a = { plugin = "direct", optimizer = "ga" }').grows
    assert sample('a = { plugin = "wavelet" }', population=50, generations=1000).grows


def test_a_point_without_a_glance_is_scaled_from_its_nearest_by_size(lab):
    run = next(plan(lab.write()).runs())
    points = [costs.Cost(run, connections, None) for connections in (1, 10, 100, 1000)]
    points[0].evolving, points[3].evolving = 5, 2000
    points[0].is_sampled = points[3].is_sampled = True
    costs._fill_in(points)
    assert [point.each for point in points] == [5, 50, 200, 2000]
    assert replace(points[3], run=replace(run, time_limit=60)).each == 60


def test_methods_share_what_a_few_networks_say_of_their_task(lab):
    run = next(plan(lab.write()).runs())
    both = [costs.Cost(run, 1, None, evolving=1 + each, scoring=each) for each in (10, 1000)]
    costs._pool_scoring(both)
    assert [cost.each for cost in both] == pytest.approx([101, 101])


def test_stored_seeds_are_believed_and_failures_shown(lab, monkeypatch):
    found = []
    monkeypatch.setattr(estimating, "_table", lambda plan, runs, each: found.extend(each.values()))
    lab.write(seeds=1)
    lab.run()
    lab.write('a = { plugin = "climber" }\nb = { plugin = "climber", fault = "raises" }', seeds=4)
    lab.run(dry_run=True)
    by_method = {cost.run.method: cost for cost in found}
    assert by_method["a"].count == 3 and by_method["a"].stored > 0
    assert by_method["b"].has_failed and by_method["b"].total == 0
