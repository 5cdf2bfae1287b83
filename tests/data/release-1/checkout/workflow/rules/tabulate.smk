rule tabulate_answers:
    input:
        lambda wildcards: targets.sources(wildcards.name),
        lambda wildcards: targets.tables_stamps[wildcards.name],
    output:
        report(
            [f"results/{{name}}/{table}" for table in TABLES if table.endswith(".csv")],
            category="{name}",
            subcategory="Tables",
        ),
        [f"results/{{name}}/{table}" for table in TABLES if table.endswith(".parquet")],
        tables=report(
            directory("results/{name}/tables"),
            patterns=["{question}.csv"],
            category="{name}",
            subcategory="Tables",
        ),
    log:
        "results/.work/logs/tabulate/{name}.log",
    priority: 2
    threads: lambda wildcards: targets.threads_for(wildcards.name)
    resources:
        mem_mb=4000,
        runtime=240,
    run:
        jobs.tabulate(wildcards.name, threads, log[0])


rule describe_experiment:
    """After the tables, so that it never describes results that are not there."""
    input:
        rules.tabulate_answers.output,
        lambda wildcards: targets.report_stamps[wildcards.name],
    output:
        "results/{name}/experiment.json",
    log:
        "results/.work/logs/describe/{name}.log",
    priority: 2
    localrule: True
    run:
        jobs.describe(wildcards.name, log[0])
