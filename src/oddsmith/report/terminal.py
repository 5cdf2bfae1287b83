"""Tables and exact numbers as plain text."""

from decimal import Context, Decimal
from fractions import Fraction

from oddsmith.questions.answers import ExactRow

_WIDEST = 60  # A longer cell pushes its own row along, and not the whole column.
_DIGITS = 10
_FLOAT_DIGITS = 15
_LONGEST_FRACTION = 60


def aligned(rows: list[list[str]]) -> list[str]:
    """The rows as lines, with their columns lined up."""
    widths = [min(_WIDEST, max(map(len, column))) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def exact_text(row: ExactRow) -> str:
    """The answer as a decimal, and then its fraction if that is short, or else its error."""
    if row.fraction is None:
        text = _decimal(Decimal(row.value), _FLOAT_DIGITS)
    else:
        top, bottom = Fraction(row.fraction).as_integer_ratio()
        text = _decimal(Context(2 * _LONGEST_FRACTION).divide(top, bottom), _LONGEST_FRACTION)
        if bottom > 1 and len(row.fraction) <= _LONGEST_FRACTION:
            return f"{text} = {row.fraction}"
    return f"{text} (to within {row.error:.1g})" if row.error else text


def _decimal(value: Decimal, most: int) -> str:
    """Ten significant digits, or the whole part and two decimals if `most` digits allow it."""
    if not value.is_finite():
        return str(float(value))
    whole = value.adjusted() + 1
    digits = min(most, max(_DIGITS, whole + 2)) if whole <= most else _DIGITS
    rounded = Context(digits).normalize(value)
    if -4 <= rounded.adjusted() < most:
        return f"{rounded:f}"
    mantissa, exponent = f"{rounded:e}".split("e")
    return f"{mantissa}e{int(exponent):+03}"
