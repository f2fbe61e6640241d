"""The page in a real browser, as a lone file, at the size of the largest suites."""

import io
import shutil

import pandas as pd
import pytest
from analysis.synthetic import SCRIPT, fracture, leaderboard, results, written_to
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="no Chromium is on PATH")

# How MLflow's artifact viewer shows a page.
FRAME = """html => {
    const frame = Object.assign(document.createElement("iframe"), { width: 1000, height: 600 });
    frame.sandbox = "allow-scripts";
    frame.src = URL.createObjectURL(new Blob([html], { type: "text/html" }));
    document.body.replaceChildren(frame);
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a copy with no other file beside it. It may fetch nothing and raise nothing."""
    page, trouble = browser.new_page(viewport={"width": 1280, "height": 800}), []
    alone = tmp_path / "mailed.html"
    page.on("request", lambda request: trouble.append(request.url))
    page.on("pageerror", lambda error: trouble.append(str(error)))

    def visit(report):
        page.goto(shutil.copy(report.folder / "report.html", alone).as_uri())
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        return page

    yield visit
    page.close()
    assert {each for each in trouble if not each.startswith(("data:", "blob:"))} == {alone.as_uri()}


def written(made, tmp_path_factory):
    return written_to(results(*made, costs=False), tmp_path_factory.mktemp("large"))


@pytest.fixture(scope="module")
def seven_families(tmp_path_factory):
    return written(leaderboard(), tmp_path_factory)


def wholly_in_view(locator):
    for each in locator.all():
        expect(each).to_be_in_viewport(ratio=0.99)
    return locator.count()


def test_users_text_stays_text(report, visit):
    page = visit(report)
    assert page.locator("script").count() == 1 and not page.locator("i").count()
    assert page.locator(".verdict").all_inner_texts() == ["supported", "contradicted"]
    for expected in (SCRIPT, "Partial results", "<b>[red]boom", "harness run made-up"):
        assert expected in page.inner_text("body")
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(each => each.id)")
    assert len(ids) == len(set(ids))
    targets = page.evaluate("[...document.querySelectorAll('use')].map(use => use.href.baseVal)")
    assert {target[1:] for target in targets} <= set(ids)


def test_every_figure_and_table_downloads(report, visit):
    page = visit(report)
    assert page.locator("svg").count() == page.locator("[download$='.pdf']").count()
    for kind in ("csv", "tex"):
        assert page.locator("table").count() == page.locator(f".table [download$={kind}]").count()

    def download(name):
        with page.expect_download() as started:
            page.locator(f"[download='{name}']").first.click()
        return started.value.path().read_bytes()

    assert download("noise-sweep.pdf") == (report.folder / "figures/noise-sweep.pdf").read_bytes()
    assert download("runs.csv") == (report.folder / "runs.csv").read_bytes()
    assert rb"\label{tab:made-up-overview}" in download("made-up-overview.tex")
    table = pd.read_csv(io.BytesIO(download("made-up-overview.csv")))
    assert list(table["mean"]) == pytest.approx(list(report.summary["mean"]))


def test_a_champion_shows_its_weights_and_enlarges(report, visit):
    page = visit(report)
    champion = page.locator(".pictures").first
    assert champion.locator("figcaption").all_inner_texts() == ["weights: red is positive", "work"]
    champion.locator("img").last.click()
    assert page.locator("dialog img").bounding_box()["width"] == 900
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()


def test_anchors_work_in_a_sandboxed_frame(report, visit):
    page = visit(report)
    page.evaluate(FRAME, (report.folder / "report.html").read_text(encoding="utf-8"))
    frame = page.frame_locator("iframe")
    for link, target in (("Data and settings", "#repeat h2"), ("Claims", "#claims h2")):
        expect(frame.locator(target)).not_to_be_in_viewport()
        frame.locator("nav").get_by_text(link).click()
        expect(frame.locator(target)).to_be_in_viewport()


def test_the_first_screen_of_the_fracture_suite(visit, tmp_path_factory):
    page = visit(written(fracture(), tmp_path_factory))
    assert wholly_in_view(page.locator(".headline, .findings svg")) == 4
    assert "wavelet leads at 14 of 15 points" in page.locator(".headline").last.inner_text()
    assert page.locator("#overview tbody tr").count() == 26


def test_the_first_screen_of_a_leaderboard(seven_families, visit):
    page = visit(seven_families)
    assert wholly_in_view(page.locator("#places tbody tr")) == 18
    first = seven_families.ranking["place"] == 1
    assert page.locator("#places td b").count() == first.sum() >= 7
    page.locator(".findings").evaluate("findings => findings.scrollIntoView()")
    assert wholly_in_view(page.locator(".headline")) == 7
    page.locator(".headline").nth(3).hover()
    assert wholly_in_view(page.locator(".findings svg:visible")) == 1
    assert page.locator(".beside:visible").inner_text().startswith("task-3")
    assert page.evaluate("document.documentElement.scrollHeight") < 5200
    best = seven_families.summary["standing"] == "best"
    assert page.locator("#overview td b").count() == best.sum() == 9


def test_one_method_is_followed_among_eighteen(seven_families, visit):
    page = visit(seven_families)
    page.select_option("#follow", label="encoding-c")
    page.get_by_role("link", name="task-3").click()
    assert page.locator("#overview tr.followed th").inner_text() == "encoding-c"
    assert page.locator(".claim:visible").count() == 7
    assert page.locator(".champions:visible img:visible").count() == 2
    opacities = (
        page.locator("#experiment-4 svg")
        .nth(1)
        .evaluate(
            """svg => [...svg.querySelectorAll("[data-method]")].map(
            mark => [mark.dataset.method, getComputedStyle(mark).opacity])"""
        )
    )
    assert len(dict(opacities)) == 18
    assert {name for name, opacity in opacities if opacity == "1"} == {page.input_value("#follow")}
