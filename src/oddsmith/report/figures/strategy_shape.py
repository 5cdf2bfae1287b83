"""Works out from a choice's rows alone which variables its figure is drawn over."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from oddsmith.report.study import is_numeric


@dataclass(frozen=True)
class Flip:
    """As the variable rises, with the others fixed, one option gives way to another."""

    variable: str
    before: object
    after: object
    share: float  # of the lines along the variable that flip this way, less the other way


def deciding(frame: pd.DataFrame, variables: list[str]) -> list[str]:
    """The variables, less those that the choice is the same without. Those of most values first."""
    kept = [name for name in variables if frame[name].nunique() > 1]
    for name in sorted(kept, key=lambda name: -frame[name].nunique()):
        others = [other for other in kept if other != name]
        if others and frame.groupby(others)["choice"].nunique().max() == 1:
            kept = others
    return sorted(kept, key=lambda name: -frame[name].nunique())


def without_repeats(frame: pd.DataFrame, x: str, y: str, split: list[str]) -> pd.DataFrame:
    """Less each row of a later panel whose every cell has the first panel's choice and values."""
    panel = frame.groupby(split).ngroup()
    alike = frame[[x, y, "choice"]].join(frame[["value", "margin"]].round(12))
    is_in_first = (
        (panel == 0).groupby([alike[name] for name in alike], dropna=False).transform("any")
    )
    return frame[(panel == 0) | ~is_in_first.groupby([panel, frame[y]]).transform("all")]


def clearest_flip(frame: pd.DataFrame, variables: list[str]) -> Flip | None:
    """For a choice between two options, the number that most plainly decides it."""
    options = frame["choice"].unique().tolist()
    if len(options) != 2:
        return None
    flips = []
    for name in (n for n in variables if is_numeric(frame[n]) and frame[n].nunique() > 2):
        others = [other for other in variables if other != name] or np.zeros(len(frame))
        lines = frame.sort_values(name, kind="stable").groupby(others)["choice"]
        first, flipped = lines.first(), lines.nunique() > 1
        share = float(np.mean(np.where(first == options[0], 1, -1) * flipped))
        before, after = options if share > 0 else options[::-1]
        flips.append(Flip(name, before, after, abs(share)))
    return max((flip for flip in flips if flip.share), key=lambda flip: flip.share, default=None)


def thresholds(frame: pd.DataFrame, flip: Flip, others: list[str]) -> pd.DataFrame:
    """For each value of the others, the least of the flip's variable that takes its later option.

    It is NaN where none does.
    """
    reached = frame[flip.variable].where(frame["choice"] == flip.after)
    return reached.groupby([frame[name] for name in others]).min().reset_index()
