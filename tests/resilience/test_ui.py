"""MLflow's UI as a newcomer meets it: a new browser, on a small screen."""

import re
import shutil
import signal
import subprocess
from itertools import takewhile
from types import SimpleNamespace

import pytest
from lab import COMMAND, Lab, kill_and_see_workers_go, suite_text
from playwright.sync_api import expect, sync_playwright

from harness.store.links import ui_address

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
ODD = "<b>*odd*|_"
METHODS = f"""slow = {{ plugin = "climber", sigma = 0.01 }}
"{ODD}" = {{ plugin = "climber" }}
broken = {{ plugin = "climber", fault = "raises" }}"""
SWEEP = """
[experiments.s]
task = { plugin = "ones" }
sweep = { noise = [0.5, 0.0, 0.25] }
population = 5
generations = 2
seeds = 1
methods = { a = { plugin = "climber" }, b = { plugin = "random-search" } }"""


@pytest.fixture(scope="module")
def served(tmp_path_factory, empty_database):
    lab = Lab(tmp_path_factory.mktemp("ui"))
    shutil.copy(empty_database, lab.folder)
    lab.suite.write_text(suite_text(METHODS, seeds=4) + SWEEP)
    report = lab.run()
    command = [*COMMAND, "ui", "--port", "0"]
    ui = subprocess.Popen(command, cwd=lab.folder, stdout=subprocess.PIPE, text=True)
    try:
        lines = "".join(takewhile(lambda line: "Ctrl-C" not in line, ui.stdout))
        links = dict(re.findall(r"(\S+): (http\S+)", lines))
        yield SimpleNamespace(lab=lab, report=report, links=links)
    finally:
        kill_and_see_workers_go(ui, signal.SIGINT)
    with lab.store() as store:
        assert ui_address(store) is None


@pytest.fixture(scope="module")
def page():
    """One page for all: loading the UI's scripts takes longer than anything that is tested."""
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        context = browser.new_context(viewport={"width": 1280, "height": 800}, color_scheme="dark")
        context.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
        context.set_default_timeout(60_000)
        yield context.new_page()


def first_chart(page, title):
    """Its card, and each line's name, x and y."""
    card = page.get_by_test_id("experiment-view-compare-runs-card").first
    card.get_by_text(title, exact=True).wait_for()
    card.locator(".scatterlayer .js-line").nth(1).wait_for(state="attached")
    lines = card.locator(".js-plotly-plot").evaluate("p => p.data.map(c => [c.name, [c.x, c.y]])")
    return card, dict(lines)


def test_the_home_page_leads_to_the_winner_and_the_legend(served, page):
    home = served.links["toy/e"].partition("#")[0]
    page.goto(home)
    page.get_by_role("link", name="toy/e", exact=True).click()
    expect(page.get_by_role("link", name="broken (4 failed)")).to_be_in_viewport()
    way_in = page.get_by_role("link", name="Open the comparison").get_attribute("href")
    assert home + way_in == served.links["toy/e"]
    page.goto(home + way_in)
    card, lines = first_chart(page, "test/error")
    assert set(lines) == {"slow", ODD}
    for part in (
        page.get_by_text(f"error: lower is better. Best mean: {ODD},"),
        card.get_by_text(f"{ODD} (test/error)"),
        card.get_by_text("slow (test/error)"),
    ):
        expect(part).to_be_in_viewport(ratio=0.9)
    names = page.get_by_role("link", name=re.compile("odd|slow|broken")).all()
    names.sort(key=lambda name: name.bounding_box()["y"])
    assert [name.inner_text() for name in names] == [ODD, "slow", "broken (4 failed)"]


def test_a_method_leads_to_its_seeds_and_to_the_report(served, page):
    page.goto(served.links["toy/e"])
    page.get_by_role("link", name="slow", exact=True).click()
    runs = served.report.runs.query("method == 'slow'").sort_values("score")
    rows = page.locator("tbody tr").filter(has_text=re.compile(r"seed \d"))
    expect(rows).to_have_text(
        [re.compile(rf"seed {run.seed}\s+{run.score:.4g}") for run in runs.itertuples()]
    )
    expect(rows.last).to_be_in_viewport(ratio=0.9)

    page.goto(page.url + "/artifacts/report.html")
    report = page.frame_locator("iframe")
    expect(report.locator("#repeat")).not_to_be_in_viewport()
    report.get_by_role("link", name="Data and settings").first.click()
    expect(report.locator("#repeat")).to_be_in_viewport()


def test_a_sweep_shows_the_score_against_the_swept_value(served, page):
    page.goto(served.links["toy/s"])
    card, lines = first_chart(page, "score by noise")
    summary = served.report.summary.query("experiment == 's'").sort_values("task.noise")
    assert lines == {
        method: [[0, 0.25, 0.5], pytest.approx(rows["mean"].tolist())]
        for method, rows in summary.groupby("method")
    }
    expect(card.get_by_text("b (score by noise)")).to_be_in_viewport(ratio=0.9)


def test_a_command_prints_the_links_of_a_ui_that_is_up(served, capsys):
    served.lab.run(only="e")
    output = capsys.readouterr().out
    assert f"toy/e: {served.links['toy/e']}\n" in output and "Watch e: http://127.0.0.1" in output
