"""A seed keeps its rolls for ever: none of these numbers may ever change."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import ROOT, Rules

from oddsmith.experiment.plan import recipe_of
from oddsmith.experiment.project import Project
from oddsmith.ir.interpreter import Interpreter
from oddsmith.simulate.player import Player
from oddsmith.simulate.stream import TrialStream, open_stream


@pytest.fixture(scope="module")
def stairs():
    experiment = Project(ROOT).load("stairs")
    return recipe_of(experiment, experiment.baseline)


def final_steps(recipe, seed, first, count):
    return np.concatenate([b.state[0].copy() for b in Player(recipe, seed).outcomes(first, count)])


def interpreted_steps(recipe, seed, trials):
    interpreter = Interpreter(
        recipe.program, recipe.params, recipe.limits, open_stream(recipe.rng, seed)
    )
    return [interpreter.play(trial)[1]["step"] for trial in trials]


@pytest.mark.parametrize(
    ("seed", "trial", "words", "step"),
    [
        (123, 0, [0xB367FF3DB2051F5E, 0x1968F1F314EDC365], 78),
        (123, 1, [0x7818A0FA800669ED, 0x7105E0A78DFC9C2B], 96),
        (0, 0, [0x40CAE56FA58D9E4E, 0x3E8B369F47ECF2ED], 101),
        (2**63 - 1, 10**12, [0xB23A97CF544AF52A, 0x2E8BF799B8285347], 85),
    ],
)
def test_known_answers(stairs, seed, trial, words, step):
    stream = TrialStream(seed)
    stream.start(trial)
    assert [stream.word(), stream.word()] == words
    assert interpreted_steps(stairs, seed, [trial]) == [step]
    assert final_steps(stairs, seed, trial, 1).tolist() == [step]


def test_the_first_ten_thousand_staircases(stairs):
    steps = final_steps(stairs, 123, 0, 10_000)
    assert ((steps >= 60).sum(), steps.sum()) == (7666, 716_011)
    assert steps[:1000].tolist() == interpreted_steps(stairs, 123, range(1000))


def test_a_trial_does_not_depend_on_where_its_shard_starts(stairs):
    assert (final_steps(stairs, 1, 131_069, 11) == final_steps(stairs, 1, 0, 131_080)[-11:]).all()


@pytest.mark.parametrize("seed", [0, 1, 2**32 - 1, 0x5DEECE66D1234567, 2**63 - 1])
def test_kernels_take_the_words_of_numpy(seed):
    rules = Rules(setup="\n".join(f"{name} = d(2**32 - 1)" for name in "abcd"))
    for first in (0, 2**32 - 37, 10**15):
        assert rules.compiled(seed, 75, first) == rules.interpreted(seed, 75, first)
        assert rules.player.interpreted == 0


def test_neighbouring_seeds_and_trials_are_different_games():
    streams = TrialStream(1), TrialStream(2)
    streams[0].start(1)
    streams[1].start(0)
    assert not {streams[0].word() for _ in range(200)} & {streams[1].word() for _ in range(200)}


def test_the_legacy_stream_is_that_of_numpy_scripts(stairs):
    legacy = replace(stairs, rng="numpy-legacy")
    steps = final_steps(legacy, 123, 0, 10_000)
    assert (steps >= 60).sum() == 7814
    assert steps[:5].tolist() == interpreted_steps(legacy, 123, range(5)) == [70, 94, 82, 66, 107]


def test_the_key_of_a_game_never_changes(stairs):
    assert stairs.key == "7b26b518285706a230fd2783"


def test_a_key_has_the_params_that_the_rules_name_and_no_others():
    game = Rules(
        {"spare": 1, "level": 1, "sides": 6},
        functions="def throw(unused):\n    return d(sides)",
        setup="x = False\nx += throw(spare)",
        q="quantile(x, level)",
    ).game
    assert game.rule_params == {"spare", "sides"}
