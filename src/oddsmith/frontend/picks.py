"""Records in the state. The variable holds only which constant record it is."""

import ast
from dataclasses import dataclass
from typing import TYPE_CHECKING

from oddsmith.frontend.referents import NeedsReferencesError
from oddsmith.ir.nodes import Clause, Const, Each, Expr, Op, Var, whole
from oddsmith.ir.types import WHOLE, Table, Type, Value, cast, list_of, type_of

if TYPE_CHECKING:
    from oddsmith.frontend.context import Context


@dataclass(frozen=True)
class Pick:
    """How a variable holds one of `options`: as its key in that table, or index in that list."""

    options: Table | tuple[Value, ...]

    def stored_type(self, type_: Type) -> Type:
        return type_of(tuple(self.options)).element if isinstance(self.options, Table) else WHOLE

    def read(self, var: Var, type_: Type) -> Expr:
        is_table = isinstance(self.options, Table)
        held = Type("table", type_, var.type) if is_table else list_of(type_)
        options = Const(held, cast(self.options, held))
        return Op(type_, "look_up" if is_table else "index", (options, var))

    def write(self, checker: "Context", node: ast.AST, record: Expr) -> Expr:
        """The key or the index of the record."""
        is_table = isinstance(self.options, Table)
        keys = tuple(self.options if is_table else range(len(self.options)))
        if isinstance(record, Op) and source_of(checker, record) == self.options:
            same = Table(zip(keys, keys, strict=True)) if is_table else keys  # checks the key
            return checker.op(record.name, node, Const(type_of(same), same), record.args[1])
        if record.type.key is None:
            raise NeedsReferencesError(
                "a list of lists in the state comes from one constant list or table. Keep its "
                "index in a variable instead."
            )
        known = {cast(self.options[key], record.type): key for key in reversed(keys)}
        found = Const(list_of(record.type), tuple(known))
        at = checker.temporary(WHOLE)
        is_it = checker.op("==", node, checker.op("index", node, found, at), record)
        span = checker.op("range", node, whole(0), whole(len(known)), whole(1))
        index = Each(WHOLE, "sum", (Clause(at, span, is_it),), at)
        return checker.op("index", node, Const(type_of(keys), tuple(known.values())), index)


def source_of(checker: "Context", expr: Expr) -> Value:
    """The constant table or list of which the expression is an item, or None."""
    if isinstance(expr, Op) and expr.name in ("look_up", "index"):
        rows = expr.args[0]
        if rows.is_constant and rows.type.kind != "record":
            return checker.value_if_defined(rows)
    return None
