"""The games in tests/data/cases/language, against the answers worked out for them."""

from dataclasses import replace
from fractions import Fraction

import pytest
from cases import case, check_answers

from oddsmith.frontend.syntax import Code
from oddsmith.report.paths import probability_tree

WITHOUT_VARIANTS = "attrition bits deck-builder first-ace loot notation tuesday two-hands"


@pytest.mark.parametrize("name", WITHOUT_VARIANTS.split())
def test_a_case_has_its_known_answers(name):
    check_answers("language", name, case("language", name).solve())


def test_a_game_with_a_pile_has_a_probability_tree():
    experiment = case("language", "first-ace").experiment
    deck = Code('deck = {"ace": 1, "other": 2}\ncard = "other"')
    text = replace(experiment.text, rules=experiment.text.rules | {"setup": deck})
    tree = probability_tree(replace(experiment, text=text))
    assert [leaf.chance for leaf in tree.leaves] == [Fraction(1, 3)] * 3
