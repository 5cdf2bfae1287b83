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
from oddsmith.language.game import GameText, check_game
from oddsmith.language.syntax import Code
from oddsmith.limits import Limits

GIVE_UP_SECONDS = 25
ROUNDS = 3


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


def ours(text, types, point):
    exact = solve(check_game(text, types, point, Limits()), point, Limits())["q"]
    return Fraction(exact.rows[()].fraction)


def in_fresh_process(work, *args):
    """The CPU time and the answer, or None if it takes too long."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def timed():
        start = time.process_time()
        answer = work(*args)
        sender.send((time.process_time() - start, answer))

    process = context.Process(target=timed)
    gc.freeze()  # or the child's first collection copies every page of this process
    process.start()
    sender.close()
    result = receiver.recv() if receiver.poll(GIVE_UP_SECONDS) else None
    process.kill()
    process.join()
    return result


def main():
    row("question", "Oddsmith, s", "icepool, s", "ratio")
    for name, (game, peer) in cases().items():
        seconds, answer = min(in_fresh_process(ours, *game) for _ in range(ROUNDS))
        if (first := in_fresh_process(peer)) is None:
            row(name, f"{seconds:.4f}", f"over {GIVE_UP_SECONDS}", "")
            continue
        theirs, their_answer = min(
            [first, *(in_fresh_process(peer) or first for _ in range(ROUNDS - 1))]
        )
        assert answer == their_answer, name
        row(name, f"{seconds:.4f}", f"{theirs:.4f}", f"{theirs / seconds:.1f}x")
