"""Experiment files: from YAML to an `Experiment`, and from that to the plan of its shards."""
