"""python -m benchmarks.storm FILE CONSTANTS PROPERTY: Storm's time for a sound answer."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path


def in_fresh_process(*arguments, environment=None):
    """The JSON that a module prints. Its peak memory is then its own."""
    command = [sys.executable, "-m", *map(str, arguments)]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def storm(path, constants, formula='P=? [F "goal"]'):
    return in_fresh_process("benchmarks.storm", path, constants, formula)


def print_run(start, **found):
    """`getrusage` would give the parent's peak memory where that is higher."""
    seconds, status = time.process_time() - start, Path("/proc/self/status").read_text()
    peak = int(re.search(r"VmHWM:\s*(\d+)", status)[1])
    print(json.dumps({"seconds": seconds, "peak_mb": peak / 1024, **found}))


def _run(path, constants, formula):
    import stormpy
    from stormpy import environments

    program = stormpy.parse_prism_program(path)
    goal = stormpy.parse_properties(formula, program)
    program, goal = stormpy.instantiate_constants(program, constants, goal)
    start = time.process_time()
    model = stormpy.build_model[float](program, goal)
    answer = stormpy.model_checking(
        model, goal[0], only_initial_states=True, environment=environments.sound()
    )
    print_run(start, states=model.nr_states, value=float(answer[model.initial_states[0]].value))


if __name__ == "__main__":
    _run(*sys.argv[1:])
