# snakemake --profile profiles/slurm
# profiles/default applies as well, and wins where both set an option.
executor: slurm
jobs: 100
local-cores: 4
latency-wait: 60

# In a file of its own, as a `config:` here would be dropped by --config on the command line.
configfile: settings.yaml

# For what a rule does not set itself. Add slurm_account and slurm_partition if your site needs them.
default-resources:
  mem_mb: 1000
  runtime: 15
