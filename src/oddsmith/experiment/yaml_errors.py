"""Turns the YAML parser's errors into messages that name the likely cause."""

import re

from oddsmith.errors import InputError, Place
from oddsmith.frontend.game import BLOCKS

NUMBER_ADVICE = (
    "Write numbers like 10000, 10_000, 1e4, 0.001, 0.1% or 1/1000, and lists like [10, 20]."
)
NO_BREAK_SPACE = "YAML takes a no-break space for a letter. Use plain spaces."


def bar_advice(key: str) -> str:
    return f"Add the bar: write '{key}: |', with the code indented on the lines below."


def explain(error: Exception, lines: list[str], file: str) -> InputError:
    problem = getattr(error, "problem", None) or "it holds a character that YAML does not allow"
    marks = [getattr(error, name, None) for name in ("problem_mark", "context_mark")]
    is_unclosed = re.search("end of stream|stream end|expected ':'|expected ','", problem)
    mark = (marks[1] if is_unclosed else None) or marks[0]
    if mark is not None:
        index, column = min(mark.line, len(lines) - 1), mark.column
    else:
        before = "\n".join(lines)[: getattr(error, "position", 0)]
        index, column = before.count("\n"), len(before.rpartition("\n")[2])
    place = Place(file, index + 1, lines[index], column, 1)
    if "'\\t'" in problem or re.match(r" *\t", lines[index]):
        return InputError("YAML does not allow a tab as indentation. Use spaces.", place)
    for near in (index, index - 1) if index else (index,):  # the parser may notice a line late
        if re.match(r" *(?:\xa0|\w+:\xa0)", lines[near]):
            return InputError(NO_BREAK_SPACE, Place(file, near + 1, lines[near]))
    if lines[index].startswith("```"):
        return InputError("this is a Markdown fence, not YAML. Remove the ``` lines.", place)
    if "\0" in lines[index]:
        return InputError("this is not UTF-8 text. Save the file as UTF-8.", place)
    remedy = (
        "Close each bracket and quote, and put a space after the colon of each key."
        if is_unclosed
        else "Line up the keys of one level, and put a value in quotes if it holds ': ' or "
        "starts with a quote, a bracket or a sign."
    )
    if "but got '['" in problem:
        remedy = "Within braces or brackets, put a value such as 'mean(xs[0])' in quotes."
    if re.match(r" +\w+: +\[.*\] *[*+]", lines[index]):
        remedy = "A param is a plain value. Build this list in 'setup', or write {card: copies}."
    for line in reversed(lines[: index + 1]):
        if top := re.match(r"(\w+) *:\s*(\|?)", line):
            if top[1] in BLOCKS and not top[2]:
                remedy = bar_advice(top[1])
            break
    return InputError(f"cannot read this as YAML: {problem}. {remedy}", place)
