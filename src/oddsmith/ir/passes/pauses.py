"""Splits a game at its draws, choices and turns, which makes a `Machine` of it."""

from dataclasses import replace
from functools import partial
from itertools import count, groupby, takewhile
from typing import TypeGuard

from oddsmith.ir.dice import MOST_SIDES
from oddsmith.ir.machine import OPTIONS, PAUSE, RESUME, SIDE, TICKET, Machine, Pause, PauseKind
from oddsmith.ir.nodes import (
    Assign,
    Block,
    Chance,
    Choose,
    Const,
    Draw,
    Expr,
    For,
    If,
    Leave,
    Loop,
    Op,
    Roll,
    Scope,
    Statement,
    Var,
    assigned_in,
    blocks_of,
    can_leave,
    expressions_of,
    rewrite,
    subexpressions,
    target_of,
    walk,
    whole,
    with_blocks,
    with_expressions,
)
from oddsmith.ir.passes.pools import Pools
from oddsmith.ir.passes.rewards import REWARD
from oddsmith.ir.passes.shared_odds import shared_odds
from oddsmith.ir.passes.slicing import live_before
from oddsmith.ir.types import BOOLEAN, FRACTION, REAL, WHOLE, list_of

_ZERO, _ONE = whole(0), whole(1)
_RUNNING = Op(BOOLEAN, "==", (RESUME, _ZERO))


def machine_of(
    game: Block,
    pools: Pools,
    wanted: frozenset[str],
    asked: tuple[Expr, ...],
    end: int | None,
    can_close: bool,
    folds_loops: bool = True,
) -> Machine:
    """The end keeps the `wanted` variables, and of a pool the summaries that are `asked` for.

    If there are turns, the last statement is their loop, which is left by the label `end`. With
    `can_close`, the game can also be ended at the start of any turn. With `folds_loops`, the block
    of a TABLE may hold loops.
    """
    splitter, has_turns = _Splitter(game, pools, wanted, asked, folds_loops), end is not None
    ended, paused = next(splitter.labels), next(splitter.labels)
    marked = splitter.block(game[:-1] if has_turns else game)
    if has_turns:
        (turn,) = blocks_of(game[-1])
        checks = max((at + 1 for at in range(len(turn)) if can_leave(turn[at : at + 1])), default=0)
        body = (*splitter.block(turn[:checks]), splitter.pause(PauseKind.TURN, drawn=(TICKET,)))
        closing = (If(TICKET, (Leave(ended),)),) if can_close else ()
        marked += (Loop((*body, *closing, *splitter.block(turn[checks:]))),)
    marked = marked if end is None else _relabelled(marked, end, ended)
    marked = (Scope(ended, marked), splitter.pause(PauseKind.END))
    splitter.find_kept(marked, splitter.held(wanted), {})
    body = (Scope(paused, _resumable(marked, paused)),)
    return Machine(body, tuple(splitter.pauses), splitter.summaries)


def _relabelled(block: Block, old: int, new: int) -> Block:
    change = partial(_relabelled, old=old, new=new)
    return tuple(Leave(new) if s == Leave(old) else with_blocks(s, change) for s in block)


def _is_mark(statement: Statement) -> TypeGuard[Scope]:
    """Until the last step, pause n stands in the rules as a scope with the label -n."""
    return isinstance(statement, Scope) and statement.label < 0


def _last_pause(block: Block) -> int:
    """Pauses are numbered in the order written. It is 0 if the block has none."""
    return max((-s.label for s in walk(block) if _is_mark(s)), default=0)


def _has_draws(statement: Statement) -> bool:
    return any(isinstance(inner, Draw | Chance) for inner in walk((statement,)))


def _chooses_or_earns(statement: Statement) -> bool:
    return any(isinstance(s, Choose) or target_of(s) == REWARD for s in walk((statement,)))


def has_loop(block: Block) -> bool:
    return any(isinstance(statement, For | Loop) for statement in walk(block))


def summary_var(expr: Expr) -> Var | None:
    """Each of a pool's summaries is a variable of its own, so that it is kept only while needed."""
    match expr:
        case Op(name="summary", args=(Var(name=pool), Const(value=index))):
            return Var(expr.type, f"{pool}#{index}")
    return None


class _Splitter:
    def __init__(
        self,
        game: Block,
        pools: Pools,
        wanted: frozenset[str],
        asked: tuple[Expr, ...],
        folds_loops: bool,
    ) -> None:
        self.pauses = [Pause(PauseKind.START)]
        self.labels = count(
            1 + max((s.label for s in walk(game) if isinstance(s, Scope)), default=0)
        )
        self.summaries: dict[str, tuple[str, int]] = {}
        self._game, self._pools, self._numbers = game, pools, count()
        self._wanted, self._folds_loops = wanted, folds_loops
        self._parts: dict[str, dict[str, Var]] = {name: {} for name in pools.summaries}
        for expr in (*(e for s in walk(game) for e in expressions_of(s)), *asked):
            for var in filter(None, map(summary_var, subexpressions(expr))):
                pool, _, index = var.name.rpartition("#")
                self._parts[pool][var.name] = var
                self.summaries[var.name] = pool, int(index)

    def held(self, names: frozenset[str]) -> frozenset[str]:
        """The names, with those of its summaries in place of a pool's."""
        return frozenset(part for name in names for part in self._parts.get(name, (name,)))

    def pause(
        self,
        kind: PauseKind,
        params: tuple[Var, ...] = (),
        drawn: tuple[Var, ...] = (),
        block: Block = (),
    ) -> Scope:
        self.pauses.append(Pause(kind, params, drawn, block))
        return Scope(1 - len(self.pauses), tuple(Assign(var, _ZERO) for var in drawn))

    def block(self, block: Block) -> Block:
        done: list[Statement] = []
        while block:
            used, run = 1, tuple(takewhile(self._may_fold, block))
            if shared := shared_odds(
                run, self._game, self._wanted, self._pools, self._name() + "."
            ):
                done += [self._plain(Assign(var, expr)) for expr, var in shared.inputs.items()]
                done += [self._table(tuple(shared.inputs.values()), shared.block), *shared.after]
                used = shared.length
            else:
                done += self._statement(block[0])
            block = block[used:]
        return tuple(done)

    def _may_fold(self, statement: Statement) -> bool:
        is_kept = not self._folds_loops and has_loop((statement,))
        return not (is_kept or _chooses_or_earns(statement))

    def find_kept(
        self, block: Block, live: frozenset[str], labels: dict[int, frozenset[str]]
    ) -> None:
        """Give each pause its kept variables, and drop the results that nothing reads."""
        for statement in reversed(block):
            before = live_before((statement,), live, labels, {})
            if _is_mark(statement):
                pause = self.pauses[-statement.label]
                drawn = tuple(var for var in pause.drawn if var.name in live)
                self.pauses[-statement.label] = replace(pause, kept=before, drawn=drawn)
            elif isinstance(statement, Scope):
                self.find_kept(statement.body, live, labels | {statement.label: live})
            elif _last_pause((statement,)):
                for inner in blocks_of(statement):
                    self.find_kept(inner, before if isinstance(statement, Loop) else live, labels)
            live = before

    def _name(self) -> str:
        return f"#held{next(self._numbers)}"

    def _plain(self, statement: Statement) -> Statement:
        return with_expressions(statement, partial(rewrite, change=summary_var))

    def _copy(self, expr: Expr, done: list[Statement]) -> Var:
        """A new variable that is given the expression's value now."""
        done.append(self._plain(Assign(var := Var(expr.type, self._name()), expr)))
        return var

    def _statement(self, statement: Statement) -> list[Statement]:
        if isinstance(statement, Draw):
            return self._draw(statement)
        if isinstance(statement, Chance):
            return self._chance(statement)
        if isinstance(statement, Choose):
            return self._choice(statement)
        if isinstance(statement, For) and (_has_draws(statement) or _chooses_or_earns(statement)):
            return self._for(statement)
        if target_of(statement) == REWARD:
            pause = self.pause(PauseKind.UNIFORM, (OPTIONS, REWARD))
            return [self._plain(statement), Assign(OPTIONS, _ONE), pause]
        return [with_blocks(self._plain(statement), self.block)]

    def _choice(self, choice: Choose) -> list[Statement]:
        """The pause reads what the choice sees, so that its states hold that."""
        options = Op(WHOLE, "min", (Op(WHOLE, "len", (choice.options,)), whole(MOST_SIDES)))
        pause = self.pause(PauseKind.CHOICE, (OPTIONS, SIDE), (TICKET,), (choice,))
        return [
            self._plain(Assign(OPTIONS, options)),
            self._plain(Assign(SIDE, choice.side)),
            replace(pause, body=(*(Assign(TICKET, seen) for seen in choice.sees), *pause.body)),
            Assign(choice.var, Op(WHOLE, "-", (TICKET, _ONE))),
        ]

    def _table(self, params: tuple[Var, ...], block: Block) -> Scope:
        targets = assigned_in(block).items()
        drawn = [v for name, var in targets for v in self._parts.get(name, {name: var}).values()]
        return self.pause(PauseKind.TABLE, params, tuple(drawn), block)

    def _chance(self, chance: Chance) -> list[Statement]:
        if chance.value.is_constant:
            return [self._table((), (chance,))]
        if chance.value.type == REAL:
            done: list[Statement] = []
            real = self._copy(chance.value, done)
            pause = self.pause(
                PauseKind.TABLE, (real,), (chance.var,), (replace(chance, value=real),)
            )
            return [*done, pause]
        param = Var(FRACTION, self._name())
        pause = self.pause(
            PauseKind.CHANCE, (param,), (chance.var,), (replace(chance, value=param),)
        )
        return [self._plain(Assign(param, chance.value)), pause]

    def _draw(self, draw: Draw) -> list[Statement]:
        """One plain die is listed by compiled code. The fraction solver folds any other roll."""
        roll = draw.roll
        done: list[Statement] = []
        is_fixed = all(expr.is_constant for expr in roll.inputs.values())
        is_plain = roll.count is None and not (roll.reroll or roll.law)
        if is_plain and (roll.sides is not None or not is_fixed):
            return self._die(draw)
        copies = {e: self._copy(e, done) for e in roll.inputs.values() if not e.is_constant}
        block: list[Statement] = [with_expressions(draw, lambda expr: copies.get(expr, expr))]
        params, variables = list(copies.values()), assigned_in(self._game)
        for name in sorted(self._pools.reads.get(draw.var.name, ())):
            params.append(self._copy(variables[name], done))
            block.insert(0, Assign(variables[name], params[-1]))
        drawn = self._parts.get(draw.var.name, {"": draw.var}).values()
        return [*done, self.pause(PauseKind.TABLE, tuple(params), tuple(drawn), tuple(block))]

    def _die(self, draw: Draw) -> list[Statement]:
        roll, kind = draw.roll, PauseKind.UNIFORM
        done: list[Statement] = []
        value: Expr = TICKET
        if roll.sides is not None:
            param = self._copy(roll.sides, done)
            tickets = Roll(sides=param)
        else:
            assert roll.faces is not None
            faces = roll.faces if roll.faces.is_constant else self._copy(roll.faces, done)
            value = Op(draw.var.type, "index", (faces, Op(WHOLE, "-", (TICKET, _ONE))))
            param = self._copy(roll.weights or Op(WHOLE, "len", (faces,)), done)
            last = Op(WHOLE, "len", (param,)) if roll.weights else param
            span = Op(list_of(WHOLE), "range", (_ONE, Op(WHOLE, "+", (last, _ONE)), _ONE))
            tickets = Roll(faces=span, weights=param if roll.weights else None)
            kind = PauseKind.WEIGHTED if roll.weights else kind
        pause = self.pause(kind, (param,), (TICKET,), (Draw(TICKET, tickets, draw.place),))
        return [*done, pause, Assign(draw.var, value, draw.place)]

    def _for(self, loop: For) -> list[Statement]:
        """A loop that can pause keeps its position in a variable."""
        items, changed = loop.value, assigned_in((loop,)).keys()
        done: list[Statement] = []
        if isinstance(items, Op) and items.name == "range":
            bounds = tuple(arg if arg.is_constant else self._copy(arg, done) for arg in items.args)
            items = replace(items, args=bounds)
        elif items.reads & changed or not (items.is_constant or isinstance(items, Var)):
            items = self._copy(items, done)
        at, label = self._copy(_ZERO, done), next(self.labels)
        step = (
            If(Op(BOOLEAN, ">=", (at, Op(WHOLE, "len", (items,)))), (Leave(label),)),
            Assign(loop.var, Op(items.type.element, "index", (items, at))),
            Assign(at, Op(WHOLE, "+", (at, _ONE))),
        )
        return [*done, Scope(label, (Loop((*step, *self.block(loop.body)), loop.place),))]


def _resumable(block: Block, paused: int) -> Block:
    """While RESUME names a pause, the block skips all that comes before that pause."""
    done: list[Statement] = []
    last, reached = _last_pause(block), 0
    for pause, run in groupby(block, lambda statement: _last_pause((statement,))):
        statements = tuple(run)
        if pause:
            entered = _entered(statements[0], paused)
            done += entered if pause == last else [If(_up_to(pause), entered)]
            reached = pause
        else:
            done += statements if reached == last else [If(_RUNNING, statements)]
    return tuple(done)


def _up_to(pause: int) -> Expr:
    return Op(BOOLEAN, "<=", (RESUME, whole(pause)))


def _entered(statement: Statement, paused: int) -> Block:
    if _is_mark(statement):
        stop = (Assign(PAUSE, whole(-statement.label)), Leave(paused))
        return If(_RUNNING, stop), Assign(RESUME, _ZERO)
    if isinstance(statement, If):
        sides = (statement.value, _up_to(_last_pause(statement.body)))
        statement = replace(statement, value=Op(WHOLE, "if", (_RUNNING, *sides)))
    return (with_blocks(statement, partial(_resumable, paused=paused)),)
