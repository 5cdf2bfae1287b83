"""What params, questions and experiments may be called."""

import keyword
import re
from collections.abc import Mapping

from oddsmith.errors import InputError, Place
from oddsmith.frontend.own_names import unreserved
from oddsmith.frontend.syntax import normal_name

_LONGEST_BYTES = 200  # leaves room for a suffix in a file name of 255
_RESULT_ENTRIES = ("raw", "index.html")


def check_param_name(name: str, place: Place, may_be_field: bool = False) -> None:
    if may_be_field and re.fullmatch(r"\w+(?:\.\w+)+", name):
        name = name.partition(".")[0]
    if keyword.iskeyword(name) or name in ("turns", "true", "false"):
        raise InputError(f"{name!r} is a word of the language. Give the param another name.", place)
    if not name.isidentifier() or name != normal_name(name):
        raise InputError(
            f"{name[:60]!r} cannot name a param. Use letters, digits and _, with no digit first, "
            "and a space after the colon.",
            place,
        )


def param_name(written: str) -> str:
    """The name under which the param is held, and shown in the tables."""
    return unreserved(normal_name(written))


def check_file_name(name: str, what: str, place: Place) -> None:
    if (
        not name.isprintable()
        or not 0 < len(name.encode()) <= _LONGEST_BYTES
        or re.search(r'[/\\:*?"<>|{}]|^[. ]|[. ]$', name)
    ):
        raise InputError(
            f"{name[:60]!r} cannot name {what}, as results are stored under that name. Use up to "
            f'{_LONGEST_BYTES} bytes, none of / \\ : * ? " < > | {{ }}, and no dot or space at '
            "either end.",
            place,
        )


def check_experiment_name(name: str, place: Place) -> None:
    check_file_name(name, "an experiment", place)
    if name.lower() in _RESULT_ENTRIES:
        message = f"an experiment cannot be named {name!r}: results/{name.lower()} is taken."
        raise InputError(f"{message} Rename the file.", place)


def folded(name: str) -> str:
    """The same for names that some file systems do not tell apart."""
    return normal_name(name).casefold()


def check_question_names(places: Mapping[str, Place]) -> None:
    seen: dict[str, str] = {}
    for name, place in places.items():
        if (other := seen.setdefault(folded(name), name)) != name:
            raise InputError(
                f"the questions {other!r} and {name!r} ({places[other]} and {place}) differ only "
                "in case, so their files could overwrite each other. Rename one.",
                place,
            )
