"""Plays one trial at a time in plain Python. This defines what a program means."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

from oddsmith.errors import GameError, LimitError, Place
from oddsmith.language.dice import Die, checked_chance, compile_die
from oddsmith.language.evaluate import Evaluator
from oddsmith.language.program import (
    Assign,
    Block,
    Chance,
    Draw,
    For,
    If,
    Leave,
    Loop,
    Point,
    Program,
    Require,
    Scope,
    Statement,
    assigned_in,
)
from oddsmith.language.types import Value, cast
from oddsmith.limits import Limits
from oddsmith.simulate.stream import Stream

State: TypeAlias = dict[str, Value]
_Action: TypeAlias = Callable[[list[Value]], int | None]  # gives the label that it leaves to


def endless_game(program: Program, limits: Limits) -> LimitError:
    return limits.passed("turns", program.turn_place, "Check that 'until' can come true.")


def flatten(state: State) -> list[Value]:
    """The state as its stored columns."""
    return [x for value in state.values() for x in (value if isinstance(value, tuple) else [value])]


class Watcher:
    """Told of each turn and draw of a trial. This one does nothing."""

    def turn_ended(self, turn: int, state: State) -> None:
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

    def play(self, trial: int) -> tuple[int, State]:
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

    def _state(self, values: list[Value]) -> State:
        variables = (part.var for part in self.program.state)
        return {var.name: cast(values[self._slots[var.name]], var.type) for var in variables}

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
        return self._loop(statement)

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
        if isinstance(draw, Chance):
            chance = self._evaluator.compile(draw.value)
        else:
            die = compile_die(draw, self._evaluator)

        def run(values: list[Value]) -> None:
            if isinstance(draw, Chance):
                values[slot] = self.stream.chance(checked_chance(chance(values), place))
            else:
                values[slot] = self._roll(die(values), place)
            if self.watcher:
                self.watcher.drew(place, values[slot])

        return run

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
        while die.explode and chain[-1] == die.faces[-1]:
            self._evaluator.step(place)
            chain.append(self._face(die))
        return [sum(chain)] if die.explode == "!!" else chain
