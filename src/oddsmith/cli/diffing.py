"""The diff command."""

import json

from oddsmith.api.diffs import diff
from oddsmith.experiment.overrides import trials_of
from oddsmith.limits import Limits


def show_diff(a: str, b: str, trials: str | None, as_json: bool, sweep: bool = False) -> None:
    count = None if trials is None else trials_of(trials, "--simulate", Limits())
    found = diff(a, b, trials=count, sweep=sweep)
    print(json.dumps(found.to_dict(), indent=1) if as_json else repr(found))
