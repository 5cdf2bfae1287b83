"""Plain text for the terminal."""

from oddsmith.errors import printable

_WIDEST = 60  # a longer cell pushes its own row along, and not the whole column


def say(line: str = "") -> None:
    print(printable(line))


def say_table(rows: list[list[str]], indent: str = "") -> None:
    widths = [min(_WIDEST, max(map(len, column))) for column in zip(*rows, strict=True)]
    for row in rows:
        say(indent + "  ".join(map(str.ljust, row, widths)).rstrip())
