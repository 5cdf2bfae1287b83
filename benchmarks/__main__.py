"""python -m benchmarks [PART...]; with no part, all but `billion`."""

import importlib
import os
import platform
import sys

PARTS = (
    "kernels",
    "solver",
    "large",
    "best_play",
    "pipeline",
    "short",
    "report",
    "over_turns",
    "reals",
    "scaling",
    "billion",
)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"unknown part {unknown.pop()!r}. Choose from: {', '.join(PARTS)}")
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    for part in sys.argv[1:] or PARTS[:-1]:
        print(f"\n## {part}", flush=True)
        importlib.import_module(f"benchmarks.{part}").main()
