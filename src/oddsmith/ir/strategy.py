"""A strategy: which option to take at each choice, for each value of the variables looked at.

It is held in arrays, as it may have millions of rows.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from oddsmith.caching import cached_property
from oddsmith.ir.batch import Words
from oddsmith.ir.floats import bits_of, real_of
from oddsmith.ir.lookup import Lookup
from oddsmith.ir.nodes import Expr
from oddsmith.ir.types import BOOLEAN, FRACTION, REAL, Type, Value, cast, show
from oddsmith.ir.values import canonical_json, encode

Floats: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Seen:
    """A variable that a choice looks at, or an expression of some, with its value in each row.

    A fraction is two words, and any other number one. A label, a table or a list of lists is its
    index in `names`. A flat list is its length, its items, and zeros up to the width.
    """

    expr: Expr
    words: Words  # rows by width
    names: tuple[Value, ...] = ()

    @classmethod
    def of(cls, expr: Expr, values: Sequence[Value]) -> Self:
        """From the Python value of each row."""
        codes: dict[Value, int] = {}
        rows = [words_of(value, expr.type, codes) for value in values]
        width = max(map(len, rows), default=1)
        words = np.array([row + [0] * (width - len(row)) for row in rows], np.int64)
        return cls(expr, words.reshape(len(rows), width), tuple(codes))

    @property
    def used(self) -> Words:
        """How many words of each row are not padding."""
        if not self.expr.type.is_flat_list:
            return np.full(len(self.words), self.words.shape[1])
        return 1 + self.words[:, 0] * (2 if self.expr.type.element == FRACTION else 1)

    def in_order(self) -> Self:
        """With only the names that occur, sorted, and with no column that is all padding."""
        words, is_list = (
            self.words[:, : self.used.max(initial=1)].copy(),
            self.expr.type.is_flat_list,
        )
        type_ = self.expr.type.element if is_list else self.expr.type
        if type_.is_number:
            return replace(self, words=words, names=())
        places = np.arange(words.shape[1])
        is_name = (places >= is_list) & (places < self.used[:, None])
        kept = sorted(np.unique(words[is_name]).tolist(), key=lambda code: show(self.names[code]))
        numbers = np.zeros(len(self.names), np.int64)
        numbers[kept] = np.arange(len(kept))
        words[is_name] = numbers[words[is_name]]
        return replace(self, words=words, names=tuple(self.names[code] for code in kept))

    def value(self, words: Sequence[int]) -> Value:
        """The value that one row's words stand for."""
        type_ = self.expr.type
        if not type_.is_flat_list:
            return self._single(words, type_)
        size = 2 if type_.element == FRACTION else 1
        starts = range(1, 1 + size * words[0], size)
        return tuple(self._single(words[at : at + size], type_.element) for at in starts)

    def _single(self, words: Sequence[int], type_: Type) -> Value:
        if type_ == FRACTION:
            return cast(Fraction(words[0], words[1]), type_)
        if type_ == REAL:
            return real_of(words[0])
        if type_.is_whole:
            return bool(words[0]) if type_ == BOOLEAN else words[0]
        return self.names[words[0]]


def words_of(value: Value, type_: Type, codes: dict[Value, int]) -> list[int]:
    """A value as `Seen` holds it. A new name gets the next of the `codes`."""
    if type_.is_flat_list:
        return [len(value), *(w for item in value for w in words_of(item, type_.element, codes))]
    if type_ == FRACTION:
        return [int(value.numerator), value.denominator]
    if type_ == REAL:
        return [bits_of(float(value))]
    return [int(value) if type_.is_whole else codes.setdefault(value, len(codes))]


@dataclass(frozen=True, eq=False)
class Decisions:
    """The rows of one `Choose`: one for each state in which any play can reach it."""

    site: int
    seen: tuple[Seen, ...]  # no two rows are alike in all of these
    choices: Words  # the index of the option that is taken
    starts: Words  # where each row's `values` start, and then where the last end
    values: Floats  # the objective after each option, with best play from there on
    visits: Floats  # how often a game meets the row, on average, under best play

    def __len__(self) -> int:
        return len(self.choices)

    @property
    def keys(self) -> Words:
        """The words of all that is seen, side by side."""
        return np.hstack([np.zeros((len(self), 0), np.int64), *(s.words for s in self.seen)])

    @cached_property
    def lookup(self) -> Lookup:
        keys = [(seen.words, seen.used) for seen in self.seen]
        return Lookup([seen.expr.type for seen in self.seen], keys, self.choices)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "lookup"}

    def in_order(self) -> "Decisions":
        """With its rows sorted, so that the order in which they were found does not show."""
        seen = [one.in_order() for one in self.seen]
        rows = _order(replace(self, seen=tuple(seen)).keys)
        counts = np.diff(self.starts)[rows]
        starts = np.concatenate([[0], np.cumsum(counts)])
        places = np.arange(starts[-1]) + np.repeat(self.starts[rows] - starts[:-1], counts)
        return Decisions(
            self.site,
            tuple(replace(one, words=one.words[rows]) for one in seen),
            self.choices[rows].astype(np.int64),
            starts,
            self.values[places],
            self.visits[rows],
        )


def _order(words: Words) -> Words:
    return np.lexsort(words.T[::-1]) if words.shape[1] else np.arange(len(words))


def distinct_rows(words: Words) -> tuple[Words, Words]:
    """One row of each kind, and the number of each row's kind."""
    order = _order(words)
    is_new = np.concatenate([[True], (words[order[1:]] != words[order[:-1]]).any(axis=1)])
    kinds = np.empty(len(words), np.int64)
    kinds[order] = np.cumsum(is_new) - 1
    return order[is_new], kinds


@dataclass(frozen=True, eq=False)
class Strategy:
    """Where it has no row, as past the cut of a game with endless states, option 0 is taken.

    An option's value leaves out what the game has already added to a sum that no choice looks at.
    """

    decisions: tuple[Decisions, ...]  # in the order of their sites

    @property
    def nbytes(self) -> int:
        """Roughly, with the look-ups."""
        words = sum(
            8 * len(p) + len(p.values) + sum(s.words.size for s in p.seen) for p in self.decisions
        )
        return 8 * words

    def in_order(self) -> "Strategy":
        return Strategy(tuple(part.in_order() for part in self.decisions if len(part)))

    @cached_property
    def digest(self) -> str:
        """Of what decides play. The values are left out, as their last bits may vary."""
        digest = hashlib.sha256()
        for part in self.decisions:
            seen = [[s.words.shape[1], encode(s.names)] for s in part.seen]
            digest.update(canonical_json([part.site, len(part), seen]).encode())
            for words in (*(s.words for s in part.seen), part.choices):
                digest.update(np.ascontiguousarray(words, "<i8").tobytes())
        return digest.hexdigest()
