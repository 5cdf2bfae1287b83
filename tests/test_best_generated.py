"""Best play in generated games with cycles, against a brute force over all strategies.

Set ODDSMITH_GAMES to multiply the number of games.
"""

import os
import random
from fractions import Fraction
from functools import cache
from itertools import product

import pytest
from flint import fmpq, fmpq_mat
from helpers import Rules

from oddsmith.errors import GameError
from oddsmith.exact.attempt import ArithmeticBudgetError
from oddsmith.exact.best import answer, optimum
from oddsmith.exact.best.factorize import Patience
from oddsmith.exact.best.solve import best_play
from oddsmith.limits import Limits

GAMES = 4 * int(os.environ.get("ODDSMITH_GAMES", "1"))
PLACES = 4  # then three ends, of which the first is a win
PRIZES = (0, 0, 0, 0, 3, -2, 0)


class Board:
    """At each place, one side picks a move. A move has a gain, and equally likely next places."""

    def __init__(self, seed, sides):
        rng = random.Random(seed)
        self.sides = tuple(rng.randrange(sides) for _ in range(PLACES))
        places = [*range(PLACES)] * rng.choice([1, 2]) + [*range(PLACES, PLACES + 3)]
        self.moves = tuple(
            tuple(
                tuple(rng.choices(places, k=rng.choice([1, 1, 2, 3])))
                for _ in range(rng.choice([1, 2, 2, 3]))
            )
            for _ in range(PLACES)
        )
        gains = rng.choice([[0], [0, 0, 1], [0, 0, -1], [0, 0, 0, 1, -1, -2]])
        self.gains = tuple(tuple(rng.choice(gains) for _ in moves) for moves in self.moves)
        self.strategies = list(product(*(range(len(moves)) for moves in self.moves)))
        self.outcome = cache(self._outcome)

    def _outcome(self, strategy):
        """From each place: the chance of ending, that of a win, and the mean if it must end."""
        steps = [self.moves[place][move] for place, move in enumerate(strategy)]
        can_end = set(range(PLACES, PLACES + 3))
        for _ in range(PLACES):
            can_end |= {place for place in range(PLACES) if can_end & set(steps[place])}
        matrix, known = fmpq_mat(PLACES, PLACES), fmpq_mat(PLACES, 3)
        for place, faces in enumerate(steps):
            matrix[place, place] = 1
            known[place, 2] = self.gains[place][strategy[place]]
            for face in faces if place in can_end else ():
                if face < PLACES:
                    matrix[place, face] -= fmpq(1, len(faces))
                for column, x in enumerate((1, face == PLACES, PRIZES[face])):
                    known[place, column] += fmpq(x * (face >= PLACES), len(faces))
        return [[Fraction(str(x)) for x in row] for row in matrix.solve(known).tolist()]

    def deviations(self, strategy, side):
        others = [place for place in range(PLACES) if self.sides[place] != side]
        return [s for s in self.strategies if all(s[at] == strategy[at] for at in others)]

    def best_means(self, sign):
        """For a lone player, from each place where some strategy is sure to end."""
        rows = [(at, row) for s in self.strategies for at, row in enumerate(self.outcome(s))]
        best = {at: sign * PRIZES[at] for at in range(PLACES, PLACES + 3)}
        for place, (ends, _, mean) in rows:
            if ends == 1:
                best[place] = max(best.get(place, sign * mean), sign * mean)
        return best

    def is_unbounded(self, sign):
        """Whether one more move could beat the best of all strategies that have no memory."""
        best = self.best_means(sign)
        return any(
            sign * gain + sum(Fraction(best[face], len(faces)) for face in faces) > best[place]
            for place in self.reachable() & best.keys()
            for gain, faces in zip(self.gains[place], self.moves[place], strict=True)
            if best.keys() >= set(faces)
        )

    def reachable(self):
        found = {0}
        for _ in range(PLACES):
            found |= {to for at in found for faces in self.moves[at] for to in faces if to < PLACES}
        return found


@cache
def rules():
    board = Board(0, 1)
    return Rules(
        {"sides": board.sides, "moves": board.moves, "gains": board.gains, "prizes": PRIZES},
        setup="at = 0\ngained = 0",
        turn="""
            move = choose(range(len(moves[at])), side=sides[at])
            gained += gains[at][move]
            at = d(moves[at][move])
            """,
        until=f"at >= {PLACES}",
        win=f"probability(at == {PLACES})",
        prize="mean(gained + prizes[at])",
        maximize="win",
    ).game


def refuse_fractions(chain, attempt, most_bits):
    raise ArithmeticBudgetError


@pytest.fixture(params=["fractions", "sweeps", "lu", "compiled sweeps", "compiled fractions"])
def solve(request, monkeypatch):
    """Gives a board's answer and its strategy, by one method."""
    if "fractions" not in request.param:
        monkeypatch.setattr(optimum, "exact_values", refuse_fractions)
    if request.param == "lu":
        for module in (optimum, answer):
            monkeypatch.setattr(module, "Patience", lambda *a, **_: Patience(*a, may_sweep=False))

    def solved(board, question, sign):
        point = {"sides": board.sides, "moves": board.moves, "gains": board.gains, "prizes": PRIZES}
        game, is_compiled = rules(), "compiled" in request.param
        asked = game.questions[question]
        best = best_play(game.program, asked, sign > 0, point, Limits(), is_compiled)
        assert (best.exact.method == "fraction") == ("fractions" in request.param)
        (decisions,) = best.strategy.decisions
        taken = dict(zip(decisions.keys[:, 0].tolist(), decisions.choices.tolist(), strict=True))
        assert taken.keys() == board.reachable()
        return best.exact, tuple(taken.get(place, 0) for place in range(PLACES))

    return solved


def check_value(exact, truth):
    row = exact.rows[()]
    if exact.method == "fraction":
        assert Fraction(row.fraction) == truth
    else:
        assert abs(Fraction(row.value) - truth) <= row.error <= 1e-10


@pytest.mark.parametrize("sides", [1, 2])
def test_probabilities(solve, sides):
    for seed, sign in product(range(GAMES), (1, -1)):
        board = Board(seed, sides)
        exact, found = solve(board, "win", sign)
        is_alone = not any(board.sides[place] for place in board.reachable())

        def chance(strategy, board=board, must_end=is_alone and sign < 0):
            ends, wins, _ = board.outcome(strategy)[0]
            return wins + (1 - ends) * must_end

        def assured(strategy, side, board=board, sign=sign):
            replies = [sign * chance(reply) for reply in board.deviations(strategy, 1 - side)]
            return sign * (max if side else min)(replies)

        truth = sign * max(sign * assured(strategy, 0) for strategy in board.strategies)
        check_value(exact, truth)
        assert assured(found, 0) == truth == assured(found, 1), seed
        ends = board.outcome(found)[0][0]
        assert ("never end" in exact.note) == (ends < 1), seed
        if is_alone:
            best = (s for s in board.strategies if chance(s) == truth)
            assert (ends == 1) == any(board.outcome(s)[0][0] == 1 for s in best), seed


@pytest.mark.parametrize("sides", [1, 2])
def test_means(solve, sides):
    for seed, sign in product(range(GAMES), (1, -1)):
        board = Board(seed, sides)
        try:
            exact, found = solve(board, "prize", sign)
        except GameError as error:
            if 0 not in board.best_means(sign):
                assert "sure to end" in error.message, seed
            else:
                assert "no best value" in error.message, seed
                assert board.is_unbounded(1 if "as high" in error.message else -1), seed
            continue
        ends, _, mean = board.outcome(found)[0]
        assert ends == 1, seed
        check_value(exact, mean)
        for side, way in ((0, sign), (1, -sign)):
            rows = (board.outcome(other)[0] for other in board.deviations(found, side))
            assert all(way * other <= way * mean for ends, _, other in rows if ends == 1), seed
