"""The report, the index and the terminal's lines."""

import base64
import html
import json
import re
import shutil
from xml.etree import ElementTree

import pytest
from report_cases import HOSTILE, built, results_of

from oddsmith.report.answers import disagreements, headline
from oddsmith.report.build import build_report
from oddsmith.report.headlines import headline_text
from oddsmith.report.index import write_index
from oddsmith.report.listings import sweep_listing
from oddsmith.report.study import Study
from oddsmith.results.store.results import StoredResults


def words(page):
    text = re.sub(r"<(style|script).*?</\1>|<[^>]*>", " ", page.read_text("utf-8"), flags=re.S)
    return " ".join(html.unescape(text).split())


def copied(case, tmp_path):
    """The results in another place, for a test that changes them."""
    shutil.copytree(built(case).parent, tmp_path / "results")
    return StoredResults(case, tmp_path / "results")


def test_the_page_has_answers_tables_verdicts_rules_and_commands():
    text = words(built("dice") / "report.html")
    expected = [
        "16.67% exactly (1/6); simulated ",
        "in 2,000 games",
        "+8.333",
        "Fails at 2 of 3 points. It gives 16.67% at sides = 4, where the exact answer is 25%.",
        "Holds at all 18 rows checked.",
        "first = d(sides)",
        "snakemake --cores 8 --config only=dice",
        "oddsmith replay dice --seed 1 --trial 0",
        "oddsmith verify dice",
    ]
    places = [text.index(part) for part in expected]
    assert places == sorted(places)


@pytest.mark.parametrize(
    ("case", "said"),
    [
        ("rare", "4.523 × 10⁻²⁴ exactly; possible, but never seen in 2,000 games"),
        ("nothing", "no exact value; no estimate, as the condition never held in 200 games"),
        ("nothing", "empty: its condition never held."),
        ("labels", "5 × 10²² exactly; simulated"),
        ("one-trial", "70 exactly; simulated"),
        ("wide", "10 of 5,000 rows. In full: tables/face.csv"),
        ("long-sweep", "24 of 200 points"),
        ("uneven", "where the exact answer is 50%. They differ beyond these digits."),
        ("uneven", "500; 600; …; 1,300 (13 in all)"),
    ],
)
def test_awkward_answers_are_said_plainly(case, said):
    text = words(built(case) / "report.html")
    assert said in text
    assert not re.search(r"\b(nan|None|NA|inf)\b", text)


def test_the_page_is_one_file_whose_links_lead_somewhere():
    folder = built("dice")
    write_index(folder.parent, ["dice"])
    page, _, _ = (folder / "report.html").read_text("utf-8").partition("<script")
    assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)"', page))
    links = [link for link in re.findall(r'<a href="([^"]*)"', page) if link[0] != "#"]
    assert links
    assert all((folder / link).is_file() for link in links)


def test_a_rebuild_gives_the_same_bytes_and_drops_stale_figures(tmp_path):
    first, results = built("one-trial"), copied("one-trial", tmp_path)
    (results.folder / "figures" / "stale.png").touch()
    build_report(results)
    figures = json.loads((results.folder / "headlines.json").read_bytes())["figures"]
    assert figures == sorted(path.name for path in (results.folder / "figures").iterdir())
    assert {name[-4:] for name in figures} == {".png", ".svg"}
    for name in ("report.html", "headlines.json", *(f"figures/{name}" for name in figures)):
        assert (results.folder / name).read_bytes() == (first / name).read_bytes()


def test_a_disagreement_away_from_the_baseline_stands_out(tmp_path, monkeypatch):
    results = copied("long-sweep", tmp_path)
    summary, read = results.frame("summary"), StoredResults.frame
    summary.loc[summary["target"] == 2, ["estimate", "agrees"]] = [0.5, False]
    monkeypatch.setattr(
        StoredResults,
        "frame",
        lambda self, name: summary if name == "summary" else read(self, name),
    )
    build_report(results)
    write_index(results.folder.parent, ["long-sweep"])
    line = "high at target = 2: 99.5% exactly, but simulated 50"
    text = words(results.folder / "report.html")
    assert text.index(line) < text.index("Answers")
    assert '<tr class="disagrees"><td>2</td>' in (results.folder / "report.html").read_text("utf-8")
    assert ">disagrees<" in (results.folder / "figures" / "sweep-high.svg").read_text("utf-8")
    assert line in words(results.folder.parent / "index.html")
    assert f"!! DISAGREES: {line}" in headline_text(results.folder.parent, ["long-sweep"])


def test_a_group_that_the_solver_rules_out_is_named_as_such():
    study = Study(results_of("dice"))
    study.tables["best_by_first"].loc[0, ["exact", "exact_fraction", "agrees"]] = None, None, False
    (line,) = disagreements(study)
    assert "first = 1: the condition cannot hold, but simulated 2." in line


def test_a_wide_error_shows_in_changes_and_groups():
    study = Study(results_of("dice"))
    study.comparison["exact_error"] = study.tables["best_by_first"]["exact_error"] = 0.01
    assert "+8.333 ± 1" in sweep_listing(study, study.questions["double"]).lines[0].cells
    assert "as calculated" in headline(study, study.questions["best_by_first"])["text"]


def test_the_index_and_the_terminal_list_what_has_run_and_what_has_not():
    folder = built("dice").parent
    write_index(folder, ["dice", "later"])
    index, lines = words(folder / "index.html"), headline_text(folder, ["dice", "later"])
    assert "double 16.67% exactly (1/6)" in index
    assert "later not run yet" in index
    assert "  double: 16.67% exactly (1/6)" in lines
    assert "later: not run yet" in lines
    assert "DISAGREE" not in lines


def test_the_index_holds_a_picture_of_each_experiment(tmp_path):
    folder = shutil.copytree(built("dice"), tmp_path / "dice")
    cover = (
        folder / "figures" / json.loads((folder / "headlines.json").read_bytes())["cover"]["file"]
    )
    write_index(folder.parent, ["dice"])
    assert base64.b64encode(cover.read_bytes()) in (folder.parent / "index.html").read_bytes()
    cover.unlink()
    write_index(folder.parent, ["dice"])
    assert "<img" not in (folder.parent / "index.html").read_text("utf-8")


def test_the_terminal_gets_no_control_characters(tmp_path):
    headlines = json.loads((built("dice") / "headlines.json").read_bytes())
    for name, text in {"a": json.dumps(headlines | {"title": "\x1b[2J"}), "b": "{"}.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "headlines.json").write_text(text)
    lines = headline_text(tmp_path, ["a", "b"])
    assert "\x1b" not in lines
    assert "b: not run yet" in lines


def test_markup_and_mathtext_stay_text():
    folder = built("three-params")
    write_index(folder.parent, ["three-params"])
    for page in (folder / "report.html", folder.parent / "index.html"):
        assert "<script>document" not in page.read_text("utf-8")
        assert HOSTILE in words(page)
    figure = ElementTree.parse(folder / "figures" / "distribution-modes.svg")
    assert "</text>$^$" in list(figure.getroot().itertext())


def test_a_long_list_in_the_baseline_is_cut_between_its_items():
    study = Study(results_of("three-params"))
    described = study.describe({"faces": str(list(range(100, 120)))}, ["faces"])
    assert described == "faces = [100, 101, 102, 103, 104, 105, 106, …]"
