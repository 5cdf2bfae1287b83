"""What the explorer adds to drawing the bundled reports, and how it fares with 10,000 points."""

import multiprocessing
import shutil
import time
from concurrent.futures import ProcessPoolExecutor

from playwright.sync_api import sync_playwright

from benchmarks.measure import row, scratch_project, snakemake

MANY_POINTS = """
params: {sides: 20, target: 10}
setup: x = d(sides)
questions: {hit: probability(x >= target)}
sweep: {sides: {from: 2, to: 101}, target: {from: 1, to: 100}}
seeds: [1]
trials: 100
"""
_MOVE = """async (input) => {
  const start = performance.now();
  input.stepUp();
  input.dispatchEvent(new Event("input"));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""


def _drawing_seconds(results):
    """CPU seconds for all the reports in one new process, and the explorer's part of them."""
    start = time.process_time()
    import oddsmith.report.gallery  # noqa: F401

    imported = time.process_time()
    from oddsmith.report.explorer import explorer_of

    explorer = time.process_time() - imported
    from oddsmith.report.build import build_report
    from oddsmith.report.study import Study
    from oddsmith.results.store.results import StoredResults, stored_names

    stored = [StoredResults(name, results) for name in stored_names(results)]
    for one in stored:
        build_report(one)
    whole = time.process_time() - start
    for one in stored:
        study, start = Study(one), time.process_time()
        explorer_of(study, one.folder).script_hash  # noqa: B018
        explorer += time.process_time() - start
    return whole, explorer


def _in_a_browser(path):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.wait_for_selector("#explorer-values td")
        row("opening", f"{time.perf_counter() - start:.2f} s")
        slider = page.get_by_role("slider").first
        row("moving a slider", f"{slider.evaluate(_MOVE):.0f} ms")
        start = time.perf_counter()
        page.get_by_label("Lines").select_option(index=1)
        slider.evaluate(_MOVE)
        row("drawing all the points at once", f"{time.perf_counter() - start:.2f} s")
        row("reading another value of those", f"{slider.evaluate(_MOVE):.0f} ms")


def main():
    with scratch_project() as folder:
        snakemake(folder)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            whole, explorer = pool.submit(_drawing_seconds, folder / "results").result()
        row("the bundled reports", f"{whole:.1f} s", f"{whole / (whole - explorer):.2f}x with none")
        largest = max(path.stat().st_size for path in folder.glob("results/*/report.html"))
        row("the largest page", f"{largest / 1e6:.1f} MB")
    with scratch_project(many=MANY_POINTS) as folder:
        snakemake(folder, "only=many")
        path = folder / "results/many/report.html"
        row("10,000 points", f"{path.stat().st_size / 1e6:.1f} MB")
        _in_a_browser(path)
