rule render_report:
    """A script, as Matplotlib needs a process of its own."""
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
    script:
        "../scripts/render_report.py"


rule render_index:
    input:
        [f"results/{name}/headlines.json" for name in pipeline.plans],
        pipeline.index_stamp(),
    output:
        "results/index.html",
    log:
        "results/.work/logs/index.log",
    localrule: True
    run:
        pipeline.write_index(log[0])
