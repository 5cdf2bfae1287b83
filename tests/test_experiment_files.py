"""From files on disk, as people write them, to an Experiment or a useful message."""

import json
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML

from oddsmith.errors import OddsmithError
from oddsmith.experiment.document import from_document, read_limits, to_document
from oddsmith.experiment.fields import LIMIT_CEILINGS
from oddsmith.experiment.overrides import at_point, point_with
from oddsmith.experiment.project import Project
from oddsmith.experiment.schema import json_schema
from oddsmith.ir.types import FRACTION, WHOLE, Table
from oddsmith.limits import Limits

ROOT = Path(__file__).parent.parent
BUNDLED = sorted(ROOT.glob("config/*/*.yaml"))
GAME = "setup: |\n  x = d(6)\nquestions:\n  q: mean(x)\n"
FILE = "config/experiments/game.yaml"
ALIASES = "params:\n  a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)
)


@pytest.fixture(autouse=True)
def _empty_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config/experiments").mkdir(parents=True)


def write(name, text):
    Path("config/experiments", name).write_bytes(text.encode() if isinstance(text, str) else text)


def load(text):
    write("game.yaml", text)
    return Project().load("game")


def refusal(action, *args):
    with pytest.raises(OddsmithError) as caught:
        action(*args)
    return str(caught.value)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: ("\ufeff" + text).encode("utf-16-be"),
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", " \t\n"),
        lambda text: text + "turn:\nrng:\nsweep:\nparams:\n  unused:\n",
        lambda text: text + "params: {unused: , 'nor_this' : ~}\n",
    ],
)
def test_how_a_file_is_saved_means_nothing(save):
    text = "title: Dé\n" + GAME
    assert to_document(load(save(text))) == to_document(load(text))


def test_document_marks_and_the_final_newline_mean_nothing():
    assert load("---\n" + GAME.rstrip()).canonical_rules == load(GAME).canonical_rules


def test_the_c_locale_reads_utf8_and_loads_no_heavy_library():
    write("game.yaml", "title: Dé\n" + GAME)
    code = (
        "import sys; from oddsmith.experiment.project import Project;"
        "assert Project().load('game').title == 'D\\xe9';"
        "assert not {'numba', 'scipy', 'pandas', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-X", "utf8=0", "-c", code], env={"LC_ALL": "C"}, check=True)


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *(
            (text, Fraction(1, 1000))
            for text in ("1e-3", "1E-3", ".001", "0.1%", "0.1 %", "1/1000", '"0.001"')
        ),
        *((text, 1) for text in ("1", "1.0", "100%", "+1")),
        ("010", 10),
        ("True", True),
        ("2d6+6", "2d6+6"),
        ("!!str 10", "10"),
        ("[yes, no, on]", ("yes", "no", "on")),
        ('[A, "10"]', ("A", "10")),
        ("[100,200]", (100, 200)),
        ("{2: [1], 1: []}", Table({2: (1,), 1: ()})),
        ("1e30", 10**30),
    ],
)
def test_param_values(written, value):
    read = load(f"params:\n  p: {written}\n{GAME}").baseline["p"]
    assert (read, type(read)) == (value, type(value))


@pytest.mark.parametrize(
    ("line", "value"),
    [
        *((f"trials: {text}", (10_000,)) for text in ("10_000", "1e4", "10000.0", '"10000"')),
        ("title: 2024", "2024"),
        ("title: 1_2", "1_2"),
        ("seeds: 7", (7,)),
        ("seeds: [2, 1, 1]", (1, 2)),
        ("seeds: {from: 6, to: 2, step: -2}", (2, 4, 6)),
    ],
)
def test_settings(line, value):
    assert getattr(load(f"{line}\n{GAME}"), line.partition(":")[0]) == value


@pytest.mark.parametrize(
    ("sweep", "points"),
    [
        ("{p: 0.01}", ["2 0", "2 1/100"]),
        ("{p: {from: 0, to: 0.3, step: 0.1}}", ["2 0", "2 1/10", "2 1/5", "2 3/10"]),
        ("{p: [0.001, 1e-3]}", ["2 0", "2 1/1000"]),
        ("{n: [10, 1], p: [1, 0]}", ["1 0", "1 1", "2 0", "10 0", "10 1"]),
        ("[{n: [3, 2]}, {p: 1}, {n: 3}]", ["2 0", "2 1", "3 0"]),
    ],
)
def test_sweeps_hold_the_baseline_and_each_point_once(sweep, points):
    experiment = load(f"params: {{n: 2, p: 0}}\nsweep: {sweep}\n{GAME}")
    assert [f"{point['n']} {point['p']}" for point in experiment.points] == points


def test_each_param_has_its_own_type():
    experiment = load("params: {n: 3, p: 1}\nsweep: {n: [3], p: [0.5]}\n" + GAME)
    assert experiment.param_types == {"n": WHOLE, "p": FRACTION}


@pytest.mark.parametrize(
    ("start", "line", "says"),
    [
        ("trails: 100", 1, "Did you mean 'trials'?"),
        ("Params:\n  a: 1", 1, "Did you mean 'params'?"),
        ("limits: {turns: 5}", 1, "Move it to config/config.yaml"),
        ("params: {sides: 6}\nsweep:\n  sdies: [4]", 3, "Did you mean 'sides'?"),
        ("seeds: 1\ntitle: a\nseeds: 2", 3, "lines 1 and 3"),
        ("params:\n  t:\n    1: 2\n    01: 3", 4, "lines 3 and 4"),
        ("params:\n\ta: 1", 2, "Use spaces"),
        ("params:\xa0{a: 1}", 1, "no-break space"),
        ("```yaml", 1, "Markdown"),
        ("turn:\n  x += 1\n  x += 2", 1, "'turn: |'"),
        ("turn: >\n  x += 1\n  x += 2", 1, "'turn: |'"),
        ("turn:\n  if x:\n    x += 1", 1, "'turn: |'"),
        ("turn:\n  x += 1\n  if x:\n    x += 1", 3, "'turn: |'"),
        ("params:\n  fall: 0,001", 2, "0.001"),
        ("params: {fall: 0,001}", 1, "0.001"),
        ("params: {fall: 0,5}", 1, "0.001"),
        ("params: {fall: 0,5%}", 1, "'5%' is not a 'name: value' pair"),
        ("params: {fall=0}", 1, "'fall=0' is not a 'name: value' pair"),
        ("params: {fall: 0}\nsweep: {fall: 0.1, 0.2}", 2, "square brackets"),
        ("params: {prizes: [1,000.50]}", 1, "the comma splits"),
        ("trials: {from: 1.000, to: 3.000, step: 1.000}", 1, "mark thousands"),
        ("params: {fall: .nan}", 1, "as a number"),
        ("params: {fall: 1/0}", 1, "divides by zero"),
        *((f"trials: {n}", 1, "10_000") for n in ("10,000", "[10,000]", "10 000", "10.000")),
        ("title: !!python/name:os.system", 1, "not part of the language"),
        ("trials: 0", 1, "whole number from 1"),
        ("trials: 1e19", 1, "whole number from 1"),
        ("seeds: -1", 1, "whole number from 0"),
        ("rng: numpy-legacy\nseeds: 4294967296", 2, "below 2^32"),
        ("rng: numpy", 1, "numpy-legacy"),
        ("params: {a: 1}\nsweep: {a: []}", 2, "at least one value"),
        ("params: {a: 1}\nsweep: {a: {from: 3, to: 1}}", 2, "no values"),
        ("params: {a: 1}\nsweep: {a: {form: 1, to: 3}}", 2, "'from'"),
        ("params: {a: [1]}\nsweep: {a: [1, 2]}", 2, "list of lists"),
        ("params: {a: 0.1}\nsweep: {a: 0.10000000000000000000001}", 2, "look the same"),
        ("params: {if: 1}", 1, "word of the language"),
        ("params: {hit-points: 1}", 1, "letters, digits and _"),
        *((f"params: {{{n}: 1}}", 1, "kept for a column") for n in ("seed", "first_trial")),
        ("extends: gmae", 1, "Did you mean 'game'?"),
        ("title: a\n---", 3, "second document"),
        ("params: {a: 1}\nsweep: {a: {from: 1, to: 1e9}}", 2, "limits.points"),
        ("sweep: {a: &r {from: 1, to: 1000}, b: *r, c: *r}", 1, "limits.points"),
        ("seeds: {from: 0, to: 1e12}", 1, "limits.seeds"),
        ("trials: 1e18", 1, "limits.shards"),
        ("params: {a: 1e999999999}", 1, "limits.digits"),
        pytest.param("title: " + "[" * 10_000, 1, "limits.nesting", id="brackets"),
        pytest.param("title:\n " + "- " * 10_000 + "1", 2, "limits.nesting", id="dashes"),
        pytest.param(ALIASES, 0, "limits.file_values", id="aliases"),
        pytest.param("#" * 300_000, 0, "limits.file_bytes", id="bytes"),
    ],
)
def test_messages_give_file_line_and_remedy(start, line, says):
    message = refusal(load, f"{start}\n{GAME}")
    assert message.startswith(f"{FILE}:{line}:" if line else f"{FILE}:")
    assert says in message


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "needs at least 'setup' and 'questions'"),
        ("setup: x = 1", "no questions"),
        ("questions: {q: mean(1)}", "Add a 'setup'"),
        ("- 1", "'key: value' lines"),
        (b"title: D\xe9", "Save the file as UTF-8"),
        (GAME + "  ../q: mean(x)", "cannot name a question"),
        (GAME + "  Q: mean(x)", "differ only in case"),
        (GAME + "  t: distribution(x, by=x)", "two columns 'x'"),
        (GAME + "  t: mean(x, by=n)\nparams: {n: 1}", "two columns 'n'"),
        (GAME + "  t: distribution(x)\nparams: {observed: 1}", "kept for a column"),
        (GAME + "  t: mean(2 ** n)\nparams: {n: 1}\nsweep: {n: 1e9}", "with n=1000000000: "),
    ],
)
def test_messages_say_what_is_needed(text, says):
    assert says in refusal(load, text)


def test_errors_are_shown_together():
    write("other.yaml", "")
    write("game.yaml", "trails: 1\nseeds: [-1, x]\n" + GAME.replace("d(6)", "d(sdies)"))
    message = refusal(Project().experiments)
    assert all(part in message for part in ("trails", "from 0", "'x'", "sdies", "other.yaml"))


def test_discovery_and_only():
    for name in ("Mon jeu (é).yml", "2024.yaml", ".a.yaml.swp", "._a.yaml", "a.yaml~"):
        write(name, GAME)
    write("broken.yaml", "[")
    assert list(Project().files) == ["2024", "Mon jeu (é)", "broken"]
    for only, count in ((2024, 1), ("2024, Mon jeu (é)", 2), (["2024"], 1)):
        assert len(Project(overrides={"only": only}).experiments()) == count
    assert "'broken'?" in refusal(Project(overrides={"only": "brokne"}).experiments)


@pytest.mark.parametrize(
    "files",
    [
        {"a.yaml": "extends: b", "b.yaml": "extends: a"},
        {"a.yaml": GAME, "a.yml": GAME},
        {"raw.yaml": GAME},
        {"index.html.yaml": GAME},
    ],
)
def test_clashes_name_the_files(files):
    for name, text in files.items():
        write(name, text)
    message = refusal(Project().experiments)
    assert all(f"config/experiments/{name}" in message for name in files)


def test_extends_merges_some_keys_and_replaces_others():
    write("base.yml", "params: {a: 1, b: 2}\nsweep: {a: [5]}\nseeds: 9\n" + GAME)
    child = load("extends: base\nparams: {b: 3}\nquestions: {r: std(x)}\nsweep:\nseeds: 4")
    assert child.points == ({"a": 1, "b": 3}, {"a": 5, "b": 3})
    assert (list(child.questions), child.seeds) == (["q", "r"], (4,))
    assert child.text.rules["setup"].file == "config/experiments/base.yml"
    assert len(load("extends: base\nsweep: {}").points) == 1


def test_a_label_of_a_parents_sweep_is_no_typo():
    write("base.yaml", "params: {m: a}\nsweep: {m: b}\n" + GAME + '  r: probability(m == "b")')
    assert len(load("extends: base\nsweep: {}").points) == 1


def test_any_file_loads_without_a_project():
    experiment = Project(Path("nowhere")).load(str(ROOT / "config/experiments/stairs-legacy.yaml"))
    assert experiment.baseline["sides"] == 6


def test_overrides_replace_defaults_and_merge_limits():
    Path("config/config.yaml").write_text("seeds: 1\ntrials: 5\nlimits: {turns: 9, points: 7}")
    write("game.yaml", GAME + "keep_walks: 2")
    overrides = {"seeds": ["3", "4"], "limits": {"turns": "5"}, "keep_walks": 8}
    game = Project(overrides=overrides).load("game")
    assert (game.seeds, game.trials, game.keep_walks) == ((3, 4), (5,), 2)
    assert game.limits == Limits(turns=5, points=7)
    assert "'turns'?" in refusal(Project, Path("."), {"limits": {"turn": 1}})
    assert "--config: unknown key 'onyl'" in refusal(Project, Path("."), {"onyl": "a"})


def test_set_reads_values_as_files_do():
    game = load("params: {p: 1, m: 1d6, xs: [1]}\n" + GAME)
    moved = at_point(game, point_with(game, ["p=5%", "m={p}d6", "xs=[2, 3]"]))
    assert moved.points == ({"p": Fraction(1, 20), "m": "{p}d6", "xs": (2, 3)},)
    assert moved.param_types["p"] == FRACTION
    assert "Did you mean 'xs'?" in refusal(point_with, game, ["xz=1", "xss=1"])
    assert "is a label" in refusal(at_point, game, point_with(game, ["p=six"]))


@pytest.mark.parametrize("path", BUNDLED, ids=lambda path: path.stem)
def test_bundled_files_pass_the_schema_and_survive_storing(path):
    jsonschema.validate(YAML(typ="safe").load(path), json_schema())
    experiment = Project().load(str(path))
    data = json.loads(json.dumps(to_document(experiment)))
    again = from_document(data | {"software": {"numpy": "2"}, "methods": 1}, "e.json")
    assert (to_document(again), again.points) == (data, experiment.points)


@pytest.mark.parametrize(
    ("change", "says"),
    [
        ({"format": 99, "new": 1}, "Upgrade"),
        ({"name": "../x"}, "cannot name"),
        ({"seeds": ["1"]}, "seeds.0"),
        ({"points": [{"other": 1}]}, "different params"),
        ({"limits": {"nesting": 10**6}}, "limits.nesting"),
        ({"rules": {"setup": {"text": "import os", "file": "f", "line": 1}}}, "not part of"),
    ],
)
def test_stored_documents_are_not_trusted(change, says):
    message = refusal(from_document, to_document(load(GAME)) | change, "e.json")
    assert message.startswith("e.json: ")
    assert says in message


def test_stored_limits_can_be_capped():
    assert read_limits({"turns": 10**9, "seeds": 5}, "f", Limits()) == Limits(seeds=5)


def test_the_published_schema_is_the_generated_one():
    assert json.loads((ROOT / "config/experiment.schema.json").read_bytes()) == json_schema()
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"trails": 1}, json_schema())


def test_the_docs_list_every_limit_with_its_default():
    page = (ROOT / "docs/experiment-files.md").read_text(encoding="utf-8")
    assert [n for n in LIMIT_CEILINGS if f"| `{n}` | {getattr(Limits, n):,} |" not in page] == []
