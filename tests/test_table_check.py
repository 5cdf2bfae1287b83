"""What `verify` allows of tables made by other libraries or earlier methods, and what it does not.

tests/data/methods-1 was made by release 1.0.0, and is never made again. It has intervals of no
width, and tails that are cut under rare conditions.
"""

import csv
import json
import shutil
from functools import cache
from types import SimpleNamespace

import pyarrow as pa
import pytest
from helpers import ROOT
from scipy import special

from oddsmith.errors import CheckError, InputError
from oddsmith.experiment.plan import Plan
from oddsmith.limits import Limits
from oddsmith.questions import intervals
from oddsmith.results.analysis.sources import StoredTrials
from oddsmith.results.analysis.tables import make_tables
from oddsmith.results.audit.table_check import verify_table
from oddsmith.results.audit.verify import verify_experiment
from oddsmith.results.store.results import StoredResults
from oddsmith.results.store.tables import write_table
from oddsmith.results.store.versions import METHODS

RELEASED = ROOT / "tests/data/methods-1/results"


def made_afresh():
    results = StoredResults("tails", RELEASED)
    points = results.experiment.points
    return make_tables(
        Plan(results.experiment),
        StoredTrials(RELEASED),
        lambda at: results.exact_answers(points[at]),
    )


fresh_tables = cache(made_afresh)


@pytest.fixture
def stored(tmp_path):
    return StoredResults("tails", shutil.copytree(RELEASED, tmp_path / "results"))


def check(results, name, change=lambda rows: None, table=None):
    """Change the table's rows, in Parquet and CSV alike, and verify it."""
    table = table or results.arrow_table(name)
    change(rows := table.to_pylist())
    write_table(results.folder, name, pa.Table.from_pylist(rows, table.schema))
    return verify_table(results, name, fresh_tables()[name], ())


def setting(question, **cells):
    def change(rows):
        row = next(row for row in rows if row["question"] == question)
        row |= {name: new(row[name]) if callable(new) else new for name, new in cells.items()}

    return change


def test_the_releases_tables_verify(stored):
    assert stored.methods == 1 and stored.frame("summary")["ci_high"][0] == -2
    assert fresh_tables()["summary"]["ci_high"][0].as_py() is None
    for name, table in fresh_tables().items():
        assert verify_table(stored, name, table, ()) == []


def test_todays_tables_are_not_excused(stored):
    stored.methods = METHODS
    with pytest.raises(CheckError, match=r"question 'gain'.*'std_error'"):
        check(stored, "summary")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("summary", setting("gain", ci_high=-1.0), "'gain'.*column '(std_error|ci_high)'"),
        ("summary", setting("gain", estimate=8.0, ci_low=8.0, ci_high=8.0), "'estimate'"),
        ("summary", setting("length", std_error=None, ci_low=None, ci_high=None), "'std_error'"),
        ("summary", setting("length", ci_low=lambda low: low - 1e-7), "'ci_low'"),
        ("summary", setting("length", exact_fraction="7/5", exact=1.4), "'exact'"),
        ("tables/lengths", setting("lengths", exact=lambda x: x * (1 + 1e-12)), "'exact'"),
        ("tables/lengths", setting("lengths", exact_at_most=0.9), "'exact_at_most'"),
        ("tables/lengths", setting("lengths", exact=None, exact_method="none"), "'exact'"),
        ("tables/lengths", setting("lengths", observed=0), "'observed'"),
        ("tables/lengths", lambda rows: rows.pop(0), "turns 1.*column 'turns'"),
        ("tables/rare", setting("rare", exact=0.5), "'exact'"),
        ("tables/rare", lambda rows: rows.insert(0, rows[0] | {"turns": 3}), "'turns'"),
    ],
)
def test_the_releases_tables_fail_when_altered(stored, name, change, message):
    with pytest.raises(CheckError, match=message):
        check(stored, name, change)


def test_another_scipy_gives_tables_that_verify(stored, monkeypatch):
    """SciPy 1.13 and 1.17 differ by 4e-11 in `stdtrit`."""

    def stdtrit(*args):
        return special.stdtrit(*args) * (1 + 4e-10)

    stored.methods, ours = METHODS, fresh_tables()["summary"]
    other = SimpleNamespace(**vars(special) | {"stdtrit": stdtrit})
    monkeypatch.setattr(intervals, "_special", lambda: other)
    theirs = made_afresh()["summary"]
    assert theirs["ci_low"] != ours["ci_low"]
    assert check(stored, "summary", table=theirs) == []
    with pytest.raises(CheckError, match="'ci_high'"):
        check(stored, "summary", setting("length", ci_high=lambda high: high + 1e-7))


def test_later_methods_ask_for_an_upgrade(stored):
    path = stored.folder / "experiment.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"methods": METHODS + 1}))
    with pytest.raises(InputError, match="Upgrade Oddsmith"):
        verify_experiment(StoredResults("tails", stored.root), None, Limits(), None, print)


def test_a_long_field_is_read_and_the_limit_is_put_back(stored):
    path, limit = stored.folder / "summary.csv", csv.field_size_limit()
    path.write_bytes(path.read_bytes().replace(b"gain", b"g" * 200_000, 1))
    with pytest.raises(CheckError, match=r"summary.csv:2: column 'question'"):
        verify_table(stored, "summary", fresh_tables()["summary"], ())
    assert csv.field_size_limit() == limit < 200_000
