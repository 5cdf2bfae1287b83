"""What a run shows: its progress and our own messages, in place of a screenful for each job."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oddsmith.errors import OddsmithError, explain

_ROUTINE = (
    "Building DAG",
    "Assuming unrestricted",
    "Using shell",
    "Conda environments",
    "Select jobs",
    "Execute ",
    "Complete log",
    "host: ",
)
_SECONDS_BETWEEN_LINES = 5.0


class ReportedError(Exception):
    """A job failed, and has already said why."""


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
    """Filters Snakemake's logger. With --verbose, it lets everything through."""

    def __init__(self, when_idle: Callable[[], None], is_quiet: bool) -> None:
        super().__init__()
        self._when_idle, self._is_quiet = when_idle, is_quiet
        self._line = ProgressLine()
        self._reported: set[object] = set()
        self._lock = threading.Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        event, text = str(getattr(record, "event", "")), str(record.msg)
        if ReportedError.__name__ in text:
            return False
        if text.startswith("Nothing to be done"):
            self.say(text)
            self._when_idle()
            return False
        if not self._is_quiet:
            return True
        if event == "progress":
            self._line.show(vars(record)["done"], vars(record)["total"], "steps")
        if record.levelno >= logging.WARNING:
            return not (event == "job_error" and self._reported)
        return event in ("", "None") and not text.startswith(_ROUTINE)

    def say(self, text: str) -> None:
        print(("\033[K" if self._line.is_terminal else "") + text, file=sys.stderr, flush=True)

    @contextmanager
    def reporting(self, log: str) -> Iterator[None]:
        """Show a job's error as a message. Of many jobs that fail at one line, the first speaks."""
        try:
            yield
        except (OddsmithError, OSError) as error:
            message = explain(error)
            cause = getattr(error, "place", None) or getattr(error, "errno", None) or message
            with self._lock:
                if cause not in self._reported:
                    self._reported.add(cause)
                    self.say(message)
            with suppress(OSError):
                Path(log).write_text(message + "\n", encoding="utf-8")
            raise ReportedError from None
