"""The table `strategy`: each choice that can be reached, in the game's own names."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from oddsmith.errors import NoStrategyError
from oddsmith.experiment.plan import Plan
from oddsmith.ir.batch import Words
from oddsmith.ir.evaluate import Evaluator
from oddsmith.ir.nodes import Block, Choose, Expr, Var, walk
from oddsmith.ir.strategy import Decisions, Floats, distinct_rows
from oddsmith.ir.types import BOOLEAN, FRACTION, REAL, Table, Type, Value, cast, show
from oddsmith.ir.values import cell
from oddsmith.results.analysis.titles import Titles
from oddsmith.results.store.tables import TableBuilder
from oddsmith.simulate.recipe import Recipe

STRATEGY = "strategy"
_ROUNDING = 1e-12  # a margin below this share of the value is a tie
LAST_COLUMNS = {
    "choice": "text",
    "value": "fraction",
    "margin": "fraction",
    "next_best": "text",
    "visits": "fraction",
    "site": "whole",
}


def strategy_table(plan: Plan) -> Any:
    """A point that has no strategy has no rows. A column is empty where it is not looked at."""
    experiment, parts = plan.experiment, []
    kinds = {name: type_.kind for name, type_ in experiment.column_types.items()}
    for point, recipe in zip(experiment.points, plan.recipes, strict=True):
        for rows in choice_rows(recipe):
            heading = TableBuilder(kinds | {"line": "whole"})
            heading.add([experiment.cells(point) | {"line": rows.line}])
            first = heading.table().take(np.zeros(len(rows.decisions), np.int64))
            columns = dict(zip(first.column_names, first.columns, strict=True))
            parts.append(columns | rows.seen_columns({*columns, *LAST_COLUMNS}) | rows.results())
    if not parts:
        return TableBuilder(kinds | {"line": "whole"} | LAST_COLUMNS).table()
    names = dict.fromkeys(name for part in parts for name in part if name not in LAST_COLUMNS)
    return pa.table({name: _joined(parts, name) for name in (*names, *LAST_COLUMNS)})


def _joined(parts: list[dict[str, Any]], name: str) -> Any:
    """A column whose parts differ in kind is text."""
    types = {part[name].type for part in parts if name in part}
    type_ = types.pop() if len(types) == 1 else pa.string()
    chunks = [
        part[name].cast(type_) if name in part else pa.nulls(len(part["site"]), type_)
        for part in parts
    ]
    return pa.chunked_array(chunks, type_)


def choice_rows(recipe: Recipe) -> list["ChoiceRows"]:
    try:
        decisions = recipe.strategy.decisions
    except NoStrategyError:
        return []
    if not decisions or recipe.objective is None:
        return []
    from oddsmith.exact.best.problem import problem_for  # Most results have no use for it.

    game = problem_for(
        recipe.program, recipe.objective.question, recipe.params, recipe.limits
    ).plain
    return [ChoiceRows(recipe, game, part) for part in decisions]


class ChoiceRows:
    """The rows of one `choose`. `game` is as the solver has it, in which it looks at variables."""

    def __init__(self, recipe: Recipe, game: Block, decisions: Decisions) -> None:
        self.recipe, self.game, self.decisions = recipe, game, decisions
        self.choose = choose = next(
            s for s in walk(game) if isinstance(s, Choose) and s.site == decisions.site
        )
        self.line = choose.place.line if choose.place else 0
        variables = (var for var in choose.sees if isinstance(var, Var))
        self.seen = dict(zip(variables, decisions.seen, strict=True))
        self.names = Titles(game, choose)
        self._legend = legend = recipe.program.legend
        # An arena is shown through the variables that refer to it.
        refers = any(legend.explains(var.type) for var in self.seen)
        self.titles = {
            var: self.names.of_seen(var, seen.expr)
            for var, seen in self.seen.items()
            if not (refers and var.name in legend.arena_variables & seen.expr.reads)
        }
        self.target = self.names.of_result()

    def seen_columns(self, taken: set[str]) -> dict[str, Any]:
        """A column that repeats another under the same title is left out."""
        columns: dict[str, Any] = {}
        for var, title in self.titles.items():
            for name, column in self._columns(title, var):
                while name in taken or (name in columns and not columns[name].equals(column)):
                    name += "_"
                columns[name] = column
        return columns

    def _columns(self, title: str, var: Var) -> Iterator[tuple[str, Any]]:
        """A tuple, and a list or a pile in the state, has a column for each item."""
        seen = self.seen[var]
        type_, words = seen.expr.type, seen.words
        if self._legend.explains(var.type):
            values, kinds = self._evaluated(var)
            if var.type.parts and "None" not in values:
                for at, item in enumerate(var.type.parts):
                    yield f"{title}_{at}", self._array([x[at] for x in values], item).take(kinds)
            else:
                yield title, self._array(values, var.type).take(kinds)
            return
        if type_.is_whole:
            yield title, pa.array(words[:, 0] != 0 if type_ == BOOLEAN else words[:, 0])
            return
        firsts, kinds = distinct_rows(words)
        values = [seen.value(row) for row in words[firsts].tolist()]
        state = {part.var.name: part for part in self.recipe.program.state}
        part = state.get(title) if type_.is_flat_list and title in seen.expr.reads else None
        if part and {len(value) for value in values} == {part.length}:
            for at, (name, item) in enumerate(part.values.items()):
                yield name, self._array([value[at] for value in values], item).take(kinds)
        else:
            yield title, self._array(values, type_).take(kinds)

    def results(self) -> dict[str, Any]:
        part = self.decisions
        taken = part.starts[:-1] + part.choices
        sides, kinds = self._evaluated(self.choose.side)
        assert self.recipe.objective is not None
        signs = np.where(np.array(sides, bool)[kinds] != self.recipe.objective.is_maximum, 1, -1)
        rival, has_rival = _next_best(part, signs), np.diff(part.starts) > 1
        with np.errstate(invalid="ignore"):
            margin = signs * (part.values[taken] - part.values[rival])
            margin[margin <= _ROUNDING * np.abs(part.values[taken])] = 0
        return {
            "choice": self._options_at(part.choices, None),
            "value": pa.array(part.values[taken], from_pandas=True),
            "margin": pa.array(margin, mask=~has_rival | np.isnan(margin)),
            "next_best": self._options_at(rival - part.starts[:-1], ~has_rival),
            "visits": pa.array(part.visits, from_pandas=True),
            "site": pa.array(np.full(len(part), part.site)),
        }

    def options(self, row: int) -> list[tuple[Value, float]]:
        """One row's options, each with its value."""
        part = self.decisions
        (options,), _ = self._evaluated(self.choose.options, slice(row, row + 1))
        values = part.values[part.starts[row] : part.starts[row + 1]].tolist()
        return list(zip(options, values, strict=True))

    def _options_at(self, indexes: Words, missing: Any) -> Any:
        lists, kinds = self._evaluated(self.choose.options)
        firsts, pairs = distinct_rows(np.column_stack([kinds, indexes]))
        options = [lists[kind][at] for kind, at in zip(kinds[firsts], indexes[firsts], strict=True)]
        column = self._array(options, self.choose.options.type.element)
        return column.take(pa.array(pairs, mask=missing))

    def _array(self, values: list[Value], type_: Type) -> Any:
        if self._legend.explains(type_) or not (type_.is_single or type_.is_flat_list):
            return pa.array(list(map(name_of, values)), pa.string())
        cells = [cell(cast(value, type_), type_) for value in values]
        return pa.array(cells, pa.float64() if type_ in (FRACTION, REAL) else None)

    def _evaluated(self, expr: Expr, rows: slice = slice(None)) -> tuple[list[Value], Words]:
        """The expression's value for each kind of row that it tells apart, and each row's kind."""
        legend = self._legend
        names = expr.reads | legend.variables if legend.explains(expr.type) else expr.reads
        read = {var.name: seen for var, seen in self.seen.items() if var.name in names}
        seen, slots = list(read.values()), {name: at for at, name in enumerate(read)}
        evaluator = Evaluator(self.recipe.params, self.recipe.limits, slots)
        closure = evaluator.compile(expr)
        words = [s.words[rows] for s in seen]
        firsts, kinds = distinct_rows(np.hstack([0 * self.decisions.choices[rows, None], *words]))
        values = []
        for row in firsts:
            evaluator.steps = 0
            given = [s.value(part[row].tolist()) for s, part in zip(seen, words, strict=True)]
            values.append(
                legend.written(closure(given), expr.type, dict(zip(read, given, strict=True)))
            )
        return values, kinds


def _next_best(part: Decisions, signs: Words) -> Words:
    """Where in `values` each row's best other option is. With no other, it is the one taken."""
    counts, taken = np.diff(part.starts), part.starts[:-1] + part.choices
    worst = -np.finfo(np.float64).max
    merits: Floats = np.nan_to_num(np.repeat(signs, counts) * part.values, nan=worst)
    merits[taken] = -np.inf
    is_best = merits == np.repeat(np.maximum.reduceat(merits, part.starts[:-1]), counts)
    places = np.where(is_best, np.arange(len(merits)), len(merits))
    return np.minimum.reduceat(places, part.starts[:-1])


def name_of(value: Value) -> str:
    """A record goes by its field `name`, if it has one."""
    return show(value.get("name", value) if isinstance(value, Table) else value)
