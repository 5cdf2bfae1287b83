"""Numbers and answers are written with honest digits."""

from fractions import Fraction

import pytest

from oddsmith.report.answers import sentence
from oddsmith.report.digits import number, percent, with_interval


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0"),
        (10.5, "10.5"),
        (13.825, "13.82"),
        (2.00001, "2.000"),
        (-0.25, "−0.25"),
        (1234567.8, "1,234,568"),
        (1.23456e-23, "1.235 × 10⁻²³"),
        (Fraction(1, 10**400), "10⁻⁴⁰⁰"),
    ],
)
def test_number(value, text):
    assert number(value) == text


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0, "0%"),
        (1, "100%"),
        (Fraction(91, 216), "42.13%"),
        (0.999996, "99.9996%"),
        (1 - Fraction(1, 10**30), "1 − 10⁻³⁰"),
        (1e-23, "10⁻²³"),
    ],
)
def test_only_certainty_and_impossibility_are_written_as_such(value, text):
    assert percent(value) == text


def test_an_estimate_has_the_digits_of_its_interval():
    assert with_interval(0.77712, 0.77597, 0.77827, True) == "77.7% (77.6 to 77.8)"
    assert with_interval(0.78, 0.689, 0.85, True) == "78% (69 to 85)"
    assert with_interval(-3.14159, -3.17, -3.11, False) == "−3.14 (−3.17 to −3.11)"
    assert with_interval(5, float("nan"), float("nan"), False) == "5"


ROW = {
    "trials": 500_000,
    "matched": 500_000,
    "estimate": 0.77712,
    "ci_low": 0.77597,
    "ci_high": 0.77827,
    "exact": 0.776712,
    "exact_fraction": None,
    "exact_error": 1e-15,
}
SIMULATED = "simulated 77.7% (77.6 to 77.8) in"
UNSEEN = {"estimate": 0.0, "ci_low": 0.0, "ci_high": 7.7e-6}


@pytest.mark.parametrize(
    ("changes", "text"),
    [
        ({}, f"77.67% exactly; {SIMULATED} 500,000 games"),
        ({"exact": None}, f"no exact value; {SIMULATED} 500,000 games"),
        ({"exact_error": 0.002}, f"calculated as 77.67% ± 0.2%; {SIMULATED} 500,000 games"),
        (
            {"matched": 1000, "exact_fraction": "7/9"},
            f"77.78% exactly (7/9); {SIMULATED} the 1,000 of 500,000 games that met the condition",
        ),
        (
            UNSEEN | {"exact": 1e-23, "exact_error": 1e-35},
            "10⁻²³ exactly; possible, but never seen in 500,000 games",
        ),
        (UNSEEN | {"exact": 0.0, "exact_fraction": "0"}, "0% exactly; never seen in 500,000 games"),
        (
            UNSEEN | {"exact": 0.0, "exact_method": "fraction"},
            "calculated as less than 10⁻³⁰⁸; possible, but never seen in 500,000 games",
        ),
        (
            UNSEEN | {"exact": None},
            "no exact value; never seen in 500,000 games, so likely below 0.00077%",
        ),
    ],
)
def test_sentence(changes, text):
    assert sentence(ROW | changes, True) == text
