"""The exact solver beside icepool. Both start with empty caches, and the answers must match."""

import gc
import multiprocessing
import time
from dataclasses import replace
from fractions import Fraction
from functools import cache

import icepool
from icepool import d

from benchmarks.measure import bundled_game, row
from oddsmith.exact.solve import solve
from oddsmith.frontend.game import GameText
from oddsmith.frontend.syntax import Code
from oddsmith.limits import Limits
from oddsmith.questions.game import check_game

GIVE_UP_SECONDS = 25
ROUNDS = 12


def bundled(name, question, **params):
    experiment = bundled_game(name, **params)
    text = replace(
        experiment.text, questions={"q": experiment.text.questions[question]}, formulas={}
    )
    return text, experiment.param_types, experiment.baseline


def written(question, **rules):
    return GameText({key: Code(text) for key, text in rules.items()}, {"q": Code(question)}), {}, {}


def stairs():
    move = d(6).map({1: -1, 2: -1, 3: 1, 4: 1, 5: 1, 6: d(6)})
    fall = icepool.coin(1, 1000)

    @cache
    def turn(step):
        return fall.if_else(0, (move + step).clip(0, None))

    return icepool.Die([0]).map(turn, repeat=100, star=False).probability(">=", 60)


def birthdays():
    """As a chain on the number of different days. As a pool, icepool needs seconds."""

    def child(days):
        return icepool.Die({-1: days, days + 1: 365 - days}) if days >= 0 else -1

    return icepool.Die([0]).map(child, repeat=23, star=False).probability(-1)


def risk():
    @cache
    def losses(attack, defence):
        pairs = min(attack, defence)
        wins = (
            d(6)
            .pool(attack)
            .highest(pairs)
            .sort_pair(">", d(6).pool(defence).highest(pairs))
            .size()
        )
        return wins.map(lambda won: (pairs - won, won))

    def battle(attackers, defenders):
        if not attackers or not defenders:
            return attackers, defenders
        lost = losses(min(3, attackers), min(2, defenders))
        return lost.map(lambda a, b: (attackers - a, defenders - b))

    return icepool.Die([(30, 30)]).map(battle, repeat=60).marginals[1].probability(0)


def ruin():
    bet = icepool.Die({1: 18, -1: 20})
    end = icepool.Die([500]).map(lambda bank: bank + bet if 0 < bank < 1000 else bank, repeat="inf")
    return end.probability(1000)


def totals():
    bits = (2 @ d(6)).map(lambda total: 1 << (total - 2))
    return icepool.mean_time_to_absorb(lambda seen: bits.map(lambda bit: seen | bit), 0)


def cases():
    collect = {
        "setup": "seen = [0] * 11",
        "turn": 'seen[roll("2d6") - 2] = 1',
        "until": "all(seen)",
    }
    return {
        "staircase, as a fraction": (bundled("stairs", "win"), stairs),
        "100d6kh50": (
            written("mean(x)", setup='x = roll("100d6kh50")'),
            lambda: d(6).highest(100, 50).mean(),
        ),
        "23 birthdays": (bundled("birthday", "match", children=23), birthdays),
        "Risk, 30 against 30": (bundled("risk", "conquest", armies=30), risk),
        "gambler's ruin to 1,000": (bundled("ruin", "doubled", goal=1000), ruin),
        "all eleven totals of 2d6": (written("mean(turns)", **collect), totals),
    }


def ours(game, point):
    return Fraction(solve(game, point, Limits())["q"].rows[()].fraction)


def warm_up():
    """Something else on both sides, so that neither pays for its first use of the process.

    Its weights pass 64 bits, as FLINT sets memory aside at its first large number.
    """
    rules = written(
        "mean(x)", setup="x = len(set(dice(2, 3)))", turn="x += chance(1e-12)", repeat="2"
    )
    ours(check_game(*rules, Limits()), {})
    d(3).map(lambda x: icepool.Die({x: 10**12 - 1, x + 1: 1}), repeat=2, star=False).probability(3)


def timed(name, side, sender):
    game, peer = cases()[name]
    checked = check_game(*game, Limits())  # as Python has already compiled the peer's code
    warm_up()
    gc.collect()  # or a collection of all that was imported may fall inside a short timing
    sender.send("ready")
    start = time.process_time()
    answer = ours(checked, game[2]) if side == "ours" else peer()
    sender.send((time.process_time() - start, answer))


def in_fresh_process(name, side):
    """The CPU time and the answer, or None if it takes too long."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=timed, args=(name, side, sender))
    process.start()
    sender.close()
    receiver.recv()
    result = receiver.recv() if receiver.poll(GIVE_UP_SECONDS) else None
    process.kill()
    process.join()
    return result


def best(name):
    """The quickest run of each side, taking turns. A side that is too slow is tried once."""
    runs = {"ours": [], "peer": []}
    for _ in range(ROUNDS):
        for side, results in runs.items():
            if None not in results:
                results.append(in_fresh_process(name, side))
    return (min(filter(None, results), default=None) for results in runs.values())


def main():
    row("question", "Oddsmith, s", "icepool, s", "ratio")
    for name in cases():
        (seconds, answer), theirs = best(name)
        if theirs is None:
            row(name, f"{seconds:.4f}", f"over {GIVE_UP_SECONDS}", "")
        else:
            assert answer == theirs[1], name
            row(name, f"{seconds:.4f}", f"{theirs[0]:.4f}", f"{theirs[0] / seconds:.1f}x")
