"""What a run shows: one line of progress, in place of a screenful for each of our jobs."""

import logging
import sys
import time

LOGGER_PLUGIN = "oddsmith"  # its name in a profile, or after --logger
_SECONDS_BETWEEN_LINES = 5.0
_ROUTINE_EVENTS = ("workflow_started", "run_info", "resources_info", "job_started", "job_finished")
_NARRATORS = ("workflow.py", "job_scheduler.py", "logging.py")  # Snakemake's own modules
_OUR_LOGS = "/.work/logs/"


def say(text: str) -> None:
    """Print a message, over the line of progress if there is one."""
    print(("\033[K" if sys.stderr.isatty() else "") + text, file=sys.stderr, flush=True)


def event_of(record: logging.LogRecord) -> str:
    return str(getattr(record, "event", None) or "")


class ProgressLine:
    """Redrawn in place on a terminal; elsewhere, a new line every few seconds."""

    def __init__(self) -> None:
        self.is_terminal = sys.stderr.isatty()
        self._last_shown = time.monotonic()

    def show(self, done: int, total: int, what: str) -> None:
        now, pause = time.monotonic(), 0.1 if self.is_terminal else _SECONDS_BETWEEN_LINES
        if done == total or now - self._last_shown > pause:
            self._last_shown = now
            bar = ("#" * (30 * done // total)).ljust(30, ".")
            end = "\r" if self.is_terminal and done < total else "\n"
            print(f"[{bar}] {done:,} of {total:,} {what}", end=end, file=sys.stderr, flush=True)


class Console(logging.Filter):
    """Takes Snakemake's events, and passes on warnings, errors and the jobs of the user's rules."""

    def __init__(self) -> None:
        super().__init__()
        self._line = ProgressLine()
        self._is_hidden = False

    def filter(self, record: logging.LogRecord) -> bool:
        event, fields = event_of(record), vars(record)
        if event == "progress":
            self._line.show(fields["done"], fields["total"], "steps")
            return False
        if event == "job_info":
            only_names_targets = not (fields["output"] or fields["shellcmd"] or fields["rule_msg"])
            self._is_hidden = only_names_targets or any(_OUR_LOGS in log for log in fields["log"])
        if event in ("job_info", "shellcmd"):  # a job's command follows its description
            return not self._is_hidden
        if record.levelno >= logging.WARNING:
            return True
        return event not in _ROUTINE_EVENTS and record.filename not in _NARRATORS
