"""Variants: their points, tables, keys, figures and messages."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from cases import case, check_answers
from helpers import all_true, run_experiment

import oddsmith
from oddsmith.experiment.document import from_document, to_document
from oddsmith.experiment.overrides import at_point, point_with
from oddsmith.experiment.plan import Plan
from oddsmith.experiment.project import Project
from oddsmith.report.explorer import explorer_of
from oddsmith.report.figures import style
from oddsmith.report.gallery import SECTIONS, Gallery, charts_of
from oddsmith.report.page import headlines_of, report_page
from oddsmith.report.study import Study
from oddsmith.results.store.results import StoredResults

GAME = """
params: {sides: 6, bonus: 0, mark: 4}
setup: x = d(sides) + bonus
questions: {average: mean(x), high: probability(x >= mark), spread: distribution(x)}
seeds: 1
trials: 400
"""
HOSTILE = "=1+1 <b>$x_{$"
DICE = f'variants: {{zed: {{}}, "{HOSTILE}": {{sides: 8}}, also: {{sides: 6}}}}\n'


@pytest.fixture(autouse=True)
def _empty_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config/experiments").mkdir(parents=True)


def game(text, name="game"):
    Path(f"config/experiments/{name}.yaml").write_text(text)
    return oddsmith.game(name)


def keys(experiment):
    return [recipe.key for recipe in Plan(experiment).recipes]


def charts(results, section):
    with style.styled():
        found = list(charts_of(Study(results._source), section))
    drawn = {c.name: c.figure for c in found if isinstance(c, style.Chart)}
    return drawn, [c.what for c in found if isinstance(c, style.LeftOut)]


def exact_lines(axes):
    return [line.get_ydata() for line in axes.lines if line.get_gid() == "exact"]


@pytest.mark.parametrize(
    ("name", "sweep"), [("builds", {"ac": [10, 22]}), ("volley", {}), ("encounter", {})]
)
def test_known_answers(name, sweep):
    check_answers("language", name, case("language", name).solve(sweep=sweep))


def test_stored_tables_have_each_variant_in_the_order_written():
    experiment = game(GAME + DICE + "sweep: {bonus: [2]}").experiment
    run_experiment(experiment, Path("results"))
    results = oddsmith.load("game")
    for frame in (results.summary(), results.by_seed(), results.runs(), results.table("spread")):
        assert frame.columns[0] == "variant"
        assert list(frame["variant"].unique()) == ["zed", HOSTILE, "also"]
    rows = results.comparison().query("question == 'high'")
    assert rows[["variant", "bonus", "exact_fraction"]].values.tolist() == [
        [HOSTILE, 0, str(Fraction(5, 8) - Fraction(3, 6))],
        [HOSTILE, 2, str(Fraction(7, 8) - Fraction(5, 6))],
        ["also", 0, "0"],
        ["also", 2, "0"],
    ]
    ours, first = (results.outcomes(variant=name, bonus=2)["x"] for name in (HOSTILE, "zed"))
    assert rows["estimate"].iloc[1] == pytest.approx((ours >= 4).mean() - (first >= 4).mean())
    assert all_true(results.summary()["agrees"])
    assert results.replay(variant=HOSTILE, seed=1, trial=5).stored["outcomes"] == "matches"
    assert f"'{HOSTILE}," in Path("results/game/summary.csv").read_text()
    study = Study(StoredResults("game"))
    gallery = Gallery({section: [] for section in SECTIONS})
    explorer = explorer_of(study, Path("results/game"))
    page = report_page(study, gallery, headlines_of(study, gallery), explorer)
    assert "for zed, 3.5 exactly" in page
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


def test_names_stay_out_of_keys():
    named = game(GAME + DICE).experiment
    six, eight = keys(game(GAME + "sweep: {sides: [8]}").experiment)
    assert keys(named) == [six, eight, six]
    assert from_document(json.loads(json.dumps(to_document(named))), "e").points == named.points
    assert "variants" not in to_document(game(GAME).experiment)


def test_choosing_a_variant():
    dice = game(GAME + DICE + "sweep: {bonus: [2]}")
    assert dice.solve().summary()["variant"].unique().tolist() == ["zed"]
    assert dice.solve(variant=HOSTILE, bonus=1).exact("average") == Fraction(11, 2)
    assert dice.solve(variant="also", sweep={"sides": [2]}).exact("average", sides=2) == 1.5
    some = dice.solve(sweep={"variant": ["also", HOSTILE]}).table("average")
    assert some[["variant", "exact"]].values.tolist() == [["also", 3.5], [HOSTILE, 4.5]]
    point = point_with(dice.experiment, ["bonus=3", f"variant={HOSTILE}"])
    assert point == {"variant": HOSTILE, "sides": 8, "bonus": 3, "mark": 4}
    with pytest.raises(oddsmith.InputError, match="Did you mean 'also'"):
        dice.solve(variant="alos")


def test_sets_combine_and_are_inherited():
    sets = "[{b: {sides: 4}, a: {}}, {help: {some: {bonus: 1}, no: {}}}, {x: {}, y: {mark: 1}}]"
    frame = game(f"{GAME}variants: {sets}").solve(sweep={}).table("average")
    assert list(frame.columns[:3]) == ["variant", "help", "variant_2"]
    assert frame["exact"].tolist() == [3.5, 3.5, 2.5, 2.5, 4.5, 4.5, 3.5, 3.5]
    child = game("extends: game\nparams: {sides: 10}", "child")
    assert child.solve(variant="a", help="no").exact("average") == Fraction(11, 2)
    assert len(game("extends: game\nvariants: none", "child").experiment.points) == 1


def test_a_users_own_variant_keeps_its_name():
    own = "params: {variant: 4}\nsetup: x = d(variant)\nquestions: {q: mean(x)}\n"
    assert game(own).solve(variant=8).exact("q") == Fraction(9, 2)
    both = game(own + "variants: {a: {}, b: {variant: 2}}")
    assert both.solve(variant_2="b").exact("q") == Fraction(3, 2)
    state = game("setup: variant = d(n)\nquestions: {q: mean(variant)}\nvariants: {a: {n: 3}}")
    assert state.solve().exact("q") == 2


def test_a_number_among_dice_is_notation():
    text = "setup: x = roll(hit)\nquestions: {q: mean(x)}\nvariants: {a: {hit: 3}, b: {hit: D4}}"
    dice = game(text)
    assert [point["hit"] for point in dice.experiment.points] == ["3", "D4"]
    assert keys(dice.solve().experiment) == keys(dice.experiment)[:1]
    assert dice.solve(variant="b", hit=5).exact("q") == 5
    plain = game("params: {hit: 3}\nsetup: x = roll(hit)\nquestions: {q: mean(x)}")
    assert plain.solve(hit="2d6").exact("q") == 7


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("variants: {a: {}, b: {sieds: 4}}", "Did you mean 'sides'?"),
        ("variants: {a: 4}", "needs its params"),
        ("variants: [{a: {}}, {b: {sides: 4}}]", "remove the dashes"),
        ("variants: [{a: {}, b: {sides: 4}}, {c: {}, d: {sides: 8}}]", "two values"),
        ("variants: {a: {}, b: {sides: 4}}\nsweep: {sides: [8]}", "which the variants set"),
        ("variants: {a: {}, b: {}}\nsweep: {variant: [a]}", "names the variants"),
        ("variants: {a: {n: d4}, b: {n: d}}\nturn: x = roll(n)\nrepeat: 1", "with variant=b, n=d"),
        ("variants: {a: {}, b: {}}\nformulas: {average: variant}", "cannot read the name"),
        ("sweep: {bonus: {from: 0, to: 9, times: 3}}", "from or to 0"),
        ("sweep: {bonus: {from: 1, to: 9, times: 1}}", "must lead from"),
        ("sweep: {bonus: {from: 1, to: 9, times: 2, step: 1}}", "Keep one"),
        ("sweep: {mark: {from: 1, to: 9, times: 1.000001}}", "limits.file_values"),
    ],
)
def test_mistakes_are_named(text, says):
    with pytest.raises(oddsmith.OddsmithError) as caught:
        game(GAME + text)
    assert says in str(caught.value)


@pytest.mark.parametrize(
    ("ends", "values"),
    [
        ("from: 1, to: 1000, times: 10", [1, 4, 10, 100, 1000]),
        ("from: 1, to: 10%, times: 1/2", [Fraction(1, 8), Fraction(1, 4), Fraction(1, 2), 1, 4]),
        ("from: -1, to: -5, times: 2", [-4, -2, -1, 4]),
    ],
)
def test_a_range_multiplies(ends, values):
    points = game(f"{GAME}sweep: {{mark: {{{ends}}}}}").experiment.points
    assert [point["mark"] for point in points] == values


def test_near_labels_and_params_get_a_warning(caplog):
    text = (
        "params: {play: bold}\nsetup: x = d(6) if play == 'bold' else 0\nquestions: {q: mean(x)}\n"
    )
    experiment = game(text + "sweep: {play: [timid]}").experiment
    assert not caplog.text
    for action in (
        lambda: game(text + "sweep: {play: [blod]}"),
        lambda: game(text + "variants: {a: {}, b: {play: Bold}}"),
        lambda: at_point(experiment, point_with(experiment, ["play=bolt"])),
        lambda: game(text).solve(play="odlb"),
        lambda: game(text).solve(play="bolder"),
        lambda: game(text + "variants: {a: {plays: x}, b: {plays: y}}"),
    ):
        caplog.clear()
        action()
        assert caplog.text.count("Did you mean") == 1
    assert Project().load("game").variants[0].names == ("a", "b")


def test_figures_overlay_the_variants():
    solved = game(GAME + DICE).solve(sweep={"bonus": [1, 2]})
    figure = charts(solved, "sweeps")[0]["sweep-average"]
    assert np.allclose(exact_lines(figure.axes[0]), np.add.outer([3.5, 4.5, 3.5], [0, 1, 2]))
    assert [text.get_text() for text in figure.legends[0].texts] == ["zed", HOSTILE, "also"]
    six, eight, _ = exact_lines(charts(solved, "tables")[0]["variants-spread"].axes[0])
    assert np.allclose([six, eight], [[1 / 6] * 6 + [0, 0], [1 / 8] * 8])


def test_grids_keep_the_order_written():
    many = {f"plus {n}": {"bonus": n} for n in range(22, 0, -1)}
    sets = [{"big": {"sides": 8}, "any": {"sides": 2}}, many]
    keys = {"setup": "x = d(sides) + bonus", "questions": {"q": "mean(x)"}}
    drawn, left_out = charts(oddsmith.game(variants=sets, **keys).solve(sweep={}), "sweeps")
    axes = drawn["variants-q"].axes[0]
    assert np.allclose(axes.images[0].get_array(), np.add.outer(range(22, 0, -1), [4.5, 1.5]))
    assert (axes.yaxis_inverted(), left_out) == (True, [])
    alone = oddsmith.game(variants=many, params={"sides": 2}, **keys).solve(sweep={})
    axes = charts(alone, "sweeps")[0]["variants-q"].axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == list(many)


@pytest.mark.parametrize(
    "rule",
    [
        "for colour, value in bought:\n    x += value",
        "for chip in bought:\n    x += chip[1]",
        "for i, (colour, value) in enumerate(bought):\n    x += value + i",
        "x -= 4\n  for _, value in bought:\n    x += 2 * value\n    break\n  else:\n    x += 4",
        "x += sum(value for colour, value in bought if colour == 'green')",
        "x += 4 * any(chip[0] == 'green' for chip in bought)",
        "x += max([value for colour, value in bought], default=0)",
    ],
)
def test_a_list_of_pairs_may_be_empty_in_one_variant(rule):
    bag = game(
        "variants: {bare: {bought: []}, rich: {bought: [[green, 4]]}}\n"
        f"setup: |\n  x = d(6)\n  {rule}\nquestions: {{average: mean(x)}}\n"
    )
    assert bag.solve(variant="bare").exact("average") == Fraction(7, 2)
    assert bag.solve(variant="rich").exact("average") == Fraction(15, 2)


def test_a_list_of_records_may_be_empty_at_every_point():
    hero = game(
        "params: {gear: []}\nfunctions: |\n  def worth(item):\n    return item.bonus\n"
        "setup: |\n  x = d(6)\n  for item in gear:\n    x += worth(item)\n"
        "questions: {average: mean(x + sum(item.bonus for item in gear))}\ntrials: 100\n"
    )
    assert hero.solve().exact("average") == Fraction(7, 2)
    run_experiment(hero.experiment, Path("results"))
    assert oddsmith.load("game").replay(seed=1, trial=5).stored["outcomes"] == "matches"


def test_a_headline_does_not_call_an_unseen_chance_zero():
    text = GAME.replace("mark: 4", "mark: 9") + DICE + "exact: false\n"
    run_experiment(game(text).experiment, Path("results"))
    headlines = headlines_of(
        Study(oddsmith.load("game")._source), Gallery({s: [] for s in SECTIONS})
    )
    assert "also: never seen" in str(headlines)
