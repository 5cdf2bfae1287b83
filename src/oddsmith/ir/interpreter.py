"""Plays one trial at a time in plain Python. This defines what a program means."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Protocol, TypeAlias, assert_never

from oddsmith.errors import GameError, LimitError, Place
from oddsmith.ir.dice import Die, checked_chance, compile_die
from oddsmith.ir.evaluate import Closure, Evaluator
from oddsmith.ir.laws import compile_law
from oddsmith.ir.layout import shown
from oddsmith.ir.nodes import (
    Assign,
    Block,
    Chance,
    Choose,
    Draw,
    For,
    If,
    Leave,
    Loop,
    Number,
    Point,
    Program,
    Require,
    Scope,
    Statement,
    assigned_in,
)
from oddsmith.ir.types import REAL, Value
from oddsmith.limits import Limits

NamedState: TypeAlias = dict[str, Value]
_Action: TypeAlias = Callable[
    [list[Value]], int | None
]  # returns the label of a Leave, if it met one


def endless_game(program: Program, limits: Limits) -> LimitError:
    return limits.passed("turns", program.turn_place, "Check that 'until' can come true.")


class Stream(Protocol):
    words: list[int]
    """The 64-bit words taken since the list was last emptied, if they are being noted."""

    def start(self, trial: int) -> None: ...

    def word(self) -> int:
        """floor(u * 2**64)"""

    def below(self, n: int) -> int:
        """floor(u * n)"""

    def chance(self, p: Number) -> bool:
        """u < p"""


class Watcher:
    """Told of each turn and draw of a trial. This one does nothing."""

    def turn_ended(self, turn: int, state: NamedState) -> None:
        """Turn 0 is setup."""

    def drew(self, place: Place | None, result: Value) -> None:
        pass


class Interpreter:
    def __init__(
        self,
        program: Program,
        point: Point,
        limits: Limits,
        stream: Stream,
        watcher: Watcher | None = None,
    ) -> None:
        self.program = program
        self.limits = limits
        self.stream = stream
        self.watcher = watcher
        names = ["turns", *assigned_in(program.setup + (program.turn or ()))]
        self._slots = {name: slot for slot, name in enumerate(names)}
        self._evaluator = evaluator = Evaluator(point, limits, self._slots)
        self._setup = self._block(program.setup)
        self._turn = self._block(program.turn or ())
        self._repeat = program.repeat and evaluator.compile(program.repeat)
        self._until = program.until and evaluator.compile(program.until)

    @property
    def loop_steps(self) -> int:
        """How many the latest trial took."""
        return self._evaluator.steps

    def play(self, trial: int) -> tuple[int, NamedState]:
        """The trial's number of turns and its outcome."""
        self.stream.start(trial)
        self._evaluator.steps = 0
        values: list[Value] = [0] * len(self._slots)
        self._setup(values)
        repeat = self._repeat(values) if self._repeat else None
        while True:
            turns = values[0]
            if self.watcher:
                self.watcher.turn_ended(turns, self._state(values))
            if (
                self.program.turn is None
                or turns == repeat
                or (self._until and self._until(values))
            ):
                return turns, self._state(values)
            if turns == self.limits.turns:
                raise endless_game(self.program, self.limits)
            self._turn(values)
            values[0] += 1

    def run_setup(self, given: NamedState) -> NamedState:
        """Every variable after `setup`, which starts with these."""
        self._evaluator.steps = 0
        values = [given.get(name, 0) for name in self._slots]
        self._setup(values)
        return dict(zip(self._slots, values, strict=True))

    def _state(self, values: list[Value]) -> NamedState:
        return {
            part.var.name: shown(values[self._slots[part.var.name]], part.var.type, part.keys)
            for part in self.program.state
        }

    def _block(self, block: Block) -> _Action:
        actions = [self._statement(statement) for statement in block]
        if len(actions) == 1:
            return actions[0]

        def run(values: list[Value]) -> int | None:
            for action in actions:
                if label := action(values):
                    return label
            return None

        return run

    def _statement(self, statement: Statement) -> _Action:
        evaluator = self._evaluator
        match statement:
            case Assign(var, value, place):
                slot, stored = self._slots[var.name], evaluator.compile_stored(value, place)
                return lambda values: values.__setitem__(slot, stored(values))
            case Draw() | Chance():
                return self._draw(statement)
            case Choose():
                raise NotImplementedError("a choice is played only as a strategy's look-up")
            case If(condition, body, otherwise):
                test, yes, no = (
                    evaluator.compile(condition),
                    self._block(body),
                    self._block(otherwise),
                )
                return lambda values: yes(values) if test(values) else no(values)
            case Require(condition, message, place):
                holds = evaluator.compile(condition)

                def require(values: list[Value]) -> None:
                    if not holds(values):
                        raise GameError(message, place)

                return require
            case Scope(label, body):
                inner = self._block(body)
                return lambda values: None if (left := inner(values)) == label else left
            case Leave(label):
                return lambda values: label
            case For() | Loop():
                return self._loop(statement)
            case _:
                assert_never(statement)

    def _loop(self, loop: For | Loop) -> _Action:
        body, step = self._block(loop.body), self._evaluator.step

        def run_forever(values: list[Value]) -> int | None:
            while True:
                step(loop.place)
                if label := body(values):
                    return label

        if isinstance(loop, Loop):
            return run_forever
        slot, items = self._slots[loop.var.name], self._evaluator.compile(loop.value)

        def run_through(values: list[Value]) -> int | None:
            for item in items(values):
                step(loop.place)
                values[slot] = item
                if label := body(values):
                    return label
            return None

        return run_through

    def _draw(self, draw: Draw | Chance) -> _Action:
        slot, place = self._slots[draw.var.name], draw.place
        drawn = self._drawn(draw)
        shown = self._evaluator.compile((isinstance(draw, Draw) and draw.shown) or draw.var)

        def run(values: list[Value]) -> None:
            values[slot] = drawn(values)
            if self.watcher:
                self.watcher.drew(place, shown(values))

        return run

    def _drawn(self, draw: Draw | Chance) -> Closure:
        place, stream = draw.place, self.stream
        if isinstance(draw, Chance):
            chance = self._evaluator.compile(draw.value)
            if draw.value.type == REAL:
                return lambda values: stream.chance(Fraction(checked_chance(chance(values), place)))
            return lambda values: stream.chance(checked_chance(chance(values), place))
        if draw.roll.law:
            return compile_law(draw, self._evaluator, stream)
        die = compile_die(draw, self._evaluator)
        return lambda values: self._roll(die(values), place)

    def _face(self, die: Die) -> Value:
        return die.face(self.stream.below(die.total))

    def _roll(self, die: Die, place: Place | None) -> Value:
        if die.count is None:
            return self._face(die)
        faces: list[Value] = []
        for _ in range(die.count):
            if die.deal:
                assert die.weights is not None
                at = self._face(replace(die, faces=range(len(die.weights))))
                faces.append(die.faces[at])
                left = (*die.weights[:at], die.weights[at] - 1, *die.weights[at + 1 :])
                die = replace(die, weights=left)
            else:
                faces += self._chain(die, place)
            self.limits.check("list_length", len(faces), place)
        return tuple(faces)

    def _chain(self, die: Die, place: Place | None) -> list[Value]:
        """One die with its rerolls, and the dice that it explodes into."""
        face = self._face(die)
        while die.reroll and face in die.rerolled:
            self._evaluator.step(place)
            face = self._face(die)
            if die.reroll == "ro":
                break
        chain = [face]
        while chain[-1] in die.exploding:
            self._evaluator.step(place)
            chain.append(self._face(die))
            if die.explodes_once:
                break
        return [sum(chain)] if die.explode == "!!" else chain
