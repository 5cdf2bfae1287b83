# On a cluster, these replace the settings of config/config.yaml.

# A job takes seconds to start, so each should have much to do. The answers do not depend on it.
shard_trials: 100000000
