"""Chooses a histogram's edges: round numbers that no cell of its sketch straddles."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import count

from oddsmith.questions.sketch import Sketch

_USUAL_BINS = 50  # at most; the round width makes them as few as 20
_TAIL = 1000  # one trial in so many may lie in the wide bin at each end
_SKEW = 50  # with a tail this many times the median, bins grow in proportion
_ROUND = (1, 2, 5)


def usual_edges(sketch: Sketch, least: float, greatest: float) -> list[float]:
    """Equal bins for the bulk, and a wider one for a long tail. They reach both given ends."""
    n = int(sketch.counts.sum())
    low, high = sketch.ranked(1 + n // _TAIL)[0], sketch.ranked(n - n // _TAIL)[2]
    if least > 0 and high > _SKEW * sketch.ranked((n + 1) // 2)[2]:
        edges = _growing(Fraction(low), Fraction(high))
    else:
        reach = (high - low) / 2 or math.inf
        low = least if low - least <= reach else low
        high = greatest if greatest - high <= reach else high
        edges = _equal(Fraction(low), Fraction(high), sketch.cell_width(max(-low, high)))
    inner = list(map(_real, edges))
    return [least] * (least < inner[0]) + inner + [greatest] * (greatest > inner[-1])


def counted_edges(sketch: Sketch, least: float, greatest: float, bins: int) -> list[float]:
    """So many equal bins. Their width has two digits, unless the sketch is coarser."""
    low, high = Fraction(least), Fraction(greatest)
    unit = Fraction(10) ** (_decade((high - low or abs(low) or Fraction(1)) / bins) - 1)
    unit = max(unit, sketch.cell_width(max(-least, greatest)))
    start = _below(low, unit)
    width = _below((high - start) / bins, unit) + unit
    if _below(low, width) + bins * width > high:
        start = _below(low, width)
    return [_real(start + at * width) for at in range(bins + 1)]


def _equal(low: Fraction, high: Fraction, cell: Fraction) -> list[Fraction]:
    narrowest = (high - low) / _USUAL_BINS or (abs(low) or Fraction(1)) / 10
    width = next(w for w in _round_numbers(narrowest) if w >= narrowest and not w % cell)
    start = _below(low, width)
    return [start + at * width for at in range(2 + (_below(high, width) - start) // width)]


def _growing(low: Fraction, high: Fraction) -> list[Fraction]:
    first, last = _decade(low), _decade(high) + 1
    if len(_ROUND) * (last - first) <= _USUAL_BINS:
        numbers = _round_numbers(low)
        return [next(numbers) for _ in range(len(_ROUND) * (last - first) + 1)]
    stride = -(-(last - first) // _USUAL_BINS)
    return [Fraction(10) ** decade for decade in range(first, last + stride, stride)]


def _round_numbers(number: Fraction) -> Iterator[Fraction]:
    """From the power of ten at or below the number."""
    return (m * Fraction(10) ** decade for decade in count(_decade(number)) for m in _ROUND)


def _decade(number: Fraction) -> int:
    guess = len(str(number.numerator)) - len(str(number.denominator))
    return guess - (Fraction(10) ** guess > number)


def _below(number: Fraction, unit: Fraction) -> Fraction:
    """The multiple at or below. The real 0.3 is a little less than 3/10, but counts as it."""
    multiple = number // unit * unit
    return multiple + unit if _real(multiple + unit) == number else multiple


def _real(number: Fraction) -> float:
    largest = Fraction(math.nextafter(math.inf, 0))
    return float(max(-largest, min(number, largest)))
