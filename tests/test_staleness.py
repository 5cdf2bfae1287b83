"""Whatever the target and whatever came before, a run gives what a clean run gives.

ODDSMITH_STEPS counts the random steps.
"""

import fcntl
import os
import random
import shutil

import pytest
from helpers import SERIAL, SNAKEMAKE, make_project, run

import oddsmith
from oddsmith.experiment.plan import Plan
from oddsmith.pipeline.keys import exact_paths

GAME = """\
title: One die
params: {sides: 6}
setup: x = d(sides)
questions:
  average: mean(x)
  faces: distribution(x)
seeds: [1]
trials: 300
"""
VERSIONS = [GAME, GAME.replace("sides: 6", "sides: 20").replace("One die", "A bigger die")]
OWN_RULE = """

rule copy_table:
    input:
        "results/g/tables/faces.csv",
    output:
        "mine.csv",
    shell:
        "cp {input} {output}"
"""
TARGETS = [
    "results/g/summary.csv",
    "mine.csv",
    "results/g/figures/distribution-faces.png",
    "results/index.html",
    "results/g/tables/faces.parquet",
    "results/g/report.html",
]
EARLIER = "of an earlier version of the file"


def edit(folder, text):
    (folder / "config/experiments/g.yaml").write_text(text)


def contents(folder):
    files = (path for path in (folder / "results").rglob("*") if path.is_file())
    return {str(p.relative_to(folder)): p.read_bytes() for p in files}


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """A project for each version, run from nothing."""
    folders = []
    for text in VERSIONS:
        folders.append(make_project(tmp_path_factory.mktemp("clean"), g=text))
        with (folders[-1] / "Snakefile").open("a") as snakefile:
            snakefile.write(OWN_RULE)
        run(folders[-1], *SNAKEMAKE, "all", "mine.csv")
    return folders


@pytest.fixture
def project(clean, tmp_path):
    shutil.copytree(clean[0], tmp_path, dirs_exist_ok=True)
    return tmp_path


def test_random_edits_copies_and_targets(clean, project):
    """Each step leaves results of the other version, by an edit or by a copy."""
    chance, version = random.Random(1), 0
    for step in range(int(os.environ.get("ODDSMITH_STEPS", len(TARGETS)))):
        if step % 2 == 0 or chance.random() < 0.25:
            version = 1 - version
            edit(project, VERSIONS[version])
        if step % 2:
            shutil.copytree(
                clean[1 - version] / "results",
                project / "results",
                dirs_exist_ok=True,
                copy_function=chance.choice([shutil.copy, shutil.copy2]),
                ignore=chance.choice([None, shutil.ignore_patterns(".*")]),
            )
        if chance.random() < 0.5:
            shutil.rmtree(project / ".snakemake")
        target = TARGETS[step] if step < len(TARGETS) else chance.choice(TARGETS)
        output = run(project, *SERIAL, target)
        assert (project / target).read_bytes() == (clean[version] / target).read_bytes()
        for name in ("summary.csv", "experiment.json"):
            path = f"results/g/{name}"
            assert (project / path).read_bytes() == (clean[version] / path).read_bytes()
        stale_title = ["A bigger die", "One die"][version]
        assert stale_title not in output
        for page in ("results/g/report.html", "results/index.html"):
            text = (project / page).read_text()
            assert stale_title not in text or EARLIER in text


def test_an_idle_run_compiles_no_game(clean):
    output = run(clean[0], "env", "PYTHONPROFILEIMPORTTIME=1", *SNAKEMAKE, "all", "mine.csv")
    assert "Nothing to be done" in output and "average: 3.5" in output
    assert "oddsmith.pipeline.run" in output
    assert "oddsmith.frontend" not in output and " pandas" not in output


def test_current_results_copied_in_with_old_times_reach_the_users_rule(clean, project):
    edit(project, VERSIONS[1])
    shutil.copytree(clean[1] / "results", project / "results", dirs_exist_ok=True)
    (project / "mine.csv").touch()
    run(project, *SERIAL, "mine.csv")
    assert (project / "mine.csv").read_bytes() == (clean[1] / "mine.csv").read_bytes()


def test_a_failed_run_leaves_the_results_whole_and_marked(project, caplog):
    before = contents(project)
    edit(project, GAME.replace("mean(x)", "mean(1 / (x - 1))"))
    assert "g.yaml:5" in run(project, *SERIAL, status=1)
    after = contents(project)
    changed = {name for name in before if before[name] != after.get(name) and ".work" not in name}
    assert changed == {"results/index.html", "results/g/report.html", "results/g/headlines.json"}
    assert EARLIER in after["results/index.html"].decode()
    assert EARLIER in after["results/g/report.html"].decode()
    output = run(project, "oddsmith", "verify")
    assert EARLIER in output and "OK" in output
    assert oddsmith.load("g", project / "results").exact("average") == 3.5
    assert "earlier version" in caplog.text


def test_a_file_that_cannot_be_read_marks_its_results(project):
    edit(project, GAME.replace("d(sides)", "d(sdies)"))
    run(project, *SERIAL, status=2)
    assert EARLIER in (project / "results/index.html").read_text()


def test_only_marks_the_others_and_tables_alone_load(project, caplog):
    edit(project, VERSIONS[1])
    (project / "config/experiments/other.yaml").write_text(GAME.replace("trials: 300\n", ""))
    settings = "--config", "only=other", "trials=50"
    output = run(project, *SERIAL, "results/other/summary.csv", *settings)
    assert "other: the tables are in results/other" in output
    assert (project / "results/index.html").read_text().count(EARLIER) == 1
    assert not (project / "results/other/report.html").exists()
    # Settings from the command line make no earlier version.
    assert len(oddsmith.load("other", project / "results").outcomes()) == 50
    assert not caplog.text


def test_a_figure_that_there_is_not_is_named(project):
    output = run(project, *SERIAL, "results/g/figures/distribution-face.png", status=1)
    assert "Did you mean 'distribution-faces.png'?" in output


@pytest.mark.parametrize(
    ("option", "shown"), [("--summary", "update pending"), ("--dry-run", "tabulate_answers")]
)
def test_commands_that_read_take_no_lock_and_change_nothing(project, option, shown):
    edit(project, VERSIONS[1])
    (project / "results/g/figures/distribution-faces.svg").unlink()
    before = contents(project)
    with (project / "results/.work/lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert shown in run(project, "snakemake", option)
    assert contents(project) == before


@pytest.mark.parametrize(
    ("question", "values"),
    [("mean(times(x))", [2, 3]), ("mean(x * len(k))", ["ab", "abc"]), ("2 * plain", [2, 3])],
)
def test_a_param_that_checking_writes_into_a_question_gets_its_own_exact_answers(question, values):
    game = oddsmith.game(
        params={"k": values[0]},
        functions="def times(v):\n  t = 0\n  for i in range(k):\n    t += v\n  return t",
        setup="x = d(3)",
        questions={"q": question} | ({"plain": "mean(times(x))"} if "plain" in question else {}),
        sweep={"k": values},
    )
    assert game.experiment.questions["q"].params == {"k"}
    assert len(set(exact_paths(Plan(game.experiment)))) == 2
