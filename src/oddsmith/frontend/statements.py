"""Checks statements, and tracks which names are assigned on every path."""

import ast
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import chain

import oddsmith.frontend.choices
import oddsmith.frontend.deals
import oddsmith.frontend.library  # noqa: F401  (each of these registers built-ins)
from oddsmith.errors import InputError, LimitError, OddsmithError, suggest
from oddsmith.frontend import allocation, mappings, mixed, reals, references
from oddsmith.frontend.builtins import BUILTINS, call_builtin, call_method
from oddsmith.frontend.carried import carried_out
from oddsmith.frontend.comprehensions import Comprehension, check_comprehension, for_each_table
from oddsmith.frontend.context import FollowOnError, Mutation, need
from oddsmith.frontend.dispatch import dispatched
from oddsmith.frontend.effects import count_assignments, is_procedure, nodes_in, owner_of, reads_in
from oddsmith.frontend.expressions import NEVER_A_RECORD, NONE, ExpressionChecker
from oddsmith.frontend.generators import as_clauses, passes_of
from oddsmith.frontend.histories import HISTORIES, check_history
from oddsmith.frontend.inlining import inline
from oddsmith.frontend.items import augment_item, store_item
from oddsmith.frontend.iteration import (
    Part,
    Source,
    Stream,
    as_one_value,
    check_stream,
    gives_pairs,
    is_never_entered,
    is_reversal,
    matched,
    parts_of,
    type_of_part,
)
from oddsmith.frontend.list_methods import (
    call_as_statement,
    call_for_value,
    dealt_at_once,
    store_slice,
)
from oddsmith.frontend.live_loops import desugar_for, desugar_stream
from oddsmith.frontend.mathematics import AVERAGES, IN_MATH, average
from oddsmith.frontend.optionals import as_two_cases
from oddsmith.frontend.packing import is_packed, none_beside
from oddsmith.frontend.pairings import filled
from oddsmith.frontend.piles import Pile, is_pile
from oddsmith.frontend.randoms import IN_RANDOM
from oddsmith.frontend.referents import (
    COUNTS,
    ITEMS,
    ROW,
    TUPLE,
    NeedsReferencesError,
    is_reference,
)
from oddsmith.frontend.rooms import room_asserted
from oddsmith.frontend.syntax import MUTATORS, OPERATORS, mutated_name
from oddsmith.frontend.tables import widened
from oddsmith.frontend.unrolling import unroll_loop, unrolled_list
from oddsmith.frontend.unset import SOME_PATHS
from oddsmith.ir.nodes import (
    FALSE,
    TRUE,
    Assign,
    Block,
    Expr,
    For,
    If,
    Leave,
    Loop,
    Require,
    Scope,
    Var,
    whole,
)
from oddsmith.ir.types import BOOLEAN, FRACTION, LABEL

_INSTEAD = {
    **dict.fromkeys(("rand", "runif"), "Write uniform(), or chance(p) for an event of chance p."),
    **dict.fromkeys(("randn", "rnorm"), "Write normal(mean, sd)."),
    "lognormal": "Write exp(normal(mean, sd)).",
    "bernoulli": "Write chance(p).",
    "mean": "For a list, write sum(xs) / len(xs).",
    "atan2": "Keep the angle in a variable, or compare x with y.",
    "gammavariate": "For a whole shape k, write sum(exponential(scale) for _ in range(k)).",
    "betavariate": "For whole a and b, write sorted([uniform() for _ in range(a + b - 1)])[a - 1].",
    "ln": "Write log(x).",
    **dict.fromkeys(
        ("combinations", "permutations", "product"),
        "Write combinations(xs, 2), permutations(xs, 3), product(xs, repeat=n) or, in the rules "
        "and for lists that have names, product(xs, ys).",
    ),
    "groupby": "It takes one list and no key: groupby([x > 3 for x in xs]).",
    "seed": "Remove it: the key 'seeds' of the file sets the seeds.",
    **dict.fromkeys(("clamp", "clip"), "Write max(low, min(x, high))."),
    **dict.fromkeys(("sign", "copysign"), "For the sign of x, write (x > 0) - (x < 0)."),
    **dict.fromkeys(("count", "cycle", "reduce"), "Write a loop, or xs.count(item)."),
    "print": "Use 'oddsmith replay' to watch a game.",
}
_MODULES = {
    "math": (*IN_MATH, "perm"),
    "random": (*IN_RANDOM, *reals.IN_RANDOM, "lognormvariate", "triangular"),
    "collections": ("Counter", "defaultdict", "deque"),
    "itertools": ("accumulate", "chain"),
    "statistics": (*AVERAGES, "mode", "pstdev", "stdev"),
    "bisect": ("bisect", "bisect_left", "bisect_right"),
    "fractions": ("Fraction",),
    "heapq": ("nlargest", "nsmallest"),
    "copy": ("copy", "deepcopy"),
}
_SEVERAL = (ast.Tuple, ast.List)


class Checker(ExpressionChecker):
    def comprehension(self, node: Comprehension, gather: str, wanted: Expr | None = None) -> Expr:
        loops = [loop for clause in node.generators for loop in as_clauses(clause, self.functions)]
        if loops != node.generators:
            node = ast.copy_location(type(node)(node.elt, loops), node)
        if gather == "list" and self.heap.needs.is_unrolled(self.site(node)):
            return unrolled_list(self, node)
        if (each := for_each_table(self, node, gather, wanted)) is not None:
            return each
        dealt = dealt_at_once(self, node) if gather == "list" else None
        return dealt or check_comprehension(self, node, gather, wanted)

    def block(self, body: list[ast.stmt]) -> Block:
        with self.capture() as statements:
            for node in body:
                if self.frame.is_reachable:
                    with self.recovering(node), self.at(node), self._owning(node):
                        self._statement(node)
        return tuple(statements)

    def _owning(self, node: ast.stmt) -> AbstractContextManager[None]:
        """Name the referents that the statement makes after the variable that they go to."""
        owner = owner_of(node)
        if self.frame.game or owner is None:
            return self.heap.under(*self.heap.path)
        match node:
            case ast.Assign([ast.Name()], ast.Dict() | ast.Call()):
                self.heap.release(owner)
            case ast.Assign([ast.Name()]) if all(name.id != owner for name in reads_in([node])):
                self.heap.release(owner)
        return self.heap.under(owner)

    @contextmanager
    def recovering(self, node: ast.stmt) -> Iterator[None]:
        """Note an error and go on, with no second error at each use of what it left unassigned."""
        try:
            yield
        except LimitError:
            raise
        except (OddsmithError, FollowOnError) as error:
            if isinstance(error, OddsmithError):
                self.problems.add(error)
            match node:
                case ast.Assign([ast.Name(name)], value) if as_two_cases(value):
                    is_number = "whole number" in str(error) or "needs a default" in str(error)
                    self.wanted_optional.update([name] * is_number)
            self.wants_references |= isinstance(error, NeedsReferencesError) and self.frame.may_draw
            self.frame.failed |= set(count_assignments([node]))
            self.frame.is_reachable = not isinstance(node, ast.Return)

    def _statement(self, node: ast.stmt) -> None:
        frame = self.frame
        frame.popped = self.effects.changed_midway(node)
        frame.statement, frame.calls_midway = node, self.effects.calls_midway(node)
        frame.at_statement = dict(frame.names) if self.functions else None
        match node:
            case ast.Assign(targets, value):
                self._assign(targets, value)
            case ast.AugAssign(target, op, value):
                self._augment(node, target, OPERATORS[type(op)], value)
            case ast.If(test, body, orelse):
                # The test may fail only until a branch has shown what an empty list holds.
                condition: Expr = TRUE
                with self.recovering(ast.Expr(test)), self.at(node):
                    condition = self.condition(test)
                self._if(condition, body, orelse)
            case ast.For() | ast.While():
                self._any_loop(node)
            case ast.Break() | ast.Continue() if frame.loops:
                self._leave(frame.loops[-1][isinstance(node, ast.Continue)])
            case ast.Return(ast.expr() as value) if frame.returning is not None:
                self._return(node, self.reference(value), frame.returning)
            case ast.Return() if frame.returning is not None:
                if is_procedure(self.functions[self.calls[-1]][0]):
                    self._leave(frame.returning)
                else:
                    self.labels.add(NONE.value)
                    self._return(node, NONE, frame.returning)
            case ast.Assert(test, says):
                text = (
                    str(says.value) if isinstance(says, ast.Constant) else frame.code.written(test)
                )
                message = f"the assertion fails: {text}"
                if (holds := self.condition(test)) == FALSE:
                    self.fail(node, message)
                else:
                    self.out.append(Require(holds, message, self.place(node)))
                self.asserted_room = max(self.asserted_room, room_asserted(self, holds))
            case ast.Global(names):
                for name in names if frame.game else ():
                    self.name(name)
            case ast.Break() | ast.Continue():
                raise InputError("this belongs inside a loop. To end the game, use 'until'.")
            case ast.Return():
                raise InputError("'return' belongs in a function. To end the game, use 'until'.")
            case ast.FunctionDef():
                raise InputError("a def belongs at the top level of 'functions'. Move it there.")
            case ast.Expr(ast.Call() as call) if meant := dispatched(self, call):
                self.expression(meant)
            case ast.Expr(ast.Call(ast.Attribute() as method) as call) if method.attr in MUTATORS:
                call_as_statement(self, call, method)
            case ast.Expr(ast.Call(ast.Name("print"), args)) if "print" not in self.functions:
                self.warnings[self.place(node)] = f"print shows nothing. {_INSTEAD['print']}"
                for arg in args:  # which may draw
                    self.reference(arg)
            case ast.Expr(ast.Call() as value):
                self.expression(value)
            case ast.Expr(value) if not isinstance(value, ast.Constant):
                self.expression(value)
                raise InputError("this value is not used. Assign it with one =, as in x = ...")
            case ast.Expr() | ast.Pass():
                pass
            case _:
                raise NotImplementedError(f"the checker has no rule for {type(node).__name__}")

    def fail(self, node: ast.AST, message: str) -> None:
        """Stop a game that gets here. The loop tells each later pass that nothing follows."""
        self.out.append(Loop((Require(FALSE, message, self.place(node)),), self.place(node)))
        self.frame.is_reachable = False

    def _return(self, node: ast.AST, value: Expr, label: int) -> None:
        name = f"{self.frame.prefix}return"
        value = self._fitted(node, "return", name, value)
        self.set(node, self.variable(name, value.type), value)
        self._leave(label)

    def _fitted(self, node: ast.AST, name: str, variable: str, value: Expr) -> Expr:
        """A name that is a reference anywhere is one everywhere."""
        known = self.types.get(variable)
        value = mixed.held_as_mixed(self, node, value) if variable in self.mixing else value
        value = mixed.fitted(self, node, none_beside(known, value), known) if known else value
        if known and known.is_single != value.type.is_single and LABEL in (known, value.type):
            if not self.has_references and NONE.value in self.labels:
                raise NeedsReferencesError("None stands in only for a label or a record.")
            if self.has_references:
                self.will_refer(name)
        return allocation.boxed(self, node, value) if self.is_referring(name) else value

    def _given(self, target: ast.expr, node: ast.expr) -> Expr:
        """The value on the right of an `=`."""
        value = self.reference(node)
        if not self.has_references:
            return value
        if not isinstance(target, ast.Name):
            return allocation.as_item(self, node, value)
        if target.id in self.heap.needs.rekeyed and self._is_new_table(node):
            table = value if mappings.is_mapping(value) else self._as_table(node, value)
            if table.type.kind == "table" and table.type.element.is_single:
                return mappings.of_table(self, node, table)
        if value.type.role == TUPLE and target.id in map(
            mutated_name, nodes_in(chain(*self.bodies.values()))
        ):
            return references.opened(self, node, value)
        if isinstance(node, ast.Name) and node.id in self.params:  # a param is copied
            return allocation.copied(self, node, self.listing(node, value), is_deep=True)
        if isinstance(node, ast.Name) and value.type.key is not None:
            self.will_refer(node.id)
        return value

    def _as_table(self, node: ast.expr, value: Expr) -> Expr:
        """A record whose fields differ in kind stays a record, and cannot gain any."""
        try:
            return references.opened(self, node, value)
        except InputError:
            return value

    def _is_new_table(self, node: ast.expr) -> bool:
        match node:
            case ast.Name(name):
                return name in self.params
            case ast.Call(ast.Name("dict" | "copy" | "deepcopy" as name)):
                return name not in self.functions
            case ast.Call(ast.Attribute(attr="copy" | "deepcopy")) | ast.Dict() | ast.DictComp():
                return True
        return False

    def _assign(self, targets: list[ast.expr], node: ast.expr) -> None:
        if isinstance(targets[0], _SEVERAL) and isinstance(node, _SEVERAL) and len(targets) == 1:
            if len(targets[0].elts) != len(node.elts):
                raise InputError(
                    "the two sides of = differ in length. Give one value to each name."
                )
            pairs = zip(targets[0].elts, node.elts, strict=True)
            values = [self.held(item, self._given(target, item)) for target, item in pairs]
            for target, value in zip(targets[0].elts, values, strict=True):
                self._store(target, value)
            return
        value = self._given(targets[0], node)
        match targets, node:
            case [ast.Tuple([_, _] as names)], ast.Call(ast.Name("divmod")) if (
                "divmod" not in self.functions
            ):  # the quotient is whole even where the remainder is not
                parts = [self.held(node, part) for part in value.parts]
                for name, part in zip(names, parts, strict=True):
                    self._store(name, part)
                return
        value = self.held(node, value) if len(targets) > 1 else value
        for target in targets:
            self._store(target, value)

    def _augment(self, node: ast.AST, target: ast.expr, operator: str, operand: ast.expr) -> None:
        if isinstance(target, ast.Subscript | ast.Attribute):
            augment_item(self, node, target, operator, operand)
            return
        current = self.reference(target)
        if current.type.role == COUNTS and operator in ("+", "-"):
            mappings.update(self, node, current, self.expression(operand), operator)
            mappings.keep_positive(self, node, current)
            return
        value = self.arithmetic(
            operator, node, self.listing(target, current), self.expression(operand)
        )
        if current.type.role == ROW:
            references.store(self, node, current, ITEMS, value)
            return
        self._store(target, value)
        if current.type.kind == "list":
            self._note_mutation(resizes=True)

    def mutate(self, node: ast.AST, name: str, value: Expr, resizes: bool) -> None:
        """Change the variable's list to this one."""
        self.bind(node, name, value)
        self._note_mutation(resizes)

    def _note_mutation(self, resizes: bool) -> None:
        """Mark the assignment just emitted as one that mutates its list."""
        self.mutations[id(self.out[-1])] = Mutation(self.out[-1], resizes)

    def _store(self, target: ast.expr, value: Expr) -> None:
        with self.at(target):
            if isinstance(target, ast.Name):
                self.bind(target, target.id, value)
            elif isinstance(target, ast.Subscript) and isinstance(target.slice, ast.Slice):
                store_slice(self, target, target.slice, value)
            elif isinstance(target, ast.Subscript | ast.Attribute):
                store_item(self, target, value)
            elif isinstance(target, ast.Tuple | ast.List) and value.type.role == TUPLE:
                value = self.held(target, value)
                found = references.targets_of(self, target, value).values()
                sizes = [len(value.type.parts)] * is_packed(value) + [len(r.keys) for r in found]
                if any(size != len(target.elts) for size in sizes):
                    raise InputError(
                        "the two sides of = differ in length. Give one value to each name."
                    )
                parts = [self.index(target, value, whole(at)) for at in range(len(target.elts))]
                for part, item in zip(target.elts, parts, strict=True):
                    self._store(part, self._unshared(part, item))
            elif isinstance(target, ast.Tuple | ast.List) and self.is_only_none(target, value):
                for part in target.elts:
                    self._store(part, self.not_yet_known(target, NEVER_A_RECORD))
            elif isinstance(target, ast.Tuple | ast.List):
                value = self.listing(target, value)
                need(value, value.type.kind == "list", "assigning several names", "a list")
                items, count = self.held(target, value), len(target.elts)
                fits = self.compare("==", target, self.op("len", target, items), whole(count))
                message = f"the list must have {count} items, one for each name."
                self.out.append(Require(fits, message, self.place(target)))
                for at, part in enumerate(target.elts):
                    self._store(part, self.index(target, items, whole(at)))
            else:
                raise InputError("this cannot be assigned. Assign a name or an item of a list.")

    def _unshared(self, target: ast.expr, item: Expr) -> Expr:
        """The list of a row that nothing else holds, for a name that has a list of its own."""
        known = self.frame.names.get(target.id) if isinstance(target, ast.Name) else None
        if known is None or not known.type.is_flat_list or item.type.role != ROW:
            return item
        is_shared = allocation.is_shared(self, target, item, known)
        return item if is_shared else self.listing(target, item)

    def _target(self, name: str, value: Expr, default: str) -> Var:
        """The variable that assigning the name sets: the one it has, or else `default`."""
        frame = self.frame
        if name in self.params and name not in frame.names:
            raise self.copying(name)
        if name in ("turns", "true", "false"):
            raise InputError(
                f"{name!r} is built in and cannot be assigned. Copy it to a variable of another "
                "name."
            )
        known = frame.names.get(name)
        if frame.game and name not in self.effects.reach(self.calls[-1]).local:
            known = known or self.name(name)
            default = default if isinstance(known, Var) else name
        var = self.variable(known.name if isinstance(known, Var) else default, value.type)
        frame.names[name] = var
        return var

    def bind(self, node: ast.AST, name: str, value: Expr) -> None:
        frame = self.frame
        known = frame.names.get(name)
        value = self._fitted(
            node, name, known.name if isinstance(known, Var) else frame.prefix + name, value
        )
        var = self._target(name, value, frame.prefix + name)
        is_only = is_reference(value) and self.effects.bindings(frame.body)[name] == 1
        is_fixed = (is_only or frame.assignments[name] == 1) and name not in frame.state
        if value.is_constant and is_fixed and not isinstance(self.holders.get(var.name), Pile):
            self.check_extent(value)
            frame.names[name] = value  # so it stays exact, and can fix a length or be notation
            if FRACTION in (var.type, var.type.element) and var.name not in self.recorded:
                var, value = self.temporary(BOOLEAN), self.op("defined", node, value)
        self.set(node, var, value)

    def set(self, node: ast.AST, var: Var, value: Expr) -> None:
        """Emit the assignment, in the form in which the variable is held."""
        value, holder = widened(self, value, var.type), self.holders.get(var.name)
        if is_pile(value) and not isinstance(holder, Pile):
            self.new_piles.setdefault(var.name, value if holder else var)
            holder = None
        elif var.name in self.recorded and not (var.type.is_single or var.type.is_flat_list):
            self.picked.setdefault(var.name, []).append(value)
        if holder:
            var, value = self.stored(var.name), holder.write(self, node, value)
        self.out.append(Assign(var, value, self.place(node)))

    def _if(self, condition: Expr, body: list[ast.stmt], orelse: list[ast.stmt]) -> None:
        frame, before = self.frame, self.frame.names
        blocks, ends = [], []
        for branch in (body, orelse):
            frame.names, frame.is_reachable = dict(before), True
            blocks.append(self.block(branch))
            ends += [frame.names] if frame.is_reachable else []
        self.merge(ends)
        self.out.append(If(condition, *blocks))

    def merge(self, ends: list[dict[str, Expr]]) -> None:
        """Go on from wherever one of these paths ends."""
        frame = self.frame
        frame.is_reachable = bool(ends)
        seen = set(frame.names).union(*ends)
        frame.names = {
            name: known
            for name, known in (ends or [frame.names])[0].items()
            if all(name in end and _identity(end[name]) == _identity(known) for end in ends)
        }
        frame.gone |= dict.fromkeys(seen - set(frame.names), SOME_PATHS)

    def _leave(self, label: int) -> None:
        self.out.append(Leave(label))
        self.frame.exits.setdefault(label, []).append(dict(self.frame.names))
        self.frame.is_reachable = False

    def scoped(self, label: int, body: Block) -> Block:
        return (Scope(label, body),) if label in self.frame.exits else body

    def _any_loop(self, node: ast.For | ast.While) -> None:
        frame, outer = self.frame, self.frame.before_loop
        frame.before_loop |= {name.id for name in reads_in([node])} & frame.names.keys()
        is_marked = self.heap.needs.is_unrolled(self.site(node))
        try:
            if not (is_marked and isinstance(node, ast.For) and unroll_loop(self, node)):
                self.heap.needs.rolled.update([self.site(node)] * is_marked)
                self.heap.loops.append(self.site(node))
                try:
                    self._loop(node)
                finally:
                    self.heap.loops.pop()
        finally:
            frame.before_loop = outer

    def loop_body(self, body: list[ast.stmt], end: int) -> Block:
        """One pass, after which the names are those at its end or at any `continue`."""
        frame, again = self.frame, self.number("label")
        frame.loops.append((end, again))
        block = self.scoped(again, self.block(body))
        frame.loops.pop()
        self.merge([frame.names] * frame.is_reachable + frame.exits.get(again, []))
        return block

    def _loop(self, node: ast.For | ast.While) -> None:
        frame = self.frame
        end, again = self.number("label"), self.number("label")
        ends, outer = [], self.out
        with self.capture() as head:  # what begins each pass: the loop's variable, or its test
            if isinstance(node, ast.For):
                is_plain = not (gives_pairs(self, node.iter) or is_reversal(self, node.iter))
                stream = (
                    Source(node.iter, self.items(node.iter, "'for'"))
                    if is_plain
                    else check_stream(self, node.iter)
                )
                start, head[:] = tuple(head), []  # the items are drawn once, before the loop
                if is_never_entered(self, stream):
                    outer += (*start, *self.block(node.orelse))
                    return
                ends.append(dict(frame.names))
                takers = self._loop_variables(node.target, stream, end)
                if isinstance(stream, Source):
                    ends[0] |= self._kept_after(node, stream.items)
            elif (condition := self.condition(node.test)) != TRUE:
                before = dict(frame.names)
                otherwise = self.block(node.orelse)
                frame.exits[end] = [frame.names] * frame.is_reachable
                self.out.append(If(condition, (), (*otherwise, Leave(end))))
                frame.names, frame.is_reachable = before, True
        frame.loops.append((end, again))
        body = (*head, *self.scoped(again, self.block(node.body)))
        frame.loops.pop()
        if isinstance(node, ast.For) and isinstance(stream, Source):
            tails = [frame.names] * frame.is_reachable + frame.exits.get(again, [])
            carried = carried_out(self, node, stream.items, ends[0], tails)
            start += tuple(Assign(var, allocation.blank(var.type)) for var in carried.values())
            ends[0] |= carried
        otherwise = ()
        if isinstance(node, ast.For) and node.orelse:
            frame.names, frame.is_reachable = ends[0], True
            otherwise = self.block(node.orelse)
            ends = [frame.names] * frame.is_reachable
        self.merge(ends + frame.exits.get(end, []))
        place = self.place(node)
        if isinstance(node, ast.For):
            if isinstance(stream, Source) and is_plain:
                loop = desugar_for(self, node, For(takers[stream], stream.items, body, place))
            else:
                loop = desugar_stream(self, node, takers, body)
            self.out += (*start, *self.scoped(end, loop + otherwise))
        else:
            self.out += self.scoped(end, (Loop(body, place),))
            frame.is_reachable = True  # even after `while True` with no break, which a limit ends

    def _loop_variables(self, targets: ast.expr, stream: Stream, label: int) -> dict[Part, Var]:
        """The variable that takes the item of each part, from which the targets are assigned."""
        takers = {part: self.temporary(type_of_part(part)) for part in parts_of(stream)}
        for target, taken in matched(targets, stream):
            value = as_one_value(self, target, taken, takers.__getitem__)
            if not isinstance(target, ast.Name) or target.id in self.frame.names:
                self._store(target, value)
                continue
            with self.at(target):
                var = self._target(target.id, value, f"{target.id}#{label}")
            if isinstance(taken, tuple):
                self.out.append(Assign(var, value, self.place(target)))
            else:
                takers[taken] = var
        return takers

    def _kept_after(self, node: ast.For, items: Expr) -> dict[str, Expr]:
        """The loop's variable, if it is read after a loop that is sure to run."""
        name = node.target.id if isinstance(node.target, ast.Name) else ""
        if self.frame.assignments[name] == 1 and items.is_constant and not items.params:
            return {name: self.frame.names[name]} if self.value_if_defined(items) else {}
        return {}

    def call(self, node: ast.Call) -> Expr:
        if passes_of(node, self.functions):
            return self.expression(filled("[_each for _each in X]", node, X=node))
        match node.func:
            case ast.Attribute(ast.Name(module), name) if module in _MODULES and not self.is_known(
                module
            ):
                if name not in _MODULES[module]:
                    advice = _INSTEAD.get(name) or suggest(
                        name, _MODULES[module], "functions", list_all=True
                    )
                    raise InputError(f"{module}.{name} is not part of the language. {advice}")
                return (average if name in AVERAGES else call_builtin)(self, node, name)
            case ast.Attribute() as method:
                check = call_for_value if method.attr in MUTATORS else call_method
                return check(self, node, method)
        if not isinstance(node.func, ast.Name):
            raise InputError("only a function can be called. To multiply, write *: 2 * (x + 1).")
        name = node.func.id
        if name in self.functions:
            return inline(self, node, name)
        if name in BUILTINS:
            return call_builtin(self, node, name)
        if name in AVERAGES and (self.frame.may_draw or self.frame.game):
            return average(self, node, name)
        if name in HISTORIES and (self.frame.walk_names or not self.is_known(name)):
            return check_history(self, node, name)
        if name not in _INSTEAD and (name in self.params or name in self.frame.names):
            raise InputError(
                f"{name!r} is not a function. Write {name} * (...) to multiply, or {name}[i] for "
                "an item of a list."
            )
        known = sorted({*BUILTINS, *self.functions, *(HISTORIES if self.frame.walk_names else ())})
        advice = _INSTEAD.get(name) or suggest(name, known, "functions", list_all=True)
        raise InputError(f"the function {name!r} is not part of the language. {advice}")


def _identity(known: Expr) -> object:
    return known.name if isinstance(known, Var) else known
