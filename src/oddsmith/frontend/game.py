"""Checks a game's rules as a whole: the front end's way in."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain
from types import MappingProxyType
from typing import TypeVar

from oddsmith.errors import InputError, LimitError, Place, Problems
from oddsmith.frontend.allocation import declarations, find_state
from oddsmith.frontend.canonical import block_text, expression_text, with_tuples_written
from oddsmith.frontend.collection import with_collection
from oddsmith.frontend.combinations import with_plain_loops
from oddsmith.frontend.context import NEW_KINDS, FollowOnError, Frame, need_whole
from oddsmith.frontend.copies import copy_warnings
from oddsmith.frontend.deals import repeated_draws
from oddsmith.frontend.effects import Effects, nodes_in
from oddsmith.frontend.growing import Growing, sized_by_chance
from oddsmith.frontend.kept import ENDED, HAS_PLAYED, start_of, waits_a_turn, with_kept
from oddsmith.frontend.leaving import with_early_ends
from oddsmith.frontend.legend import legend_of
from oddsmith.frontend.optionals import can_be_optional, with_flags
from oddsmith.frontend.own_names import (
    RAW_COLUMNS,
    RESERVED_PREFIXES,
    other_names,
    unreserved,
    with_other_names,
)
from oddsmith.frontend.piles import Pile
from oddsmith.frontend.referents import Heap, Needs
from oddsmith.frontend.rooms import rooms_needed
from oddsmith.frontend.rows import with_loops_over_rows
from oddsmith.frontend.settling import settle
from oddsmith.frontend.shuffles import unordered_lists, with_shuffles_in_place
from oddsmith.frontend.statements import Checker
from oddsmith.frontend.syntax import Code, parse_block, parse_expression
from oddsmith.frontend.tallies import with_changing_counters
from oddsmith.frontend.unset import LOOPED, NOT_IN_SETUP, meant_to_be_set, with_starts
from oddsmith.frontend.witness import length_message, resized_in_play
from oddsmith.ir.layout import is_always_recorded
from oddsmith.ir.nodes import (
    TURNS,
    Assign,
    Block,
    Expr,
    Op,
    Point,
    Program,
    Require,
    StateVariable,
    Var,
    assigned_in,
    expressions_of,
    walk,
    whole,
)
from oddsmith.ir.passes.choices import with_open_loops
from oddsmith.ir.passes.editing import changes_to
from oddsmith.ir.passes.lengths import fixed_lengths, plain_lengths
from oddsmith.ir.passes.widening import widen_assignments
from oddsmith.ir.types import UNKNOWN, WHOLE, Type
from oddsmith.ir.verifier import verify
from oddsmith.limits import Limits

T = TypeVar("T")
LANGUAGE = 2  # rises when some valid rules come to mean something else
BLOCKS = ("functions", "setup", "turn")
RULES = (*BLOCKS, "repeat", "until")
_IN_CONSTANTS = (
    *("combinations", "dict", "enumerate", "frozenset", "items", "keys", "len", "list", "max"),
    *("min", "product", "range", "set", "sorted", "split", "str", "sum", "tuple", "values", "zip"),
)
_NOWHERE = ast.Pass(lineno=1, col_offset=0, end_lineno=1, end_col_offset=0)


@dataclass(frozen=True)
class GameText:
    rules: dict[str, Code]  # by the names in RULES
    questions: dict[str, Code] = field(default_factory=dict)
    formulas: dict[str, Code] = field(default_factory=dict)
    language: int = (
        LANGUAGE  # lower for stored rules, which keep the meaning that they were run with
    )
    recorded: frozenset[str] | None = None  # the state, of rules stored without their questions
    objective: dict[str, Code] = field(default_factory=dict)  # a question's name, by the aim

    def asking(self, questions: dict[str, Code]) -> "GameText":
        """With only these questions, and the objective, without which it would be another game."""
        aimed_at = {code.text for code in self.objective.values()}
        kept = {name: code for name, code in self.questions.items() if name in aimed_at}
        return replace(self, questions=kept | questions, formulas={})

    def canonical_rules(self, limits: Limits, keeps_tuples: bool = False) -> dict[str, str]:
        def text_of(name: str, code: Code) -> str:
            if name in BLOCKS:
                body = parse_block(code, limits)
                return block_text([with_tuples_written(s) for s in body] if keeps_tuples else body)
            node = parse_expression(code, limits)
            return expression_text(with_tuples_written(node) if keeps_tuples else node)

        return {name: text_of(name, self.rules[name]) for name in RULES if name in self.rules}


def check_rules(
    text: GameText,
    params: Mapping[str, Type],
    point: Point,
    limits: Limits,
    finish: Callable[["RulesPass"], T],
) -> T:
    """Check the rules, and let `finish` check whatever else reads their state.

    The pass is repeated until no variable's type widens, and its last result is returned.
    """
    syntax = Problems()
    for name, code in text.rules.items():
        with syntax.gather():
            (parse_block if name in BLOCKS else parse_expression)(code, limits)
    if syntax.errors:
        for code in (*text.questions.values(), *text.formulas.values()):
            with syntax.gather():
                parse_expression(code, limits)
        syntax.raise_any()
    attempt = partial(_attempt, text, params, point, limits, finish)
    may_pair = _may_pair(parse_block(text.rules[k], limits) for k in BLOCKS if k in text.rules)
    try:
        rules, result = _best_attempt(partial(attempt, True), may_pair)
    except LimitError:  # Writing out the loops that make records may have passed it.
        rules, result = _best_attempt(partial(attempt, False), may_pair)
    rules.checker.problems.raise_any()
    verify(rules.program)
    return result


def _best_attempt(
    attempt: Callable[[bool], tuple["RulesPass", T]], may_pair: bool
) -> tuple["RulesPass", T]:
    """Tuples are packed if the rules have fewer errors that way, or need no arena."""

    def cost(tried: tuple[RulesPass, T]) -> tuple[int, int]:
        checker = tried[0].checker
        return len(checker.problems.errors), len(checker.heap.needs.many)

    try:
        plain = attempt(False)
    except LimitError:  # Writing out a referent for each tuple may have passed it.
        if not may_pair:
            raise
        return attempt(True)
    with suppress(LimitError):
        if may_pair and (plain[0].is_faulty or plain[0].checker.heap.needs.many):
            return min(plain, attempt(True), key=cost)
    return plain


def _may_pair(bodies: Iterable[list[ast.stmt]]) -> bool:
    for node in nodes_in(chain(*bodies)):
        match node:
            case ast.Tuple(ctx=ast.Load()) | ast.Name(
                "tuple" | "zip" | "enumerate" | "combinations" | "permutations" | "product"
            ):
                return True
            case ast.Attribute(attr="items" | "combinations" | "permutations" | "product"):
                return True
    return False


def _attempt(
    text: GameText,
    params: Mapping[str, Type],
    point: Point,
    limits: Limits,
    finish: Callable[["RulesPass"], T],
    unrolls: bool,
    packs_tuples: bool,
    optional: frozenset[str] = frozenset(),
    kept: Mapping[str, str] = MappingProxyType({}),
    unset: frozenset[str] = frozenset(),
) -> tuple["RulesPass", T]:
    """The last pass with tuples held in one way. Its checker has any errors."""
    again = partial(_attempt, text, params, point, limits, finish, unrolls, packs_tuples)

    def settled(keeps_field_kinds: bool, needs: Needs | None = None) -> tuple[RulesPass, T]:
        checker = Checker(params, point, limits, text.language)
        checker.optional, checker.kept, checker.unset = optional, kept, unset
        checker.packs_tuples = packs_tuples
        if needs is not None:
            checker.has_references, checker.heap = (
                True,
                Heap(needs, [*params, *_names_in(text, limits)]),
            )
        known = len(checker.heap.needs)
        checker.keeps_field_kinds = keeps_field_kinds
        checker.recorded |= text.recorded or set()
        while True:
            checker.restart()
            rules = RulesPass(checker, text)
            result = finish(rules)
            settle(checker, rules.program)
            if len(checker.heap.needs) > known:
                return rules, result
            if not (checker.has_widened or rules.find_resized()):
                return rules, result

    # In version 1, each value of {"n": 2, "p": 0.5} was a fraction. Rules that were valid then
    # keep that meaning, as it decides their columns and their key.
    needs = Needs(unrolls=unrolls)
    is_stored = text.recorded is not None and text.language >= NEW_KINDS
    rules, result = settled(True, needs) if packs_tuples else settled(is_stored)
    checker = rules.checker
    is_new = checker.problems.errors or checker.language_needed >= NEW_KINDS
    if is_new and checker.has_whole_fields and not checker.keeps_field_kinds:
        rules, result = settled(True)
    if not rules.checker.problems.errors:
        rules.copy_warnings(
            [], rules.after.dormant
        )  # a record that two names share needs references
    wants_references = (
        rules.checker.wants_references
        or any(params[name].has_tuples for name in rules.checker.named)
        or (rules.checker.has_empty_loop and rules.checker.problems.errors)
    )
    known = -1 if wants_references and not packs_tuples else 0
    while len(needs) > known:
        known = len(needs)
        rules, result = settled(True, needs)
    if wanted := rules.checker.wanted_optional & can_be_optional(rules.checker.bodies.values()):
        return again(optional | wanted, kept, unset)
    partly = {
        name for name, why in rules.after.gone.items() if why.endswith((NOT_IN_SETUP, LOOPED))
    }
    asked = partly & (rules.checker.wanted_kept | (text.recorded or set()))
    if (
        wanted := (rules.checker.wanted_unset | asked & meant_to_be_set(rules.checker.bodies))
        - unset
    ):
        started: tuple[RulesPass, T] = again(optional, kept, unset | wanted)
        if len(started[0].checker.problems.errors) < len(rules.checker.problems.errors) or (
            not started[0].checker.problems.errors
        ):
            return started
    ended = {name for name, why in rules.after.gone.items() if why == ENDED}
    ended -= {*rules.after.names, *rules.after.dormant}
    wanted = ended & (rules.checker.wanted_kept | (text.recorded or set()))
    if wanted - kept.keys() and HAS_PLAYED not in {*params, *_names_in(text, limits)}:
        starts = {name: start_of(rules.checker.types.get(f"turn.{name}")) for name in wanted}
        other: tuple[RulesPass, T] = again(optional, {**kept, **starts}, unset)
        if not other[0].checker.problems.errors:  # else the first error has the remedy
            return other
        errors = rules.checker.problems.errors
        others = {text: error for text, error in errors.items() if ENDED not in text}
        rules.checker.problems.errors = others or errors  # without them, it may be kept
    return rules, result


def _names_in(text: GameText, limits: Limits) -> set[str]:
    blocks = (parse_block(code, limits) for key, code in text.rules.items() if key in BLOCKS)
    return {n.id for body in blocks for n in nodes_in(body) if isinstance(n, ast.Name)}


def _is_definition(node: ast.stmt) -> bool:
    """Whether it may stand beside the defs of 'functions', to be run before 'setup'."""
    match node:
        case ast.Assign([ast.Name() | ast.Tuple()], value):
            calls = (part.func for part in ast.walk(value) if isinstance(part, ast.Call))
            return all(getattr(f, "id", getattr(f, "attr", "")) in _IN_CONSTANTS for f in calls)
    return False


def _is_only_emptied(name: str, setup: Block) -> bool:
    """Whether setup does no more with the name than `name = []`, which version 1 did not record."""
    changes = changes_to(Var(UNKNOWN, name), setup)
    values = [change.value if isinstance(change, Assign) else None for change in changes]
    return all(
        isinstance(value, Op) and (value.name, value.args) == ("list", ()) for value in values
    )


def refuse_reserved(name: str, columns: tuple[str, ...], place: Place | None) -> None:
    if name in columns or name.startswith(RESERVED_PREFIXES):
        raise InputError(
            f"the name {name!r} is kept for a column of the results (as are names that start with "
            f"{', '.join(RESERVED_PREFIXES)}). Choose another.",
            place,
        )


class RulesPass:
    """One pass over the rules, which leaves their `program`."""

    def __init__(self, checker: Checker, text: GameText) -> None:
        self.checker = checker
        self.text = text
        self.limits = checker.limits
        self.after = Frame(Code(""), "", names={"turns": TURNS})  # what is known after setup
        self.constants: dict[str, Expr] = {}  # that setup assigns
        self.places: dict[str, Place] = {}  # where setup first names each variable
        self.program = with_open_loops(self.check_program())
        self.is_faulty = bool(checker.problems.errors)  # whatever the questions add

    @contextmanager
    def part(self, code: Code, title: str) -> Iterator[None]:
        """Check one piece that sees the state, and go on whatever it finds."""
        frame = replace(self.after, code=code, title=title, names=dict(self.after.names))
        with self.checker.problems.gather(), suppress(FollowOnError), self.checker.inside(frame):
            yield

    def body(self, name: str) -> tuple[Code, list[ast.stmt]]:
        code = self.text.rules.get(name, Code(""))
        return code, self.checker.bodies[name]

    def statements(self, name: str) -> tuple[Code, list[ast.stmt]]:
        code, body = self.body(name)
        return code, [node for node in body if not isinstance(node, ast.FunctionDef)]

    def read_blocks(self) -> None:
        checker, rules = self.checker, self.text.rules
        bodies = {name: parse_block(rules.get(name, Code("")), self.limits) for name in BLOCKS}
        until = parse_expression(rules["until"], self.limits) if "until" in rules else None
        bodies["turn"] = with_early_ends(bodies["turn"])
        bodies = with_kept(bodies, until, checker.kept)
        bodies = with_starts(bodies, checker.unset) if checker.unset else bodies
        defs = [n for body in bodies.values() for n in body if isinstance(n, ast.FunctionDef)]
        bodies = {name: with_plain_loops(body, defs) for name, body in bodies.items()}
        bodies = {name: with_loops_over_rows(body, checker.params) for name, body in bodies.items()}
        if not any(function.name == "Counter" for function in defs):
            bodies = with_changing_counters(bodies)
        if not any(function.name == "shuffle" for function in defs):
            bodies = {name: with_shuffles_in_place(body) for name, body in bodies.items()}
        recorded = {"turns_", *(self.text.recorded or ())}
        checker.renames |= {
            n: other for n, other in other_names(bodies).items() if other in recorded
        }
        written = {param.removeprefix("own_"): param for param in checker.params}
        checker.renames |= {n: param for n, param in written.items() if n != param == unreserved(n)}
        if checker.renames:
            bodies = with_other_names(bodies, checker.renames, checker.params)
        if checker.optional:
            bodies = {name: with_flags(body, checker.optional) for name, body in bodies.items()}
        checker.bodies, checker.renamed = bodies, len(checker.renames)
        if until and checker.renames:
            ending = {"functions": [], "until": list[ast.stmt]([ast.Expr(until)])}
            (test,) = with_other_names(ending, checker.renames, ())["until"]
            until = test.value if isinstance(test, ast.Expr) else until
        checker.unordered = unordered_lists(
            [self.statements(name)[1] for name in ("setup", "turn")],
            [until] if until else [],
            {n.name: n for body in bodies.values() for n in body if isinstance(n, ast.FunctionDef)},
        )

    def check_program(self) -> Program:
        checker, rules = self.checker, self.text.rules
        if not checker.bodies or len(checker.renames) > checker.renamed:
            self.read_blocks()
        self.declare_functions()
        checker.assigned_in_turn = set(checker.effects.assignments(self.statements("turn")[1]))
        checker.bound_in_turn = set(checker.effects.bindings(self.statements("turn")[1]))
        if checker.has_references or checker.optional or checker.renames or checker.kept:
            checker.language_needed = NEW_KINDS
        checker.language_needed = NEW_KINDS if checker.unset else checker.language_needed
        setup, state = self.setup()
        turn = self.turn(state) if "turn" in rules else None
        repeat = until = None
        if code := rules.get("repeat"):
            with (
                self.part(code, "'repeat'"),
                checker.at(node := parse_expression(code, self.limits)),
            ):
                with checker.naming(self.constants):
                    count = need_whole(checker.number_of(node), "'repeat'")
                if count.is_constant:
                    repeat = checker.op("turn_count", node, count)
                elif count.reads & {"turns", *checker.assigned_in_turn} or checker.has_references:
                    raise InputError(
                        "'repeat' cannot read what a turn may change. Put the number in a variable "
                        "in 'setup', and write 'until: turns >= that'."
                    )
                else:
                    until = checker.compare(">=", node, TURNS, count)
        if code := rules.get("until"):
            with self.part(code, "'until'"):
                holds = checker.condition(node := parse_expression(code, self.limits))
                if waits_a_turn(node, checker.kept):
                    holds = checker.op("and", node, checker.name(HAS_PLAYED), holds)
                until = checker.op("or", node, until, holds) if until else holds
        self.check_ending()
        with checker.inside(Frame(rules.get("turn") or rules.get("setup", Code("")), "", True)):
            setup = with_collection(checker, _NOWHERE, setup, state)
            turn = turn and with_collection(checker, _NOWHERE, turn, state)
        self.find_growing(state, setup, turn or (), repeat)
        setup, turn, state = self.with_padding(setup, turn, state)
        self.check_columns(state)
        ending = rules.get("until") or rules.get("repeat")
        turn_place = ending.start if ending else None
        language = checker.language_needed
        packs, legend = checker.packs_tuples, legend_of(checker)
        return Program(setup, turn, repeat, until, state, turn_place, language, packs, legend)

    def warnings(self) -> dict[Place, str]:
        """Likely mistakes in the rules. Call it once the questions are checked too."""
        checker = self.checker
        for code, body in map(self.body, BLOCKS if "draw" not in checker.functions else ()):
            for deck in repeated_draws(body, set()):
                checker.warnings[code.place(deck)] = (
                    f"draw leaves {deck.id!r} as it was, so this can give a card that the draw "
                    "before it gave. To take the cards out, keep the deck in a variable as a "
                    "table of copies, and use deal."
                )
        wants_references = checker.wants_references  # which the questions must not decide
        warnings = checker.warnings | self.copy_warnings(list(self.text.questions.values()))
        checker.wants_references = wants_references
        return warnings

    def copy_warnings(self, questions: list[Code], also: Iterable[str] = ()) -> dict[Place, str]:
        checker = self.checker
        if checker.language < LANGUAGE or checker.problems.errors or not checker.mutations:
            return {}
        readers = [self.text.rules.get("until"), *questions]
        return copy_warnings(
            checker,
            {name: self.body(name) for name in BLOCKS},
            [parse_expression(code, self.limits) for code in readers if code],
            [*(part.var.name for part in self.program.state), *also],
        )

    def check_ending(self) -> None:
        rules = self.text.rules
        ending = rules.get("repeat") or rules.get("until")
        if "turn" in rules and not ending:
            message = "'turn' needs an end. Add 'repeat: 100' or a condition such as 'until: won'."
            self.checker.problems.add(InputError(message, rules["turn"].start))
        elif ending and "turn" not in rules:
            message = "'repeat' and 'until' need a 'turn'. Add one, or remove them."
            self.checker.problems.add(InputError(message, ending.start))

    def declare_functions(self) -> None:
        self.checker.functions = {}
        self.checker.effects = Effects(self.checker.functions)
        blocks = {name: self.body(name) for name in BLOCKS}
        for name, code, node in [(k, c, node) for k, (c, body) in blocks.items() for node in body]:
            if not isinstance(node, ast.FunctionDef):
                if name != "functions" or _is_definition(node):
                    continue
                message = "'functions' holds only defs and constants. Move this to 'setup'."
            elif node.name in self.checker.functions:
                message = f"{node.name!r} is defined twice. Keep one."
            elif len({arg.arg for arg in node.args.args}) < len(node.args.args):
                message = f"{node.name!r} has two arguments of one name. Rename one."
            else:
                self.checker.functions[node.name] = (node, code)
                continue
            self.checker.problems.add(InputError(message, code.place(node)))

    def setup(self) -> tuple[Block, tuple[StateVariable, ...]]:
        checker = self.checker
        code, body = self.statements("setup")
        beside_defs, others = self.statements("functions")
        constants = list(filter(_is_definition, others))
        frame = Frame(beside_defs, "'setup'", True, names={"turns": TURNS})
        frame.body = constants + body
        frame.assignments = checker.effects.assignments(frame.body)
        with checker.inside(frame):
            block = checker.block(constants)
            frame.code = code
            block += checker.block(body)
            block = widen_assignments(declarations(checker, block, is_setup=True))
        nodes = [node for statement in body for node in ast.walk(statement)]
        places = {n.id: code.place(n) for n in reversed(nodes) if isinstance(n, ast.Name)}
        looped = {
            name.id
            for node in nodes
            if isinstance(node, ast.For)
            for name in ast.walk(node.target)
            if isinstance(name, ast.Name)
        }
        reasons = {name: self.why_not_state(name, frame, looped) for name in frame.assignments}
        with checker.inside(frame):
            roots = [(name, frame.names[name]) for name, why in reasons.items() if not why]
            rebound = checker.assigned_in_turn & checker.recorded  # which may start as None or []
            roots += [(name, checker.stored(name)) for name, _ in roots if name in rebound]
            find_state(checker, [(name, checker.current(root)) for name, root in roots])
        reasons |= dict.fromkeys(parts := checker.heap.state & assigned_in(block).keys(), "")
        lists = [n for n, why in reasons.items() if not why and checker.types[n].is_flat_list]
        lengths = fixed_lengths(block, checker.value_if_defined) if lists else {}
        plain = plain_lengths(block, checker.value_if_defined) if lengths else {}
        for name in [name for name, why in reasons.items() if not why]:
            type_ = checker.types[name]
            is_held = name in checker.holders or type_.is_single or type_.is_flat_list
            is_plain = (type_.is_single and not type_.role) or name in plain
            is_plain &= not _is_only_emptied(name, block)
            if name in parts or (is_always_recorded(type_) and is_plain):
                continue
            if name in checker.recorded and is_held:
                checker.language_needed = max(checker.language_needed, NEW_KINDS)
            else:
                self.after.dormant[name] = frame.names[name]
                del reasons[name]
        names = [name for name in assigned_in(block) if reasons.get(name) == ""]
        state = tuple(self.state_variable(name, lengths.get(name)) for name in names)
        checker.lengths = {n: lengths[n] for n in lengths if n not in checker.growing}
        self.after.names |= {name: Var(checker.types[name], name) for name in names}
        self.after.gone = {n: f"it is not state, as {why}" for n, why in reasons.items() if why}
        self.after.failed = frame.failed
        self.constants = {
            name: known
            for name, known in frame.names.items()
            if known.is_constant and name not in checker.assigned_in_turn
        }
        self.places = places
        return block, state

    def state_variable(self, name: str, length: int | None) -> StateVariable:
        var, holder = self.checker.stored(name), self.checker.holders.get(name)
        if isinstance(holder, Pile):
            return StateVariable(var, len(holder.keys), holder.keys)
        return StateVariable(var, length)

    def why_not_state(self, name: str, frame: Frame, looped: set[str]) -> str:
        if name.startswith("_"):
            return "a name that starts with _ ends with 'setup'. Rename it."
        if name in looped:
            return LOOPED
        if name not in frame.names or name not in self.checker.types:
            return NOT_IN_SETUP
        type_ = self.checker.types[name]
        is_empty = type_.kind == "list" and type_.element == UNKNOWN
        if is_empty and not self.checker.has_widened and name not in self.checker.assigned_in_turn:
            return f"it is always empty. Add to it by this name, with {name}.append(...)."
        return ""

    def check_columns(self, state: tuple[StateVariable, ...]) -> None:
        taken: set[str] = set()
        checker, names = self.checker, {part.var.name for part in state}
        for name, other in other_names(checker.bodies).items():
            if name in names:  # Version 1 allowed such a name outside the state.
                checker.renames[name], checker.has_widened = other, True
        for part in state:
            place = self.places.get(part.var.name)
            with self.checker.problems.gather():
                self.limits.check("state_columns", len(taken) + (part.length or 1), place)
                for column in part.values | part.columns:
                    refuse_reserved(column, RAW_COLUMNS, place)
                    if column in taken:
                        message = f"two variables would be the column {column!r}. Rename one."
                        raise InputError(message, place)
                    taken.add(column)

    def turn(self, state: tuple[StateVariable, ...]) -> Block:
        checker = self.checker
        code, body = self.statements("turn")
        frame = Frame(code, "'turn'", True, "turn.", dict(self.after.names), dict(self.after.gone))
        frame.failed, frame.dormant = set(self.after.failed), self.after.dormant
        frame.assignments, frame.body = checker.effects.assignments(body), body
        checker.resized.update(sized_by_chance(body, frame.assignments))
        frame.state = frozenset(part.var.name for part in state)
        with checker.inside(frame):
            block = widen_assignments(declarations(checker, checker.block(body), is_setup=False))
            for part in state:
                can_resize = part.keys is None and frame.assignments[part.var.name]
                if part.length is not None and can_resize and part.var.name not in checker.growing:
                    block += (self.length_check(part.var, part.length, body[0]),)
        self.after.gone = dict.fromkeys(frame.assignments, ENDED) | self.after.gone
        return block

    def find_resized(self) -> bool:
        """Whether a sample game calls for another pass."""
        checker = self.checker
        if checker.language < NEW_KINDS or self.is_faulty:
            return False
        found = resized_in_play(checker, self.program) - checker.witnessed
        checker.witnessed |= found
        return bool(found or checker.played_with - checker.consulted)

    def find_growing(
        self, state: tuple[StateVariable, ...], setup: Block, turn: Block, repeat: Expr | None
    ) -> None:
        """Another pass follows if a list needs more room than it had."""
        checker = self.checker
        lists = [part.var for part in state if part.var.type.is_flat_list and part.keys is None]
        if not lists or (checker.problems.errors and checker.has_widened):
            return
        starts = {part.var.name: part.length for part in state if part.length is not None}
        for name, room in rooms_needed(checker, lists, starts, setup, turn, repeat).items():
            if name not in checker.growing or checker.growing[name].room < room:
                length = f"{name}_length"
                length += "_" * (length in checker.types or length in checker.params)
                checker.growing[name] = Growing(room, Var(WHOLE, length))
                checker.has_widened = True

    def with_padding(
        self, setup: Block, turn: Block | None, state: tuple[StateVariable, ...]
    ) -> tuple[Block, Block | None, tuple[StateVariable, ...]]:
        checker, parts = self.checker, []
        used = set(assigned_in(turn or ()))
        used.update(*(expr.reads for s in walk(turn or ()) for expr in expressions_of(s)))
        for part in state:
            var = part.var
            if (growing := checker.growing.get(var.name)) is None:
                parts.append(part)
                continue
            checker.language_needed = max(checker.language_needed, NEW_KINDS)
            parts += [
                StateVariable(var, growing.room, is_padded=True),
                StateVariable(growing.length),
            ]
            padding = growing.padding(checker, _NOWHERE, var, self.places.get(var.name))
            setup += padding
            if turn is not None and var.name in used:
                turn = (Assign(var, growing.items(var)), *turn, *padding)
        return setup, turn, tuple(parts)

    def length_check(self, var: Var, length: int, node: ast.AST) -> Require:
        checker = self.checker
        wanted = checker.op("same", node, whole(length))  # so one kernel serves any length
        holds = checker.compare("==", node, checker.op("len", node, var), wanted)
        place = Place(checker.frame.code.file, checker.frame.code.line)
        return Require(holds, length_message(var.name), place)
