# A shard often takes milliseconds, so jobs run as threads and are scheduled cheaply.
force-use-threads: true
scheduler: greedy
scheduler-subsample: 64
max-jobs-per-timespan: 100000/1s

# Paths and stamps say what is stale, so results behave the same with or without .snakemake.
rerun-triggers: [mtime]
max-checksum-file-size: 0

# Oddsmith's own lock ends with its process, so a killed run needs no --unlock.
nolock: true
rerun-incomplete: true
