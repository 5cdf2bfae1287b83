"""Runs the examples in the API's docstrings and in docs/python.md, on the installed package."""

import doctest
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import oddsmith.api

PAGE = Path(__file__).parents[1] / "docs" / "python.md"


def run_examples():
    """How many examples failed, and how many there are."""
    names = [module.name for module in pkgutil.iter_modules(oddsmith.api.__path__, "oddsmith.api.")]
    runner, finder = doctest.DocTestRunner(verbose=False), doctest.DocTestFinder()
    for module in (oddsmith, *map(import_module, names)):
        for test in finder.find(module, globs={"oddsmith": oddsmith}):
            runner.run(test)
    text = PAGE.read_text("utf-8").replace("```", "")
    runner.run(doctest.DocTestParser().get_doctest(text, {}, PAGE.name, str(PAGE), 0))
    return runner.failures, runner.tries


if __name__ == "__main__":
    failures, tries = run_examples()
    print(f"{tries - failures} of {tries} examples pass with {Path(oddsmith.__file__).parent}.")
    sys.exit(bool(failures))
