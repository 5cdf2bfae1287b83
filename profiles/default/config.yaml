# One line of progress, in place of a screenful for each of Oddsmith's jobs.
logger: [oddsmith]

# A shard often takes milliseconds, so jobs are scheduled cheaply.
scheduler: greedy
scheduler-subsample: 64
max-jobs-per-timespan: 100000/1s

# Oddsmith's own lock ends with its process, so a killed run needs no --unlock.
nolock: true
rerun-incomplete: true
