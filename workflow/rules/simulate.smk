rule simulate_shard:
    """Its path says all that decides its content, so it never goes stale."""
    input:
        ancient(_oddsmith.shard_inputs),
    output:
        "results/raw/{key}/{kind}/{shard}.parquet",
    log:
        "results/.work/logs/simulate/{key}-{kind}-{shard}.log",
    resources:
        mem_mb=1000,
        runtime=lambda wildcards: _oddsmith.targets.minutes_for(
            rules.simulate_shard.output[0].format(**wildcards)
        ),
    run:
        _oddsmith.jobs.simulate(output[0], log[0])
