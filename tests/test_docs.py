"""The manual's examples run, and print what it says they print."""

import re
import shlex
import shutil
import sys

import pytest
from helpers import ROOT, make_project, run

from oddsmith.exact.solve import solve
from oddsmith.experiment.project import Project

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", ["docs/tutorial.md", "docs/auditing.md", "docs/language.md"])
def test_commands_and_python(page, tmp_path):
    make_project(tmp_path)
    shutil.copy(ROOT / "config/experiments/stairs.yaml", tmp_path / "config/experiments")
    assert blocks(page)
    for language, text in blocks(page):
        if language == "yaml":
            (tmp_path / "config/experiments/mark.yaml").write_text(text)
        elif language == "python":
            run(tmp_path, sys.executable, "-c", text)
        for command, *lines in (
            map(str.splitlines, text.split("$ ")[1:]) if language == "console" else ()
        ):
            output = run(tmp_path, *shlex.split(command))
            assert [line for line in lines if line not in output] == [], output


@pytest.mark.parametrize("page", ["README.md", "docs/language.md"])
def test_games_are_valid_and_solved(page, tmp_path):
    (text,) = (text for language, text in blocks(page) if language == "yaml")
    (tmp_path / "game.yaml").write_text(text)
    experiment = Project(tmp_path).load(str(tmp_path / "game.yaml"))
    answers = solve(experiment.game(experiment.baseline), experiment.baseline, experiment.limits)
    assert {exact.method for exact in answers.values()} == {"fraction"}


def test_links_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
