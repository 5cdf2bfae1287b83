"""by=turn: the answer after each turn, where a game that has ended keeps its last state."""

from collections import defaultdict

from oddsmith.ir.types import Key
from oddsmith.limits import Limits
from oddsmith.questions.question import Question
from oddsmith.questions.tally import Sample, Tally

_TOO_LONG = "by=turn gives rows for every turn. Ask for fewer turns, values or groups."


def check_rows(question: Question, rows: int, limits: Limits) -> None:
    if rows > limits.table_rows:
        raise limits.passed("table_rows", question.place, _TOO_LONG if question.is_by_turn else "")


def with_turn(question: Question, key: Key, turn: int) -> Key:
    """The key of a row, from one that lacks the turn."""
    return (*key[: question.turn_at], turn, *key[question.turn_at :])


def with_ended(question: Question, played: Tally, ended: Tally, last: int, limits: Limits) -> Tally:
    """The tally of all games after each turn up to the last.

    `played` has the state after each turn that was played, and `ended` has the outcomes.
    """
    at = question.turn_at
    assert at is not None
    endings: dict[int, Tally] = defaultdict(Tally)
    for group, sample in ended.items():
        endings[group[at]][group[:at] + group[at + 1 :]] = sample
    # The size is checked first, as the table can be far larger than what it is made from.
    since: dict[Key, int] = {}
    for turn in sorted(endings):
        for group, sample in endings[turn].items():
            for values in sample.counts or [()]:
                since.setdefault((group, values), turn)
    check_rows(question, sum(last + 1 - turn for turn in since.values()), limits)
    tally, over = Tally(), Tally()
    tally.add(played)
    for turn in range(last + 1):
        for group, sample in over.items():
            tally.setdefault(with_turn(question, group, turn), Sample()).add(sample)
        over.add(endings.get(turn, Tally()))
    check_rows(question, tally.rows, limits)
    return tally
