# Oddsmith's rules, for `include:` or `module`. The Snakefile that uses them names the target.


include: "rules/common.smk"
include: "rules/simulate.smk"
include: "rules/solve.smk"
include: "rules/tabulate.smk"
include: "rules/report.smk"
include: "rules/confirm.smk"


rule oddsmith:
    """The tables and the report of every experiment, and the index."""
    input:
        _oddsmith.all_files,


_oddsmith.adopt_rules()
