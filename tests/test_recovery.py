"""After any fault, a plain run gives the tables of a clean one. ODDSMITH_KILLS counts the kills."""

import errno
import os
import random
import shutil
import signal
import subprocess
import time

import pytest
from helpers import ENVIRONMENT, SNAKEMAKE, answer_tables, make_project, run

from oddsmith.errors import explain
from oddsmith.store.files import replacing

GAME = """\
params: {sides: 4}
setup: |
  step = 0
turn: |
  step += d(sides)
repeat: 30
questions:
  far: probability(step > 80)
  steps: distribution(step)
sweep: {sides: [5, 6]}
seeds: {from: 1, to: 12}
trials: 100000
keep_walks: 5
"""


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    """A finished project, its tables, and how long it took."""
    folder, start = make_project(tmp_path_factory.mktemp("clean"), game=GAME), time.monotonic()
    run(folder, *SNAKEMAKE)
    return folder, answer_tables(folder / "results/game"), time.monotonic() - start


def start(folder):
    quiet = subprocess.DEVNULL
    return subprocess.Popen(
        SNAKEMAKE, cwd=folder, env=ENVIRONMENT, stdout=quiet, stderr=quiet, start_new_session=True
    )


def wait_for(folder, pattern, process):
    while not any(folder.glob(pattern)):
        assert process.poll() is None
        time.sleep(0.01)


@pytest.mark.parametrize("attempt", range(int(os.environ.get("ODDSMITH_KILLS", "1"))))
def test_a_kill_at_a_random_moment(clean, tmp_path, attempt):
    process = start(make_project(tmp_path, game=GAME))
    wait_for(tmp_path, "results/.work/lock", process)
    time.sleep(random.Random(attempt).uniform(0, 0.7) * clean[2])
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    run(tmp_path, *SNAKEMAKE)
    assert answer_tables(tmp_path / "results/game") == clean[1]
    assert (tmp_path / "results/game/report.html").exists()


def test_a_second_run_is_refused_and_ctrl_c_loses_nothing(clean, tmp_path):
    process = start(make_project(tmp_path, game=GAME))
    wait_for(tmp_path, "results/raw/*/*/*.parquet", process)
    os.killpg(process.pid, signal.SIGSTOP)
    try:
        assert "another run" in run(tmp_path, *SNAKEMAKE, status=2)
    finally:
        os.killpg(process.pid, signal.SIGCONT)
    os.killpg(process.pid, signal.SIGINT)
    process.wait()
    run(tmp_path, *SNAKEMAKE)
    assert answer_tables(tmp_path / "results/game") == clean[1]


def test_a_damaged_raw_file_is_named_and_never_counted(clean, tmp_path):
    shutil.copytree(clean[0], tmp_path, dirs_exist_ok=True)
    path = min(tmp_path.glob("results/raw/*/outcomes/*.parquet"))
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    output = run(tmp_path, *SNAKEMAKE, status=1)
    assert (
        f"{path.relative_to(tmp_path)}: this raw file is damaged" in output
        and "Delete it" in output
    )
    assert not (tmp_path / "results/game/summary.csv").exists()
    path.unlink()
    run(tmp_path, *SNAKEMAKE)
    assert answer_tables(tmp_path / "results/game") == clean[1]


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    (path := tmp_path / "table.csv").write_text("old")
    with pytest.raises(OSError) as caught, replacing(path) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("table.csv", "old")]
    assert "Free some disk space" in explain(caught.value)
