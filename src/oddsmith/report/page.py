"""The report's page, and the headlines that it opens with."""

import json
import re
import shlex
from collections.abc import Sequence

from oddsmith.frontend.game import RULES
from oddsmith.ir.types import show
from oddsmith.report import answers
from oddsmith.report.choices import best_play_sentences
from oddsmith.report.explorer import Explorer
from oddsmith.report.findings import find_headlines
from oddsmith.report.gallery import Gallery
from oddsmith.report.headlines import Headlines
from oddsmith.report.listings import data_listings, sweep_listing, table_listing, variant_listings
from oddsmith.report.study import Study, clip
from oddsmith.report.templating import render
from oddsmith.report.verdicts import verdicts
from oddsmith.simulate.recipe import DEFAULT_RNG


def headlines_of(study: Study, gallery: Gallery) -> Headlines:
    experiment = study.experiment
    return Headlines(
        title=experiment.title or experiment.name,
        description=experiment.description.strip(),
        baseline=study.baseline_in_words,
        answers=[
            *(answers.headline(study, question) for question in study.questions.values()),
            *find_headlines(study.results),
        ],
        disagreements=answers.disagreements(study),
        failed_formulas=[verdict.question for verdict in verdicts(study) if verdict.fails],
        figures=sorted(gallery.files),
        cover=gallery.cover,
    )


def _listed(items: Sequence[str], separator: str = ", ") -> str:
    if len(items) <= 12:
        return separator.join(items)
    return f"{separator.join([*items[:6], '…', items[-1]])} ({len(items):,} in all)"


def _params(study: Study) -> list[tuple[str, str, str]]:
    """Each param that has no listing, with its baseline value and its values in the sweep."""
    experiment, found = study.experiment, []
    listed = {*experiment.data, *(n for s in experiment.variants for n in (s.column, *s.params))}
    for name, value in experiment.baseline.items():
        if name in listed and name not in study.sweep:
            continue
        values = list(dict.fromkeys(point[name] for point in experiment.points))
        if experiment.param_types[name].is_number:
            values.sort()
        else:
            ranks = {text: at for at, text in enumerate(experiment.sweep_order.get(name, ()))}
            values.sort(key=lambda value: ranks.get(show(value), -1))
        swept = _listed([clip(show(v), 60) for v in values]) if name in study.sweep else ""
        found.append((name, clip(show(value), 2000), swept))
    return found


def _commands(study: Study) -> dict[str, str]:
    name, seed = study.experiment.name, study.experiment.seeds[0]
    # A bare name would be split at a comma, and one that starts with a dash read as an option.
    only = name if re.fullmatch(r"[^\W\d][\w-]*", name) else json.dumps([name], ensure_ascii=False)
    game = ["--seed", str(seed), "--trial", "0"]
    is_dashed = name.startswith("-")
    return {
        "Run it again": shlex.join(["snakemake", "--cores", "8", "--config", f"only={only}"]),
        "Replay any one game, roll by roll": shlex.join(
            ["oddsmith", "replay", *([*game, "--", name] if is_dashed else [name, *game])]
        ),
        "Check the stored results": shlex.join(["oddsmith", "verify", *["--"] * is_dashed, name]),
    }


def report_page(study: Study, gallery: Gallery, headlines: Headlines, explorer: Explorer) -> str:
    experiment, questions = study.experiment, study.questions
    rules = experiment.text.rules
    facts = {
        "Seeds": _listed([str(seed) for seed in experiment.seeds]),
        "Games per seed and point": _listed([f"{count:,}" for count in experiment.trials], "; "),
        "Points": f"{len(experiment.points):,}",
        "Games in all": f"{study.games * len(experiment.points):,}",
        "Random stream": experiment.rng,
        "Software": ", ".join(f"{n} {v}" for n, v in sorted(study.results.software.items())),
    }
    return render(
        "report.html",
        name=experiment.name,
        headlines=headlines,
        explorer=explorer,
        level=study.level,
        is_checked=any(study.answers(q)["agrees"].notna().any() for q in questions.values()),
        notes={name: answers.notes(study, question) for name, question in questions.items()},
        pictures=gallery.pictures,
        best_play=best_play_sentences(experiment),
        left_out=gallery.left_out,
        tables=[table_listing(study, questions[name]) for name in study.tables],
        sweeps=[sweep_listing(study, question) for question in study.singles if experiment.swept],
        verdicts=verdicts(study),
        params=_params(study),
        given=variant_listings(study) + data_listings(study),
        across=" and ".join(
            ["variants"] * bool(study.variant_columns) + ["sweep"] * bool(study.sweep)
        ),
        is_swept=bool(experiment.swept),
        has_sweep=bool(study.sweep),
        rules={name: rules[name].text.strip("\n").rstrip() for name in RULES if name in rules},
        facts=facts,
        is_independent=experiment.rng == DEFAULT_RNG,
        commands=_commands(study),
    )
