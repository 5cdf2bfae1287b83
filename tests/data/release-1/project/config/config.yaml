# Settings for the whole project; docs/experiment-files.md describes them all.
# Change one for a single run with, for example: snakemake --cores 8 --config trials=1000

# For experiments that do not set their own.
seeds: [1, 2, 3]
trials: [1000, 10000, 100000]
keep_walks: 1000

# The level of every interval.
confidence: 0.95

# The most trials in one raw file. The answers do not depend on it.
shard_trials: 1000000

# A game that passes a limit stops the run, with a message that names the setting.
limits:
  turns: 1000000
  loop_steps: 10000000
