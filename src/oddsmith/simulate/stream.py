"""The random streams, on stock NumPy. A seed keeps its rolls for ever, so these never change."""

import numpy as np

from oddsmith.ir.interpreter import Stream
from oddsmith.ir.nodes import Number


class TrialStream:
    """`philox-sfc64`: a trial's words depend on the seed and the trial, and nothing else."""

    def __init__(self, seed: int, note_words: bool = False) -> None:
        self.seed = seed
        self.words: list[int] = []
        self._note_words = note_words
        self._sfc = np.random.SFC64(0)
        self._ahead: list[int] = []

    def start(self, trial: int) -> None:
        a, b, c = np.random.Philox(key=self.seed, counter=trial).random_raw(3)
        state = {"state": np.array([a, b, c, 1], np.uint64)}
        self._sfc.state = self._sfc.state | {"state": state}  # type: ignore[assignment]
        self._ahead = []

    def word(self) -> int:
        if not self._ahead:
            self._ahead = self._sfc.random_raw(64)[::-1].tolist()
        word = self._ahead.pop()
        if self._note_words:
            self.words.append(word)
        return word

    def below(self, n: int) -> int:
        return (self.word() * n) >> 64

    def chance(self, p: Number) -> bool:
        return self.word() * p.denominator < p.numerator << 64


class LegacyStream:
    """`numpy-legacy`: one RandomState runs through all the trials in order."""

    def __init__(self, seed: int) -> None:
        self.words: list[int] = []
        self.state = np.random.RandomState(seed)

    def start(self, trial: int) -> None:
        pass

    def word(self) -> int:
        return int(self.state.rand() * 2**53) << 11

    def below(self, n: int) -> int:
        return int(self.state.randint(0, n, dtype=np.int64))

    def chance(self, p: Number) -> bool:
        return int(self.state.rand() * 2**53) * p.denominator < p.numerator << 53


def open_stream(rng: str, seed: int, note_words: bool = False) -> Stream:
    return LegacyStream(seed) if rng == "numpy-legacy" else TrialStream(seed, note_words)
