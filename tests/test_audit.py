"""The commands, on a copy of tests/data/format-1. That folder is never made again: every later
version must open and verify it as it is.
"""

import hashlib
import json
import shutil
import struct
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import ROOT

import oddsmith
from oddsmith import cli
from oddsmith.results.audit import raw_check
from oddsmith.simulate.stream import TrialStream


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "tests/data/format-1", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def command(*args, status=0):
        monkeypatch.setattr(sys, "argv", ["oddsmith", *map(str, args)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        printed = capsys.readouterr()
        command.last_errors = printed.err
        assert ended.value.code == status, printed
        return printed.out if status == 0 else printed.out + printed.err

    return command


def raw_path(kind="outcomes", seed=1):
    runs = oddsmith.load("relay").runs().query("sides == 4 and seed == @seed and raw_kind == @kind")
    return Path("results", runs["raw_path"].iloc[0])


def rewrite(path, change=lambda table: table, **metadata):
    table = pq.ParquetFile(path).read()
    stored = pq.read_metadata(path).metadata
    if b"oddsmith" in stored:
        stored = {"oddsmith": json.dumps(json.loads(stored[b"oddsmith"]) | metadata)}
    pq.write_table(change(table).replace_schema_metadata(stored), path)


def changed(column, row, by=1):
    def change(table):
        values = table[column].to_pylist()
        values[row] += by
        return table.set_column(table.column_names.index(column), column, pa.array(values))

    return change


def test_format_1_opens_whole_and_verifies(command):
    shutil.rmtree("config")
    assert "OK, 12 raw files (240 trials)" in command("verify")
    assert "OK, 6 raw files" in command("verify", "relay", "--seed", 2)
    results = oddsmith.load("relay")
    assert results.table("finish")["exact_fraction"].tolist() == ["2401/4096"] * 2
    assert [
        len(t) for t in (results.by_seed(), results.comparison(), results.table("lengths"))
    ] == [16, 2, 16]
    outcomes, walks = results.outcomes(seed=1, sides=6, slip=0.125), results.walks(seed=1, sides=6)
    assert list(outcomes) == ["seed", "trial", "turns", "legs_0", "legs_1", "gear", "fell"]
    assert outcomes["trial"].tolist() == list(range(60))
    assert (
        walks.groupby("trial").last().to_numpy().tolist()
        == outcomes.drop(columns="trial").head(4).to_numpy().tolist()
    )


def test_the_digest_is_as_documented(command):
    table, parts = pq.ParquetFile(raw_path()).read(), []
    for name in table.column_names:
        last, steps, jumps = 0, b"", b""
        for value in table[name].to_pylist():
            if isinstance(value, str):
                value = struct.unpack("<q", hashlib.sha256(value.encode()).digest()[:8])[0]
            is_step = abs(value - last) <= 127
            steps += struct.pack("b", value - last if is_step else -128)
            jumps += b"" if is_step else struct.pack("<q", value)
            last = value
        hashes = (hashlib.sha256(stream).digest() for stream in (steps, jumps))
        parts.append(name.encode() + b"\n" + b"".join(hashes))
    assert (
        hashlib.sha256(b"".join(parts)).hexdigest()
        == oddsmith.load("relay").runs()["raw_digest"][0]
    )


def test_a_lone_file_verifies_whatever_wrote_its_parquet(command):
    shutil.copy(raw_path("walks"), "lone.parquet")
    shutil.rmtree("results")
    rewrite(Path("lone.parquet"))
    assert "OK, walks of seed 1" in command("verify", "lone.parquet")


@pytest.mark.parametrize(
    ("kind", "change", "message"),
    [
        ("outcomes", changed("legs_1", 17), "seed 1, trial 17, column 'legs_1'"),
        ("outcomes", changed("seed", 3), "seed 1, trial 3, column 'seed'"),
        ("walks", changed("legs_0", 1), "seed 1, trial 0, turn 1, column 'legs_0'"),
        ("outcomes", lambda table: table.take([*range(9), *range(10, 40)]), "seed 1, trial 9"),
        ("outcomes", lambda table: table[:-1], "seed 1, trial 39: a row is missing"),
        ("outcomes", lambda table: table.drop_columns("fell"), "its columns"),
    ],
)
def test_an_altered_raw_file_is_caught(command, kind, change, message):
    rewrite(path := raw_path(kind), change)
    output = command("verify", status=1)
    assert str(path) in output and message in output


def test_truncated_missing_and_swapped_files_are_caught(command):
    one, two = raw_path(seed=1), raw_path(seed=2)
    first, second = one.read_bytes(), two.read_bytes()
    one.write_bytes(first[:-100])
    assert f"{one}: this raw file is damaged" in command("verify", status=1)
    one.unlink()
    assert f"{one}: this raw file is missing" in command("verify", status=1)
    one.write_bytes(second), two.write_bytes(first)
    assert "holds seed 2 where seed 1 belongs" in command("verify", status=1)
    assert "against its name" in command("verify", one, status=1)


def test_an_altered_table_is_caught(command):
    path = Path("results/relay/tables/lengths.csv")
    path.write_bytes(path.read_bytes().replace(b",120,", b",121,", 1))
    assert "lengths.csv:2: column 'trials'" in command("verify", status=1)
    rewrite(Path("results/relay/summary.parquet"), changed("exact", 1, 1e-13))
    assert "sides 4, question 'finish', trials 120, column 'exact'" in command("verify", status=1)


def test_the_kernel_is_not_its_own_judge(command, monkeypatch):
    def wrong(recipe, shard, right=raw_check.play_shard):
        for batch in right(recipe, shard):
            batch.state[0][0] += 1
            yield batch

    rewrite(path := raw_path(), changed("legs_0", 0))
    monkeypatch.setattr(raw_check, "play_shard", wrong)
    monkeypatch.setattr("oddsmith.results.store.raw.Digest.hexdigest", lambda self: "same")
    rewrite(path, digest="same")
    assert "the interpreter differs at seed 1, trial 0" in command("verify", path, status=1)


@pytest.mark.parametrize(
    ("metadata", "status", "message"),
    [
        ({"format": 3}, 2, "Upgrade Oddsmith"),
        ({"rules": {"setup": "import os"}}, 2, "not part of the language"),
        ({"rules": {"setup": "x = 9 ** 9 ** 9"}, "limits": {"digits": 10**15}}, 2, "limits.digits"),
        ({"rules": {"setup": "x = d(6)"}}, 1, "does not give its key"),
        ({"seed": -1}, 1, "no valid 'seed'"),
        ({"params": {"sides": [[]], "slip": {}}}, 2, "not a stored param value"),
        ({"params": {"sides": [[]], "slip": 1.5}}, 1, "params that cannot be read"),
    ],
)
def test_metadata_is_input_like_any_other(command, metadata, status, message):
    rewrite(path := raw_path(), **metadata)
    assert message in command("verify", path, status=status)


def test_replay_shows_the_stored_game(command):
    game = json.loads(
        command("replay", "relay", "--seed", 2, "--trial", 3, "--set", "sides=6", "--json")
    )
    row = oddsmith.load("relay").outcomes(seed=2, sides=6).iloc[3]
    assert game["final"] == {"legs": [row.legs_0, row.legs_1], "gear": row.gear, "fell": row.fell}
    assert (game["turns"], game["stored"]) == (
        row.turns,
        {"outcomes": "matches", "walks": "matches"},
    )
    assert [(draw["turn"], draw["line"]) for draw in game["draws"][:3]] == [
        (0, 11),
        (1, 8),
        (1, 15),
    ]
    stream = TrialStream(2)
    stream.start(3)
    words = [word for draw in game["draws"] for word in draw["words"]]
    assert words == [f"{stream.word():016x}" for _ in words]
    assert "No outcome is stored" in command("replay", "relay", "--seed", 1, "--trial", 10**12)


def test_replay_fails_on_a_changed_row(command):
    rewrite(raw_path(), changed("legs_0", 5))
    assert "column 'legs_0'" in command("replay", "relay", "--seed", 1, "--trial", 5, status=1)


def test_where_finds_games(command):
    found = json.loads(
        command("replay", "relay", "--where", "turns == 1", "--limit", 999, "--json")
    )
    expected = oddsmith.load("relay").outcomes().query("turns == 1")
    assert found["matches"] == expected[["seed", "trial"]].to_dict("records") != []
    assert "No game ends" in command("replay", "relay", "--where", "turns > 9")
    assert "Did you mean 'rope'" in command(
        "replay", "relay", "--where", 'gear == "rpoe"', status=2
    )
    assert "--trial" in command("replay", "relay", "--seed", 1, status=2)


def test_clean_deletes_only_when_told(command):
    Path("config/config.yaml").write_text("shard_trials: 40")
    assert "No unused" in command("clean")
    path = Path("config/experiments/relay.yaml")
    path.write_text(path.read_text().replace("seeds: [1, 2]", "seeds: [1]"))
    assert "6 unused raw files" in command("clean")
    assert len(list(Path("results/raw").rglob("*.parquet"))) == 12
    command("clean", "--delete")
    assert {p.name[:6] for p in Path("results/raw").rglob("*.parquet")} == {"seed-1"}


def test_check_and_solve_tell_of_an_error_that_no_question_depends_on(command, caplog):
    rules = "setup: |\n  x = d(6)\n  xs = [0, 0]\n  xs[x] = 1\nquestions: {q: mean(x)}\n"
    Path("game.yaml").write_text(rules)
    assert "game.yaml:4: index" in command("check", "game.yaml", status=2)
    assert "7/2" in command("solve", "game.yaml")
    assert "game.yaml:4: index" in caplog.text


def test_replay_says_when_the_file_is_no_longer_what_was_run(command):
    asked = "replay", "relay", "--seed", 1, "--trial", 0
    before = command(*asked)
    assert not command.last_errors
    path = Path("config/experiments/relay.yaml")
    path.write_text(path.read_text().replace("kh1", "kl1"))
    assert command(*asked) == before
    assert "has changed since it was run" in command.last_errors


def test_solve_and_check_write_nothing(command):
    before = set(Path().rglob("*"))
    answers = json.loads(command("solve", "relay", "--set", "slip=50%", "--json"))
    assert answers["finish"]["exact_fraction"] == "1/16"
    assert answers["lengths"][0].items() >= {"gear": "boots", "turns": 1, "exact": 0.5}.items()
    dice = json.loads(command("solve", "3d6", "--json"))
    assert (dice["mean"]["exact_fraction"], dice["std"]["exact_fraction"]) == ("21/2", None)
    assert (dice["distribution"][7]["exact_ways"], dice["distribution"][7]["exact_out_of"]) == (
        27,
        216,
    )
    assert "kh3" in command("solve", "4d6k3", status=2)
    assert "Did you mean 'relay'" in command("solve", "rely", status=2)
    assert "legs (list of 2), gear (label), fell (boolean)" in command("check")
    assert set(Path().rglob("*")) == before


@pytest.mark.parametrize("name", ["state", "references"])
def test_a_stored_file_of_format_2_verifies(command, name):
    """These files are never made again either."""
    assert "OK, outcomes of seed 1" in command(
        "verify", ROOT / f"tests/data/format-2/{name}.parquet"
    )
