from oddsmith.pipeline.binding import bind as _bind_oddsmith

# The rules share their globals with the Snakefile that includes them, so there is only this one.
_oddsmith = _bind_oddsmith(workflow, config, logger)


report: "../report/workflow.rst"
