"""The shipped results still stand. If not, docs/development.md says how to publish again."""

import runpy
from pathlib import Path

from rich.console import Console

from harness.commands.executing import make_runs
from harness.commands.planner import Planner
from harness.commands.vouching import Vouching
from harness.engine.pool import Pool
from harness.reporting import Report
from harness.store.index import Index
from harness.store.published import Published
from harness.store.reuse import Reuse
from harness.suite.loading import load_suite


def quickest_of_each_plugin(candidates):
    slowest_first = sorted(candidates, key=lambda each: -each.sample()[0].seconds)
    by_plugin = {plugin.name: each for each in slowest_first for plugin in each.recipe.plugins}
    return list({e.cell: e for e in by_plugin.values() if e.sample()[0].seconds < 2}.values())


def test_the_published_results_are_up_to_date_and_in_the_docs(lab):
    suite, console = load_suite("leaderboard"), Console(quiet=True)
    assert suite.published.stat().st_size < 10_000_000
    published = Published.load(suite.published)
    with Pool(1, None, None) as pool, lab.store() as store:
        planner = Planner("run", suite, pool, console, plugin=(), add=())
        plan, snapshot = planner.plan(suite), planner.snapshot
        vouching = Vouching(published, pool, snapshot, Console())
        found = vouching.candidates(plan.runs())
        edited = (each for each in found if not snapshot.has_code(each.recipe, each.code))
        assert {each.recipe.encoding.name for each in edited} == set()
        offers = vouching.offers(plan, None)
        assert len(offers) == len(plan.run_keys())

        vouching.repeat_samples(sample := quickest_of_each_plugin(found))
        assert len(sample) > 15 and {each.objection for each in sample} == {""}

        reuse = Reuse(Index(store), snapshot, False, published.digests)
        report = Report(make_runs(plan, "", reuse, offers, pool, snapshot, console))
    script = runpy.run_path(str(Path(__file__).parents[1] / "docs/make_leaderboard.py"))
    for page in script["PAGES"]:
        assert page.read_text("utf-8") == script["render"](page, report)
