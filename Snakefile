# Runs every experiment in config/experiments:  snakemake --cores 8
# Or just a few:                                snakemake --cores 8 --config only=stairs,galileo


include: "workflow/oddsmith.smk"


rule all:
    default_target: True
    input:
        rules.oddsmith.input,
