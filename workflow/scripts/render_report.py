import oddsmith
from oddsmith.errors import exiting_on_error
from oddsmith.report.build import build_report

with exiting_on_error():
    build_report(oddsmith.load(snakemake.wildcards.name))
