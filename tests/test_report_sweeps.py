"""Figures across the points: each is drawn or named, in the order written, with exact values."""

import json
from itertools import product

import numpy as np
import pytest

import oddsmith
from oddsmith.experiment.document import from_document, to_document
from oddsmith.report.figures import style
from oddsmith.report.gallery import charts_of
from oddsmith.report.listings import table_listing
from oddsmith.report.study import Study

# Each point has an answer of its own, so a figure that holds the answer holds the point.
SUMS = {
    "params": {"a": 0, "b": 0, "c": 0},
    "setup": "x = d(2) + a + 1000 * b + 1000000 * c",
    "questions": {"q": "mean(x)"},
}
RARITIES = ["common", "uncommon", "rare", "legendary"]


def drawn(results, section):
    with style.styled():
        found = list(charts_of(Study(results._source), section))
    charts = {}
    for chart in (chart for chart in found if isinstance(chart, style.Chart)):
        charts[chart.name + "+" * (chart.name in charts) * len(charts)] = chart
    return charts, {item.what: item.reason for item in found if isinstance(item, style.LeftOut)}


def solved(keys, sweep, **more):
    return oddsmith.game(**keys | more).solve(sweep=sweep)


def plotted(charts):
    """Every exact value in the figures' lines, rings and cells."""
    values = set()
    for axes in (axes for chart in charts.values() for axes in chart.figure.axes):
        for line in (line for line in axes.lines if line.get_gid() == "exact"):
            values |= {*line.get_xdata(), *line.get_ydata()}
        for image in axes.images:
            values |= set(image.get_array().compressed())
    return values


def names(labels):
    return [label.get_text() for label in labels]


def each(param, count):
    return {f"{param}{n}": {param: n} for n in range(count, 0, -1)}


@pytest.mark.parametrize(
    ("sweep", "more"),
    [
        pytest.param([{"a": [1, 2, 3], "b": [n], "c": [n]} for n in (1, 2)], {}, id="two builds"),
        pytest.param([{"a": [1, 2]}, {"b": [1, 2]}], {}, id="one at a time"),
        pytest.param([{"a": [n], "b": [n]} for n in range(1, 12)], {}, id="diagonal"),
        pytest.param({"a": range(3), "b": range(3), "c": range(3)}, {}, id="cube"),
        pytest.param({"a": range(5), "b": range(5), "c": range(5)}, {}, id="large cube"),
        pytest.param({"b": range(5), "c": range(6)}, {"variants": each("a", 2)}, id="variants"),
        pytest.param({}, {"variants": [each("a", 2), each("b", 2), each("c", 5)]}, id="three sets"),
    ],
)
def test_every_point_is_drawn(sweep, more):
    results = solved(SUMS, sweep, **more)
    charts, left_out = drawn(results, "sweeps")
    assert plotted(charts) >= set(results.summary()["exact"])
    assert not left_out


def test_points_past_the_room_or_without_an_answer_are_named():
    results = solved(SUMS, {"b": [0, 1]}, variants=each("a", 242))
    charts, left_out = drawn(results, "sweeps")
    assert set(results.summary()["exact"]) - plotted(charts) == {2.5, 3.5, 1002.5, 1003.5}
    assert list(left_out) == ["q at variant = a2; variant = a1"]
    asked = {"q": "mean(x, given=x < 4)", "t": "distribution(x, given=x < 4)"}
    results = solved(SUMS, {"a": range(4)}, questions=asked)
    assert drawn(results, "sweeps")[1] == {"q at a = 3": "it has no answer there"}
    assert drawn(results, "tables")[1] == {"t at a = 3": "it has no answer there"}


def test_a_param_that_changes_nothing_is_named_and_takes_no_room():
    results = solved(SUMS, {"a": [0, 1, 2], "c": [0, 1]}, questions={"q": "mean(x % 1000)"})
    (chart,) = drawn(results, "sweeps")[0].values()
    (axes,) = chart.figure.axes
    assert names(axes.texts) == ["1.5", "2.5", "3.5"]
    assert chart.caption.endswith("It does not change with c.")


def test_a_heat_map_prints_the_exact_answers_and_marks_the_others():
    game = oddsmith.game(**SUMS | {"setup": "x = d(7) / 3 + a + 10 * b"}, seeds=1, trials=20)
    results = game.run(sweep={"a": [0, 1], "b": [2, 0]})
    axes = drawn(results, "sweeps")[0]["sweep-q"].figure.axes[0]
    assert names(axes.texts) == ["1.333", "21.33", "2.333", "22.33"]
    study = Study(results._source)
    study.summary.loc[0, "exact"] = None
    with style.styled():
        (chart,) = charts_of(study, "sweeps")
    assert names(chart.figure.axes[0].texts)[:2] == [f"~{study.summary.estimate[0]:.4g}", "21.33"]


def test_labels_keep_the_order_written():
    results = solved(
        {
            "params": {"luck": "medium"},
            "setup": "item = 'rare'\nbonus = {'high': 9, 'low': 1, 'medium': 4}[luck]\n"
            "item = d({'common': 60, 'uncommon': 25, 'rare': 12, 'legendary': bonus})",
            "questions": {"items": "distribution(item)", "q": "probability(item == 'rare')"},
        },
        {"luck": ["low", "medium", "high"]},
    )
    charts, _ = drawn(results, "tables")
    assert names(charts["distribution-items"].figure.axes[0].get_yticklabels()) == RARITIES
    grid = charts["sweep-items"].figure.axes[0]
    assert names(grid.get_xticklabels()) == RARITIES
    assert names(grid.get_yticklabels()) == ["low", "medium", "high"]
    assert grid.images[0].get_array()[:, 3].tolist() == [1 / 98, 4 / 101, 9 / 106]
    study = Study(results._source)
    listing = table_listing(study, study.questions["items"])
    assert [line.cells[0] for line in listing.lines] == RARITIES
    assert results.table("items")["item"][:4].tolist() == sorted(RARITIES)  # as in version 1
    stored = from_document(json.loads(json.dumps(to_document(study.experiment))), "stored")
    assert stored.sweep_order == {"luck": ("low", "medium", "high")}


def test_a_board_shows_all_its_squares():
    board = [f"{colour} {kind}" for kind, colour in product("zyxwv", "hgfedcba")]
    keys = {"params": {"board": board}, "setup": "square = d(board)"}
    results = solved(keys, {}, questions={"q": "distribution(square)"})
    assert (
        names(drawn(results, "tables")[0]["distribution-q"].figure.axes[0].get_yticklabels())
        == board
    )
    study = Study(results._source)
    assert [line.cells[0] for line in table_listing(study, study.questions["q"]).lines] == board


def test_a_sweep_over_the_dice_shows_the_bell_forming():
    keys = {"params": {"n": 1}, "setup": "x = sum(dice(n, 6))"}
    keys["questions"] = {"q": "distribution(x)"}
    (axes,) = drawn(solved(keys, {"n": [1, 2, 3]}), "tables")[0]["sweep-q"].figure.axes
    ways = np.ones(1)
    for row, outline in enumerate(axes.collections[-1].get_segments()):
        ways = np.convolve(ways, np.ones(6) / 6)
        assert outline[[0, -1], 0].tolist() == [row + 0.5, 6 * row + 6.5]
        assert row - outline[1:-1:2, 1] == pytest.approx(0.8 * 6 * ways)
    assert row == 2


def test_histograms_of_reals_are_overlaid_in_the_same_bins():
    game = oddsmith.game(
        variants={"wide": {"sides": 8}, "narrow": {"sides": 4}},
        setup="x = float(d(sides))",
        questions={"q": "distribution(x, bins=[0.5, sides / 2 + 0.5, sides + 0.5])"},
    )
    (axes,) = drawn(game.solve(sweep={}), "tables")[0]["variants-q"].figure.axes
    wide, narrow = (line.get_ydata() for line in axes.lines if line.get_gid() == "exact")
    assert np.allclose([wide, narrow], [[3 / 8, 3 / 8, 2 / 8], [3 / 4, 1 / 4, 0]])


def test_a_distribution_at_many_points_is_a_map_that_loses_nothing():
    keys = {"params": {"n": 3}, "setup": "x = d(n)", "questions": {"q": "distribution(x)"}}
    charts, left_out = drawn(solved(keys, {"n": range(3, 153, 3)}), "tables")
    grid = charts["sweep-q"].figure.axes[0].images[0].get_array()
    assert grid.sum(axis=1).tolist() == pytest.approx([1] * 50)
    assert not left_out
