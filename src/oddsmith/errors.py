"""Errors meant for users: each says where, what, and what to do."""

import errno
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches

_SHOWN_WIDTH = 100
_MOST_PROBLEMS = 30
_MOST_LISTED = 15


@dataclass(frozen=True)
class Place:
    """A line of a file, and optionally a stretch of its text to underline."""

    file: str
    line: int = 0
    text: str = ""
    column: int = 0
    width: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def excerpt(self) -> str:
        """The line with carets under the stretch, cut to fit a terminal."""
        if not self.text.strip():
            return ""
        indent = len(self.text) - len(self.text.lstrip())
        start = max(indent, self.column - _SHOWN_WIDTH // 2)
        shown = printable(self.text[start : start + _SHOWN_WIDTH])
        carets = " " * (self.column - start) + "^" * min(self.width, _SHOWN_WIDTH // 2)
        return f"\n      {shown}" + (f"\n      {carets}" if self.width else "")


class OddsmithError(Exception):
    """Anything that is shown to the user as a message, with no traceback."""

    exit_status = 2

    def __init__(self, message: str, place: Place | None = None) -> None:
        super().__init__(message, place)
        self.message = message
        self.place = place

    def __str__(self) -> str:
        if self.place is None:
            return self.message
        return f"{self.place}: {self.message}{self.place.excerpt()}"


class InputError(OddsmithError):
    """A file, option or name that cannot be used as it is written."""


class GameError(OddsmithError):
    """The rules did something that has no result, such as dividing by zero."""


class LimitError(GameError):
    """Something passed one of the limits."""


class NoStrategyError(OddsmithError):
    """Best play cannot be found, so the game cannot be played."""


class CheckError(OddsmithError):
    """Stored results are not what they should be."""

    exit_status = 1


class Problems:
    """Collects errors that can be found together, so that they are shown together."""

    def __init__(self) -> None:
        self.errors: dict[str, OddsmithError] = {}

    def add(self, error: OddsmithError) -> None:
        self.errors.setdefault(str(error), error)

    @contextmanager
    def gather(self) -> Iterator[None]:
        """Note an error of the block and carry on after it."""
        try:
            yield
        except OddsmithError as error:
            self.add(error)

    def raise_any(self) -> None:
        if len(self.errors) == 1:
            raise next(iter(self.errors.values()))
        if self.errors:
            shown = list(self.errors)[:_MOST_PROBLEMS]
            if hidden := len(self.errors) - len(shown):
                shown.append(f"... and {hidden} more.")
            raise InputError("\n".join(shown))


def warn(message: str, place: Place | None = None) -> None:
    """Tell the user of a likely mistake or a hidden cost, and carry on."""
    text = f"{place}: warning: {message}{place.excerpt()}" if place else f"warning: {message}"
    logging.getLogger("oddsmith").warning("%s", text, extra={"place": place})


def printable(text: str) -> str:
    """The text with a space for each character that a terminal would act on."""
    return "".join(char if char.isprintable() else " " for char in text)


def suggest(word: str, known: Iterable[str], kind: str = "names", list_all: bool = False) -> str:
    """Advice that offers the nearest known word, or else lists a few.

    With `list_all`, it offers the nearest and then lists every one.
    """
    names = sorted(set(known))
    if not names:
        return f"There are no {kind} here."
    by_lower = {name.lower(): name for name in names}
    nearest = get_close_matches(word.lower()[:100], by_lower, n=1, cutoff=0.6)
    offer = f"Did you mean {by_lower[nearest[0]]!r}?" if nearest else ""
    if list_all:
        return f"{offer} Known {kind}: {', '.join(names)}.".lstrip()
    ending = ", ..." if len(names) > _MOST_LISTED else "."
    return offer or f"Known {kind}: {', '.join(names[:_MOST_LISTED])}{ending}"


def explain(error: OddsmithError | OSError) -> str:
    """The message for a user, also where the operating system is the one that refused."""
    if isinstance(error, OddsmithError):
        return str(error)
    remedy = "Mend that and run again; finished work is kept."
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        remedy = "Free some disk space (see 'oddsmith clean') and run again; finished work is kept."
    where = f"{error.filename}: " if error.filename else ""
    return f"{where}{(error.strerror or str(error)).rstrip('.')}. {remedy}"


@contextmanager
def exiting_on_error() -> Iterator[None]:
    """For the outermost block of a process: an error becomes a message and an exit status."""
    try:
        yield
    except (OddsmithError, OSError) as error:
        if not isinstance(error, BrokenPipeError):
            print(explain(error), file=sys.stderr)
        sys.exit(getattr(error, "exit_status", OddsmithError.exit_status))
