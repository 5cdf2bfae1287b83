"""The logger plugin behind `snakemake --logger oddsmith`. Snakemake finds it by this name."""

import logging
import sys

from snakemake.logging import ColorizingTextHandler
from snakemake_interface_logger_plugins.base import LogHandlerBase

from oddsmith.pipeline.console import Console, event_of


class LogHandler(LogHandlerBase):  # type: ignore[misc]
    """A dry run, a verbose run and any command that only reads look as they do without it."""

    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings = self.common_settings
        stream = sys.stdout if settings.stdout else sys.stderr
        self._usual = ColorizingTextHandler(settings.nocolor, stream)
        self._console: Console | None = None

    def emit(self, record: logging.LogRecord) -> None:
        settings = self.common_settings
        if event_of(record) == "workflow_started" and not (settings.dryrun or settings.verbose):
            self._console = Console()
        if self._console is None or self._console.filter(record):
            self._usual.setFormatter(self.formatter)
            self._usual.emit(record)
