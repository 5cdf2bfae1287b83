"""A sparse Markov model: all that the solvers know of a game.

Its nodes are numbered, and each is a state or an exit. A state has one or more choices, and a
choice has transitions to nodes and a reward. With one choice in each state it is a Markov chain.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from oddsmith.exact.weights import Weight
from oddsmith.ir.types import Value

State: TypeAlias = tuple[Value, ...]

CUT, ENDLESS, FAULT = -1, -2, -3  # the labels of the exits by which probability is lost


class Exit(NamedTuple):
    """Where probability goes when it leaves a block. A FAULT's state is its message."""

    label: int
    state: State = ()


Distribution: TypeAlias = dict[State, Weight]
Exits: TypeAlias = dict[Exit, Weight]
Transitions: TypeAlias = dict[int, Weight]
"""Probabilities by the number of the node that they lead to."""


class Choice(NamedTuple):
    transitions: Transitions
    reward: int  # earned each time the choice is taken; never negative


class Model:
    """States may be endlessly many, so each is expanded only when a solver first asks for it."""

    def __init__(
        self, expand: Callable[["Model", State], tuple[Choice, ...]], may_be_infinite: bool = False
    ) -> None:
        self.nodes: list[Any] = []  # the State or Exit of each number
        self.is_exit: list[bool] = []
        self.may_be_infinite = may_be_infinite  # the builder has reason to expect endless states
        self.is_unlistable = False  # an exploration has found too many states to list
        self._expand = expand
        self._state_numbers: dict[State, int] = {}
        self._exit_numbers: dict[Exit, int] = {}
        self._choices: dict[int, tuple[Choice, ...]] = {}
        self.on_growth: Callable[[], None] | None = None  # called after each expansion

    @property
    def expanded(self) -> int:
        """How many states have their choices so far."""
        return len(self._choices)

    def expanded_states(self) -> list[int]:
        return list(self._choices)

    def state_number(self, state: State) -> int:
        number = self._state_numbers.setdefault(state, len(self.nodes))
        if number == len(self.nodes):
            self.nodes.append(state)
            self.is_exit.append(False)
        return number

    def exit_number(self, way: Exit) -> int:
        number = self._exit_numbers.setdefault(way, len(self.nodes))
        if number == len(self.nodes):
            self.nodes.append(way)
            self.is_exit.append(True)
        return number

    def numbered(self, states: Distribution, exits: Exits) -> Transitions:
        known = self._state_numbers.get
        weights = {known(state) or self.state_number(state): w for state, w in states.items()}
        for way, weight in exits.items():
            weights[self.exit_number(way)] = weight
        return weights

    def exits_in(self, weights: Transitions) -> Exits:
        return {self.nodes[node]: w for node, w in weights.items() if self.is_exit[node]}

    def choices(self, state: int) -> tuple[Choice, ...]:
        if (choices := self._choices.get(state)) is None:
            choices = self._choices[state] = self._expand(self, self.nodes[state])
            if self.on_growth:
                self.on_growth()
        return choices

    def only_choice(self, state: int) -> Choice:
        """For the solvers of Markov chains. It fails where there is a decision to make."""
        (choice,) = self.choices(state)
        return choice
