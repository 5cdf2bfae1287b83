"""A project of release 1.0 runs on today's package, simulates nothing again, and verifies."""

import shutil

import pytest
from helpers import ROOT, SNAKEMAKE, Rules, run

import oddsmith
from oddsmith.experiment.document import to_document
from oddsmith.pipeline.upgrade import files_behind, upgrade_project
from oddsmith.results.audit.earlier import version_of

RELEASE = ROOT / "tests/data/release-1"


@pytest.fixture
def project(tmp_path):
    shutil.copytree(RELEASE / "project", tmp_path, dirs_exist_ok=True)
    shutil.copytree(RELEASE / "metadata", tmp_path / ".snakemake/metadata")
    return tmp_path


def raw_times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("results/raw/*/*/*")}


def test_its_project_runs_before_and_after_an_upgrade(project):
    raw, game = raw_times(project), (project / "config/experiments/game.yaml").read_bytes()
    output = run(project, "oddsmith", "verify")
    assert "OK" in output and "earlier" not in output
    output = run(project, *SNAKEMAKE)
    assert "far: 50%" in output and "oddsmith init --upgrade ." in output
    assert len(output.splitlines()) < 15

    assert "profiles/default/config.yaml" in run(project, "oddsmith", "init", "--upgrade", ".")
    output = run(project, *SNAKEMAKE)
    assert "Nothing to be done" in output and "far: 50%" in output and "behind" not in output
    assert raw_times(project) == raw and len(raw) == 2
    assert [p.read_bytes() for p in (project / "config/experiments").iterdir()] == [game]


def test_a_copy_of_its_rules_runs_and_is_never_stale(project):
    shutil.copytree(RELEASE / "checkout", project, dirs_exist_ok=True)
    raw = raw_times(project)
    assert "far: 50%" in run(project, *SNAKEMAKE)
    game = project / "config/experiments/game.yaml"
    game.write_text(game.read_text().replace("step > 7", "step > 0"))
    run(project, *SNAKEMAKE, "results/game/summary.csv")
    assert oddsmith.load("game", project / "results").exact("far") == 1
    assert raw_times(project) == raw


def test_an_upgrade_keeps_what_the_user_wrote(project):
    shutil.copytree(RELEASE / "checkout", project, dirs_exist_ok=True)
    own = {
        "Snakefile": "\nrule mine:\n    input: []\n",
        "profiles/default/config.yaml": "cores: 3\n",
    }
    for name, text in own.items():
        with (project / name).open("a") as file:
            file.write(text)
    assert upgrade_project(project) == [project / name for name in own]
    assert not files_behind(project)
    assert all((project / name).read_text().endswith(text) for name, text in own.items())
    assert "rerun-triggers" not in (project / "profiles/default/config.yaml").read_text()
    assert {"mine", "confirm_file"} <= set(run(project, "snakemake", "--list-rules").split())


@pytest.mark.parametrize(
    ("setup", "turn", "columns"),
    [
        ("h = []\nx = 0", "h = dice(2, 6)\nx += h[0]", ["x"]),
        ("h, x = [], 0", "h = dice(d(2), 6)\nx += sum(h)", ["x"]),
        ("h = [1, 2]", "c = d(3) - 1\nh = [p for p in range(3) if p != c]", ["h_0", "h_1"]),
    ],
)
def test_its_lists_keep_their_columns_and_key(setup, turn, columns):
    recipe = Rules(setup=setup, turn=turn, repeat=2).recipe
    assert list(recipe.program.columns) == columns
    assert "language" not in recipe.identity


def test_its_results_of_a_swept_label_are_not_taken_for_an_earlier_version():
    game = oddsmith.game(
        params={"die": "d6"}, setup="x = roll(die)", questions={"x": "mean(x)"}, sweep={"die": "d4"}
    )
    document = to_document(game.experiment)
    released = {key: value for key, value in document.items() if key != "sweep_order"}
    assert released != document and version_of(released) == version_of(document)
