"""Oddsmith: exact answers and reproducible simulations for games of chance.

>>> import oddsmith
>>> dice = oddsmith.game(setup="x = d(6) + d(6)", questions={"seven": "probability(x == 7)"})
>>> dice.solve().exact("seven")
Fraction(1, 6)
"""

from importlib import import_module
from typing import TYPE_CHECKING

from oddsmith.errors import CheckError, GameError, InputError, LimitError, OddsmithError

__version__ = "2.0.0"
__all__ = [
    "CheckError",
    "Diff",
    "Game",
    "GameError",
    "InputError",
    "LimitError",
    "OddsmithError",
    "Replay",
    "Results",
    "diff",
    "game",
    "load",
]

if TYPE_CHECKING:
    from oddsmith.api.diffs import Diff, diff
    from oddsmith.api.games import Game, game
    from oddsmith.api.replays import Replay
    from oddsmith.api.results import Results, load
else:
    # These names are imported when first used, as pandas is slow to import.
    _MODULES = {
        "Diff": "diffs",
        "diff": "diffs",
        "Game": "games",
        "game": "games",
        "Replay": "replays",
        "Results": "results",
        "load": "results",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from oddsmith.api.scope import call_scope

        with call_scope:
            return getattr(import_module(f"oddsmith.api.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
