rule find_strategy:
    """Best play at one point of a game with choices, which its trials and exact answers follow."""
    output:
        "results/raw/{key}/strategy.parquet",
    log:
        "results/.work/logs/strategy/{key}.log",
    wildcard_constraints:
        key="[0-9a-f]+",
    priority: 1
    resources:
        mem_mb=lambda wildcards: _oddsmith.targets.solver_mb,
        runtime=30,
    run:
        _oddsmith.jobs.find_strategy(output[0], log[0])


rule solve_point:
    input:
        ancient(_oddsmith.exact_inputs),
    output:
        "results/.work/exact/{fingerprint}.json",
    log:
        "results/.work/logs/solve/{fingerprint}.log",
    priority: 1
    resources:
        mem_mb=lambda wildcards: _oddsmith.targets.solver_mb,
        runtime=15,
    run:
        _oddsmith.jobs.solve(output[0], log[0])


rule find_value:
    """One find for one variant. It solves many points, or plays them in memory."""
    output:
        "results/.work/found/{fingerprint}.json",
    log:
        "results/.work/logs/find/{fingerprint}.log",
    priority: 1
    resources:
        mem_mb=lambda wildcards: _oddsmith.targets.solver_mb,
        runtime=240,
    run:
        _oddsmith.jobs.find(output[0], log[0])
