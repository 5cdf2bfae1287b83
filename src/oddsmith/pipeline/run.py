"""A run that writes results: what happens before its first job, on a signal, and at its end.

Snakemake's hooks belong to the user, and a module has none. So the run follows Snakemake's events.
"""

import atexit
import logging
import signal
import sys
import threading
from collections.abc import Callable
from functools import cache
from queue import SimpleQueue
from types import FrameType
from typing import TYPE_CHECKING

from oddsmith.errors import exiting_on_error
from oddsmith.pipeline.console import event_of, say
from oddsmith.pipeline.failures import ReportedError
from oddsmith.pipeline.lock import lock_results
from oddsmith.pipeline.outlines import Outlines
from oddsmith.process import raised_limits
from oddsmith.report.headlines import headline_text
from oddsmith.report.index import INDEX_FILE, write_index
from oddsmith.report.notice import mark_as_earlier
from oddsmith.results.audit.earlier import is_earlier
from oddsmith.results.store.receipts import Receipt

if TYPE_CHECKING:
    from oddsmith.pipeline.jobs import Jobs


def mark_earlier_results(outlines: Outlines) -> None:
    """This comes before the experiments are validated, so that a bad file also leaves a mark."""
    results = outlines.results
    if not results.is_dir():
        return
    lock_results(results)
    for name in outlines.names:
        if is_earlier(name, results, outlines.root):
            mark_as_earlier(results / name)
    if (results / INDEX_FILE).exists():
        write_index(results, outlines.names)


class Run(logging.Filter):
    """A filter on Snakemake's logger, as that is called at once and in the thread of the event."""

    def __init__(
        self, outlines: Outlines, jobs: Callable[[], "Jobs"], logger: logging.Logger, is_quiet: bool
    ) -> None:
        """`is_quiet` tells that Snakemake's own account of the run is hidden."""
        super().__init__()
        self.asked: dict[str, None] = {}  # the experiments that the targets need, in order
        self.holding: set[Receipt] = set()  # seen to hold while the DAG was built
        self._outlines, self._jobs, self._is_quiet = outlines, cache(jobs), is_quiet
        self._has_jobs = self._has_failed = self._is_interrupted = False
        selected = outlines.selected  # a bad file ends the run before a results folder is made
        lock_results(outlines.results)
        for name in selected:
            self.record(name)
        logger.addFilter(self)
        atexit.register(self._finish)

    def record(self, name: str) -> None:
        if not self._outlines.is_stored(name):
            self._outlines.targets.record_sources(name)

    def filter(self, record: logging.LogRecord) -> bool:
        event = event_of(record)
        if event == "run_info" and not self._has_jobs:  # the scheduler has just set its signals
            self._has_jobs = True
            self._jobs()  # They are opened here, before several threads can ask for them at once.
            self._take_signals()
        if record.levelno < logging.ERROR:
            return True
        self._has_failed = True
        if self._is_interrupted:
            return False
        if event == "job_error":
            return not any(map(self._jobs().failures.is_reported, vars(record)["log"]))
        # Snakemake logs the exception of a job while it handles its own wrapper around it.
        return not isinstance(getattr(sys.exception(), "__context__", None), ReportedError)

    def _take_signals(self) -> None:
        """Snakemake's handler for SIGTERM takes a lock that the interrupted thread may hold, and
        then waits for ever. So the handlers only wake another thread, which is free to wait.
        """
        if threading.current_thread() is not threading.main_thread():
            return
        received: SimpleQueue[int] = SimpleQueue()
        former = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}

        def pass_on(number: int) -> None:
            if callable(handler := former[signal.Signals(number)]):
                handler(number, None)

        def on_signal(number: int, frame: FrameType | None) -> None:
            self._is_interrupted = True
            received.put(number)
            if number == signal.SIGINT:
                pass_on(number)

        def wait() -> None:
            while True:
                if (number := received.get()) == signal.SIGTERM:
                    pass_on(number)
                self._jobs().stop()

        threading.Thread(target=wait, daemon=True).start()
        for number, handler in former.items():
            if callable(handler):
                signal.signal(number, on_signal)

    def _finish(self) -> None:
        if self._is_interrupted:
            say("Stopped. Finished work is kept: run again to go on.")
        elif self.asked and not self._has_failed:
            if self._is_quiet and not self._has_jobs:
                say("Nothing to be done: all that was asked for is up to date.")
            with exiting_on_error(), raised_limits:
                print(self._account(), flush=True)

    def _account(self) -> str:
        """Only a report that belongs to the file as it is now gets its headlines shown."""
        outlines, results = self._outlines, self._outlines.results
        names = [n for n in dict.fromkeys([*outlines.selected, *self.asked]) if n in self.asked]

        def holds(name: str, stage: str) -> bool:
            receipt = outlines[name].receipt(stage, results)
            return (receipt in self.holding and not self._has_jobs) or receipt.holds()

        tabulated = [name for name in names if holds(name, "tables") and holds(name, "description")]
        reported = [name for name in tabulated if holds(name, "report")]
        lines = [
            f"{name}: the tables are in {results / name}"
            if name in tabulated
            else f"{name}: not brought up to date by this run"
            for name in names
            if name not in reported
        ]
        return "\n".join(lines + ([headline_text(results, reported)] if reported else []))
