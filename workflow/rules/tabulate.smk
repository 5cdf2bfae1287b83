# Snakemake deletes a job's outputs before it runs. So the output of each stage is a receipt, and
# the last good results stay in results/NAME until the job has new ones to put in their place.


rule tabulate_answers:
    input:
        _oddsmith.tables_inputs,
    output:
        "results/.work/receipts/tables/{slug,[^./]+}.{plan}.json",
    log:
        "results/.work/logs/tabulate/{slug}.{plan}.log",
    priority: 2
    threads: _oddsmith.threads_for
    resources:
        mem_mb=4000,
        runtime=240,
    run:
        _oddsmith.jobs.tabulate(_oddsmith.name_of(wildcards), threads, log[0])


rule describe_experiment:
    """A new title or description needs no new tables."""
    input:
        _oddsmith.description_inputs,
    output:
        "results/.work/receipts/description/{slug,[^./]+}.{plan}.json",
    log:
        "results/.work/logs/describe/{slug}.{plan}.log",
    priority: 2
    localrule: True
    run:
        _oddsmith.jobs.describe(_oddsmith.name_of(wildcards), log[0])
