"""A project's settings, from config.yaml and from what Snakemake makes of its own options."""

from pathlib import Path

import pytest
from snakemake.cli import parse_config
from snakemake.settings.types import ConfigSettings

from oddsmith.errors import OddsmithError
from oddsmith.experiment.project import Project

GAME = "params: {sides: 6}\nsetup: x = d(sides)\nquestions: {q: mean(x)}\n"
CONFIG = Path("config/config.yaml")


@pytest.fixture(autouse=True)
def _project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config/experiments").mkdir(parents=True)
    Path("config/experiments/007.yaml").write_text(GAME)
    Path("config/experiments/7.yaml").write_text(GAME + "trials: 5\n")


def started(*typed, file=None, has_text=True):
    """The project as a Snakefile opens it. One from the first release passes no text."""
    files = [Path("more.yaml")] if file else []
    for path in files:
        path.write_text(file)
    merged = ConfigSettings(config=parse_config(typed), configfiles=files).overwrite_config
    sources = {"typed": typed, "configfiles": files} if has_text else {}
    project = Project(overrides=merged, **sources)
    return project, project.experiments()


def refusal(*typed, **options):
    with pytest.raises(OddsmithError) as caught:
        started(*typed, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("key", "text", "value"),
    [
        ("seeds", "[010]", (10,)),
        ("seeds", "010", (10,)),
        ("seeds", "{from: 010, to: 11}", (10, 11)),
        ("trials", "1e2", (100,)),
        ("seeds", "9007199254740993.0", (2**53 + 1,)),
        ("only", "007", ["007"]),
        ("confidence", "99%", 0.99),
        ("limits", "{turns: 010}", {"turns": 10}),
    ],
)
def test_values_are_read_as_in_a_file(key, text, value):
    assert getattr(started(f"{key}={text}")[0].config, key) == value
    assert getattr(started(file=f"{key}: {text}")[0].config, key) == value


def test_ambiguous_numbers_are_refused_where_they_are_written():
    assert refusal("trials=10.000").startswith("--config: the dot may")
    assert "the comma splits" in refusal("trials=[10,000]")
    assert refusal(file="dpi: 1\ntrials: 10.000").startswith("more.yaml:2: the dot may")


def test_a_value_whose_text_is_lost_is_refused_only_if_it_is_in_doubt():
    assert "thousands" in refusal("trials=10.000", has_text=False)
    assert "only=[007]" in refusal("only=007", has_text=False)
    project, games = started("only=[007]", "trials=1e4", "seeds=[010]", has_text=False)
    assert (games[0].name, project.config.trials, project.config.seeds) == ("007", (10**4,), (10,))


def test_the_value_in_force_is_snakemakes():
    config = started("seeds=1", "limits={points: 7}", file="seeds: 2\nlimits: {turns: 010}")[
        0
    ].config
    assert (config.seeds, config.limits) == ((1,), {"turns": 10, "points": 7})
    set_by_snakefile = Project(overrides={"seeds": 3}, typed=["seeds=1"], configfiles=["more.yaml"])
    assert set_by_snakefile.config.seeds == (3,)
    CONFIG.write_text("seeds: [010]")  # as read again by a configfile: line
    assert Project(overrides={"seeds": [8]}).config.seeds == (10,)


def test_keys_of_the_users_own_are_left_alone(caplog):
    names = (
        "samples threads outdir dpi title color params speeds needs points trial_name only_plots"
    )
    started(*(f"{name}=1" for name in names.split()), file="ids: [1,001]\nfit: {a: 1, a: 2}")
    CONFIG.write_text(f"trials: 7\nplot: {{dpi: 1.5, grid: no}}\nids: {list(range(16_000))}")
    own = {"plot": {"dpi": 1.5, "grid": False}, "ids": list(range(16_000))}
    assert (Project().own_config(), caplog.text) == (own, "")


@pytest.mark.parametrize(
    ("key", "says"),
    [
        *((key, "'trials'?") for key in ("trails", "trial", "Trials", "trialss", "ntrials")),
        *((key, "'keep_walks'?") for key in ("keep-walks", "keepWalks", "keep_walk")),
        ("seed", "'seeds'?"),
        ("confidense", "'confidence'?"),
        ("solver_work", "limits: {solver_work"),
        ("rng", "for each experiment"),
    ],
)
def test_a_near_miss_is_refused(key, says):
    assert says in refusal(f"{key}=1")
    assert refusal(file=f"dpi: 1\n{key}: 1").startswith("more.yaml:2:")


def test_a_params_name_gets_the_way_to_set_it(caplog):
    assert "--set sides=" in refusal("sides=8")
    assert "--set sides=" in refusal("params={sides: 8}")
    started(file="sides: 8")
    assert "more.yaml:1: warning" in caplog.text and "--set sides=" in caplog.text


def test_a_typed_default_that_an_experiment_replaces_gets_one_line(caplog):
    started("seeds=1", file="trials: 100")
    assert not caplog.records
    assert [game.trials for game in started("trials=100")[1]] == [(100,), (5,)]
    (line,) = caplog.messages
    assert "--config trials is ignored where an experiment sets its own: 7." in line
