"""After any fault, a plain run gives the tables of a clean one. ODDSMITH_KILLS counts the kills."""

import errno
import os
import random
import shutil
import signal
import subprocess
import time

import pytest
from helpers import ENVIRONMENT, SERIAL, SNAKEMAKE, answer_tables, make_project, run

from oddsmith.errors import InputError, explain
from oddsmith.pipeline.lock import lock_results
from oddsmith.results.store.files import replacing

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
seeds: {from: 1, to: 8}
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
    with (folder / "output.txt").open("w") as log:
        return subprocess.Popen(
            SNAKEMAKE,
            cwd=folder,
            env=ENVIRONMENT,
            stdout=log,
            stderr=log,
            start_new_session=True,
            # A test that is started in the background inherits a SIGINT that is ignored.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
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
    run(tmp_path, *SERIAL)
    assert answer_tables(tmp_path / "results/game") == clean[1]
    assert (tmp_path / "results/game/report.html").exists()


def test_a_second_run_is_refused_and_ctrl_c_loses_nothing(clean, tmp_path):
    process = start(make_project(tmp_path, game=GAME))
    wait_for(tmp_path, "results/raw/*/*/*.parquet", process)
    os.killpg(process.pid, signal.SIGSTOP)
    try:
        assert f"process {process.pid} " in run(tmp_path, *SNAKEMAKE, status=2)
    finally:
        os.killpg(process.pid, signal.SIGCONT)
    wait_for(tmp_path, "results/.work/logs/report", process)
    time.sleep(0.5)
    os.killpg(process.pid, signal.SIGINT)
    process.wait()
    output = (tmp_path / "output.txt").read_text()
    assert output.endswith("run again to go on.\n") and "Traceback" not in output, output
    run(tmp_path, *SERIAL)
    assert answer_tables(tmp_path / "results/game") == clean[1]


def test_sigterm_ends_the_run_whatever_snakemake_is_doing(tmp_path):
    """Snakemake finishes a job under its scheduler's lock, and the signal is sent from there."""
    make_project(tmp_path, game=GAME)
    with (tmp_path / "Snakefile").open("a") as snakefile:
        snakefile.write(
            "import os\n"
            "def terminate(record):\n"
            "    if getattr(record, 'event', None) == 'job_finished':\n"
            "        os.kill(os.getpid(), 15)\n"
            "    return True\n"
            "logger.addFilter(terminate)\n"
        )
    process = start(tmp_path)
    try:
        assert process.wait(timeout=120) == 1
    finally:
        process.kill()
    assert (tmp_path / "output.txt").read_text().endswith("run again to go on.\n")


def test_a_file_system_without_locks_has_a_way_on(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr("fcntl.flock", refuse)
    with pytest.raises(InputError, match=r"has no file locks.*ODDSMITH_NO_LOCK=1"):
        lock_results(tmp_path)
    monkeypatch.setenv("ODDSMITH_NO_LOCK", "1")
    lock_results(tmp_path)


def test_a_damaged_raw_file_is_named_and_never_counted(clean, tmp_path):
    shutil.copytree(clean[0], tmp_path, dirs_exist_ok=True)
    path = min(tmp_path.glob("results/raw/*/outcomes/*.parquet"))
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    output = run(tmp_path, *SERIAL, status=1)
    assert (
        f"{path.relative_to(tmp_path)}: this raw file is damaged" in output
        and "Delete it" in output
    )
    assert answer_tables(tmp_path / "results/game") == clean[1]
    path.unlink()
    run(tmp_path, *SERIAL)
    assert answer_tables(tmp_path / "results/game") == clean[1]


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    (path := tmp_path / "table.csv").write_text("old")
    with pytest.raises(OSError) as caught, replacing(path) as partial:
        partial.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("table.csv", "old")]
    assert "Free some disk space" in explain(caught.value)
