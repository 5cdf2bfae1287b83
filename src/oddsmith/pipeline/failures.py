"""Turns the error of a job into one message, in place of a traceback."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from oddsmith.errors import OddsmithError, explain
from oddsmith.pipeline.console import say
from oddsmith.process import raised_limits


class ReportedError(Exception):
    """A job failed, and has already said why."""


class Failures:
    def __init__(self) -> None:
        self._causes: set[object] = set()
        self._logs: set[str] = set()
        self._lock = threading.Lock()

    def is_reported(self, log: str) -> bool:
        """Whether the job with this log has failed and said so."""
        return log in self._logs

    @contextmanager
    def reporting(self, log: str) -> Iterator[None]:
        """Of many jobs that fail at one line, the first speaks."""
        try:
            with raised_limits:
                yield
        except ReportedError:
            self._logs.add(log)
            raise
        except (OddsmithError, OSError) as error:
            message = explain(error)
            cause = getattr(error, "place", None) or getattr(error, "errno", None) or message
            with self._lock:
                self._logs.add(log)
                if cause not in self._causes:
                    self._causes.add(cause)
                    say(message)
            with suppress(OSError):  # The disk may be what failed, and the message is out.
                Path(log).write_text(message + "\n", encoding="utf-8")
            raise ReportedError from None
