"""Stored outlines are used only while all that they were made from is as it was."""

import time

import pytest
from helpers import make_project

from oddsmith.experiment.project import Project
from oddsmith.pipeline.outlines import Outlines, key_of
from oddsmith.pipeline.targets import Targets

PARENT = "variants: dice.csv\nsetup: x = d(sides)\nquestions: {average: mean(x)}\n"
SETTINGS = {"only": "child"}


def opened(root, settings=SETTINGS):
    def open_targets():
        return Targets(Project(root, settings), root / "results")

    return Outlines(root, root / "results", open_targets, key_of(root, settings, []))


@pytest.fixture
def root(tmp_path):
    make_project(tmp_path, parent=PARENT, child="extends: parent\n")
    (tmp_path / "config/experiments/dice.csv").write_text("name,sides\nsmall,4\nlarge,8\n")
    opened(tmp_path).store()
    return tmp_path


def test_stored_outlines_are_those_of_the_files(root):
    outlines = opened(root)
    assert outlines.is_stored("child") and not outlines.is_stored("parent")
    assert (outlines.names, outlines.selected) == (["child", "parent"], ["child"])
    assert outlines["child"] == outlines.targets["child"].outline
    assert outlines["parent"].name == "parent"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("config/experiments/child.yaml", "extends: parent\ntitle: Another\n"),
        ("config/experiments/parent.yaml", PARENT.replace("d(sides)", "d(sides) + 1")),
        ("config/experiments/dice.csv", "name,sides\nsmall,6\nlarge,8\n"),
        ("config/experiments/new.yaml", PARENT),
        ("config/config.yaml", "trials: 7\n"),
        ("results/.work/outlines.json", '{"key'),
    ],
)
def test_any_change_to_a_file_drops_them(root, file, text):
    (root / file).write_text(text)
    assert not opened(root).is_stored("child")


def test_other_settings_drop_them(root):
    assert not opened(root, SETTINGS | {"trials": 7}).is_stored("child")


def test_a_file_saved_after_it_was_read_is_not_taken_as_read(root):
    child = root / "config/experiments/child.yaml"
    child.write_text("extends: parent\ntitle: Read\n")
    outlines = opened(root)
    assert outlines.selected == ["child"]
    time.sleep(0.02)  # The clock that stamps files can lag by a tick.
    child.write_text("extends: parent\ntitle: Saved since\n")
    outlines.store()
    assert not opened(root).is_stored("child")
