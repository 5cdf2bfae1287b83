"""The order in which an experiment writes its labels. Stored tables sort them by alphabet."""

import ast
from collections.abc import Collection, Iterator

from oddsmith.caching import cached_property
from oddsmith.experiment.model import Experiment
from oddsmith.frontend.game import BLOCKS
from oddsmith.frontend.syntax import parse_block, parse_expression
from oddsmith.ir.types import Key, Table, Value


class LabelOrder:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment

    def sorted(self, labels: Collection[str]) -> list[str]:
        """By first mention, but the list or table that holds most of them sets the order of those.

        So a start such as `item = "rare"` does not move "rare" ahead of "common".
        """
        wanted = set(labels)
        runs = [[label for label in run if label in wanted] for run in self._runs]
        mentioned = dict.fromkeys([*(label for run in runs for label in run), *sorted(wanted)])
        runs.sort(key=len, reverse=True)
        longest = dict.fromkeys(runs[0] if runs else [])
        in_turn = iter(longest)
        return [next(in_turn) if label in longest else label for label in mentioned]

    def sorted_keys(self, keys: Collection[Key]) -> list[Key]:
        """The keys of a table's rows, column by column."""
        columns = (
            {cell for cell in cells if isinstance(cell, str)} for cells in zip(*keys, strict=True)
        )
        ranks = [{label: at for at, label in enumerate(self.sorted(labels))} for labels in columns]
        return sorted(keys, key=lambda key: [r.get(c, c) for r, c in zip(ranks, key, strict=True)])

    @cached_property
    def _runs(self) -> list[list[str]]:
        """The distinct labels of each param, and of each literal in the code, as written."""
        experiment = self._experiment
        text, limits, points = experiment.text, experiment.limits, experiment.points
        values = [*experiment.baseline.values()]
        values += {id(p[name]): p[name] for p in points for name in experiment.differing}.values()
        nodes: list[ast.AST] = [
            node
            for name in BLOCKS
            if name in text.rules
            for node in parse_block(text.rules[name], limits)
        ]
        nodes += [parse_expression(code, limits) for code in text.questions.values()]
        runs = [*map(_in_value, values), *(run for node in nodes for run in _in_code(node))]
        return [distinct for run in runs if (distinct := list(dict.fromkeys(run)))]


def _in_value(value: Value) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Table | tuple):
        for item in value.items() if isinstance(value, Table) else value:
            yield from _in_value(item)


def _in_code(statement: ast.AST) -> Iterator[Iterator[str]]:
    for node in _as_written(statement):
        if isinstance(node, ast.List | ast.Tuple | ast.Dict | ast.Set | ast.Constant):
            constants = (part for part in _as_written(node) if isinstance(part, ast.Constant))
            yield (part.value for part in constants if isinstance(part.value, str))


def _as_written(root: ast.AST) -> list[ast.expr]:
    found = (node for node in ast.walk(root) if isinstance(node, ast.expr))
    return sorted(found, key=lambda node: (node.lineno, node.col_offset))
