"""Garbage collection for `arenas`, which ends `setup` and each turn.

The slots that the state still refers to move to the front, in the order in which it names them. So
a game needs room only for what it keeps, and the solver sees one state however that came about.
"""

import ast
from dataclasses import replace
from functools import reduce
from graphlib import CycleError, TopologicalSorter

from oddsmith.frontend import arenas
from oddsmith.frontend.context import Context
from oddsmith.frontend.picks import Pick
from oddsmith.ir.nodes import (
    TRUE,
    Assign,
    Block,
    Clause,
    Each,
    Expr,
    If,
    Leave,
    Loop,
    Scope,
    StateVariable,
    assigned_in,
    whole,
)
from oddsmith.ir.types import LABEL, WHOLE, Type, Value, list_of


def with_collection(
    checker: Context, node: ast.AST, block: Block, state: tuple[StateVariable, ...]
) -> Block:
    """A block that takes no slot needs none."""
    names, assigned = [part.var.name for part in state], assigned_in(block)
    labels = [
        label
        for label, arena in checker.heap.referents.items()
        if arena.is_arena and set(arena.variables.values()) <= set(names)
    ]
    counts = (checker.heap.referents[label].variables.get(arenas.COUNT) for label in labels)
    if assigned.keys().isdisjoint(counts):
        return block
    with checker.capture() as statements:
        _Collector(checker, node, labels, names).run()
    return (*block, *statements)


class _Collector:
    def __init__(self, checker: Context, node: ast.AST, labels: list[str], names: list[str]):
        self.checker, self.node = checker, node
        self.arenas = {label: checker.heap.referents[label] for label in labels}
        self.owners = {
            name: (label, key)
            for label, arena in self.arenas.items()
            for key, name in arena.variables.items()
        }
        self.targets = {name: self._arenas_in(name) for name in names}
        self.live = {
            label: checker.temporary(list_of(Type("label", role=arena.role)))
            for label, arena in self.arenas.items()
        }

    def op(self, name: str, *args: Expr) -> Expr:
        return self.checker.op(name, self.node, *args)

    def _arenas_in(self, name: str) -> list[str]:
        """Those that the variable can refer to."""
        held: Expr = self.checker.stored(name)
        if not held.type.has_role or isinstance(self.checker.holders.get(name), Pick):
            return []
        if not held.type.is_single:
            held = self.op("index", held, self.checker.temporary(WHOLE))
        found = self.checker.possible(self.node, held) if held.type == LABEL else []
        return [label for label in self.arenas if label in found]

    def run(self) -> None:
        self._mark()
        for label, arena in self.arenas.items():
            keys = [key for key in arena.keys if key in arena.variables]
            for key in keys:
                self._set(arena.variables[key], self._kept(label, key))
                if arenas.has_lists(arena):
                    bounds = arena.variables[arenas.bounds_key(key)]
                    self._set(bounds, self._kept_bounds(label, key))
            self._set(arena.variables[arenas.COUNT], self.op("len", self.live[label]))
        for name, labels in self.targets.items():
            if not labels:
                continue
            var = self.checker.stored(name)
            if var.type.is_single:
                self._set(name, self._moved(labels, var))
            else:
                item = self.checker.temporary(var.type.element)
                clause = Clause(item, var, TRUE)
                self._set(name, Each(var.type, "list", (clause,), self._moved(labels, item)))

    def _set(self, name: str, value: Expr) -> None:
        self.checker.out.append(Assign(self.checker.stored(name), value))

    def _mark(self) -> None:
        """List the slots in use. Arenas that refer to each other take rounds until none gains."""
        checker = self.checker
        sources = {
            label: [self.owners[name][0] for name in self.owners if label in self.targets[name]]
            for label in self.arenas
        }
        try:
            order = list(TopologicalSorter(sources).static_order())
        except CycleError:
            checker.out += [Assign(var, self.op("list")) for var in self.live.values()]
            sizes = [self.op("len", var) for var in self.live.values()]
            total = reduce(lambda a, b: self.op("+", a, b), sizes)
            before, end = checker.temporary(WHOLE), checker.number("label")
            stop = If(self.op("==", before, total), (Leave(end),))
            body: Block = (Assign(before, total), *map(self._marked, self.arenas), stop)
            checker.out.append(Scope(end, (Loop(body),)))
        else:
            checker.out += map(self._marked, order)

    def _marked(self, label: str) -> Assign:
        lists: list[Expr] = []
        for name, labels in self.targets.items():
            if label in labels:
                var = self.checker.stored(name)
                held = self._kept(*self.owners[name]) if name in self.owners else var
                lists.append(self.op("list", held) if held.type.is_single else held)
        live = self.live[label]
        if not lists:
            return Assign(live, self.op("list"))
        item = self.checker.temporary(live.type.element)
        is_here = arenas.holds(self.checker, self.node, label, item)
        clause = Clause(item, reduce(lambda a, b: self.op("concatenate", a, b), lists), is_here)
        return Assign(live, self.op("kinds", Each(live.type, "list", (clause,), item)))

    def _for_slots(self, label: str) -> tuple[Clause, Expr]:
        """A clause that goes through the slots in use, and the slot."""
        item = self.checker.temporary(self.live[label].type.element)
        slot = arenas.slot_of(self.checker, self.node, label, item)
        return Clause(item, self.live[label], TRUE), slot

    def _kept_bounds(self, label: str, key: Value) -> Expr:
        clause, slot = self._for_slots(label)
        start, stop = arenas.span(self.checker, self.node, label, key, slot)
        count, live = self.checker.temporary(WHOLE), self.live[label]
        earlier = replace(clause, items=self.op("slice", live, whole(0), count, whole(1)))
        total = Each(WHOLE, "sum", (earlier,), self.op("-", stop, start))
        counts = self.op("range", whole(0), self.op("+", self.op("len", live), whole(1)), whole(1))
        return Each(list_of(WHOLE), "list", (Clause(count, counts, TRUE),), total)

    def _kept(self, label: str, key: Value) -> Expr:
        """The part's variable, with only the slots in use."""
        column = self.checker.stored(self.arenas[label].variables[key])
        clause, slot = self._for_slots(label)
        if not arenas.has_lists(self.arenas[label]):
            return Each(column.type, "list", (clause,), self.op("index", column, slot))
        item = self.checker.temporary(column.type.element)
        inner = Clause(item, arenas.read(self.checker, self.node, label, key, slot), TRUE)
        return Each(column.type, "list", (clause, inner), item)

    def _moved(self, labels: list[str], reference: Expr) -> Expr:
        moved = reference
        for label in labels:
            slot = self.op("position", self.live[label], reference)
            there = arenas.reference_at(self.checker, self.node, label, slot)
            is_here = arenas.holds(self.checker, self.node, label, reference)
            moved = self.op("if", is_here, there, moved)
        return moved
