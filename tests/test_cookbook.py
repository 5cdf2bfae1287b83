"""Each recipe of the cookbook quotes its file truly, and prints what the page says."""

import re
import shlex
import sys

import pytest
from helpers import ROOT

from oddsmith import cli

_, *RECIPES = (ROOT / "docs/cookbook.md").read_text().split("\n## ")


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.splitlines()[0])
def test_a_recipe(recipe, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", recipe, re.DOTALL | re.MULTILINE))
    if "python" in blocks:
        *lines, last = blocks["python"].splitlines()
        exec("\n".join(lines), names := {})
        assert eval(last, names).exact("totals", count=3, total=10) == 1 / 8
        return
    file = ROOT / "docs" / re.search(r"\]\((\S+\.yaml)\)", recipe)[1]
    assert set(blocks["yaml"].splitlines()) <= set(file.read_text().splitlines())
    command, *lines = blocks["console"].splitlines()
    monkeypatch.setattr(sys, "argv", shlex.split(command)[1:])
    with pytest.raises(SystemExit, match=r"^0$"):
        cli.main()
    assert lines and set(lines) <= set(capsys.readouterr().out.splitlines())
