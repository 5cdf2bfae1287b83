"""The probability tree of a game with a few short paths."""

from collections.abc import Iterator
from fractions import Fraction

from matplotlib.axes import Axes

from oddsmith.errors import GameError
from oddsmith.ir.evaluate import Evaluator
from oddsmith.ir.nodes import TRUE
from oddsmith.ir.types import show
from oddsmith.questions.question import Question
from oddsmith.report.digits import percent
from oddsmith.report.figures import style
from oddsmith.report.figures.style import EXACT, MARKED, QUIET, Chart, LeftOut
from oddsmith.report.paths import Branch, probability_tree
from oddsmith.report.study import Study, clip

_MOST_LINES = 3  # in a box
_LONGEST_SUM = 40
_CHARACTERS = 80  # across the levels


def charts(study: Study) -> Iterator[Chart | LeftOut]:
    root = probability_tree(study.experiment)
    if root is None:
        return
    events = (q for q in study.singles if q.is_event and q.given == TRUE and not q.histories)
    event = next(events, None)
    leaves, depth = root.leaves, root.depth
    marked = [leaf for leaf in leaves if event and _holds(study, event, leaf)]
    lines = min(_MOST_LINES, max(len(_changes(*pair)) for pair in _branches(root)))
    height = 0.9 + (0.26 + 0.14 * lines) * max(len(leaves), 5) + 0.4 * bool(marked)
    figure, (axes,) = style.panels(height=height, width=style.WIDE)
    width = _CHARACTERS // (depth + 1) - 3
    heights = _heights(root)
    _box(axes, 0, heights[id(root)], "start", False)
    levels, headings = {id(root): 0}, {}
    has_turns = "turn" in study.experiment.text.rules
    for parent, child in _branches(root):
        x = levels[id(child)] = levels[id(parent)] + 1
        start, end = heights[id(parent)], heights[id(child)]
        axes.plot([x - 1, x - 0.68, x - 0.68, x], [start, start, end, end], color=QUIET, lw=0.9)
        chance = _chance(child.chance / parent.chance)
        axes.text(x - 0.66, end + 0.05, chance, size=8.5 if depth < 5 else 7, gid="branch")
        if has_turns:
            changes = _changes(parent, child)
            headings[x] = f"turn {child.turns}" if child.turns else "setup"
        else:
            (headings[x],) = child.state.keys() - parent.state.keys()
            changes = [show(child.state[headings[x]])]
        if len(changes) > _MOST_LINES:
            changes[_MOST_LINES - 1 :] = [", ".join(changes[_MOST_LINES - 1 :])]
        is_marked = any(child is leaf for leaf in marked)
        _box(axes, x, end, "\n".join(_fitted(line, width) for line in changes), is_marked)
        if not child.children:
            axes.plot([x, depth + 0.45], [end, end], ":", color=QUIET, lw=0.6)
            total = " = ".join(dict.fromkeys([_chance(child.chance), percent(child.chance, 3)]))
            weight = "bold" if is_marked else "normal"
            axes.text(depth + 0.5, end, total, va="center", size=8.5, weight=weight, gid="path")
    for level, heading in headings.items():
        axes.text(level, 0.75, clip(heading, width), ha="center", color=QUIET, size=8.5)
    axes.text(depth + 0.5, 0.75, "whole path", color=QUIET, size=8.5)
    axes.set(xlim=(-0.07 * depth - 0.1, depth + 0.5), ylim=(0.5 - len(leaves), 1.1))
    axes.set_axis_off()
    style.name_axes(axes, "Every path of the game")
    caption = (
        f"The probability tree{study.where}. Each branch has its exact chance, and a path's chance "
        "is their product. Draws that lead to the same state share a branch."
    )
    if event and marked:
        chance_of_event = sum((leaf.chance for leaf in marked), Fraction(0))
        caption += f" The paths in bold make up {event.name}: {_chance(chance_of_event)} in all."
        total = _sum_text(event.name, [leaf.chance for leaf in marked])
        figure.supxlabel(total, size=9.5, weight="bold", color=MARKED, gid="sum")
    yield Chart("tree", figure, caption)


def _sum_text(name: str, chances: list[Fraction]) -> str:
    """As in "win = 1/6 + 5/36 + 25/216 = 91/216 = 42.13%", without terms that would not fit."""
    total, terms = sum(chances, Fraction(0)), " + ".join(map(_chance, chances))
    if len(terms) > _LONGEST_SUM:
        terms = f"the sum of the {len(chances)} paths in bold"
    steps = [terms] * (len(chances) > 1) + [str(total)] * (len(str(total)) <= 15) + [percent(total)]
    return " = ".join([clip(name, 16), *steps])


def _branches(node: Branch) -> Iterator[tuple[Branch, Branch]]:
    for child in node.children:
        yield node, child
        yield from _branches(child)


def _heights(root: Branch) -> dict[int, float]:
    """Leaves take a row each, from 0 downwards, and a node sits midway between its children."""
    heights = {id(leaf): float(-row) for row, leaf in enumerate(root.leaves)}
    for node in [*(child for _, child in reversed(list(_branches(root)))), root]:
        if node.children:
            heights[id(node)] = (heights[id(node.children[0])] + heights[id(node.children[-1])]) / 2
    return heights


def _changes(parent: Branch, child: Branch) -> list[str]:
    """The variables that tell the branch from its siblings, or else those that it changes."""
    state = child.state
    names = [n for n in state if any(other.state[n] != state[n] for other in parent.children)]
    names = names or [n for n in state if parent.state.get(n) != state[n]]
    return [f"{name} = {show(state[name])}" for name in names] or ["no change"]


def _fitted(line: str, width: int) -> str:
    """A line that is too long loses the end of its name before any of its value."""
    name, sign, value = line.partition(" = ")
    if len(line) <= width or not sign:
        return clip(line, width)
    return clip(f"{clip(name, max(3, width - len(value) - 1))}={value}", width + 1)


def _chance(chance: Fraction) -> str:
    return str(chance) if len(str(chance)) <= 9 else percent(chance, 3)


def _box(axes: Axes, x: float, y: float, text: str, is_marked: bool) -> None:
    frame = {"boxstyle": "round,pad=0.3", "fc": "white", "ec": EXACT, "lw": 0.7}
    if is_marked:
        frame |= {"fc": "#fdeee2", "ec": MARKED, "lw": 1.6}
    size = 8.5 if max(map(len, text.split("\n"))) < 12 else 7.5
    axes.text(x, y, text, ha="center", va="center", size=size, bbox=frame, gid="state")


def _holds(study: Study, event: Question, leaf: Branch) -> bool:
    values = {"turns": leaf.turns} | leaf.state
    slots = {name: slot for slot, name in enumerate(values)}
    evaluator = Evaluator(study.experiment.baseline, study.experiment.limits, slots, exact=True)
    try:
        return bool(evaluator.compile(event.values[0])(list(values.values())))
    except GameError:
        return False
