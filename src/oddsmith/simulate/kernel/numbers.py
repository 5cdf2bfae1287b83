"""Writes the operations on single numbers, whole or fractions."""

from oddsmith.simulate.kernel.writer import Code, Ratio, Single, Writer, as_ratio

COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}


def choose(w: Writer, condition: Code, yes: Single, no: Single) -> Single:
    if isinstance(yes, str) and isinstance(no, str):
        return w.select(condition, yes, no)
    a, b = as_ratio(yes), as_ratio(no)
    return Ratio(
        w.select(condition, a.numerator, b.numerator),
        w.select(condition, a.denominator, b.denominator),
    )


def _over_one_denominator(w: Writer, left: Single, right: Single) -> tuple[Code, Code]:
    a, b = as_ratio(left), as_ratio(right)
    return w.multiply(a.numerator, b.denominator), w.multiply(b.numerator, a.denominator)


def compare(w: Writer, name: str, left: Single, right: Single) -> Code:
    return w.call(COMPARISONS[name], *_over_one_denominator(w, left, right))


def _reduced(w: Writer, numerator: Code, denominator: Code) -> Single:
    return numerator if denominator == "1" else Ratio(*w.routine("reduced", numerator, denominator))


def binary(w: Writer, name: str, left: Single, right: Single) -> Single:
    a, b = as_ratio(left), as_ratio(right)
    if name in COMPARISONS:
        return compare(w, name, left, right)
    if name in ("min", "max"):
        return choose(w, compare(w, "<" if name == "min" else ">", left, right), left, right)
    if name in ("**", "comb"):
        return w.checked("power" if name == "**" else name, a.numerator, b.numerator)
    if name == "fraction**":
        return _power(w, a, b.numerator)
    if name == "*":
        numerator = w.multiply(a.numerator, b.numerator)
        return _reduced(w, numerator, w.multiply(a.denominator, b.denominator))
    x, y = _over_one_denominator(w, left, right)
    if name in ("/", "//", "%"):
        w.doubt(w.call("eq", y, "0"))
    if name == "/":
        return _reduced(w, x, y)
    if name == "//":
        return w.routine("divide", x, y)[0]
    numerator = (
        w.routine("divide", x, y)[1]
        if name == "%"
        else w.add(x, y, "add" if name == "+" else "sub")
    )
    return _reduced(w, numerator, w.multiply(a.denominator, b.denominator))


def _power(w: Writer, base: Ratio, exponent: Code) -> Single:
    size, inverts = (
        w.call("greatest", exponent, w.subtract("0", exponent)),
        w.call("lt", exponent, "0"),
    )
    top, bottom = (w.checked("power", part, size) for part in (base.numerator, base.denominator))
    return binary(w, "/", w.select(inverts, bottom, top), w.select(inverts, top, bottom))


def unary(w: Writer, name: str, operand: Single) -> Single:
    number = as_ratio(operand)
    top, bottom = number.numerator, number.denominator
    if name == "not":
        return w.negate(top)
    if name == "factorial":
        return w.checked(name, top)
    if name == "abs":
        size = w.call("greatest", top, w.subtract("0", top))
        return Ratio(size, bottom) if isinstance(operand, Ratio) else size
    assert name == "round", name
    floor, rest = w.routine("divide", top, bottom)
    past_half = w.call(
        "add", w.add(rest, rest), w.call("bit_and", floor, "1")
    )  # a tie goes to even
    return w.add(floor, w.call("gt", past_half, bottom))
