"""`oddsmith init` makes a project that runs, follows the installed package and keeps your files."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import oddsmith
from oddsmith.pipeline.scaffold import bundled, make_project

COIN = """\
setup: |
  heads = d(2) == 1
questions:
  win: probability(heads)
seeds: [1]
trials: [100]
"""


@pytest.fixture
def project(tmp_path: Path) -> Path:
    return tmp_path / "my games"


def run(program: str, *arguments: str, cwd: Path, **variables: str) -> str:
    command = [Path(sys.executable).with_name(program), *arguments]
    done = subprocess.run(
        command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_a_new_project_runs_in_a_path_with_a_space(project: Path) -> None:
    advice = run("oddsmith", "init", project.name, cwd=project.parent)
    assert "cd 'my games' && snakemake --cores 8" in advice
    (project / "config/experiments/coin.yaml").write_text(COIN)
    run("snakemake", "--cores", "8", "--config", "only=coin", cwd=project)
    assert "win" in (project / "results/coin/summary.csv").read_text()
    assert (project / "results/coin/report.html").is_file()


def test_it_copies_the_experiments_and_profiles_but_not_the_rules(project: Path) -> None:
    written, kept = make_project(project)
    assert {path.relative_to(project).as_posix() for path in written} >= {
        "Snakefile",
        "config/config.yaml",
        "config/experiments/stairs.yaml",
        "config/examples/craps.yaml",
        "profiles/default/config.yaml",
        "profiles/slurm/config.yaml",
        "profiles/slurm/settings.yaml",
    }
    assert not kept
    assert not (project / "workflow").exists()


def test_a_project_uses_the_workflow_of_an_upgraded_package(project: Path, tmp_path: Path) -> None:
    make_project(project)
    upgraded = tmp_path / "site packages" / "oddsmith"
    shutil.copytree(Path(oddsmith.__file__).parent, upgraded, ignore=lambda *_: ["bundled"])
    shutil.copytree(bundled() / "workflow", upgraded / "bundled/workflow")
    with (upgraded / "bundled/workflow/oddsmith.smk").open("a") as rules:
        rules.write("\n\nrule brand_new:\n    input: []\n")
    arguments = "--list-rules", "--config", "only=galileo"
    assert "brand_new" in run("snakemake", *arguments, cwd=project, PYTHONPATH=str(upgraded.parent))


def test_a_second_init_restores_what_is_missing_and_changes_nothing_else(project: Path) -> None:
    missing, *edited = make_project(project)[0]
    missing.unlink()
    for path in edited:
        path.write_text("mine")
    assert make_project(project) == ([missing], edited)
    assert {path.read_text() for path in edited} == {"mine"}


def test_it_does_not_write_through_a_broken_link(project: Path) -> None:
    project.mkdir()
    (project / "Snakefile").symlink_to("elsewhere")
    assert make_project(project)[1] == [project / "Snakefile"]
    assert not (project / "elsewhere").exists()


def test_it_does_not_double_an_experiment_that_ends_in_yml(project: Path) -> None:
    experiments = project / "config/experiments"
    experiments.mkdir(parents=True)
    (experiments / "stairs.yml").write_text(COIN)
    make_project(project)
    assert not (experiments / "stairs.yaml").exists()
