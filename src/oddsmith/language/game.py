"""Checks a game's rules and questions as a whole: the language's way in."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from oddsmith.errors import InputError, Place, Problems, suggest
from oddsmith.language.canonical import block_text, expression_text
from oddsmith.language.context import FollowOnError, Frame, need_whole
from oddsmith.language.lengths import fixed_lengths
from oddsmith.language.program import (
    TURNS,
    Block,
    Expr,
    Point,
    Program,
    Question,
    Require,
    StateVariable,
    Var,
    assigned_in,
    whole,
)
from oddsmith.language.questions import check_formula, check_question
from oddsmith.language.statements import Checker, count_assignments
from oddsmith.language.syntax import Code, parse_block, parse_expression
from oddsmith.language.types import FRACTION, LABEL, UNKNOWN, WHOLE, Type
from oddsmith.limits import Limits

BLOCKS = ("functions", "setup", "turn")
RULES = (*BLOCKS, "repeat", "until")
RESERVED_PREFIXES = ("exact_", "estimate_", "ci_", "raw_")
_RAW_COLUMNS = ("seed", "trial", "turn", "turns")


@dataclass(frozen=True)
class GameText:
    rules: dict[str, Code]  # by the names in RULES
    questions: dict[str, Code] = field(default_factory=dict)
    formulas: dict[str, Code] = field(default_factory=dict)

    def canonical_rules(self, limits: Limits) -> dict[str, str]:
        return {
            name: block_text(parse_block(code, limits))
            if name in BLOCKS
            else expression_text(parse_expression(code, limits))
            for name in RULES
            if (code := self.rules.get(name))
        }


@dataclass(frozen=True, eq=False)
class Game:
    """Valid at every point that agrees with the checked one on the `consulted` params."""

    program: Program
    questions: dict[str, Question]
    formulas: dict[str, Expr]
    consulted: frozenset[str]
    rule_params: frozenset[str]  # the params that decide the rolls and the state
    labels: frozenset[str]
    sought_labels: dict[str, Place]


def check_game(text: GameText, params: Mapping[str, Type], point: Point, limits: Limits) -> Game:
    syntax = Problems()
    for name, code in text.rules.items():
        with syntax.gather():
            (parse_block if name in BLOCKS else parse_expression)(code, limits)
    if syntax.errors:
        for code in (*text.questions.values(), *text.formulas.values()):
            with syntax.gather():
                parse_expression(code, limits)
        syntax.raise_any()
    checker = Checker(params, point, limits)
    while True:
        checker.restart()
        game = _Pass(checker, text).game()
        if not checker.has_widened:
            checker.problems.raise_any()
            return game


def refuse_reserved(name: str, columns: tuple[str, ...], place: Place | None) -> None:
    if name in columns or name.startswith(RESERVED_PREFIXES):
        raise InputError(
            f"the name {name!r} is kept for a column of the results (as are names that start with "
            f"{', '.join(RESERVED_PREFIXES)}). Choose another.",
            place,
        )


class _Pass:
    def __init__(self, checker: Checker, text: GameText) -> None:
        self.checker = checker
        self.text = text
        self.limits = checker.limits
        self.after = Frame(Code(""), "", names={"turns": TURNS})  # what is known after setup

    @contextmanager
    def part(self, code: Code, title: str) -> Iterator[None]:
        """Check one piece that sees the state, and go on whatever it finds."""
        frame = replace(self.after, code=code, title=title, names=dict(self.after.names))
        with self.checker.problems.gather(), suppress(FollowOnError), self.checker.inside(frame):
            yield

    def body(self, name: str) -> tuple[Code, list[ast.stmt]]:
        code = self.text.rules.get(name, Code(""))
        return code, parse_block(code, self.limits)

    def game(self) -> Game:
        checker, rules = self.checker, self.text.rules
        self.declare_functions()
        setup, state = self.setup()
        turn = self.turn(state) if "turn" in rules else None
        repeat = until = None
        if code := rules.get("repeat"):
            with (
                self.part(code, "'repeat'"),
                checker.at(node := parse_expression(code, self.limits)),
            ):
                repeat = need_whole(checker.expression(node), "'repeat'")
                if not repeat.is_constant:
                    raise InputError("'repeat' reads only params. To stop early, use 'until'.")
                repeat = checker.op("turn_count", WHOLE, node, repeat)
        if code := rules.get("until"):
            with self.part(code, "'until'"):
                until = checker.condition(parse_expression(code, self.limits))
        self.check_ending()
        ending = rules.get("until") or rules.get("repeat")
        program = Program(setup, turn, repeat, until, state, ending.start if ending else None)
        rule_params = frozenset(checker.named)
        questions, formulas = self.questions()
        return Game(
            program,
            questions,
            formulas,
            frozenset(checker.consulted),
            rule_params,
            frozenset(checker.labels),
            checker.sought_labels,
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
        code, body = self.body("functions")
        self.checker.functions = {}
        for node in body:
            if not isinstance(node, ast.FunctionDef):
                message = "'functions' holds only defs. Put constants in 'params'."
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
        code, body = self.body("setup")
        frame = Frame(code, "'setup'", True, names={"turns": TURNS})
        frame.assignments = count_assignments(body)
        with checker.inside(frame):
            block = checker.block(body)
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
        lists = [n for n, why in reasons.items() if not why and not checker.types[n].is_single]
        lengths = fixed_lengths(block, checker.value) if lists else {}
        for name in set(lists) - set(lengths):
            reasons[name] = "the params do not fix its length. Keep a sum or a count of it instead."
        state = tuple(
            StateVariable(Var(checker.types[name], name), lengths.get(name))
            for name in assigned_in(block)
            if reasons.get(name) == ""
        )
        self.after.names |= {part.var.name: part.var for part in state}
        self.after.gone = {n: f"it is not state, as {why}" for n, why in reasons.items() if why}
        self.after.failed = frame.failed
        self.check_columns(state, places)
        return block, state

    def why_not_state(self, name: str, frame: Frame, looped: set[str]) -> str:
        if name.startswith("_"):
            return "a name that starts with _ ends with 'setup'. Rename it."
        if name in looped:
            return "a loop variable ends with 'setup'. Copy it to another name."
        if name not in frame.names or name not in self.checker.types:
            return "'setup' does not assign it on every path. Give it a value at the top."
        type_ = self.checker.types[name]
        if FRACTION in (type_, type_.element):
            return "it is a fraction and state is whole. Count in smaller units, or use //."
        if not type_.is_single and (not type_.is_flat_list or type_.element == LABEL):
            return (
                f"it is {type_.describe()}. Keep whole numbers in it, such as 0 and 1 for two "
                "labels, or make it a param if it is constant."
            )
        if type_.kind == "list" and type_.element == UNKNOWN and not self.checker.has_widened:
            return "it is empty, and a list in the state keeps its length. Start from [0] * n."
        return ""

    def check_columns(self, state: tuple[StateVariable, ...], places: dict[str, Place]) -> None:
        taken: set[str] = set()
        for part in state:
            place = places[part.var.name]
            with self.checker.problems.gather():
                self.limits.check("state_columns", len(taken) + (part.length or 1), place)
                for column in part.columns:
                    refuse_reserved(column, _RAW_COLUMNS, place)
                    if column in taken:
                        message = f"two variables would be the column {column!r}. Rename one."
                        raise InputError(message, place)
                    taken.add(column)

    def turn(self, state: tuple[StateVariable, ...]) -> Block:
        checker = self.checker
        code, body = self.body("turn")
        frame = Frame(code, "'turn'", True, "turn.", dict(self.after.names), dict(self.after.gone))
        frame.failed = set(self.after.failed)
        frame.assignments = count_assignments(body)
        frame.state = frozenset(part.var.name for part in state)
        with checker.inside(frame):
            block = checker.block(body)
            for part in state:
                if part.length is not None and frame.assignments[part.var.name]:
                    block += (self.length_check(part.var, part.length, body[0]),)
        ended = "it ends with the turn. To keep it, assign it in 'setup' as well."
        self.after.gone = dict.fromkeys(frame.assignments, ended) | self.after.gone
        return block

    def length_check(self, var: Var, length: int, node: ast.AST) -> Require:
        checker = self.checker
        wanted = checker.op("same", WHOLE, node, whole(length))  # not a literal: one kernel for all
        holds = checker.compare("==", node, checker.op("len", WHOLE, node, var), wanted)
        message = (
            f"{var.name!r} is state, so it must end each turn with the length 'setup' gave it."
        )
        return Require(holds, message, Place(checker.frame.code.file, checker.frame.code.line))

    def questions(self) -> tuple[dict[str, Question], dict[str, Expr]]:
        questions, formulas = {}, {}
        for name, code in self.text.questions.items():
            with self.part(code, "a question"):
                questions[name] = check_question(self.checker, name)
        for name, code in self.text.formulas.items():
            with self.part(code, "a formula"):
                if name not in self.text.questions:
                    advice = suggest(name, self.text.questions, "questions")
                    raise InputError(
                        f"a formula for the unknown question {name!r}. {advice}", code.start
                    )
                if name in questions:
                    formulas[name] = check_formula(self.checker, code, questions[name])
        return questions, formulas
