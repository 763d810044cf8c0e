"""How soon the app is usable, and how fast a slider redraws, by the clock: `python benchmarks/app.py`.

It needs Playwright and Chromium. The models are the default ones, fitted to simulated data.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from playwright.sync_api import Browser, Page, sync_playwright

import inoculum
from inoculum.examples import rapeseed

# From the slider's event until every chart in view is redrawn and painted.
MOVE = """async (place) => {
  const frame = () => new Promise(requestAnimationFrame);
  const slider = document.querySelector("[type=range]"), began = performance.now();
  const inView = (chart) => chart.getBoundingClientRect().top < innerHeight;
  slider.value = place;
  slider.dispatchEvent(new Event("input", { bubbles: true }));
  const stale = () => [...document.querySelectorAll("#profiler_main .chart:not(.drawn)")].some(inView);
  while (document.body.matches(".waiting") || stale()) await frame();
  await new Promise((painted) => setTimeout(painted));
  return performance.now() - began;
}"""


@contextmanager
def opened(browser: Browser) -> Iterator[tuple[Page, float]]:
    """A new server's page, with an empty cache, and the seconds from the command until it can be used."""
    page, began = browser.new_page(viewport={"width": 1280, "height": 720}), time.perf_counter()
    command = [sys.executable, "-m", "inoculum", "app", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            page.goto(server.stderr.readline().removeprefix("Inoculum is at "), wait_until="commit")
            page.wait_for_function("() => document.querySelector('.landing')")
            yield page, time.perf_counter() - began
        finally:
            page.close()
            server.terminate()


def redraws(page: Page, model: Path) -> list[float]:
    page.get_by_role("link", name="Profiler").click()
    page.locator("#profiler_fields [data-slot=model]").set_input_files(model)
    page.wait_for_selector("body:not(.waiting, .uploading) #profiler_main .chart.drawn")
    return [page.evaluate(MOVE, place) for place in range(2, 44, 2)][1:]


def medium(inputs: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(1, 10, (80, inputs)).round(1)).add_prefix("nutrient_")
    return table.assign(titre=np.sqrt(table).sum(axis=1) + random.normal(0, 0.2, len(table)))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        models = {"3 inputs": Path(folder, "few.json"), "12 inputs": Path(folder, "many.json")}
        inoculum.fit(rapeseed.simulate(), **rapeseed.ROLES, hold_out=rapeseed.HELD_OUT).save(
            models["3 inputs"]
        )
        inoculum.fit(medium(12), "titre").save(models["12 inputs"])
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        starts = []
        for name, model in models.items():
            with opened(browser) as (page, seconds):
                starts.append(seconds)
                times = redraws(page, model)
                middle = statistics.median(times)
                print(f"Slider, {name}: median {middle:.0f} ms, slowest {max(times):.0f} ms (target: 150 ms)")
        print(f"From the command to a usable page: {min(starts):.2f} to {max(starts):.2f} s (target: 3 s)")


if __name__ == "__main__":
    main()
