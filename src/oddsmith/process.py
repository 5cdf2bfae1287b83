"""Changes to process-wide settings, each held only while our code needs it."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ContextDecorator, ExitStack, contextmanager

_RECURSION_LIMIT = 5000  # enough for rules nested as deeply as limits.nesting can allow


class SharedScope(ContextDecorator):
    """A scope that threads may overlap in: the first one in opens it, and the last one closes it.

    If each thread saved and restored the setting itself, one would undo it while another ran.
    """

    def __init__(self, scope: Callable[[], AbstractContextManager[object]]) -> None:
        self._scope = scope
        self._lock = threading.Lock()
        self._opened = ExitStack()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._opened.enter_context(self._scope())
            self._users += 1

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._opened.close()


@contextmanager
def _raising_limits() -> Iterator[None]:
    depth, digits = sys.getrecursionlimit(), sys.get_int_max_str_digits()
    sys.setrecursionlimit(max(depth, _RECURSION_LIMIT))
    sys.set_int_max_str_digits(0)
    try:
        yield
    finally:
        sys.setrecursionlimit(depth)
        sys.set_int_max_str_digits(digits)


raised_limits = SharedScope(_raising_limits)
"""Python's limits on recursion and digits, raised so that only Oddsmith's own limits apply.

Every way into the package holds this: the command, each job, each worker and each call of the API.
"""
