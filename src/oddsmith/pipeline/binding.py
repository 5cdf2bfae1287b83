"""Ties the rules in workflow/ to Snakemake's `workflow` object, in a Snakefile or in a module."""

import logging
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from oddsmith.caching import cached_property
from oddsmith.errors import InputError, Place, exiting_on_error, suggest, warn
from oddsmith.pipeline.console import LOGGER_PLUGIN, Console, event_of
from oddsmith.pipeline.outlines import Outlines, key_of
from oddsmith.pipeline.run import Run, mark_earlier_results
from oddsmith.pipeline.stages import FIND_FILES, STRATEGY_FILES, TABLE_FILES, Outline, slug_of
from oddsmith.pipeline.upgrade import behind_warning, files_behind
from oddsmith.process import raised_limits
from oddsmith.results.audit.earlier import project_root
from oddsmith.results.store.receipts import WORK

if TYPE_CHECKING:
    from oddsmith.pipeline.jobs import Jobs
    from oddsmith.pipeline.targets import Targets

# Snakemake compares a rule's code with the one that it recorded, and reruns the job if they
# differ. This is what release 1.0 recorded for a raw file, and no release may simulate one again.
_SIMULATE_CODE = "        jobs.simulate(output[0], log[0])\n"
_NOMINAL_JOBS_A_SECOND = 100_000  # as in profiles/default


def bind(workflow: Any, config: dict[str, Any], logger: logging.Logger) -> "Binding":
    """The settings are validated here, and an error ends the process."""
    with exiting_on_error(), raised_limits:
        return Binding(workflow, config, logger)


class Binding:
    """Paths given to Snakemake start at `results/`, and it adds the prefix of a module."""

    TABLE_FILES = TABLE_FILES
    EXTRA_PATTERN = "|".join(map(re.escape, (*FIND_FILES, *STRATEGY_FILES)))

    def __init__(self, workflow: Any, config: dict[str, Any], logger: logging.Logger) -> None:
        self._workflow, self._rules_before = workflow, set(workflow.rules)
        self._prefixed = str(workflow.modifier.modify_path("results/")).rstrip("/")
        results = Path(self._prefixed)
        self._warnings = _show_each_warning_once(workflow.is_main_process)
        root, given = project_root(results), dict(config)
        typed, files = workflow.config_settings.config_args, list(map(str, workflow.configfiles))

        def open_targets() -> "Targets":
            from oddsmith.experiment.project import Project
            from oddsmith.pipeline.targets import Targets

            return Targets(Project(root, given, typed=typed, configfiles=files), results)

        key = key_of(root, [given, typed], files) if workflow.is_main_process else None
        self.outlines = Outlines(root, results, open_targets, key)
        config.update(_merged(self.outlines.own_config(), config))
        self._names = {slug_of(name): name for name in self.outlines.names}
        self._logger = logger
        self._rules: dict[str, Any] = {}
        self._run: Run | None = None
        logger.addFilter(self._follow)

    @property
    def targets(self) -> "Targets":
        with exiting_on_error(), raised_limits:
            return self.outlines.targets

    @cached_property
    def jobs(self) -> "Jobs":
        """An idle run never asks for them, and so does not import the engine."""
        from oddsmith.pipeline.jobs import Jobs

        return Jobs(self.targets)

    def _open_jobs(self) -> "Jobs":
        """The experiments are read first, as the jobs' threads must not do it side by side."""
        with exiting_on_error(), raised_limits:
            for name in [*self.targets.selected, *(self._run.asked if self._run else ())]:
                self.targets[name]
        self.jobs.cores = self._workflow.resource_settings.cores or 1
        self.jobs.keeps_going = self._workflow.execution_settings.keep_going
        return self.jobs

    def _follow(self, record: logging.LogRecord) -> bool:
        """Commands that only read, such as --summary, never give the event that starts a run."""
        if event_of(record) == "workflow_started":
            with exiting_on_error(), raised_limits:
                self._start()
        # A job warns if its output has appeared since the DAG was built, as a confirmed file has.
        is_ours = record.funcName == "prepare" and self._rules.keys() & set(str(record.msg).split())
        return not is_ours

    def _start(self) -> None:
        """Every experiment that is picked is validated here, before any job starts."""
        workflow, root = self._workflow, self.outlines.root
        output = workflow.output_settings
        if not workflow.is_main_process or output.dryrun:
            return
        self._use_threads()
        _drop_nominal_rate_limit(workflow.scheduling_settings)
        mark_earlier_results(self.outlines)
        has_plugin, behind = LOGGER_PLUGIN in output.log_handler_settings, files_behind(root)
        is_quiet = (has_plugin or bool(behind)) and not output.verbose
        self._run = Run(self.outlines, self._open_jobs, self._logger, is_quiet)
        if not self._warnings:  # Only a file that is read again gives its warnings again.
            self.outlines.store()
        if behind:
            warn(behind_warning(behind, root))
        if is_quiet and not has_plugin:  # the profile of release 1.0 names no logger
            self._logger.addFilter(Console())

    @property
    def name_pattern(self) -> str:
        """Matches each experiment, and each one that has results but has lost its file."""
        stored = (path.parent.name for path in self.outlines.results.glob("*/experiment.json"))
        names = dict.fromkeys([*self.outlines.names, *stored])
        # Snakemake reads braces and spaces in a pattern, so each character is given by its number.
        spelt = ("".join(c if c.isalnum() else f"\\U{ord(c):08x}" for c in n) for n in names)
        return "|".join(spelt) or "(?!)"

    def all_files(self, wildcards: Any) -> list[str]:
        """The folders are for --report. A run leaves them out, as Snakemake refuses a folder and a
        file in it from two jobs, and a rule of the user's may name such a file.
        """
        folders = [] if self._workflow.execution_settings else ["tables", "figures"]
        files = ["summary.csv", "report.html", *folders]
        named = [(name, file) for name in self._picked() for file in files]
        named += [(name, file) for name in self._picked() for file in self.outlines[name].extras]
        return ["results/index.html", *(f"results/{name}/{file}" for name, file in named)]

    def index_inputs(self, wildcards: Any) -> list[str]:
        return [f"results/{name}/headlines.json" for name in self._picked()]

    def _picked(self) -> list[str]:
        with exiting_on_error(), raised_limits:
            return self.outlines.selected

    def adopt_rules(self) -> None:
        """Called once all of our rules are defined."""
        ours = set(self._workflow.rules) - self._rules_before
        self._rules = {rule.name: rule for rule in ours if rule.output}
        for rule in self._rules.values():
            if rule.output[0].endswith("{shard}.parquet"):
                rule.run_func_src = _SIMULATE_CODE

    def _use_threads(self) -> None:
        """Have our jobs run in Snakemake's threads, and leave the user's rules as they are.

        Snakemake starts a new process, which takes seconds, for each job of a `run:` rule unless
        the rule has a command to show. --force-use-threads would change the user's rules too.
        """
        for rule in self._rules.values():
            rule.shellcmd = rule.run_func_src

    def name_of(self, wildcards: Any) -> str:
        return self._names[wildcards.slug]

    def threads_for(self, wildcards: Any) -> int:
        return self._outline(self.name_of(wildcards)).threads

    def receipt_for(self, name: str, folder: str) -> str:
        """The receipt behind the tables of an experiment, or behind its figures and page."""
        return f"results/{self._receipt(name, 'description' if folder == 'tables' else 'report')}"

    def shard_inputs(self, wildcards: Any) -> list[str]:
        return self._inputs_of("raw/{key}/{kind}/{shard}.parquet".format(**wildcards))

    def exact_inputs(self, wildcards: Any) -> list[str]:
        return self._inputs_of(f"{WORK}/exact/{wildcards.fingerprint}.json")

    def _inputs_of(self, path: str) -> list[str]:
        with exiting_on_error(), raised_limits:
            return [f"results/{strategy}" for strategy in self.outlines.inputs_of(path)]

    def tables_inputs(self, wildcards: Any) -> list[str]:
        name = self.name_of(wildcards)
        sources = self._outline(name).inputs
        is_whole = all((self.outlines.results / path).exists() for path in sources)
        self._force_if_stale(name, "tables", is_whole)
        return [f"results/{path}" for path in sources]

    def description_inputs(self, wildcards: Any) -> str:
        self._force_if_stale(name := self.name_of(wildcards), "description")
        return f"results/{self._receipt(name, 'tables')}"

    def report_inputs(self, wildcards: Any) -> str:
        self._force_if_stale(name := self.name_of(wildcards), "report")
        return f"results/{self._receipt(name, 'description')}"

    def _outline(self, name: str) -> Outline:
        with exiting_on_error(), raised_limits:
            if name not in self.outlines.names:
                advice = suggest(name, self.outlines.names, "experiments")
                message = f"these results have no file in {self.targets.project.folder}. {advice}"
                raise InputError(message, Place(str(self.outlines.results / name)))
            if self._run and name not in self._run.asked:
                self._run.asked[name] = None
                self._run.record(name)
            return self.outlines[name]

    def _receipt(self, name: str, stage: str) -> Path:
        """Its path from the results folder."""
        return self._outline(name).receipt(stage, Path()).path

    def _force_if_stale(self, name: str, stage: str, has_inputs: bool = True) -> None:
        """Snakemake looks only at times, and at a missing file only if it needs that file next.
        So a stage whose receipt does not hold is forced, which changes nothing on the disk.
        """
        receipt = self._outline(name).receipt(stage, self.outlines.results)
        if not (has_inputs and receipt.holds()):
            self._workflow.dag.forcefiles.add(f"{self._prefixed}/{self._receipt(name, stage)}")
        elif self._run:
            self._run.holding.add(receipt)


def _drop_nominal_rate_limit(settings: Any) -> None:
    """A profile can only raise the limit. While there is any, each round of scheduling sets a timer
    for another, so the scheduler wakes once a second for every job that has ever run.
    """
    limit = settings.max_jobs_per_timespan
    if limit and limit.max_jobs >= _NOMINAL_JOBS_A_SECOND * limit.timespan:
        settings.max_jobs_per_timespan = None


def _merged(stored: Any, given: Any) -> Any:
    """Nested keys are merged, as Snakemake does for `configfile:` and the command line."""
    if not (isinstance(stored, dict) and isinstance(given, dict)):
        return given
    return stored | {key: _merged(stored.get(key), value) for key, value in given.items()}


def _show_each_warning_once(is_shown: bool) -> set[str]:
    """A file is read twice after an edit, and again by each job that has a process of its own.

    The set that is returned gains each warning.
    """
    shown: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        message = record.getMessage()
        is_first = message not in shown
        shown.add(message)
        return is_first and is_shown

    logging.getLogger("oddsmith").addFilter(is_new)
    return shown
