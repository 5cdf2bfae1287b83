"""Gives each point of a game with choices its best play, and solves it only once."""

import threading
from typing import Any

from oddsmith.errors import OddsmithError
from oddsmith.questions.objective import BestPlay
from oddsmith.simulate.recipe import Recipe

_MOST_BYTES = 2**29  # Past this, the strategies that were used least lately are forgotten.


class Strategies:
    """Experiments may share one, as it knows a point by its recipe."""

    def __init__(self) -> None:
        self._known: dict[tuple[object, ...], BestPlay | OddsmithError] = {}
        self._lock = threading.Lock()

    def __getstate__(self) -> dict[str, Any]:
        """Another process starts with none."""
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Strategies()) | state)

    def best_play(self, recipe: Recipe) -> BestPlay:
        key = recipe.key, recipe.limits
        with self._lock:
            try:
                found = self._known.pop(key, None) or self.obtain(recipe)
            except OddsmithError as error:
                found = error
            while self._known and sum(map(_bytes, (found, *self._known.values()))) > _MOST_BYTES:
                del self._known[next(iter(self._known))]
            self._known[key] = found
        if isinstance(found, OddsmithError):
            raise found
        return found

    def obtain(self, recipe: Recipe) -> BestPlay:
        from oddsmith.exact.solve import solve_best_play  # Most games never need it.

        assert recipe.objective is not None
        return solve_best_play(recipe.program, recipe.objective, recipe.params, recipe.limits)


def _bytes(found: BestPlay | OddsmithError) -> int:
    return found.strategy.nbytes if isinstance(found, BestPlay) else 0
