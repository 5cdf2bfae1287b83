"""Lists the paths of a game that has only a few, by playing it with every sequence of draws."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction

from oddsmith.errors import GameError, NoStrategyError
from oddsmith.experiment.model import Experiment
from oddsmith.experiment.plan import recipe_of
from oddsmith.ir.interpreter import Interpreter, NamedState, Watcher
from oddsmith.ir.nodes import Number

MOST_LEAVES = 16
MOST_LEVELS = 6
_MOST_PLAYS = 3000
_MOST_DRAWS = 40  # in one game
_MOST_LOOP_STEPS = 200  # in one game


@dataclass
class Branch:
    chance: Fraction  # of reaching it from the start
    state: NamedState
    turns: int = 0
    children: list["Branch"] = field(default_factory=list)

    @property
    def leaves(self) -> list["Branch"]:
        return [leaf for child in self.children for leaf in child.leaves] or [self]

    @property
    def depth(self) -> int:
        return max((child.depth + 1 for child in self.children), default=0)


class _TooLargeError(Exception):
    pass


class _TurnOverError(Exception):
    """Stops a game once the turn of interest has been played."""


class _Script(Watcher):
    """A stream that makes the choices given, and takes the first option of any further draw."""

    def __init__(self) -> None:
        self.words: list[int] = []
        self.choices: list[int] = []
        self.options: list[int] = []  # how many each draw had
        self.chance_so_far = Fraction(1)
        self.last_turn = 0
        self.state: NamedState = {}

    def start(self, trial: int) -> None:
        self.options, self.chance_so_far = [], Fraction(1)

    def _choose(self, options: int) -> int:
        if options > _MOST_PLAYS or len(self.options) == _MOST_DRAWS:
            raise _TooLargeError
        if len(self.options) == len(self.choices):
            self.choices.append(0)
        self.options.append(options)
        return self.choices[len(self.options) - 1]

    def word(self) -> int:
        raise _TooLargeError

    def below(self, n: int) -> int:
        self.chance_so_far /= n
        return self._choose(n)

    def chance(self, p: Number) -> bool:
        if p in (0, 1):
            return p == 1
        happens = self._choose(2) == 0
        self.chance_so_far *= p if happens else 1 - p
        return happens

    def turn_ended(self, turn: int, state: NamedState) -> None:
        if turn == self.last_turn:
            self.state = state
            raise _TurnOverError


class _Explorer:
    def __init__(self, experiment: Experiment) -> None:
        self.program = recipe_of(experiment, experiment.baseline).playable().program
        self.script = script = _Script()
        limits = replace(experiment.limits, loop_steps=_MOST_LOOP_STEPS)
        self.interpreter = Interpreter(self.program, experiment.baseline, limits, script, script)
        self.plays = 0
        self.leaves = 1

    def continuations(self, past: list[int], turn: int) -> Iterator[_Script]:
        """Every way to play the turn after those choices; none if the game is over."""
        script = self.script
        script.choices, script.last_turn = list(past), turn
        while True:
            self.plays += 1
            if self.plays > _MOST_PLAYS:
                raise _TooLargeError
            try:
                self.interpreter.play(0)
                return
            except _TurnOverError:
                yield script
            choices = script.choices
            while len(choices) > len(past) and choices[-1] + 1 == script.options[len(choices) - 1]:
                choices.pop()
            if len(choices) == len(past):
                return
            choices[-1] += 1

    def grow(self, node: Branch, past: list[int], turn: int) -> None:
        """Equal states have equal futures, so one way to each stands for all."""
        merged: dict[tuple[object, ...], tuple[Branch, list[int]]] = {}
        for script in self.continuations(past, turn):
            fresh = Branch(Fraction(0), script.state, turn), list(script.choices)
            values = (
                tuple(v.values()) if isinstance(v, dict) else v for v in script.state.values()
            )
            child, _ = merged.setdefault(tuple(values), fresh)
            child.chance += script.chance_so_far
            if self.leaves + len(merged) - 1 > MOST_LEAVES or turn > MOST_LEVELS:
                raise _TooLargeError
        self.leaves += max(0, len(merged) - 1)
        total = sum(child.chance for child, _ in merged.values())
        for key in sorted(merged, reverse=True):
            child, choices = merged[key]
            child.chance *= node.chance / total
            node.children.append(child)
            self.grow(child, choices, turn + 1)


def _by_variable(outcomes: list[Branch], names: list[str], known: NamedState) -> list[Branch]:
    """A game without turns branches on one variable after another."""
    if len(names) == 1:
        return outcomes
    groups: dict[object, list[Branch]] = {}
    for outcome in outcomes:
        groups.setdefault(outcome.state[names[0]], []).append(outcome)
    nodes = []
    for value, group in groups.items():
        state = known | {names[0]: value}
        chance = sum((outcome.chance for outcome in group), Fraction(0))
        nodes.append(Branch(chance, state, 0, _by_variable(group, names[1:], state)))
    return nodes


def probability_tree(experiment: Experiment) -> Branch | None:
    """The baseline's tree, if it is small and has at least two levels."""
    root = Branch(Fraction(1), {})
    try:
        explorer = _Explorer(experiment)
        if explorer.program.turn is None and len(explorer.program.state) < 2:
            return None
        explorer.grow(root, [], 0)
    except (_TooLargeError, GameError, NoStrategyError):
        return None
    outcomes = root.children
    if len(root.leaves) < 2:
        return None
    if explorer.program.turn is None:
        first = outcomes[0].state
        varying = [n for n in first if any(node.state[n] != first[n] for node in outcomes)]
        root.state = {name: value for name, value in first.items() if name not in varying}
        root.children = _by_variable(outcomes, varying, root.state)
    elif len(outcomes) == 1:
        root = outcomes[0]
    return root if 2 <= root.depth <= MOST_LEVELS and len(root.leaves) > 2 else None
