"""Sheets, as spreadsheets save them, read as data and as variants."""

from fractions import Fraction
from pathlib import Path

import pytest

import oddsmith
from oddsmith.experiment.document import from_document, to_document
from oddsmith.experiment.plan import Plan

CLEAN = "name,hit points,chance,blow\nRat,2,0.4,1\nWölf,7,12.5%,1d4\n"
ROWS = [
    {"name": "Rat", "hit_points": 2, "chance": Fraction(2, 5), "blow": "1"},
    {"name": "Wölf", "hit_points": 7, "chance": Fraction(1, 8), "blow": "1d4"},
]
DATA = """
data: {foes: foes.csv}
setup: x = roll(foes["Rat"].blow) + foes["Rat"].hit_points * chance(foes["Rat"].chance)
questions: {q: mean(x)}
"""
VARIANTS = """
variants: foes.csv
setup: x = roll(blow) + hit_points * (d(8) <= 8 * chance)
questions: {q: mean(x)}
"""
FOLDER = Path("config/experiments")


@pytest.fixture(autouse=True)
def _empty_project(tmp_path, monkeypatch):
    (tmp_path / "project" / FOLDER).mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")


def load(text, sheet=CLEAN):
    (FOLDER / "foes.csv").write_bytes(sheet.encode() if isinstance(sheet, str) else sheet)
    (FOLDER / "game.yaml").write_text(text)
    return oddsmith.game("game").experiment


def refusal(text, sheet=CLEAN):
    with pytest.raises(oddsmith.OddsmithError) as caught:
        load(text, sheet)
    return str(caught.value)


def keys(experiment):
    return [recipe.key for recipe in Plan(experiment).recipes]


@pytest.mark.parametrize(
    "sheet",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("ö", "o\u0308"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Foes,,,\n,,,\n" + CLEAN.replace("\n", "\n\n") + ",,,\n",
        "Foes, second edition\n\n" + CLEAN,
        CLEAN.replace("hit points", "hit-points"),
        CLEAN.replace(",", " , ").replace("\n", " ,,\n"),
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        CLEAN.replace("name,hit points,chance", 'Name,"Hit Points",CHANCE'),
        'name,hit points,chance,blow,notes\nRat,2,0.4,1,\nWölf,7,12.5%,1d4,"big, bad"\n',
    ],
)
def test_a_saved_sheet_reads_as_a_clean_one(sheet):
    assert list(load(DATA, sheet).baseline["foes"].values()) == ROWS
    assert list(load(VARIANTS, sheet).points) == ROWS


@pytest.mark.parametrize(
    ("sheet", "says"),
    [
        (CLEAN.replace(",7,", ",n/a,") + "Ox,9,1,2", "foes.csv:3: row 3, column B ('hit points')"),
        (CLEAN.replace(",7,", ",,"), "row 3, column B ('hit points'): the cell is blank"),
        (CLEAN + "Ox,9,1,2d", "row 4, column D ('blow'): '2d' is neither"),
        (CLEAN.replace("0.4", '"0,4"'), "row 2, column C ('chance'): cannot read '0,4'"),
        (CLEAN.replace("0.4", "0,4"), "row 2, column E: '1' has no header"),
        ("name;hit points;chance;blow\nRat;1.250;0,4;1", "Write 1250, or 1.2500"),
        ("name;hit points;chance;blow\nRat;1,250;0.4;1", "Write 1250, or 1,2500"),
        (CLEAN.replace("Wölf", "Rat"), "the name of row 2 too"),
        (CLEAN.replace("blow", "Chance"), "column D: 'chance' is given twice"),
        (CLEAN.partition("\n")[2], "Add a header"),
        (CLEAN.encode("cp1252"), "foes.csv:3: this is not UTF-8 text. Save the sheet as"),
        ("", "needs a header"),
        (CLEAN + "x" * 200_000, "limits.file_bytes"),
        (CLEAN + "a,1,1,1\n" * 4000, "limits.file_values"),
    ],
    ids=range(14),
)
def test_a_bad_sheet_is_named(sheet, says):
    assert says in refusal(DATA, sheet)
    assert says in refusal(VARIANTS, sheet)


def test_a_blank_cell_of_a_variant_keeps_the_default():
    points = load(VARIANTS + "params: {hit_points: 5}", CLEAN.replace(",7,", ",,")).points
    assert [point["hit_points"] for point in points] == [2, 5]


def test_a_python_keyword_may_name_the_column_of_variants():
    experiment = load(VARIANTS, CLEAN.replace("name", "Class"))
    assert from_document(to_document(experiment), "e.json").swept == ["class"]


def test_a_path_stays_inside_the_project():
    Path("../outside.csv").write_text(CLEAN, "utf-8")
    Path("inside.csv").write_text(CLEAN, "utf-8")
    (FOLDER / "link.csv").symlink_to(Path("../outside.csv").resolve())
    for path in ("../../../outside.csv", "link.csv", str(Path("../outside.csv").resolve())):
        assert "leads outside" in refusal(DATA.replace("foes.csv", path))
    assert load(DATA.replace("foes.csv", "../../inside.csv")).data == ("foes",)
    assert "Did you mean 'foes.csv'?" in refusal(DATA.replace("foes.csv", "foe.csv"))
    Path("../lone").mkdir()
    Path("../lone/game.yaml").write_text(DATA.replace("foes.csv", "../outside.csv"))
    with pytest.raises(oddsmith.InputError, match="leads outside"):
        oddsmith.game("../lone/game.yaml")


def test_an_edit_changes_only_the_keys_that_it_touches():
    edited = CLEAN.replace(",7,", ",8,")
    before, after = keys(load(VARIANTS)), keys(load(VARIANTS, edited))
    assert [a == b for a, b in zip(before, after, strict=True)] == [True, False]
    assert keys(load(DATA)) == keys(load(DATA, CLEAN.replace(",", ";"))) != keys(load(DATA, edited))


def test_data_is_stored_with_the_experiment_and_has_no_column():
    experiment = load(DATA)
    assert experiment.sources == (FOLDER / "game.yaml", FOLDER / "foes.csv")
    solved = oddsmith.game("game").solve()
    assert (solved.summary().columns[0], solved.exact("q")) == ("question", Fraction(9, 5))
    (FOLDER / "foes.csv").unlink()
    assert keys(from_document(to_document(experiment), "e.json")) == keys(experiment)
    assert "is data" in refusal(DATA + "sweep: {foes: [1]}")
    assert "both 'params' and 'data'" in refusal(DATA + "params: {foes: 1}")
