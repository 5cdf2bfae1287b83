"""Games and models with cycles, against a dense linear solve."""

import random
from collections import Counter
from fractions import Fraction

import pytest
from flint import fmpq, fmpq_mat
from generated import PARAMS, generate
from helpers import Rules
from test_generated_games import MORE, EveryPath

from oddsmith.exact.attempt import Attempt
from oddsmith.exact.model import ENDLESS, Choice, Exit, Model
from oddsmith.exact.solvers.method import (
    Eliminate,
    Iterate,
    Query,
    Step,
    choose_method,
    solve_model,
)
from oddsmith.ir.interpreter import Interpreter
from oddsmith.limits import Limits


def dense_moments(rows, rewards):
    """By exit, the mean of 1, R and R ** 2 on the paths from the first state that end there.

    `rows` has each state's chances by target. A target that has no row is an exit.
    """
    exits = list({target: None for row in rows.values() for target in row if target not in rows})

    def matrix(columns, entry):
        return fmpq_mat([[entry(state, column) for column in columns] for state in rows])

    stay, leave = (matrix(part, lambda s, t: rows[s].get(t, 0)) for part in (rows, exits))
    reward = matrix(rows, lambda s, t: rewards[s] * (s == t))
    system = matrix(rows, lambda s, t: int(s == t)) - stay
    chance = system.solve(leave)
    first = system.solve(reward * chance)
    second = system.solve(reward * reward * chance + 2 * reward * stay * first)
    return [{way: sums[0, at] for at, way in enumerate(exits)} for sums in (chance, first, second)]


def model_of(rows, rewards):
    def expand(model, state):
        states = {t: p for t, p in rows[state].items() if t in rows}
        exits = {t: p for t, p in rows[state].items() if t not in rows}
        return (Choice(model.numbered(states, exits), rewards[state]),)

    return Model(expand)


def random_chain(seed, size):
    """Each state can reach the next, and the last can leave."""
    rng, rows = random.Random(seed), {}
    nodes = [*((n,) for n in range(size)), Exit(1), Exit(2)]
    for at in range(size):
        ways = Counter([nodes[at + 1], *rng.choices(nodes, k=rng.randint(0, 4))])
        rows[at,] = {target: fmpq(count, ways.total()) for target, count in ways.items()}
    return rows, {state: rng.randint(0, 3) for state in rows}


def without_zeros(weights):
    return {key: weight for key, weight in weights.items() if weight}


@pytest.mark.parametrize("seed", range(40 * MORE))
def test_elimination_gives_the_moments_of_any_rewards(seed):
    chain, attempt = random_chain(seed, 1 + seed % 20), Attempt(Limits(), False, 72)
    solution = solve_model(model_of(*chain), {(0,): fmpq(1)}, Query(rewards=True), attempt, True)
    found = [*solution.exits, *solution.reward_sums]
    assert list(map(without_zeros, found)) == list(map(without_zeros, dense_moments(*chain)))


def test_a_closed_class_is_an_endless_game():
    half, one = fmpq(1, 2), fmpq(1)
    rows = {(0,): {(1,): half, Exit(1): half}, (1,): {(2,): one}, (2,): {(1,): half, (2,): half}}
    model, attempt = model_of(rows, dict.fromkeys(rows, 1)), Attempt(Limits(), False, 72)
    solution = solve_model(model, {(0,): one}, Query(), attempt, True)
    assert list(solution.exits) == [{Exit(1): half, Exit(ENDLESS): half}]


def line(length, back):
    """States in a row, from each of which a coin leads on or goes back to the first."""

    def expand(model, state):
        chances = {(0,): fmpq(1, 2)} if back else {}
        onward = 1 - sum(chances.values(), fmpq())
        if state[0] == length:
            return (Choice(model.numbered(chances, {Exit(1): onward}), 1),)
        return (Choice(model.numbered(chances | {(state[0] + 1,): onward}, {}), 1),)

    return Model(expand, may_be_infinite=length is None)


@pytest.mark.parametrize(
    ("length", "back", "query", "work", "method"),
    [
        (9, True, Query(steps=5), 10**6, Step),
        (9, True, Query(), 10**6, Eliminate),
        (9, True, Query(), 10, Iterate),
        (9, True, Query(by_step=True), 10**6, Iterate),
        (9, False, Query(by_step=True), 10**6, Step),
        (None, True, Query(), 10**6, Iterate),
    ],
)
def test_the_choice_of_method(length, back, query, work, method):
    attempt = Attempt(Limits(solver_work=work), False, 72)
    assert type(choose_method(line(length, back), {(0,): fmpq(1)}, query, attempt)) is method


def test_a_game_too_dense_to_eliminate_is_iterated():
    """Random jumps fill the matrix in. Each turn ends the game with chance 1/4, whatever x is."""
    rng = random.Random(1)
    jumps = tuple(tuple(rng.randrange(700) for _ in range(5)) for _ in range(700))
    solved = Rules(
        {"jumps": jumps},
        Limits(solver_work=600_000),
        setup="x = 0\nstop = False",
        turn="x = d(jumps[x])\nstop = chance(1 / 4)",
        until="stop",
        q="probability(x < 350)",
    ).solved()["q"]
    chances, truth = {0: 1.0}, 0.0
    for _ in range(140):
        after = Counter()
        for x, chance in chances.items():
            for target in jumps[x]:
                after[target] += chance / 5
        truth += sum(chance for x, chance in after.items() if x < 350) / 4
        chances = {x: chance * 3 / 4 for x, chance in after.items()}
    assert solved.method == "float"
    assert solved.rows[()].value == pytest.approx(truth, rel=1e-12)
    assert solved.rows[()].error < 1e-11


START = {"a0": 1, "b0": 0, "flag0": False, "tag0": "blue", "xs0": (1, 0, 1)}
SETUP = "a = a0\nb = b0\nflag = flag0\ntag = tag0\nxs = xs0\nstop = False"
WRAP = "\na = a % 3\nb = b % 2\nxs = [xs[0] % 2, xs[1] % 2, 1]\nstop = chance((1 + a) / 5)"


def chain_by_brute_force(texts, most):
    """The rows of the game's chain, from every path of one turn. None if they are too many."""
    rules = Rules(PARAMS | START, **texts, repeat=1)
    rows, pending = {}, [tuple(START.values())]
    while pending:
        stream, row = EveryPath(), rows.setdefault(state := pending.pop(), Counter())
        point = PARAMS | dict(zip(START, state, strict=True))
        interpreter = Interpreter(rules.game.program, point, rules.limits, stream)
        while True:
            if (most := most - 1) < 0:
                return None
            *after, stop = interpreter.play(0)[1].values()
            target = ("end", *after[:3]) if stop else tuple(after)
            if not stop and target not in rows and target not in pending:
                pending.append(target)
            row[target] += fmpq(*stream.probability.as_integer_ratio())
            if not stream.advance():
                break
    return rows


def test_generated_games_with_cycles():
    compared = 0
    for seed in range(50 * MORE):
        texts = generate(seed, size=3, draws=2, turns=1)
        texts = {"functions": texts["functions"], "setup": SETUP, "turn": texts["turn"] + WRAP}
        if "turns" in texts["turn"] or not (rows := chain_by_brute_force(texts, most=500)):
            continue
        compared += len(rows) > 1
        chance, first, second = dense_moments(rows, dict.fromkeys(rows, 1))
        ends, lengths, spread = (
            Rules(
                PARAMS | START,
                **texts,
                until="stop",
                ends="distribution(a, b, flag)",
                lengths="mean(turns, by=(a, b, flag))",
                spread="std(turns)",
            )
            .solved()
            .values()
        )
        assert {key: row.fraction for key, row in ends.rows.items()} == {
            way[1:]: str(p) for way, p in chance.items()
        }, seed
        assert {key: row.fraction for key, row in lengths.rows.items()} == {
            way[1:]: str(first[way] / p) for way, p in chance.items()
        }, seed
        variance = Fraction(str(sum(second.values()) - sum(first.values()) ** 2))
        assert spread.rows[()].value ** 2 == pytest.approx(variance, rel=1e-14), seed
    assert compared >= 15 * MORE
