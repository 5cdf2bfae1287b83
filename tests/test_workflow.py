"""The real Snakemake: its cache, its errors, and its independence of cores and shards."""

import html
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT, SERIAL, SNAKEMAKE, answer_tables, make_project, run
from snakemake.settings.types import MaxJobsPerTimespan, SchedulingSettings

import oddsmith
from oddsmith.pipeline.binding import _drop_nominal_rate_limit
from oddsmith.pipeline.stages import slug_of

GAME = """\
title: A walk
params: {sides: 4, goal: 5}
setup: |
  step = 0
turn: |
  step += d(sides)
repeat: 3
questions:
  far: probability(step > goal)
sweep:
  sides: [6]
seeds: [1]
trials: 500
keep_walks: 5
"""
TABLES = "results/game/summary.csv"  # a target that saves drawing the report


class Driver:
    """Every other run starts without .snakemake. A second pass swaps which runs those are."""

    def __init__(self, folder, forgets):
        self.folder, self.forgets = make_project(folder, game=GAME), forgets
        self.results = folder / "results"

    def times(self):
        files = (p for p in self.results.rglob("*") if p.is_file() and p.name != "lock")
        return {str(p.relative_to(self.results)): p.stat().st_mtime_ns for p in files}

    def run(self, *edits, target="all"):
        """Edit the experiment, run, and return the files that were written."""
        path = self.folder / "config/experiments/game.yaml"
        for old, new in edits:
            assert old in path.read_text()
            path.write_text(path.read_text().replace(old, new))
        self.forgets = not self.forgets
        if self.forgets:
            shutil.rmtree(self.folder / ".snakemake", ignore_errors=True)
        before = self.times()
        self.output = run(self.folder, *SERIAL, target)
        return {name for name, time in self.times().items() if before.get(name) != time}

    def raw_of(self, query):
        return set(oddsmith.load("game", self.results).runs().query(query)["raw_path"])

    def sides(self):
        return sorted(set(oddsmith.load("game", self.results).summary()["sides"]))


def under(prefix, names):
    return {name for name in names if name.startswith(prefix)}


@pytest.mark.parametrize("forgets", [False, True][: int(os.environ.get("ODDSMITH_PASSES", "1"))])
def test_the_cache(tmp_path, forgets):
    driver = Driver(tmp_path, forgets)
    assert len(under("raw/", driver.run())) == 4
    assert "far: " in driver.output and len(driver.output.splitlines()) < 15
    assert driver.run() == set() and "far: " in driver.output

    written = driver.run(("[6]", "[6, 8]"), target=TABLES)
    assert under("raw/", written) == driver.raw_of("sides == 8")
    assert len(under(".work/exact/", written)) == 1 and driver.sides() == [4, 6, 8]

    written = driver.run(("seeds: [1]", "seeds: [1, 2]"), target=TABLES)
    assert under("raw/", written) == driver.raw_of("seed == 2")
    assert not under(".work/exact/", written)

    written = driver.run(
        ("step = 0", "step=0  # the bottom"),
        ("A walk", "Renamed"),
        ("> goal", ">= goal"),
        ("[6, 8]", "[8]"),
    )
    assert not under("raw/", written) and driver.sides() == [4, 8]
    assert "Renamed" in (driver.results / "game/report.html").read_text()

    tables, lost = answer_tables(driver.results / "game"), min(driver.raw_of("seed == 1"))
    content = (driver.results / lost).read_bytes()
    (driver.results / lost).unlink()
    assert under("raw/", driver.run(target=TABLES)) == {lost}
    assert (driver.results / lost).read_bytes() == content
    assert answer_tables(driver.results / "game") == tables

    written = driver.run(("step=0", "step = 1"), target=TABLES)
    assert under("raw/", written) == driver.raw_of("seed > 0")


def test_the_commands_on_a_page_work_for_an_awkward_name(tmp_path):
    name = "-odds, it's"
    make_project(tmp_path, **{name: "setup: x = d(2)\nquestions: {q: mean(x)}\ntrials: 10"})
    run(tmp_path, *SERIAL)
    page = (tmp_path / "results" / name / "report.html").read_text()
    commands = re.findall(r">((?:snakemake|oddsmith) [^<]*odds, it[^<]*)<", page)
    assert len(commands) == 3
    for command in commands:
        run(tmp_path, *shlex.split(html.unescape(command)))


def test_a_cluster_never_sees_an_awkward_name():
    slugs = [slug_of(name) for name in ("a,b", "a b", "a_b", "the $ bet", "-é")]
    assert len(set(slugs)) == 5 and all(re.fullmatch(r"\w[\w-]*", s, re.ASCII) for s in slugs)


def test_cores_and_shards_do_not_show_and_only_keeps_the_rest(tmp_path):
    make_project(tmp_path, game=GAME, other="extends: game\ntitle: The other one\nsweep: {}")
    run(tmp_path, *SNAKEMAKE)
    tables, figures = answer_tables(tmp_path / "results/game"), tmp_path / "results/other/figures"
    drawn = {path: path.stat().st_mtime_ns for path in figures.iterdir()}
    run(tmp_path, "snakemake", "--cores", "1", "--config", "only=game", "shard_trials=170")
    assert len(oddsmith.load("game", tmp_path / "results").runs()) == 8
    assert answer_tables(tmp_path / "results/game") == tables
    assert {path: path.stat().st_mtime_ns for path in figures.iterdir()} == drawn
    assert "The other one" in (tmp_path / "results/index.html").read_text()


def test_a_bad_file_stops_the_run_before_any_job(tmp_path):
    make_project(tmp_path, game=GAME, broken=GAME.replace("d(sides)", "d(sdies)"))
    output = run(tmp_path, *SNAKEMAKE, status=2)
    assert "config/experiments/broken.yaml:6: unknown name 'sdies'. Did you mean 'sides'?" in output
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("repeat: 3", "until: step < 0", "game.yaml:7: more than 1,000,000 turns"),
        ("step += d(sides)", "step = step * 2 + 2**61", "game.yaml:6: overflow"),
        ("step += d(sides)", "while True: pass", "game.yaml:6: more than 10,000,000 loop steps"),
    ],
)
def test_a_game_that_fails_says_where(tmp_path, old, new, message):
    make_project(tmp_path, game=GAME.replace(old, new).replace("sides: [6]", "goal: [6]"))
    output = run(tmp_path, *SNAKEMAKE, status=1)
    assert message in output and "seed 1, trial 0" in output
    assert not list((tmp_path / "results").glob("raw/*/*/*"))


def test_parsing_the_snakefile_loads_no_heavy_library():
    script = "import sys, oddsmith.pipeline.jobs; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True
    ).stdout.split()
    assert "oddsmith.pipeline.jobs" in loaded
    assert not {"numba", "scipy", "matplotlib", "pandas"} & set(loaded)


@pytest.mark.parametrize(
    ("limit", "is_kept"), [("100000/1s", False), ("100/1s", True), ("100000/1h", True)]
)
def test_a_rate_limit_that_could_bind_is_kept(limit, is_kept):
    settings = SchedulingSettings(max_jobs_per_timespan=MaxJobsPerTimespan.parse_choice(limit))
    _drop_nominal_rate_limit(settings)
    assert (settings.max_jobs_per_timespan is not None) == is_kept
