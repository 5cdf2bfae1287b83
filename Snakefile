# Runs every experiment in config/experiments:  snakemake --cores 8
# Or just a few:                                snakemake --cores 8 --config only=stairs,galileo


include: "workflow/rules/common.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/solve.smk"
include: "workflow/rules/tabulate.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        targets.files(),
