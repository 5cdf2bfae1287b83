"""What the figures plot, for usual shapes of question and awkward ones."""

from fractions import Fraction

import numpy as np
import pytest
from report_cases import CASES, bundled, experiment_of, results_of

import oddsmith
from oddsmith import Results
from oddsmith.report.figures import style
from oddsmith.report.gallery import SECTIONS, charts_of
from oddsmith.report.paths import probability_tree
from oddsmith.report.study import Study


@pytest.fixture(autouse=True)
def _styled():
    with style.styled():
        yield


def drawn(case, kind):
    """The charts by name, and the reasons for those left out."""
    found = list(charts_of(Study(results_of(case)), kind))
    charts = {chart.name: chart for chart in found if isinstance(chart, style.Chart)}
    return charts, {item.what: item.reason for item in found if isinstance(item, style.LeftOut)}


def artists(axes, gid):
    return [artist for artist in axes.get_children() if artist.get_gid() == gid]


def artist(axes, gid):
    (found,) = artists(axes, gid)
    return found


def bar_heights(axes):
    return [path.vertices[:, 1].max() for path in artist(axes, "simulated").get_paths()]


def test_walks_are_the_stored_ones_over_their_spread_with_the_threshold():
    chart = drawn("climb", "games")[0]["walks-step"]
    (axes,) = chart.figure.axes
    steps = Results.of(results_of("climb")).walks()["step"].to_numpy().reshape(12_000, 21)
    lines = artist(axes, "walks").get_segments()
    assert np.array_equal([line[:, 1] for line in lines], steps[:250])
    assert artist(axes, "median").get_ydata() == pytest.approx(np.median(steps, axis=0), abs=0.5)
    band = artist(axes, "band").get_paths()[0].vertices
    last = band[band[:, 0] == 20, 1]
    assert [last.min(), last.max()] == pytest.approx(np.quantile(steps[:, 20], [0.05, 0.95]), abs=1)
    threshold = artist(axes, "threshold")
    assert (threshold.get_ydata()[0], threshold.get_label()) == (70, "win: step > 70")
    assert all(len(data) < 500_000 for data in style.saved(chart.figure).values())


def test_only_what_a_turn_changes_has_walks_and_labels_have_shares():
    charts, _ = drawn("labels", "games")
    (axes,) = charts["walks-result"].figure.axes
    assert list(charts) == ["walks-result"]
    shares = {line.get_label(): line.get_ydata() for line in artists(axes, "share")}
    assert shares["result = open"][:3] == pytest.approx([1, 4 / 6, 16 / 36], abs=0.05)
    assert sum(shares.values()) == pytest.approx(1)


def test_a_boolean_has_a_curve_beside_the_walks():
    (axes,) = drawn("climb", "games")[0]["walks-six"].figure.axes
    assert artist(axes, "share").get_ydata() == pytest.approx([0] + [1 / 6] * 20, abs=0.015)


def test_a_histogram_has_simulated_bars_exact_rings_moments_and_the_threshold():
    (axes,) = drawn("climb", "tables")[0]["distribution-final"].figure.axes
    table = (
        Results.of(results_of("climb"))
        .table("final")
        .query("sides == 6 and rolls == 20")
        .set_index("step")
    )
    values, exact = artist(axes, "exact").get_data()
    assert exact == pytest.approx(table.loc[values.astype(int), "exact"].to_numpy())
    assert bar_heights(axes) == pytest.approx(table.loc[values.astype(int), "estimate"].tolist())
    deviation = (20 * 35 / 12) ** 0.5
    assert artist(axes, "moments").get_xdata() == pytest.approx(
        [70 - deviation, 70, 70 + deviation]
    )
    assert artist(axes, "threshold").get_xdata()[0] == 70.5


def test_bars_stand_on_their_values_and_thresholds_between_them():
    charts, _ = drawn("uneven", "tables")
    (growth,), (sixths,), (tens,) = (chart.figure.axes for chart in charts.values())
    assert artist(growth, "exact").get_xdata().tolist() == [1, 1.5, 2.25]
    assert sum(bar_heights(growth)) == pytest.approx(1)
    assert max(len(tick.get_text()) for tick in sixths.get_xticklabels()) < 6
    assert artist(tens, "threshold").get_xdata()[0] == 35


def test_moments_that_hang_on_a_cut_tail_are_not_called_exact():
    charts, _ = drawn("doubling", "tables")
    assert "has simulated mean" in charts["distribution-pot"].caption  # its variance is infinite
    assert "has exact mean 1.667" in charts["distribution-length"].caption


def test_like_distributions_share_a_scale():
    best, worst = drawn("dice", "tables")[0]["distribution-best"].figure.axes
    assert (best.get_xlim(), best.get_ylim()) == (worst.get_xlim(), worst.get_ylim())
    assert artist(best, "exact").get_ydata() * 36 == pytest.approx([1, 3, 5, 7, 9, 11])
    assert artist(worst, "exact").get_ydata() * 36 == pytest.approx([11, 9, 7, 5, 3, 1])


def test_groups_are_a_line_or_a_heat_map_and_joint_values_are_bars():
    charts, _ = drawn("dice", "tables")
    heat = charts["groups-gap"].figure.axes[0]
    assert (heat.get_xlabel(), heat.get_ylabel()) == ("first", "second")
    assert np.array_equal(heat.images[0].get_array(), np.arange(6) - np.arange(6)[:, None])
    (line,) = charts["groups-best_by_first"].figure.axes
    assert artist(line, "exact").get_ydata() * 6 == pytest.approx([21, 22, 24, 27, 31, 36])
    (bars,) = charts["distribution-sevens"].figure.axes
    assert [label.get_text() for label in bars.get_yticklabels()][:2] == ["1, 6", "2, 5"]
    assert [text.get_text() for text in bars.texts] == ["1 of 6"] * 6


def test_one_swept_param_is_a_line_with_intervals():
    (axes,) = drawn("dice", "sweeps")[0]["sweep-double"].figure.axes
    rows = Results.of(results_of("dice")).summary()
    assert axes.get_xlabel() == "sides"
    assert artist(axes, "exact").get_xydata().tolist() == [[n, 1 / n] for n in (4, 6, 8)]
    assert artist(axes, "simulated").get_ydata().tolist() == rows["estimate"].tolist()
    ends = [segment[:, 1].tolist() for segment in artist(axes, "interval").get_segments()]
    assert ends == rows[["ci_low", "ci_high"]].to_numpy().tolist()
    assert artist(axes, "baseline").get_xdata()[0] == 6


def test_two_swept_params_are_a_heat_map():
    axes = drawn("climb", "sweeps")[0]["sweep-win"].figure.axes[0]
    grid = (
        Results.of(results_of("climb"))
        .summary()
        .pivot(index="rolls", columns="sides", values="exact")
    )
    assert np.array_equal(axes.images[0].get_array(), grid)


def test_three_swept_params_are_lines_that_hold_every_point():
    (axes,) = drawn("three-params", "sweeps")[0]["sweep-hit"].figure.axes
    ways = [line.get_ydata() * 144 for line in artists(axes, "exact")]
    assert np.allclose(ways, [[72, 48], [36, 24], [108, 72], [36, 16], [45, 20], [135, 60]])


def test_estimates_close_on_the_exact_answer_and_seeds_have_their_band():
    trials, seeds = drawn("climb", "convergence")[0]["convergence-win"].figure.axes
    rows = Results.of(results_of("climb")).by_seed().query("sides == 6 and rolls == 20")
    exact = rows["exact"].iloc[0]
    assert artist(trials, "simulated").get_ydata().tolist() == rows["estimate"].tolist()
    assert artist(trials, "simulated").get_xdata() == pytest.approx(
        rows["trials"].tolist(), rel=0.1
    )
    assert artist(trials, "exact").get_ydata()[0] == exact
    largest = rows.query("trials == 4000")["estimate"]
    assert artist(seeds, "simulated").get_ydata().tolist() == largest.tolist()
    band, half = artist(seeds, "band"), 1.96 * (exact * (1 - exact) / 4000) ** 0.5
    assert (band.get_y(), band.get_height()) == pytest.approx((exact - half, 2 * half), abs=5e-4)


def test_the_first_six_has_its_tree():
    chart = drawn("first-six", "games")[0]["tree"]
    (axes,) = chart.figure.axes
    assert [text.get_text() for text in artists(axes, "branch")] == ["1/6", "5/6"] * 3
    paths = [text.get_text().split(" = ")[0] for text in artists(axes, "path")]
    assert paths == ["1/6", "5/36", "25/216", "125/216"]
    assert chart.figure.get_supxlabel() == "win = 1/6 + 5/36 + 25/216 = 91/216 = 42.13%"


def test_a_tree_without_turns_branches_by_variable():
    text = """
setup: |
  ill = chance(0.01)
  positive = chance(0.9) if ill else d({0: 19, 1: 1}) == 1
questions: {worry: "probability(ill, given=positive)"}
"""
    root = probability_tree(experiment_of(text))
    assert [node.chance for node in root.children] == [Fraction(1, 100), Fraction(99, 100)]
    assert [leaf.chance * 2000 for leaf in root.leaves] == [18, 2, 99, 1881]


@pytest.mark.parametrize("name", ["stairs", "birthday", "galileo", "de-mere", "hundred-games"])
def test_large_games_have_no_tree(name):
    assert probability_tree(bundled(name)) is None


def test_a_tiny_probability_is_on_a_log_scale_without_its_zero_estimates():
    (axes,) = drawn("rare", "sweeps")[0]["sweep-all_sixes"].figure.axes
    assert axes.get_yscale() == "log"
    assert axes.get_ylim()[0] < 6.0**-30
    assert artist(axes, "simulated").get_xdata().tolist() == [1, 2]
    assert list(drawn("rare", "convergence")[1].values()) == ["the event was never seen"]


def test_thousands_of_values_are_binned_and_lose_nothing():
    (axes,) = drawn("wide", "tables")[0]["distribution-face"].figure.axes
    assert len(bar_heights(axes)) <= 100
    assert sum(bar_heights(axes)) == pytest.approx(1)
    assert artist(axes, "exact").get_ydata().sum() == pytest.approx(1)


def test_a_long_sweep_plots_every_point():
    (axes,) = drawn("long-sweep", "sweeps")[0]["sweep-high"].figure.axes
    assert artist(axes, "exact").get_ydata() * 200 == pytest.approx(range(200, 0, -1))


def test_figures_that_would_show_nothing_are_left_out_with_a_reason():
    reasons = {}
    for kind in SECTIONS:
        charts, left_out = drawn("nothing", kind)
        assert not charts
        reasons |= left_out
    assert reasons["empty"] == reasons["The convergence of never"] == "its condition never held"
    assert reasons["single"] == "it has a single value, first - first = 0"
    assert reasons["certain over the sweep"] == "it would look the same at every point"
    assert "one seed" in drawn("one-trial", "convergence")[1]["Convergence and seeds"]


@pytest.mark.parametrize("case", [*CASES, "first-six"])
def test_nothing_is_clipped(case):
    for kind in SECTIONS:
        for name, chart in drawn(case, kind)[0].items():
            chart.figure.get_layout_engine().execute(chart.figure)
            used, (width, height) = chart.figure.get_tightbbox(), chart.figure.get_size_inches()
            assert min(used.x0, used.y0, width - used.x1, height - used.y1) > -0.02, name


def test_a_deck_that_is_popped_has_walks_of_its_length_alone():
    game = oddsmith.game(
        setup="deck = list(range(9))\nshuffle(deck)\nscore = 0",
        turn="score += deck.pop()",
        until="score > 12",
        questions={"points": "mean(score)"},
        trials=200,
    )
    found = list(charts_of(Study(game.run()._source), "games"))
    names = {chart.name for chart in found if isinstance(chart, style.Chart)}
    assert names == {"walks-score", "walks-deck_length"}
    assert style.LeftOut("The walks of the items of deck", "the list's length changes") in found
