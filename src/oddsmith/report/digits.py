"""Writes numbers with the digits that they deserve."""

import math
from decimal import Decimal
from fractions import Fraction

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_LEAST_PERCENTAGE = 1e-6  # a smaller probability is written as a power of ten


def _decimal(value: float | Fraction) -> Decimal:
    if isinstance(value, Fraction):
        return Decimal(value.numerator) / Decimal(value.denominator)
    return Decimal(repr(float(value)))


def fixed(value: float | Decimal, places: int) -> str:
    text = f"{value:,.{max(places, 0)}f}"
    return text.lstrip("-") if not text.strip("-0.,") else text.replace("-", "−")


def number(value: float | Fraction, digits: int = 4) -> str:
    """So many significant digits, though the whole part of an everyday number is kept."""
    precise = _decimal(value)
    if not precise.is_finite():
        return "beyond 10³⁰⁸" if precise > 0 else "beyond −10³⁰⁸"
    if precise and not -6 < precise.adjusted() < 15:
        mantissa, exponent = f"{precise:.{digits - 1}e}".split("e")
        power = "10" + str(int(exponent)).translate(_SUPERSCRIPTS)
        mantissa = _without_zeros(mantissa).replace("-", "−")
        return power if mantissa == "1" else f"{mantissa} × {power}"
    text = fixed(precise, digits - 1 - precise.adjusted())
    return _without_zeros(text) if abs(precise - _plain(text)) * 10**12 <= abs(precise) else text


def _plain(text: str) -> Decimal:
    return Decimal(text.replace(",", "").replace("−", "-"))


def _without_zeros(text: str) -> str:
    return text.rstrip("0").rstrip(".") if "." in text else text


def percent(value: float | Fraction, digits: int = 4) -> str:
    """A probability. Only a certainty is written as 100%, and only an impossibility as 0%."""
    if value and -_LEAST_PERCENTAGE < value < _LEAST_PERCENTAGE:
        return number(value, digits)
    if 0 < 1 - value < _LEAST_PERCENTAGE:
        return f"1 − {number(1 - value, 2)}"
    if 0 < 1 - value < 0.01:
        digits = max(digits, 1 - _decimal(1 - value).adjusted())
    return number(float(100 * _decimal(value)), digits) + "%"


def amount(value: float | Fraction, is_probability: bool, digits: int = 4) -> str:
    return percent(value, digits) if is_probability else number(value, digits)


def with_interval(estimate: float, low: float, high: float, is_probability: bool) -> str:
    """An estimate and its interval, rounded where the interval's half-width has its first digit."""
    half = (high - low) / 2
    half = 0 if half < 2e-15 * abs(estimate) else half  # as between roundings of one real
    if not (math.isfinite(half) and half > 0):
        return amount(estimate, is_probability, 6 if half == 0 else 4)
    scale, unit = (100, "%") if is_probability else (1, "")
    places = -math.floor(math.log10(half * scale))
    if places > 12 or abs(estimate) >= 1e15:
        digits = min(15, max(2, _decimal(estimate).adjusted() + places + 1))
        return "{} ({} to {})".format(*(number(x, digits) for x in (estimate, low, high)))
    while is_probability and 0 < estimate < 1 and round(estimate * 100, max(places, 0)) in (0, 100):
        places += 1
    middle, first, last = (fixed(x * scale, places) for x in (estimate, low, high))
    return f"{middle}{unit} ({first} to {last})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
