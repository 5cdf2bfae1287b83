"""The benchmark games as a careful user writes them, with constants baked in and early exits.

Each fills the columns that the experiment records, in an array that it is given.
"""

import numpy as np
from numba import njit

JUMPS = {1: 38, 4: 14, 9: 31, 21: 42, 28: 84, 36: 44, 51: 67, 71: 91, 80: 100, 16: 6}
JUMPS |= {47: 26, 49: 11, 56: 53, 62: 19, 64: 60, 87: 24, 93: 73, 95: 75, 98: 78}
BOARD = np.array([JUMPS.get(square, square) for square in range(101)])


@njit(inline="always")
def die(rng, sides):
    return int(rng.random() * sides) + 1  # several times faster in Numba than rng.integers


@njit
def stairs(rng, out):
    for trial in range(out.shape[1]):
        step = 0
        for _ in range(100):
            roll = die(rng, 6)
            if roll <= 2:
                step = max(0, step - 1)
            elif roll < 6:
                step += 1
            else:
                step += die(rng, 6)
            if rng.random() < 0.001:
                step = 0
        out[0, trial] = step


def stairs_in_numpy(rng, out, block=20_000):
    for first in range(0, out.shape[1], block):
        step = np.zeros(size := min(block, out.shape[1] - first), np.int32)
        for _ in range(100):
            roll, second = rng.integers(1, 7, (2, size), dtype=np.int32)
            step = np.maximum(0, step + np.where(roll <= 2, -1, np.where(roll < 6, 1, second)))
            step[rng.random(size) < 0.001] = 0
        out[0, first : first + size] = step


@njit
def advantage(rng, out):
    for trial in range(out.shape[1]):
        first, second = die(rng, 20), die(rng, 20)
        out[0, trial], out[1, trial] = first, second
        out[2, trial], out[3, trial] = max(first, second), min(first, second)


@njit
def ability_score(rng, out):
    for trial in range(out.shape[1]):
        a, b, c, d = die(rng, 6), die(rng, 6), die(rng, 6), die(rng, 6)
        out[0, trial] = a + b + c + d - min(a, b, c, d)


@njit
def birthday(rng, out):
    last_seen = np.full(366, -1)
    for trial in range(out.shape[1]):
        shared = False
        for _ in range(20):
            day = die(rng, 365)
            if last_seen[day] == trial:
                shared = True
                break
            last_seen[day] = trial
        out[0, trial] = shared


@njit
def craps(rng, out):
    for trial in range(out.shape[1]):
        total, turns, point = die(rng, 6) + die(rng, 6), 1, 0
        won = total == 7 or total == 11
        if not (won or total == 2 or total == 3 or total == 12):
            point = total
            while True:
                total = die(rng, 6) + die(rng, 6)
                turns += 1
                if total == point or total == 7:
                    break
            won = total == point
        out[0, trial], out[1, trial], out[2, trial] = turns, point, won


@njit
def chutes(rng, out):
    for trial in range(out.shape[1]):
        square = turns = 0
        while square != 100:
            landing = square + die(rng, 6)
            if landing <= 100:
                square = BOARD[landing]
            turns += 1
        out[0, trial], out[1, trial] = turns, square


@njit
def pig(rng, out):
    for trial in range(out.shape[1]):
        score = turns = 0
        while score < 100:
            pot = 0
            while pot < 20 and score + pot < 100:
                roll = die(rng, 6)
                if roll == 1:
                    pot = 0
                    break
                pot += roll
            score += pot
            turns += 1
        out[0, trial], out[1, trial] = turns, score


@njit
def deck_builder(rng, out):
    for trial in range(out.shape[1]):
        copper, silver, estate = 7, 0, 3
        old_copper = old_silver = old_estate = coins = 0
        for _ in range(6):
            coppers = silvers = estates = 0
            for _ in range(5):
                if copper + silver + estate == 0:
                    copper, silver, estate = old_copper, old_silver, old_estate
                    old_copper = old_silver = old_estate = 0
                ticket = die(rng, copper + silver + estate)
                if ticket <= copper:
                    copper, coppers = copper - 1, coppers + 1
                elif ticket <= copper + silver:
                    silver, silvers = silver - 1, silvers + 1
                else:
                    estate, estates = estate - 1, estates + 1
            coins = coppers + 2 * silvers
            old_copper += coppers
            old_silver += silvers + (coins >= 3)
            old_estate += estates
        out[0, trial], out[1, trial], out[2, trial] = copper, silver, estate
        out[3, trial], out[4, trial], out[5, trial] = old_copper, old_silver, old_estate
        out[6, trial] = coins
