"""Figures of the questions that read every turn: a curve for `by=turn`, and bars for `visits`."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from oddsmith.questions.question import Question
from oddsmith.report.digits import counted, percent
from oddsmith.report.figures import heat_maps, marks, style
from oddsmith.report.figures.style import EXACT, MARKED, SIMULATED, SIMULATED_FILL, Chart
from oddsmith.report.study import Study, clip, floats, is_false, likelihood, rows_of

_MOST_BARS = 130
_MOST_TICKS = 42
_MOST_DOTS = 30
_NAMED_PEAKS = 3
_RARE = 1e-4  # a value that never has this chance is left off a map
_RARE_END = 1e-6  # of the turns; the bars stop where the shares fall below this
_SETTLED = 1e-3  # of a curve's range; it is drawn until it stays this near its last value


def chart(study: Study, question: Question, frame: pd.DataFrame) -> Chart | None:
    """None if the question is of another kind, or its rows need another figure."""
    caption = f"{study.asked(question)}{study.where}{study.source()}."
    if question.counts_turns:
        return _board(study, question, frame, caption) if len(question.columns) == 1 else None
    if not question.is_by_turn:
        return None
    others = [name for name in question.columns if name != "turn" and frame[name].nunique() > 1]
    lines = frame.groupby(others, sort=False) if others else [((), frame)]
    if len(lines) <= len(style.SERIES):
        return _curves(study, question, [rows for _, rows in lines], others, caption)
    return _map(study, question, frame, others[0], caption) if len(others) == 1 else None


def _curves(
    study: Study, question: Question, lines: list[pd.DataFrame], others: list[str], caption: str
) -> Chart:
    figure, (axes,) = style.panels()
    last, shown = (max(int(rows["turn"].max()) for rows in lines),) * 2
    if study.experiment.game(study.experiment.baseline).program.repeat is None:
        shown = max(map(_settled_turn, lines))
    for colour, rows in zip(style.SERIES, lines, strict=False):
        name = clip(study.describe(rows_of(rows[:1])[0], others), 30)
        if question.lists_values and len(question.by) == 1:
            rows = _with_zeros(rows, pd.concat(lines))
        _draw_curve(axes, rows.loc[rows["turn"] <= shown], colour, name, study.level)
    style.number_axis(axes.xaxis, whole=True, most=style.tick_count(0, shown))
    style.number_axis(axes.yaxis, question.is_chance)
    style.name_axes(axes, marks.heading(study, question), "turn", marks.measure(study, question))
    style.add_legend(figure)
    frame = pd.concat(lines)
    if others and frame["exact"].notna().any():
        caption += " The thin black lines are exact."
    if frame["ci_low"].notna().any():
        caption += (
            f" The band is the {study.level} interval at each turn, and may be too thin to see."
        )
    if "until" in study.experiment.text.rules:
        caption += " A game that has ended keeps its last state."
    if shown < last:
        caption += f" The table goes on to turn {last:,}, with little further change."
    return Chart(f"turns-{question.name}", figure, caption)


def _with_zeros(rows: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """One value's rows, with a chance of 0 at each turn at which only other values have rows."""
    others = frame.loc[~frame["turn"].isin(rows["turn"])].drop_duplicates("turn")
    zeros = {column: others[column] * 0 for column in ("exact", "estimate", "ci_low", "ci_high")}
    return pd.concat([rows, others.assign(**zeros, agrees=True)]).sort_values("turn")


def _settled_turn(rows: pd.DataFrame) -> int:
    exact, turns = floats(rows, "exact"), rows["turn"].to_numpy()
    values = floats(rows, "estimate") if np.isnan(exact).all() else exact
    known = ~np.isnan(values)
    if not known.any():
        return 0
    values, turns = values[known], turns[known]
    moving = turns[np.abs(values - values[-1]) > _SETTLED * np.ptp(values)]
    return int(min(turns[-1], max(10, 1.2 * moving.max(initial=0) + 1)))


def _draw_curve(axes: Axes, rows: pd.DataFrame, colour: str, name: str, level: str) -> None:
    """`name` is empty for the only curve of a figure."""
    turns, estimate, exact = (floats(rows, column) for column in ("turn", "estimate", "exact"))
    is_simulated, marker = not np.isnan(estimate).all(), "o" if len(rows) <= _MOST_DOTS else ""
    if is_simulated:
        low, high = floats(rows, "ci_low"), floats(rows, "ci_high")
        band = axes.fill_between(turns, low, high, color=colour, alpha=0.25, lw=0, gid="interval")
        band.set_label("" if name else f"{level} interval")
        axes.plot(
            turns,
            estimate,
            color=colour,
            lw=2.6,
            alpha=0.75,
            marker=marker,
            ms=4,
            label=name or "simulated",
            gid="simulated",
        )
    if not np.isnan(exact).all():
        (line,) = axes.plot(turns, exact, color=EXACT, lw=0.9, gid="exact")
        line.set_label("" if name else "exact")
        if name and not is_simulated:
            line.set(color=colour, linewidth=1.5, label=name)
    marks.draw_formula(axes, turns, marks.by_formula(rows))
    if (wrong := is_false(rows, "agrees")).any():
        axes.plot(turns[wrong], estimate[wrong], "x", color=MARKED, ms=8, mew=2, label="disagrees")


def _map(
    study: Study, question: Question, frame: pd.DataFrame, column: str, caption: str
) -> Chart | None:
    """Too many values or groups for a curve each."""
    rows = len(frame)
    if question.lists_values:
        frame = frame.loc[frame[column].isin(frame.loc[likelihood(frame) >= _RARE, column])]
        caption += " Values that are always rare are left off." * (len(frame) < rows)
    if (every := -(-frame["turn"].nunique() // heat_maps.MOST_LEVELS)) > 1:
        frame = frame.loc[frame["turn"] % every == 0]
        caption += f" One turn in {every:,} is shown."
    if not heat_maps.fits(frame, ["turn", column]):
        return None
    figure, remark = heat_maps.heat_map(study, question, frame, ["turn"], [column])
    return Chart(f"turns-{question.name}", figure, f"{caption} {remark}")


def _board(study: Study, question: Question, frame: pd.DataFrame, caption: str) -> Chart | None:
    """A place for each whole number from the least to the greatest, visited or not."""
    (column,) = question.columns
    if frame[column].dtype.kind != "i":
        return None
    common = frame.loc[likelihood(frame) >= _RARE_END, column]
    shown = frame[column].between(common.min(), common.max()) | is_false(frame, "agrees")
    if len(common) > 1 and not shown.all():
        frame, caption = frame.loc[shown], f"{caption} The rarest values at the ends are left off."
    low, high = int(frame[column].min()), int(frame[column].max())
    if high - low >= _MOST_BARS:
        return None
    figure, (axes,) = style.panels(width=style.WIDE if high - low > 20 else style.WIDTH)
    x = frame[column].to_numpy() - low
    estimate, exact = floats(frame, "estimate"), floats(frame, "exact")
    if not np.isnan(estimate).all():
        axes.bar(x, np.nan_to_num(estimate), 0.8, color=SIMULATED_FILL, label="simulated")
        axes.vlines(x, floats(frame, "ci_low"), floats(frame, "ci_high"), SIMULATED, lw=1)
        caption += f" The blue lines are {study.level} intervals."
    if not np.isnan(exact).all():
        size = 4.5 if high - low < _MOST_TICKS else 2.4
        axes.plot(
            x, exact, "o", color=EXACT, mfc="none", ms=size, mew=0.8, label="exact", gid="exact"
        )
    if (wrong := is_false(frame, "agrees")).any():
        axes.plot(x[wrong], estimate[wrong], "x", color=MARKED, mew=2, label="disagrees")
    every = (
        1
        if high - low < _MOST_TICKS and max(high, -10 * low) < 100
        else 5 * (1 + (high - low) // 60)
    )
    ticks = [value for value in range(low, high + 1) if value % every == 0] or [low, high]
    axes.set_xticks([value - low for value in ticks], list(map(str, ticks)))
    axes.tick_params(axis="x", labelsize=6.5 if len(ticks) > 24 else 9)
    axes.set_xlim(-0.8, high - low + 0.8)
    axes.set_ylim(bottom=0)
    style.number_axis(axes.yaxis, as_percent=True, most=5)
    style.name_axes(axes, question.name, column, marks.measure(study, question))
    style.add_legend(figure)
    shares = likelihood(frame)
    top = np.argsort(-shares, kind="stable")[:_NAMED_PEAKS]
    caption += (
        f" Most visited: {', '.join(f'{x[at] + low} ({percent(shares[at], 3)})' for at in top)}."
    )
    if never := sorted(set(range(low, high + 1)) - set(frame[column])):
        listed = ", ".join(map(str, never)) if len(never) <= 8 else counted(len(never), "value")
        caption += f" No turn ends on {listed}."
    return Chart(f"visits-{question.name}", figure, caption)
