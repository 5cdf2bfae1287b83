"""The tallies of an experiment, and a cache for those that took playing the trials again."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from oddsmith.ir.values import decode, encode, fingerprint
from oddsmith.questions.sketch import Sketch
from oddsmith.questions.tally import Pairs, Sample, Tally
from oddsmith.results.store.files import write_text


def _tallies() -> dict[Any, Tally]:
    return defaultdict(Tally)


@dataclass
class Counts:
    """Points are numbered as in the experiment. A stage is the trials that one trial count adds."""

    pooled: dict[tuple[int, str], Tally] = field(default_factory=_tallies)
    staged: dict[tuple[int, str, int, int], Tally] = field(default_factory=_tallies)
    # The outcomes that `by=turn` needs, under the keys of `pooled` and of `staged`.
    ended: dict[tuple[int | str, ...], Tally] = field(default_factory=_tallies)
    pairs: dict[tuple[int, str], Pairs] = field(default_factory=lambda: defaultdict(Pairs))
    longest: Counter[int] = field(default_factory=Counter)  # the most turns, where it is needed

    def add(self, other: "Counts") -> None:
        for name in _TALLIES:
            for key, tally in getattr(other, name).items():
                getattr(self, name)[key].add(tally)
        for key, pairs in other.pairs.items():
            self.pairs[key] += pairs
        self.longest |= other.longest

    def to_data(self) -> dict[str, Any]:
        return {
            name: [
                [key, [[encode(group), _sample_data(sample)] for group, sample in tally.items()]]
                for key, tally in getattr(self, name).items()
            ]
            for name in _TALLIES
        } | {
            "pairs": [[key, _pairs_data(pairs)] for key, pairs in self.pairs.items()],
            "longest": list(self.longest.items()),
        }

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Counts":
        counts = cls(longest=Counter(dict(data["longest"])))
        for name in _TALLIES:
            for key, samples in data[name]:
                tally = Tally({decode(group): _sample(*sample) for group, sample in samples})
                getattr(counts, name)[tuple(key)] = tally
        counts.pairs.update({tuple(key): _pairs(*sums) for key, sums in data["pairs"]})
        return counts


_TALLIES = ("pooled", "staged", "ended")


def _pairs_data(pairs: Pairs) -> list[str]:
    """In hexadecimal, as Python limits the decimal digits of a number."""
    return list(map(hex, (pairs.count, pairs.x, pairs.y, pairs.xy, *pairs.products)))


def _pairs(*data: str) -> Pairs:
    count, x, y, xy, *products = (int(total, 16) for total in data)
    return Pairs(count, x, y, xy, tuple(products))


def _sample_data(sample: Sample) -> list[Any]:
    counts = [[encode(key), count] for key, count in sample.counts.items()]
    parts = list(map(_sample_data, sample.parts))
    sketch = sample.sketch and sample.sketch.to_data()
    return [sample.matched, list(map(hex, sample.sums)), sample.extremes, counts, sketch, parts]


def _sample(
    matched: int, sums: list[str], extremes: Any, counts: Any, sketch: Any, parts: Any
) -> Sample:
    return Sample(
        matched,
        [int(total, 16) for total in sums],
        extremes and tuple(extremes),
        Counter({decode(key): count for key, count in counts}),
        sketch and Sketch.from_data(sketch),
        [_sample(*part) for part in parts],
    )


@dataclass(frozen=True)
class CountsCache:
    """Each file is named by all that decides it. One that is damaged is made again."""

    folder: Path
    code_version: str

    def counts(self, identity: Any, count: Callable[[], Counts]) -> Counts:
        path = self.folder / f"{fingerprint([self.code_version, identity])}.json"
        with suppress(FileNotFoundError, ValueError, TypeError):
            digest, data = json.loads(path.read_bytes())
            if digest == fingerprint(data):
                return Counts.from_data(data)
        counts = count()
        data = counts.to_data()
        write_text(path, json.dumps([fingerprint(data), data]), durable=False)
        return counts
