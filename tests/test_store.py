"""Raw files as pyarrow and pandas read them, the workbook as openpyxl reads it, and syncing."""

import errno
import hashlib
import os
import struct
import time
from datetime import datetime
from itertools import pairwise

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from helpers import Rules

from oddsmith.errors import CheckError
from oddsmith.ir.batch import Batch
from oddsmith.results.analysis.sources import StoredTrials
from oddsmith.results.store import workbook
from oddsmith.results.store.arrays import arrow_array
from oddsmith.results.store.files import write_text
from oddsmith.results.store.raw import RawFile, write_raw
from oddsmith.results.store.tables import write_tables
from oddsmith.simulate.recipe import Shard

RECIPE = Rules(setup='x = d(6)\nok = x > 1\nnaïve = "a" if ok else "b"').recipe
LABELS = ["", "café", "=1+1", *map(str, range(400))]


def whole_numbers(rng, length):
    """A constant, a walk, or noise of any width, anywhere in 64 bits."""
    reaches = [0, 1, 127, 128, 255, 256, *(2**bits - 1 for bits in range(12, 65, 4))]
    reach = reaches[rng.integers(len(reaches))]
    low = [-(2**63), 2**63 - 1 - reach, -(reach // 2) - 1][rng.integers(3)]
    words = rng.integers(low, low + reach, length, endpoint=True)
    return np.cumsum(words // 3) if rng.random() < 0.3 else words


def documented_digest(columns):
    parts = b""
    for name, values in columns.items():
        last, steps, jumps = 0, bytearray(), bytearray()
        for value in values:
            if isinstance(value, str):
                value = struct.unpack("<q", hashlib.sha256(value.encode()).digest()[:8])[0]
            step, last = (value - last + 2**63) % 2**64 - 2**63, value
            steps += struct.pack("b", step if abs(step) <= 127 else -128)
            jumps += b"" if abs(step) <= 127 else struct.pack("<q", value)
        hashes = (hashlib.sha256(stream).digest() for stream in (steps, jumps))
        parts += name.encode() + b"\n" + b"".join(hashes)
    return hashlib.sha256(parts).hexdigest()


@pytest.mark.parametrize("seed", range(60))
def test_any_values_come_back_with_the_documented_digest(seed, tmp_path):
    rng, kind = np.random.default_rng(seed), ("outcomes", "walks")[seed % 2]
    first = start = int(rng.choice([0, 100, 2**61]))
    batches = []
    for length in rng.choice([1, 2, 7, 8, 9, 256, 257, 258, 700], rng.choice([1, 3, 16])).tolist():
        codes = rng.integers(low := rng.integers(3), low + rng.choice([1, 3, 400]), length)
        state = [whole_numbers(rng, length), rng.integers(0, rng.integers(1, 3), length), codes]
        trials = range(start, start := start + length)
        batches.append(Batch(trials, whole_numbers(rng, length), state, LABELS))
    shard = Shard(RECIPE.key, kind, 2**62 * (seed % 3 == 0), first, start - first)
    write_raw(path := tmp_path / "raw.parquet", RECIPE, shard, batches)
    trial, turn, x, ok, codes = np.hstack([[b.trial, b.turn, *b.state] for b in batches]).tolist()
    expected = {
        "seed": [shard.seed] * len(trial),
        "trial": trial,
        "turn" if kind == "walks" else "turns": turn,
        "x": x,
        "ok": list(map(bool, ok)),
        "naïve": [LABELS[code] for code in codes],
    }
    table = pq.read_table(path, page_checksum_verification=True)
    assert table.schema.types == [pa.int64()] * 4 + [pa.bool_(), pa.string()]
    assert table.to_pydict() == pd.read_parquet(path).to_dict("list") == expected
    assert pq.read_table(path, filters=[("trial", "=", trial[-1])])["x"].to_pylist() == x[-1:]
    assert RawFile(path, shard).checked_digest(RECIPE, kind) == documented_digest(expected)


def stored_bytes(folder, low, width, lengths):
    """A shard whose `turns` and `x` each take a byte a value, and those two columns."""
    rng, total = np.random.default_rng(width), sum(lengths)
    columns = low + rng.integers(width, size=(2, total))
    columns[:, 0::8], columns[:, 1::8] = low, low + width - 1
    whole = Batch(range(total), columns[0], [columns[1], columns[0] * 0, columns[0] * 0], LABELS)
    batches = [whole[start:stop] for start, stop in pairwise([0, *np.cumsum(lengths)])]
    shard = Shard(RECIPE.key, "outcomes", 1, 0, total)
    write_raw(folder / shard.path, RECIPE, shard, batches)
    return shard, columns.tolist()


def read_back(folder, shard, rows):
    batches = list(StoredTrials(folder).outcomes(RECIPE, shard, rows, {-1, 0}))
    return np.hstack([[b.turn, b.state[0]] for b in batches]).tolist(), batches[0].turn.dtype


@pytest.mark.parametrize(
    ("low", "width", "rows", "dtype"),
    [
        (1, 20, 64, np.int16),
        (-100, 256, 16, np.int16),
        (2**15 - 256, 256, 32, np.int16),
        (2**15 - 255, 256, 32, np.int64),
        (-(2**15) - 1, 2, 32, np.int64),
        (-(2**63), 256, 64, np.int64),
        (2**63 - 3, 3, 64, np.int64),
        (1, 257, 64, np.int64),
        (1, 20, 128, np.int64),
    ],
)
def test_small_values_are_read_back_narrow_where_they_fit(low, width, rows, dtype, tmp_path):
    shard, columns = stored_bytes(tmp_path, low, width, [64, 64, 19])
    assert read_back(tmp_path, shard, rows) == (columns, dtype)


def test_a_flipped_bit_anywhere_is_named_or_changes_no_value(tmp_path):
    shard, columns = stored_bytes(tmp_path, 1, 20, [19])
    data, named = (path := tmp_path / shard.path).read_bytes(), 0
    for at in range(0, data.index(b'{"format"'), 3):
        path.write_bytes(data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :])
        try:
            assert read_back(tmp_path, shard, 64)[0] == columns, at
        except CheckError:
            named += 1
    assert named > 70


@pytest.mark.parametrize(
    ("kind", "type_", "values"),
    [
        ("whole", pa.int64(), [-(2**63), None, 2**63 - 1]),
        ("fraction", pa.float64(), [None, 1, 5e-324, float("inf")]),
        ("boolean", pa.bool_(), [True, None, False] * 3),
        ("label", pa.string(), ["café 🎲", None, "", "a"]),
    ],
)
def test_an_array_is_what_pyarrow_would_make(kind, type_, values):
    for some in (values, values[:1], []):
        (array := arrow_array(some, kind)).validate(full=True)
        assert array.equals(pa.array(some, type_))


def zeroed(start, stop):
    def damage(data):
        low, high = int(start * len(data)), int(stop * len(data))
        return data[:low] + bytes(high - low) + data[high:]

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:4096],
        lambda data: data[:-1],
        zeroed(0, 1),
        zeroed(0, 0.5),
        zeroed(0.4, 0.401),
        zeroed(0.5, 1),
    ],
)
def test_what_a_power_cut_leaves_is_named_with_its_remedy(damage, tmp_path):
    shard, words = (
        Shard(RECIPE.key, "outcomes", 1, 0, 9000),
        np.random.default_rng(1).permutation(9000),
    )
    batch = Batch(range(9000), words * 0, [words, words % 2, words % 3], LABELS)
    write_raw(path := tmp_path / shard.path, RECIPE, shard, [batch])
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(CheckError, match=r"damaged.*Delete it and run snakemake") as raised:
        list(StoredTrials(tmp_path).outcomes(RECIPE, shard, 1 << 17, {1}))
    assert str(path) in str(raised.value)


def test_a_file_is_synced_before_it_replaces_the_last(tmp_path, monkeypatch):
    write_text(path := tmp_path / "experiment.json", "old")
    synced = []
    monkeypatch.setattr(
        os, "fsync", lambda fd: synced.append((os.fstat(fd).st_ino, path.read_text()))
    )
    write_text(path, "new")
    assert synced == [(path.stat().st_ino, "old"), (tmp_path.stat().st_ino, "new")]
    write_raw(tmp_path / "raw.parquet", RECIPE, Shard(RECIPE.key, "outcomes", 1, 0, 1), [])
    assert len(synced) == 2


def test_a_failed_sync_keeps_the_last_file_unless_the_mount_cannot_sync(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail)
    code = errno.EINVAL
    write_text(path := tmp_path / "experiment.json", "old")
    code = errno.EIO
    with pytest.raises(OSError, match="Input/output"):
        write_text(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def sheets(folder):
    book = openpyxl.load_workbook(folder / workbook.WORKBOOK_FILE)
    return {sheet.title: list(sheet.iter_rows()) for sheet in book}


def test_text_stays_text_in_the_workbook(tmp_path):
    texts = ["1/2", "=1+1", "{=A1}", "café 🎲", "007", " a\nb ", "<r>&</r>", "TRUE", "mailto:a"]
    texts.append("1" * 4000 + "/" + "7" * 4000)
    write_tables(tmp_path, {"summary": pa.table({"=name": texts})})
    cells = [cell for (cell,) in sheets(tmp_path)["summary"]]
    assert [(cell.value, cell.data_type) for cell in cells] == [(t, "s") for t in ["=name", *texts]]
    assert (tmp_path / "summary.csv").read_bytes().startswith(b"'=name\r\n1/2\r\n'=1+1\r\n")


def test_what_a_cell_cannot_hold_becomes_text(tmp_path):
    columns = {
        "whole": [10**15 - 1, -(10**15) - 1, None],
        "float": [0.1, float("inf"), 5e-300],
        "agrees": [True, False, None],
        "text": ["🎲" * 16384, "x" * 32767, None],
    }
    write_tables(tmp_path, {"summary": pa.table(columns)})
    _, *rows = ([cell.value for cell in row] for row in sheets(tmp_path)["summary"])
    cut = rows[0].pop()
    assert cut.endswith("the CSV file has all of it]") and len(cut.encode("utf-16-le")) <= 2 * 32767
    assert rows == [
        [10**15 - 1, 0.1, True],
        ["-1000000000000001", "inf", False, "x" * 32767],
        [None, 5e-300, None, None],
    ]


def test_every_answer_table_gets_sheets_that_excel_allows(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_SHEET_ROWS", 2)
    one = pa.table({"n": [1]})
    names = ["Summary", "history", "'a[b]?'", "q" * 40, "q" * 41]
    tables = {"summary": pa.table({"n": range(5)}), "comparison": one[:0], "runs": one}
    write_tables(tmp_path, tables | {f"tables/{name}": one for name in names})
    assert {name: [c.value for (c,) in rows] for name, rows in sheets(tmp_path).items()} == {
        "summary": ["n", 0, 1],
        "summary (2)": ["n", 2, 3],
        "summary (3)": ["n", 4],
        "comparison": ["n"],
        **{name: ["n", 1] for name in ("Summary (4)", "history (2)", "_a_b___")},
        **{name: ["n", 1] for name in ("q" * 31, "q" * 27 + " (2)")},
    }


def test_the_workbook_has_the_same_bytes_at_any_time(tmp_path, monkeypatch):
    tables, path = {"summary": pa.table({"n": [1]})}, tmp_path / workbook.WORKBOOK_FILE
    write_tables(tmp_path, tables)
    first, later = path.read_bytes(), time.time() + 10**6
    monkeypatch.setattr(time, "time", lambda: later)
    write_tables(tmp_path, tables)
    assert path.read_bytes() == first
    assert openpyxl.load_workbook(path).properties.created == datetime(2000, 1, 1)
