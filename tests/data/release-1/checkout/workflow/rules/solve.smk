rule solve_point:
    output:
        "results/.work/exact/{fingerprint}.json",
    log:
        "results/.work/logs/solve/{fingerprint}.log",
    priority: 1
    resources:
        mem_mb=2000,
        runtime=15,
    run:
        jobs.solve(output[0], log[0])
