"""Experiment files as programs write them, and valid YAML that people type."""

import io
import json
from pathlib import Path

import pytest
import yaml
from ruamel.yaml import YAML

from oddsmith.errors import OddsmithError
from oddsmith.experiment.plan import Plan
from oddsmith.experiment.project import Project
from oddsmith.ir.types import Table

BUNDLED = sorted(Path(__file__).parent.parent.glob("config/*/*.yaml"))
GAME = "setup: |\n  x = d(6)\nquestions:\n  q: mean(x)\n"
KEYS = {
    "title": "Dice 🎲, à\xa0la carte",
    "params": {"p": "1/6", "tiny": 1e-07, "cards": ["A", "10"], "by": {1: 2}, "hard": False},
    "setup": "# a comment, which says that hp = 0\nx = 0\nif chance(p):\n    x = d(6)  # hit\n",
    "questions": {"q": "probability(x >= 2 and x <= 5 and not hard)"},
    "until": None,
}


def by_ruamel(data, width=80, **options):
    writer, stream = YAML(**options), io.StringIO()
    writer.width = width
    writer.dump(data, stream)
    return stream.getvalue()


WRITERS = {
    "safe_dump": yaml.safe_dump,
    "narrow": lambda data: yaml.safe_dump(data, width=20, sort_keys=False, allow_unicode=True),
    "flow": lambda data: yaml.safe_dump(data, default_flow_style=True),
    "double": lambda data: yaml.safe_dump(data, default_style='"'),
    "single": lambda data: yaml.safe_dump(data, default_style="'", width=30),
    "literal": lambda data: yaml.safe_dump(data, default_style="|"),
    "folded": lambda data: yaml.safe_dump(data, default_style=">"),
    "canonical": lambda data: yaml.safe_dump(data, canonical=True),
    "ruamel": by_ruamel,
    "ruamel safe": lambda data: by_ruamel(data, typ="safe"),
    "json": json.dumps,
    "compact json": lambda data: json.dumps(data, separators=(",", ":"), ensure_ascii=False),
    "json with tabs": lambda data: json.dumps(data, indent="\t"),
}


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(text, name="game.yaml"):
    Path(name).write_bytes(text.encode())
    return Project().load(name)


def refusal(text):
    with pytest.raises(OddsmithError) as caught:
        load(text)
    return str(caught.value)


def meaning(experiment):
    """All that decides the results."""
    text = experiment.text
    return (
        {recipe.key for recipe in Plan(experiment).recipes},
        (experiment.seeds, experiment.trials, experiment.keep_walks, len(experiment.points)),
        {name: code.text for name, code in text.questions.items()},
        {name: code.text for name, code in text.formulas.items()},
        (experiment.title, experiment.description, experiment.baseline),
    )


@pytest.mark.parametrize("path", BUNDLED, ids=lambda path: path.stem)
def test_bundled_games_survive_every_writer(path):
    data = yaml.safe_load(path.read_bytes())
    if parent := data.get("extends"):
        Path(f"{parent}.yaml").write_bytes(path.with_stem(parent).read_bytes())
    for sheet in path.parent.glob("*.csv"):
        Path(sheet.name).write_bytes(sheet.read_bytes())
    original = meaning(Project().load(str(path)))
    for name in ("narrow", "ruamel", "json"):
        assert meaning(load(WRITERS[name](data), path.name)) == original, name
    # safe_dump sorts keys, and the order of a table is part of its value.
    tables = {n: t for n, t in data.get("params", {}).items() if isinstance(t, dict)}
    ordered = {"params": {name: dict(sorted(table.items())) for name, table in tables.items()}}
    in_order = Project().define(path, ordered).experiment
    assert meaning(load(yaml.safe_dump(data), path.name)) == meaning(in_order)


@pytest.mark.parametrize("writer", WRITERS)
def test_every_style_gives_what_the_data_gives(writer):
    assert meaning(load(WRITERS[writer](KEYS))) == meaning(Project().define(None, KEYS).experiment)


@pytest.mark.parametrize("writer", ["safe_dump", "ruamel", "json with tabs"])
def test_an_error_in_quoted_code_gives_the_files_line_and_the_codes(writer):
    text = WRITERS[writer](KEYS | {"setup": KEYS["setup"].replace("d(6)", "d(sdies)")})
    line = text[: text.index("setup")].count("\n") + 1
    assert refusal(text).startswith(f"game.yaml:{line}: <setup>:4: unknown name 'sdies'")


@pytest.mark.parametrize(
    ("start", "params"),
    [
        ("params:\n  a:\t1\t# one\n  b: \t[1,\t2]", {"a": 1, "b": (1, 2)}),
        ('params:\n  a: x\ty\n  b: "x\ty"\n  c:\n  -\t1', {"a": "x\ty", "b": "x\ty", "c": (1,)}),
        ('params: {a: "1.2.3", b: 1.2.3, c: none}', {"a": "1.2.3", "b": "1.2.3", "c": "none"}),
        ('params: {a: [low, "1,000"]}', {"a": ("low", "1,000")}),
        ("description: |\n  Note:\xa0this\n  \xa0and: that", {}),
        ("description: " + "(" * 200, {}),
        (
            "params: {a: &a {x: 1}, b: &b {x: 2, y: 2}, c: {<<: [*a, *b], z: 3}}",
            {"c": Table({"x": 1, "y": 2, "z": 3})},
        ),
    ],
)
def test_valid_yaml_is_accepted(start, params):
    baseline = load(f"{start}\n{GAME}").baseline
    assert {name: baseline[name] for name in params} == params


@pytest.mark.parametrize(
    ("start", "line", "says"),
    [
        ("params:\n\xa0\xa0a: 1", 2, "no-break space"),
        ("params:\n  a:\xa01", 2, "no-break space"),
        ("params:\n  t:\n    a:\xa01", 3, "no-break space"),
        ("params:\n  a: 1\n  b:\xa02", 3, "no-break space"),
        ("turn: |\n\xa0\xa0x += 1", 2, "no-break space"),
        ("params: {a: 1.000.000}", 1, "as a number"),
        ('params: {a: "10,000"}', 1, "as a number"),
        ('title: "\\ud83d"', 1, "not a character"),
        ("repeat: 2\nturn: >\n  # climb\n  x += 1", 2, "'turn: |'"),
        ("repeat: 2\nturn: 'x += 1  # climb\n  x *= 2'", 2, "'turn: |'"),
    ],
)
def test_what_would_be_misread_is_refused(start, line, says):
    message = refusal(f"{start}\n{GAME}")
    assert message.startswith(f"game.yaml:{line}:")
    assert says in message


@pytest.mark.parametrize("form", ["sweep:\n  n: {}", "sweep: {{n: {}}}", "sweep:\n  n: [{}]"])
@pytest.mark.parametrize(
    ("written", "works"),
    [
        ("list(range(5))", "{from: 0, to: 4}"),
        ("np.arange(9, 0, -4)", "{from: 9, to: 1, step: -4}"),
        ("np.arange(0, 0.3, 0.1)", "{from: 0, to: 0.2, step: 0.1}"),
        ("np.linspace(0, 1, 4)", "{from: 0, to: 1, step: 1/3}"),
        *((text, "{from: 4, to: 12}") for text in ("4:12", "4-12", "4 – 12", "4 to 12")),
        *((text, "{from: 4, to: 12, step: 2}") for text in ("4:12:2", "4:2:12", "4 to 12 by 2")),
    ],
)
def test_a_range_in_another_spelling_gets_the_one_that_works(form, written, works):
    assert works in refusal(f"params: {{n: 6}}\n{form.format(written)}\n{GAME}")


def test_a_sweep_takes_pythons_range():
    experiment = load(f"params: {{n: 6}}\nsweep:\n  n: range(4, 12, 2)\n{GAME}")
    assert [point["n"] for point in experiment.points] == [4, 6, 8, 10]
    assert "to: 10" in refusal(f"params: {{n: 6}}\nsweep:\n  n: [range(4, 12, 2)]\n{GAME}")


def test_other_keys_and_seeds_get_the_spelling_too_and_labels_are_left_alone():
    assert "{from: " in refusal(f"params: {{n: 6}}\nsweep: {{n: {{min: 1, max: 4}}}}\n{GAME}")
    assert "{from: 1, to: 10}" in refusal(f"seeds: 1-10\n{GAME}")
    assert "{from: 1, to: 4}" in refusal(f"seeds: [range(1, 5)]\n{GAME}")
    assert len(load(f"params: {{hits: 1-3}}\nsweep: {{hits: [4-12]}}\n{GAME}").points) == 2
