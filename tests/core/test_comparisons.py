"""What MLflow's comparisons keep from one command to the next."""

import re
import shutil

import numpy as np
import pytest

import harness
from harness.store.colours import choose_colour
from harness.store.index import Index
from harness.store.layout import Tag
from harness.store.links import comparison_links
from harness.store.notes import note_tags


def shown(lab, name="toy/e"):
    with lab.store() as store:
        experiment = store.client.get_experiment_by_name(name)
        runs = store.client.search_runs([experiment.experiment_id])
    by_name = {run.info.run_name: run for run in runs}
    assert len(by_name) == len(runs)
    return by_name


def seeds_in(run):
    return re.findall(r"\[seed \d+\]\(#/runs/(\w+)\)", run.data.tags[Tag.NOTE])


def edit_toys(lab):
    toys = lab.folder / "toys.py"
    toys.write_text(toys.read_text().replace("(weights - 1)", "(weights - 2)"))


def test_methods_seeds_colours_tags_and_notes_are_kept(lab, capsys):
    lab.write(seeds=3)
    full = lab.run(add="direct").runs
    first = shown(lab)
    with lab.store() as store:
        note = first["a"].data.tags[Tag.NOTE] + "\n\nMine | *all* mine"
        for key, value in {"verdict": "keep", Tag.NOTE: note, Tag.COLOUR: "#123456"}.items():
            store.client.set_tag(first["a"].info.run_id, key, value)

    assert len(lab.run(seeds=1, add="random-search").runs) == 2
    assert "keeps more methods or seeds of toy/e" in capsys.readouterr().out
    harness.report("toy", tracking_uri=lab.uri, out="out", figures=False)
    second = shown(lab)
    assert {name: run.data.metrics["seeds"] for name, run in second.items()} == {
        "a": 3,
        "direct": 3,
        "random-search": 1,
    }
    assert second["a"].info.run_id == first["a"].info.run_id
    assert len({run.data.tags[Tag.COLOUR] for run in second.values()}) == 3
    with lab.store() as store:
        entry = Index(store).by_id[second["a"].info.run_id]
        assert len(store.artifacts.fetch(entry, "runs.csv").read_text().splitlines()) == 7

    # One seed is made again, and stands beside the other two.
    [new] = lab.run(seeds=1, fresh=True).runs["run_id"]
    own = full[full["method"] == "a"].sort_values("score")
    last = shown(lab)["a"]
    assert seeds_in(last) == own["run_id"].where(own["seed"] > 0, new).tolist()
    assert last.data.metrics["score"] == pytest.approx(own["score"].mean())
    assert (last.data.tags["verdict"], last.data.tags[Tag.COLOUR]) == ("keep", "#123456")
    assert last.data.tags[Tag.NOTE].endswith("|\n\nMine | *all* mine")


def test_results_of_older_code_are_not_mixed_in(lab):
    lab.write(seeds=2)
    lab.run(add="random-search")
    edit_toys(lab)
    runs = lab.run(seeds=1).runs
    after = shown(lab)
    assert set(after) == {"a", "random-search (out of date)"}
    assert seeds_in(after["a"]) == runs["run_id"].tolist()


def test_another_budget_has_another_comparison(lab, capsys):
    lab.write(seeds=1)
    lab.run(add="random-search")
    lab.write(seeds=1, generations=3)
    lab.run()
    assert "is kept as toy/e (earlier 1: 5 × 6)" in capsys.readouterr().out
    assert set(shown(lab)) == {"a"}
    assert set(shown(lab, "toy/e (earlier 1: 5 × 6)")) == {"a", "random-search"}
    lab.write(seeds=1)
    lab.run()
    assert set(shown(lab)) == {"a", "random-search"}
    assert shown(lab, "toy/e (earlier 2: 5 × 3)")["a"].data.params["generations"] == "3"


def test_seeds_of_other_suites_count_unless_damaged(lab):
    lab.write('other = { plugin = "climber" }', seeds=4)
    runs = harness.run(shutil.copy(lab.suite, "large.toml"), workers=1, figures=False).runs
    lab.write(seeds=1)
    lab.run()
    assert set(seeds_in(shown(lab)["a"])) == set(runs["run_id"])
    shutil.rmtree(lab.folder / "mlflow-harness" / "artifacts" / runs["run_id"][2])
    lab.write(seeds=1, extra="log_every = 2")
    lab.run()
    assert set(seeds_in(shown(lab)["a (1 missing)"])) == set(runs["run_id"][[0, 1, 3]])


def test_a_sweep_keeps_its_points_and_has_a_chart_for_each_other_value(lab):
    lab.write(seeds=1, extra="sweep = { noise = [0.5, 0.0], size = [2, 3] }")
    first = lab.run().summary
    lab.write(seeds=1, extra="sweep = { noise = [0.1], size = [2] }")
    [middle] = lab.run().summary["mean"]
    high, low = first[first["task.size"] == 2]["mean"]
    runs = shown(lab)
    with lab.store() as store:
        x, y = (
            [point.value for point in store.client.get_metric_history(runs["a"].info.run_id, key)]
            for key in ("noise at size 2", "score by noise at size 2")
        )
    assert (len(runs), x, y) == (6, [0, 0.1, 0.5], [low, middle, high])


def test_an_unfinished_suite_has_links_and_shows_what_it_lacks(lab, monkeypatch):
    def links():
        with lab.store() as store:
            return list(comparison_links(Index(store), ""))

    def stop_after_one(display, run, before, after):
        if after.has_ended:
            raise harness.Stopped("enough")

    monkeypatch.setattr("harness.commands.progress.Display.advanced", stop_after_one)
    lab.write('a = { plugin = "climber", pause = 0.05 }\nb = { plugin = "random-search" }')
    with pytest.raises(harness.Stopped):
        lab.run()
    assert links() == ["toy/e (unfinished)"]
    harness.report("toy", tracking_uri=lab.uri, out="out", figures=False)
    assert links() == ["toy/e"]
    runs = shown(lab)
    assert set(runs) == {"a (1 missing)", "b (2 missing)"}
    for run in runs["a (1 missing)"], shown(lab, "toy/e/seeds")["a seed 0"]:
        assert run.info.end_time - run.info.start_time >= 6 * 50


def test_users_words_outlast_ours_wherever_they_are():
    before = note_tags("head\n\n|1|\n|2|", {})
    before[Tag.NOTE] = "above\nhead\n\n|1|\nwithin\n|2|\nbelow"
    assert note_tags("new", before)[Tag.NOTE].split() == ["new", "above", "within", "below"]


def test_colours_are_distinct_and_show_on_dark_and_light():
    taken = []
    for wish in ["#000000", "#332288", "#0072B2"] * 8:
        taken.append(choose_colour(wish, taken))
    light = np.array([list(bytes.fromhex(each[1:])) for each in taken]) / 255
    luminance = light**2.2 @ (0.2126, 0.7152, 0.0722)
    assert len(set(taken)) == 24 and luminance.min() > 0.13 and luminance.max() < 0.7
