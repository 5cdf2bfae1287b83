"""Best play against Storm on the same games, and the cost of Pig for two.

Times are CPU time to build and solve the model, with the kernels already in the cache. Oddsmith's
include the strategy, and Storm's a scheduler. In a row both give the same kind of answer: a sound
float, for which Storm is asked for 1e-9, or a fraction.
"""

import os
import tempfile
from functools import partial
from pathlib import Path

import oddsmith
from benchmarks.measure import best_seconds, row
from benchmarks.storm import in_fresh_process, print_run
from oddsmith.exact.solve import solve_best_play

DUEL = Path(__file__).parents[1] / "tests" / "data" / "cases" / "best" / "pig-duel.yaml"
PIG_TURN = """
pot = 0
while True:
    die = d(6)
    if die == 1:
        pot = 0
        break
    pot += die
    if score + pot >= goal or choose(["roll", "hold"]) == "hold":
        break
score += pot
"""
CARDS_TURN = """
if choose(["draw", "stop"]) == "stop":
    stopped = True
elif chance(red / (red + black)):
    red -= 1
    gain += 1
else:
    black -= 1
    gain -= 1
"""
STAKE_TURN = """
stake = choose(range(1, min(fortune, goal - fortune) + 1))
fortune += stake if chance(0.4) else -stake
"""


def pig(goal):
    rolls = " + ".join(f"1/6: (pot'=min(pot+{face}, {goal}-score))" for face in range(2, 7))
    model = f"""
        module pig
          score: [0..{goal}]; pot: [0..{goal}];
          [roll] score+pot<{goal} -> 1/6: (pot'=0) + {rolls};
          [hold] pot>0 -> (score'=score+pot) & (pot'=0);
        endmodule
        rewards [roll] pot=0: 1; endrewards"""
    rules = {"setup": "score = 0", "turn": PIG_TURN, "until": "score >= goal"}
    return rules, "minimize", "mean(turns)", model, f"Rmin=? [F score>={goal}]"


def cards(goal):
    """Storm's rewards cannot be negative, so there the gain is paid on stopping."""
    model = f"""
        module cards
          red: [0..{goal}] init {goal}; black: [0..{goal}] init {goal}; stopped: bool;
          [draw] !stopped & red+black>0 ->
            red/(red+black): (red'=red-1) + black/(red+black): (black'=black-1);
          [stop] !stopped -> (stopped'=true) & (red'=0) & (black'=0);
        endmodule
        rewards [stop] black>red: black-red; endrewards"""
    setup = "red = goal\nblack = goal\ngain = 0\nstopped = False"
    rules = {"setup": setup, "turn": CARDS_TURN, "until": "stopped or red + black == 0"}
    return rules, "maximize", "mean(gain)", model, "Rmax=? [F stopped]"


def stakes(goal):
    bets = "\n".join(
        f"[] f>={x} & f<={goal - x} -> 0.4: (f'=f+{x}) + 0.6: (f'=f-{x});"
        for x in range(1, goal // 2 + 1)
    )
    model = f"module stakes f: [0..{goal}] init {goal // 5 + 1};\n{bets}\nendmodule"
    until = "fortune == 0 or fortune == goal"
    rules = {"setup": "fortune = goal // 5 + 1", "turn": STAKE_TURN, "until": until}
    return rules, "maximize", "probability(fortune == goal)", model, f"Pmax=? [F f={goal}]"


GAMES = {
    "Pig alone to {}": (pig, (100, 1000)),
    "stop at the best time in {} red and as many black cards": (cards, (700,)),
    "stake up to {}": (stakes, (2000,)),
}


def by_storm(text, formula, is_exact=False):
    import stormpy  # Its memory must not count against Pig for two.

    with tempfile.NamedTemporaryFile("w", suffix=".prism") as file:
        file.write(f"mdp\n{text}")
        file.flush()
        program = stormpy.parse_prism_program(file.name)
    (asked,) = stormpy.parse_properties(formula, program)
    model = stormpy.build_model[stormpy.Rational if is_exact else float](program, [asked])
    settings = stormpy.Environment()
    if not is_exact:
        settings.solver().force_soundness = True
        settings.solver().min_max().precision = stormpy.Rational("1/1000000000")
    result = stormpy.model_checking(model, asked, extract_scheduler=True, environment=settings)
    return result[model.initial_states[0]].value, model.nr_transitions


def by_oddsmith(experiment, in_floats=False):
    point = experiment.baseline
    game = experiment.game(point)
    best = solve_best_play(game.program, game.objective, point, experiment.limits, in_floats)
    return best.exact.rows[()]


def compare(name, experiment, model, formula):
    """Where Oddsmith finds a fraction, it is timed both with and without that."""
    ours, theirs = partial(by_oddsmith, experiment), partial(by_storm, model, formula)
    found, (value, transitions) = ours(), theirs()
    rows = {"sound float": (ours, theirs)}
    if found.fraction:
        assert found.fraction == str(theirs(is_exact=True)[0])
        found = ours(in_floats=True)
        rows = {
            "sound float": (partial(ours, in_floats=True), theirs),
            "fraction": (ours, partial(theirs, is_exact=True)),
        }
    assert abs(found.value - value) < 1e-8 * value, (found.value, value)
    assert found.error < 1e-9 * value
    for answer, works in rows.items():
        seconds = best_seconds(*works, rounds=5)
        times = (f"{time:.3f} s" for time in seconds)
        row(name, answer, f"{transitions:,}", *times, f"{seconds[1] / seconds[0]:.2f}")


def pig_for_two():
    """In a process of its own, first with an empty kernel cache."""
    row("Pig for two to 100", "CPU time", "peak memory")
    row(*["---"] * 3)
    with tempfile.TemporaryDirectory() as cache:
        for name in ("compiling first", "from the kernel cache"):
            environment = os.environ | {"ODDSMITH_CACHE": cache}
            run = in_fresh_process("benchmarks.best_play", environment=environment)
            assert abs(run["value"] - 0.530592725273747) < 1e-12
            row(name, f"{run['seconds']:.1f} s", f"{run['peak_mb']:.0f} MB")


def main():
    row("game", "answer", "Storm's transitions", "Oddsmith", "Storm", "Storm / Oddsmith")
    row(*["---"] * 6)
    for name, (written, goals) in GAMES.items():
        for goal in goals:
            rules, aim, question, model, formula = written(goal)
            game = oddsmith.game(
                params={"goal": goal}, questions={"best": question}, **rules, **{aim: "best"}
            )
            compare(name.format(goal), game.experiment, model, formula)
    print()
    pig_for_two()


if __name__ == "__main__":
    print_run(0, value=by_oddsmith(oddsmith.game(DUEL).experiment).value)
