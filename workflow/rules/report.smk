rule render_report:
    input:
        _oddsmith.report_inputs,
    output:
        "results/.work/receipts/report/{slug,[^./]+}.{plan}.json",
    log:
        "results/.work/logs/report/{slug}.{plan}.log",
    priority: 2
    resources:
        mem_mb=2000,
        runtime=30,
    run:
        _oddsmith.jobs.report(_oddsmith.name_of(wildcards), log[0])


rule render_index:
    input:
        _oddsmith.index_inputs,
    output:
        update("results/index.html"),
    log:
        "results/.work/logs/index.log",
    localrule: True
    run:
        _oddsmith.jobs.write_index(log[0])
