"""Uses the API in a fresh process, alone and from threads, and checks that nothing changed."""

import csv
import decimal
import gc
import logging
import os
import pickle
import random
import signal
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import oddsmith

heavy = {"numpy", "pandas", "pyarrow", "numba", "matplotlib", "flint", "pydantic"}
assert not heavy & sys.modules.keys()
assert (sys.getrecursionlimit(), sys.get_int_max_str_digits()) == (1000, 4300)


def settings():
    import flint
    import matplotlib
    import numpy

    loggers = map(logging.getLogger, ("", "oddsmith"))
    return {
        "limits": (sys.getrecursionlimit(), sys.get_int_max_str_digits(), csv.field_size_limit()),
        "collector": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "flint": (flint.ctx.prec, flint.ctx.cap),
        "decimal": decimal.getcontext().prec,
        "matplotlib": {k: v for k, v in matplotlib.rcParams.copy().items() if k != "backend"},
        "backend": (matplotlib.get_backend(auto_select=False), "matplotlib.pyplot" in sys.modules),
        "logging": [(log.level, log.handlers[:], log.filters[:], log.propagate) for log in loggers],
        "warnings": (warnings.filters[:], warnings.showwarning),
        "environment": (dict(os.environ), os.getcwd(), os.listdir(), sys.path[:], sys.meta_path[:]),
        "hooks": (sys.excepthook, signal.getsignal(signal.SIGINT), threading.active_count()),
        "random": (random.getstate(), pickle.dumps(numpy.random.get_state()), numpy.geterr()),
        "modules": [name for name, module in sys.modules.copy().items() if is_made(name, module)],
    }


def is_made(name, module):
    """Whether it was put in `sys.modules` by hand, and not by an import."""
    return name.startswith("oddsmith") and getattr(module.__spec__, "name", None) != name


def use(sides):
    game = oddsmith.game(
        params={"sides": sides},
        setup="x = 0",
        turn="x += d(sides)",
        until="x >= 5",
        questions={"hit": "probability(x == 5)", "spread": "std(turns)"},
    )
    results = game.run(trials=100, seed=1)
    assert "<img" in game.replay(where="turns > 2")._repr_html_()
    assert len(results.outcomes()) == 100 and "hit" in repr(results)
    rare = oddsmith.game(
        setup="x = True",
        turn=f"x = x and chance(1 / {sides}000000)",
        repeat=800,
        questions={"all": "probability(x)"},
    )
    chance = rare.solve().exact("all")
    assert chance == Fraction(1, sides * 10**6) ** 800 and len(repr(chance)) > 4300
    try:
        game.solve(sides="six")
    except oddsmith.InputError:
        return results.exact("hit"), results.estimate("hit"), results.exact("spread")
    raise AssertionError("a label was taken for a number")


def check(before):
    after = settings()
    changed = {name: (before[name], after[name]) for name in before if before[name] != after[name]}
    assert not changed, changed


at_first = settings()
alone = use(4)
check(at_first)
interval = sys.getswitchinterval()
sys.setswitchinterval(1e-4)
with ThreadPoolExecutor(4) as pool:
    assert list(pool.map(use, [4, 2, 4, 3]))[::2] == [alone, alone]
sys.setswitchinterval(interval)
check(at_first)
oddsmith.game("first-six", params={"unread": 1})
