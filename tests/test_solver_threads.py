"""Solving gives the same bytes in any thread, and leaves the process as it found it."""

import gc
import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import flint
import pytest
from helpers import Rules

from oddsmith.caching import cached_property
from oddsmith.exact import solve
from oddsmith.limits import Limits


def ruin(goal):
    """Its fractions are too long for a small budget, so it is solved at FLINT's precision."""
    return Rules(
        limits=Limits(solver_work=100 * goal),
        setup=f"bank = {goal // 2}",
        turn="bank += 1 if chance(0.473113000000001) else -1",
        until=f"bank in [0, {goal}]",
        q="probability(bank > 0)",
    )


def stored(rules):
    exact = rules.solved()["q"]
    assert exact.method == "float"
    return json.dumps(exact.to_data())


@pytest.fixture
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("eager_switching")
@pytest.mark.parametrize(("precision", "collecting"), [(53, True), (10, False), (500, True)])
def test_threads_give_what_one_solve_gives(precision, collecting):
    games = [ruin(goal) for goal in (100, 400, 120, 300)]
    alone = list(map(stored, games))
    try:
        (gc.enable if collecting else gc.disable)()
        with flint.ctx.workprec(precision), ThreadPoolExecutor(6) as pool:
            assert list(pool.map(stored, games * 3)) == alone * 3
            assert (flint.ctx.prec, gc.isenabled()) == (precision, collecting)
    finally:
        gc.enable()


def test_an_interrupted_solve_restores_the_settings(monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(solve, "CutSearch", interrupt)
    with flint.ctx.workprec(77):
        with pytest.raises(KeyboardInterrupt):
            ruin(100).solved()
        assert (flint.ctx.prec, gc.isenabled()) == (77, True)


def test_two_threads_work_out_one_cached_property_side_by_side():
    both = threading.Barrier(2, timeout=30)

    class Node:
        @cached_property
        def order(self):
            return both.wait()

    nodes = [Node(), Node()]
    with ThreadPoolExecutor(2) as pool:
        orders = list(pool.map(lambda node: node.order, nodes))
    assert sorted(orders) == [0, 1]
    assert [node.order for node in nodes] == orders
