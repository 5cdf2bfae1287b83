from oddsmith.pipeline.jobs import open_jobs
from oddsmith.pipeline.targets import TABLES

# Oddsmith reads config/config.yaml itself, for exact numbers and for errors with lines.
# So `config` holds only what --config and --configfile gave.
jobs = open_jobs(
    config,
    logger,
    will_run=workflow.is_main_process and not workflow.output_settings.dryrun,
    is_verbose=workflow.output_settings.verbose,
)
targets = jobs.targets


report: "../report/workflow.rst"


wildcard_constraints:
    name="[^/]+",


onstart:
    jobs.start(workflow.resource_settings.cores or 1, workflow.execution_settings.keep_going)


onsuccess:
    jobs.show_headlines()


rule stamp_plan:
    """An empty file that is new whenever a plan changes."""
    output:
        "results/.work/stamps/{stage}/{fingerprint}",
    log:
        "results/.work/logs/stamp/{stage}-{fingerprint}.log",
    localrule: True
    run:
        jobs.stamp(output[0], log[0])
