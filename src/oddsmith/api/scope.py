"""What each call of the API holds, so that it leaves the process as it found it."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

from oddsmith.errors import OddsmithError, explain
from oddsmith.process import SharedScope, raised_limits

P = ParamSpec("P")
T = TypeVar("T")


@contextmanager
def _settings() -> Iterator[None]:
    # Libraries add warnings filters when imported, and threads that overlap in `catch_warnings`
    # can leave one behind. The last call to end puts back the filters that the first one found.
    with raised_limits, warnings.catch_warnings():
        yield


call_scope = SharedScope(_settings)


def entry_point(function: Callable[P, T]) -> Callable[P, T]:
    """For each public function and method that does any work.

    An error for the user loses the frames inside the package, which would bury its message.
    """

    @wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> T:
        with call_scope:
            try:
                return function(*args, **keywords)
            except OddsmithError as error:
                raise error.with_traceback(None) from None
            except OSError as error:
                raise OddsmithError(explain(error)) from error

    return call
