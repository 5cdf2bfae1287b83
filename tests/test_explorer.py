"""The report's page in a real browser, with the network off and away from its folder."""

import base64
import csv
import gzip
import io
import os
import shutil
from fractions import Fraction

import altair as alt
import pytest
from playwright.sync_api import expect, sync_playwright
from report_cases import HOSTILE, built, results_of

from oddsmith.report import attachments
from oddsmith.report.explorer_chart import chart_spec
from oddsmith.report.study import Study

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = (
        os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    )
    if not path:
        pytest.skip("Chromium is not on the PATH, and CHROMIUM does not name it")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a lone copy of a page. Any message in the console, and any request, fails the test."""
    noise, contexts = [], []

    def open_page(case, width=1200, **options):
        address = shutil.copy(built(case) / "report.html", tmp_path)
        size = {"width": width, "height": 900}
        contexts.append(browser.new_context(offline=True, viewport=size, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: noise.append(message.text))
        page.on("pageerror", lambda error: noise.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith("http") and noise.append(sent.url))
        page.goto(f"file://{address}")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert noise == []


def values(page):
    return page.locator("#explorer-values")


def slider(page, name):
    return page.get_by_role("slider", name=name, exact=True)


def test_the_chart_is_valid_vega_lite():
    alt.LayerChart.validate(chart_spec())
    assert chart_spec()["data"] == {"name": "rows"}


def test_the_keyboard_moves_a_slider_and_reads_a_value(opened):
    page = opened("dice")
    expect(values(page)).to_contain_text("16.67% (1/6)")
    slider(page, "sides").press("ArrowRight")
    expect(values(page)).to_contain_text("12.5% (1/8)")
    page.get_by_label("Question").select_option("best")
    expect(values(page)).to_contain_text("23.44% (15/64)")  # The likeliest best of two d8 is 8.
    picture = page.locator("#explorer-chart").screenshot()
    slider(page, "sides").press("Home")
    expect(values(page)).to_contain_text("43.75% (7/16)")
    assert page.locator("#explorer-chart").screenshot() != picture
    page.get_by_label("Question").select_option("best: at most")
    expect(page.locator("#explorer-title")).to_contain_text("at most")
    slider(page, "max(first, second)").press("ArrowLeft")
    expect(values(page)).to_contain_text("56.25%")


def test_the_reader_picks_the_axis_and_the_lines_and_hovers(opened):
    page = opened("dice")
    page.get_by_label("Question").select_option("best_by_first")
    expect(page.locator("#explorer-across")).to_have_text("first")
    page.get_by_label("Lines").select_option("sides")
    expect(values(page).locator("th")).to_have_text(["4", "6", "8"])
    page.get_by_label("Axis").select_option("sides")
    expect(values(page).locator("th")).to_have_text([str(face) for face in range(1, 9)])
    page.locator("#explorer-chart").hover(position={"x": 5, "y": 315})
    expect(page.locator("#explorer-tip")).to_contain_text("sides = 4, first = 1\nexact: 2.5 (5/2)")
    expect(page.locator("#explorer-tip")).to_contain_text("simulated: 2.")


def test_every_point_of_a_union_sweep_can_be_read(opened):
    page = opened("union")
    expect(values(page)).to_contain_text("50% (1/2)")
    page.get_by_label("Lines").select_option("(one line)")
    page.get_by_label("Axis").select_option("target")
    points = results_of("union").experiment.points
    assert len(points) == 6
    for point in points:
        for name in ("bonus", "sides", "target"):
            peers = [p for p in points if name != "target" or p["sides"] == point["sides"]]
            slider(page, name).fill(str(sorted({p[name] for p in peers}).index(point[name])))
        chance = Fraction(point["sides"] + point["bonus"] - point["target"] + 1, point["sides"])
        expect(values(page)).to_contain_text(f"({chance})")


def test_labels_keep_the_order_written_and_their_own_answers(opened):
    page = opened("three-params")
    page.get_by_label("Axis").select_option("sides")
    page.get_by_label("Lines").select_option("mode")
    expect(values(page).locator("th")).to_have_text(["plain", HOSTILE])
    expect(values(page).locator("td:nth-child(2)")).to_contain_text(["(1/3)", "(1/9)"])


def test_a_bin_is_read_by_its_edges_and_its_formula(opened):
    page = opened("reals")
    expect(page.locator("#explorer-cursor")).to_have_text("Read at x = 0 to 0.75")
    expect(values(page)).to_contain_text("75% (by the formula)")


@pytest.mark.parametrize("case", ["nothing", "labels", "wide"])
def test_awkward_answers_are_drawn_and_read(opened, case):
    page = opened(case)
    for view in page.evaluate("page.views"):
        page.get_by_label("Question").select_option(view["name"])
        expect(page.locator("#explorer-title")).to_have_text(view["asked"])
        page.locator("#explorer-chart").hover()
        expect(page.locator("#explorer-tip")).to_contain_text("exact: ")
        assert not {"NaN", "undefined", "null"} & set(page.inner_text("#explorer").split())


@pytest.mark.parametrize(
    ("case", "name"), [("wide", "tables/face.csv"), ("three-params", "summary.csv")]
)
def test_a_download_is_the_whole_stored_table(opened, case, name):
    page = opened(case)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download the whole table").press("Enter")
    assert download.value.path().read_bytes() == (built(case) / name).read_bytes()


@pytest.mark.parametrize("has_scripts", [True, False])
def test_the_page_fits_a_phone_and_text_stays_text(opened, has_scripts):
    page = opened("three-params", width=360, java_script_enabled=has_scripts)
    if has_scripts:
        page.get_by_label("Lines").select_option("mode")
        expect(values(page)).to_contain_text(HOSTILE)
        page.get_by_label("Axis").select_option("mode")
        page.locator("#explorer-chart").hover()
    assert page.locator("#explorer").is_visible() == has_scripts
    assert page.title() == HOSTILE
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert widths and all(widths)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_a_crowded_page_drops_long_fractions_and_then_names_what_is_too_large(monkeypatch):
    results = results_of("long-fractions")
    stored = (results.folder / "tables/final.csv").read_text("utf-8")
    monkeypatch.setattr(attachments, "MOST_WITH_FRACTIONS", 0)
    monkeypatch.setattr(attachments, "_SMALL", 0)
    found = attachments.attachments_of(Study(results), results.folder)
    packed = gzip.decompress(base64.b64decode(found.packed["tables/final.csv"])).decode()
    rows = list(csv.DictReader(io.StringIO(stored)))
    long = [row for row in rows if len(row["exact_fraction"]) >= 100]
    assert 0 < len(long) < len(rows)
    for row in long:
        row["exact_fraction"] = ""
    assert list(csv.DictReader(io.StringIO(packed))) == rows
    assert "tables/final.csv" in found.shortened
    monkeypatch.setattr(attachments, "MOST_PACKED", 1000)
    found = attachments.attachments_of(Study(results), results.folder)
    assert "tables/final.csv" in found.too_large
    assert "tables/final.csv" not in found.packed


def test_it_opens_on_answers_that_vary(opened):
    page = opened("one-trial")
    expect(page.locator("#explorer-title")).to_have_text("distribution(step)")
