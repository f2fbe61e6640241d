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
            chart = page.locator(
                ".js-plotly-plot", has=page.locator(".scatterlayer .js-line")
            ).first
            chart.wait_for(timeout=60_000)
            page.wait_for_function("plot => plot.data.length == 2", arg=chart.element_handle())
            assert sorted(chart.evaluate("plot => plot.data.map(curve => curve.name)")) == [
                "first",
                "second",
            ]
    finally:
        kill_and_see_workers_go(ui, signal.SIGINT)
