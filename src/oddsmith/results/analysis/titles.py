"""Names what a choice looks at in the game's own words."""

import re

from oddsmith.errors import Place
from oddsmith.ir.nodes import (
    Assign,
    Block,
    Chance,
    Choose,
    Draw,
    Each,
    Expr,
    Op,
    Var,
    rewrite,
    target_of,
    walk,
)
from oddsmith.ir.passes.choices import COUNTER, HELD, INDEX
from oddsmith.ir.printer import format_expression

_LOOP_VARIABLE = re.compile(rf"(.*)#\d+({COUNTER}|{INDEX}|{HELD})")
_UNNAMED_PART = re.compile(r"record(_\d+)+")  # of a tuple or a list that no variable is given


class Titles:
    def __init__(self, game: Block, choose: Choose) -> None:
        self._statements = list(walk(game))
        self._choose = choose
        self._written = dict(reversed(choose.names))

    def of_seen(self, var: Var, meaning: Expr) -> str:
        """A running value of a list goes by its text, or by the variable that it is added to."""
        if var.name in meaning.reads:  # itself, or that capped or sorted
            return self.of(var)
        if not isinstance(meaning, Each):
            return self.of(meaning)
        items = self.of(meaning.clauses[0].items)
        if text := _text(meaning.place):
            return text if re.search(rf"\b{re.escape(items)}\b", text) else f"{text} of {items}"
        readers = (
            s.var for s in self._statements if isinstance(s, Assign) and var.name in s.value.reads
        )
        return f"{next((self.of(v) for v in readers if v != var), meaning.gather)} of {items}"

    def of(self, expr: Expr) -> str:
        def titled(part: Expr) -> Expr | None:
            return Var(part.type, self._variable(part.name)) if isinstance(part, Var) else None

        return format_expression(rewrite(expr, titled))

    def of_result(self) -> str:
        """The variable that is given the option, as in `stake = choose(...)`, or "choice"."""
        for statement in self._statements:
            match statement:
                case Assign(var, Op(name="index", args=(_, at))) if at == self._choose.var:
                    if (title := self._variable(var.name)).isidentifier():
                        return title
        return "choice"

    def _variable(self, name: str) -> str:
        if loop := _LOOP_VARIABLE.fullmatch(name):
            item = self._variable(loop[1])
            item = "loop" if item.startswith(("_", "#")) else item
            return {COUNTER: item, INDEX: f"{item}_index", HELD: f"{item}_range"}[loop[2]]
        if name in self._written:
            return self._written[name]
        if _UNNAMED_PART.fullmatch(name):
            assigned = (s.value for s in self._sources(name) if isinstance(s, Assign))
            values = [value for value in assigned if not value.is_constant]
            if len(values) == 1 and not any(map(_UNNAMED_PART.fullmatch, values[0].reads)):
                return self.of(values[0])
        plain = name.rpartition(".")[2].partition("#")[0]
        if plain == "return":
            return f"{name.partition('@')[0]}()"
        return plain if plain.isidentifier() else self._temporary(name)

    def _sources(self, name: str) -> list[Assign | Draw | Chance | Choose]:
        return [
            s
            for s in self._statements
            if isinstance(s, Assign | Draw | Chance | Choose) and s.var.name == name
        ]

    def _temporary(self, name: str) -> str:
        """A list or sum that is being built up has its target's name, and the rest their text."""
        if not (sources := self._sources(name)):
            return name
        for statement in self._statements if name.startswith("#") and sources[1:] else ():
            is_reader = isinstance(statement, Assign) and name in statement.value.reads
            if is_reader and (target := target_of(statement)) and target.name[0] != "#":
                return f"{self._variable(target.name)}_so_far"
        return _text(sources[0].place) or name


def _text(place: Place | None) -> str:
    return place.text[place.column : place.column + place.width].strip() if place else ""
