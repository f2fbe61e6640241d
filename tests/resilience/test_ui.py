import re
import shutil
import signal
import subprocess

import pytest
from lab import COMMAND, kill_and_see_workers_go
from playwright.sync_api import sync_playwright


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_a_link_opens_a_curve_for_each_method(lab):
    lab.write('first = { plugin = "climber" }\nsecond = { plugin = "random-search" }')
    lab.run()
    ui = subprocess.Popen([*COMMAND, "ui", "--port", "0"], stdout=subprocess.PIPE, text=True)
    try:
        line = next(line for line in ui.stdout if "toy/e:" in line)
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1600, "height": 2400})
            page.route(re.compile(r"^https?://(?!127\.0\.0\.1)"), lambda route: route.abort())
            page.goto(line.split()[-1])
            card = page.get_by_test_id("experiment-view-compare-runs-card").first
            card.get_by_text("train/error", exact=True).wait_for(timeout=60_000)
            card.locator(".scatterlayer .js-line").nth(1).wait_for(state="attached")
            plot = card.locator(".js-plotly-plot")
            assert set(plot.evaluate("plot => plot.data.map(c => c.name)")) == {"first", "second"}
    finally:
        kill_and_see_workers_go(ui, signal.SIGINT)
