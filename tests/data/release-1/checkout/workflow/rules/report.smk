import sys
from pathlib import Path


rule render_report:
    """Matplotlib needs a process of its own, and `script:` fails if Python's path has a space."""
    input:
        rules.describe_experiment.output,
    output:
        report(
            directory("results/{name}/figures"),
            patterns=["{figure}.svg"],
            category="{name}",
            subcategory="Figures",
        ),
        report("results/{name}/report.html", category="{name}", subcategory="Report"),
        headlines="results/{name}/headlines.json",
    log:
        "results/.work/logs/report/{name}.log",
    priority: 2
    conda:
        "../../environment.yml"
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        python=sys.executable,
        script=Path(workflow.snakefile).parents[1] / "scripts/render_report.py",
    shell:
        "{params.python:q} {params.script:q} {wildcards.name:q}"


rule render_index:
    input:
        [f"results/{name}/headlines.json" for name in targets.plans],
        targets.index_stamp,
    output:
        "results/index.html",
    log:
        "results/.work/logs/index.log",
    localrule: True
    run:
        jobs.write_index(log[0])
