"""Plain text for the terminal."""

from oddsmith.errors import printable
from oddsmith.report.terminal import aligned


def say(line: str = "") -> None:
    print(printable(line))


def say_table(rows: list[list[str]], indent: str = "") -> None:
    for line in aligned(rows):
        say(indent + line)
