"""Checks questions and their formulas."""

import ast
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from itertools import chain

from oddsmith.errors import InputError, suggest
from oddsmith.frontend.context import FollowOnError, Frame, need_number
from oddsmith.frontend.histories import HISTORIES
from oddsmith.frontend.pairings import filled
from oddsmith.frontend.statements import Checker
from oddsmith.frontend.syntax import OPERATORS, Code, parse_expression
from oddsmith.ir.nodes import (
    TRUE,
    TURNS,
    Const,
    Expr,
    Op,
    Program,
    Var,
    rewrite,
    subexpressions,
    whole,
)
from oddsmith.ir.passes.histories import histories_for
from oddsmith.ir.types import FRACTION, REAL, cast
from oddsmith.questions.arithmetic import Arithmetic
from oddsmith.questions.covariance import Correlation, Covariance
from oddsmith.questions.distribution import Distribution
from oddsmith.questions.hints import hinting
from oddsmith.questions.histogram import Histogram
from oddsmith.questions.moments import Mean, StandardDeviation, Variance
from oddsmith.questions.probability import Probability
from oddsmith.questions.quantile import Median, Percentile, Quantile
from oddsmith.questions.question import Question, Statistic, check_single
from oddsmith.questions.spans import ROOT
from oddsmith.questions.turns import check_rows
from oddsmith.questions.visits import Visits

KINDS: dict[str, type[Question]] = {
    kind.kind: kind
    for kind in (
        *(Probability, Mean, StandardDeviation, Variance, Quantile, Median),
        *(Covariance, Correlation, Distribution, Visits),
    )
} | {"percentile": Percentile, "average": Mean}
_MOST_PARTS = 16  # of one piece of arithmetic; its tally has a sum for each pair
_HIGHEST_POWER = 16
_FUNCTIONS = ("abs", "min", "max", "sqrt", "exp", "log", "log2", "log10")
_TURN_ALONE = (
    "it belongs in a question with by=turn, or inside ever and its kin, as in "
    "ever(turn == 5 and x > 0). The number of turns that a game lasted is 'turns'."
)
_LAST_TURN = "in a game that has ended, 'turn' stays its last turn. Write 'turns' to say so."
_NOT_INSIDE = "it is a question, and this reads one game. Write out its condition or value."
_ROUND_IT = "Round it, as in round(x, 1) or floor(x)."
_TWO_MEANINGS = (
    "by=turns groups the games by how many turns they lasted, and reads their last state. "
    "For the answer after each turn, over all games, write by=turn."
)


class QuestionChecker:
    """Checks the question that is the code of the checker's frame.

    `others` has a way to get each of the other questions, which gives None if it has an error.
    """

    def __init__(
        self,
        checker: Checker,
        program: Program,
        others: Mapping[str, Callable[[], Question | None]],
    ) -> None:
        self.checker, self.program, self.others = checker, program, others
        self.code = checker.frame.code
        self.parts: list[Statistic] = []
        self.named: list[str] = []

    def question(self, name: str) -> Question:
        """Its params are taken from its text, as checking turns some of them into constants."""
        checker = self.checker
        outer, checker.named = checker.named, set()
        try:
            return replace(self._checked(name), params=frozenset(checker.named))
        finally:
            checker.named |= outer

    def _checked(self, name: str) -> Question:
        checker, frame = self.checker, self.checker.frame
        frame.walk_names = frozenset(["turns", *(part.var.name for part in self.program.state)])
        unknown = (other for other in self.others if not checker.is_known(other))
        frame.gone = {"turn": _TURN_ALONE} | dict.fromkeys(unknown, _NOT_INSIDE) | frame.gone
        node = parse_expression(self.code, checker.limits)
        with hinting(checker, node, KINDS, self.program.turn is not None), checker.at(node):
            if isinstance(node, ast.Call) and _called(node) in KINDS:
                return replace(self._call(node), name=name)
            if self._asks(node):
                return self._arithmetic(name, self._formula(node))
            word = _called(node)
            if word in HISTORIES:
                outer = "probability" if word in ("ever", "always") else "mean"
                written = self.code.written(node)[:80]
                raise InputError(f"this is a value of one game. Ask for {outer}({written}).")
            if word in ("min", "max") and isinstance(node, ast.Call) and len(node.args) == 1:
                return replace(self._extreme(node, word), name=name)
            if word == "mode":
                raise InputError("ask for distribution(...), which shows the likeliest value.")
            if word:
                raise InputError(f"unknown question {word!r}. {suggest(word, KINDS, 'questions')}")
            usages = ", ".join(kind.usage for kind in KINDS.values())
            raise InputError(f"a question is one of {usages}, or arithmetic on them.")

    def _extreme(self, node: ast.Call, word: str) -> Question:
        """The least or the greatest of a number over all games, which is a quantile."""
        (argument,) = node.args
        if not self.checker.expression(argument).type.is_number:
            written = self.code.written(node)[:80]
            raise InputError(f"this is a value of one game. Ask for mean({written}).")
        quantile = filled(f"quantile(X, {int(word == 'max')})", node, X=argument)
        assert isinstance(quantile, ast.Call)
        quantile.keywords = node.keywords
        return self._call(quantile)

    def _columns(self, node: ast.expr) -> list[tuple[ast.expr, str]]:
        """The value with its name, or each item of it if it is a tuple or a list."""
        checker, name = self.checker, self.code.written(node)
        name = checker.meant(name) if isinstance(node, ast.Name) else name
        if isinstance(node, ast.Tuple | ast.List):
            return [column for item in node.elts for column in self._columns(item)]
        value = checker.expression(node)
        length = checker.length_in_state(value) if value.type.is_flat_list else 0
        if not (length := length or len(value.type.parts)):
            return [(node, name)]
        checker.limits.check("state_columns", length)
        return [(filled(f"X[{at}]", node, X=node), f"{name}[{at}]") for at in range(length)]

    def _call(self, node: ast.Call) -> Question:
        checker, written, kind = self.checker, self.code.written, KINDS[_called(node)]
        keywords = {str(keyword.arg): keyword.value for keyword in node.keywords}
        options = ["given", "by", *["bins"] * (kind is Distribution)]
        for option in sorted(keywords.keys() - options):
            advice = suggest(option, options, "options")
            raise InputError(f"unknown option {option!r}. {advice} To compare, write ==.")
        groups = [keywords["by"]] if "by" in keywords else []
        if groups and isinstance(groups[0], ast.List | ast.Tuple):
            groups = groups[0].elts
        turn_at = next((at for at, group in enumerate(groups) if self._is_turn(group)), None)
        if self.program.turn is None and (kind.counts_turns or turn_at is not None):
            what = kind.kind if kind.counts_turns else "by=turn"
            raise InputError(f"{what} needs a game with turns. Add a 'turn', or leave it out.")
        variables = checker.frame.walk_names | checker.frame.dormant.keys() | checker.renames.keys()
        is_last = "turn" not in checker.renames and not _reads_more(node, variables)
        has_turn = (turn_at is not None or is_last) and self._is_turn(ast.Name("turn"))
        with checker.naming({"turn": TURNS} if has_turn else {}):
            columns = [(arg, written(arg)) for arg in node.args]
            if kind.lists_values:
                columns = [column for arg in node.args for column in self._columns(arg)]
            arguments = kind.check_arguments(checker, [arg for arg, _ in columns])
            given = checker.condition(keywords["given"]) if "given" in keywords else TRUE
        reads = (part.id for part in ast.walk(node) if isinstance(part, ast.Name))
        if turn_at is not None and not checker.kept.keys().isdisjoint(reads):
            has_played = checker.op(">", node, TURNS, whole(0))  # Before that it has no value.
            given = checker.op("and", node, has_played, given)
        if turn_at is not None and self.program.until and not kind.counts_turns:
            parts = [*node.args, *(keywords[k] for k in keywords.keys() & {"given"})]
            for part in filter(self._is_turn, chain(*map(_outside_histories, parts))):
                checker.warnings[checker.place(part)] = _LAST_TURN
        question = kind(
            name="",
            given=given,
            by=tuple(TURNS if self._is_turn(g) else check_single(checker, g, "by") for g in groups),
            value_names=tuple(name for _, name in columns[: len(arguments["values"])]),
            by_names=tuple(
                written(g) if self._is_turn(g) else checker.meant(written(g)) for g in groups
            ),
            turn_at=None if kind.counts_turns else turn_at,  # Only a turn that is played counts.
            place=self.code.start,
            **arguments,
        )
        if kind is Distribution and ("bins" in keywords or _has_reals(question.values)):
            question = Histogram.of(checker, question, keywords.get("bins"))
        elif _has_reals(question.values * question.lists_values):
            raise InputError(f"{kind.kind} lists values, and reals seldom repeat. {_ROUND_IT}")
        if _has_reals(question.by):
            raise InputError(
                f"by= makes a group for each value, and reals seldom repeat. {_ROUND_IT}"
            )
        repeat = self.program.repeat
        if question.is_by_turn and repeat and not self.program.until:
            check_rows(question, (checker.value_if_defined(repeat) or 0) + 1, checker.limits)
        if self._may_mean_turn(question):
            checker.warnings[checker.place(keywords["by"])] = _TWO_MEANINGS
            question = replace(question, remark=_TWO_MEANINGS)
        return self._with_histories(question)

    def _with_histories(self, question: Question) -> Question:
        known = self.checker.histories.values()
        return replace(question, histories=histories_for(question.reads, known))

    def _is_turn(self, node: ast.AST) -> bool:
        """Whether it is the word `turn`, and the user has given that no meaning."""
        is_free = "turn" not in self.checker.params and "turn" not in self.checker.frame.names
        return isinstance(node, ast.Name) and node.id == "turn" and is_free

    def _may_mean_turn(self, question: Question) -> bool:
        """Whether the length of a game is fixed or capped, or says much of the number asked for."""
        until = self.program.until
        if TURNS not in question.by or question.reads_walks or self.program.turn is None:
            return False
        numbers = {p.var.name for p in self.program.state if p.var.type.kind == "whole"}
        asked = frozenset().union(*(value.reads for value in question.values))
        return bool(self.program.repeat or (until and asked & until.reads & numbers))

    def _is_question(self, node: ast.AST) -> bool:
        """A variable means nothing outside a question, so there a question may share its name."""
        if isinstance(node, ast.Name):
            return node.id in self.others and node.id not in self.checker.params
        return _called(node) in KINDS

    def _asks(self, node: ast.expr) -> bool:
        calls = (part for part in ast.walk(node) if isinstance(part, ast.Call))
        return any(map(self._is_question, chain(calls, _operands(node))))

    def _formula(self, node: ast.expr) -> Expr:
        """In +, -, *, /, min, max, exp, log and ROOT alone, with a variable for each of `parts`."""
        checker = self.checker
        with checker.at(node):
            if not (self._asks(node) or any(_called(part) == "sqrt" for part in _operands(node))):
                return self._constant(node)
            match node:
                case ast.Name(name):
                    if (other := self.others[name]()) is None:
                        raise FollowOnError
                    self.named += [name, *other.named]
                    checker.named |= other.params
                    return self._part(other)
                case ast.Call() if self._is_question(node):
                    return self._part(self._call(node))
                case ast.BinOp(left, ast.Add() | ast.Sub() | ast.Mult() | ast.Div() as op, right):
                    operands = self._formula(left), self._formula(right)
                    return checker.op(OPERATORS[type(op)], node, *operands)
                case ast.Call(ast.Name("sqrt"), [left], []) | ast.BinOp(
                    left, ast.Pow(), ast.Constant(0.5)
                ):
                    return Op(FRACTION, ROOT, (self._formula(left),))
                case ast.Call(ast.Name("exp" | "log" as name), [operand], []):
                    return Op(FRACTION, name, (self._formula(operand),))
                case ast.Call(ast.Name("log"), [operand, base], []):
                    return self._logarithm(node, self._formula(operand), self._formula(base))
                case ast.Call(ast.Name("log2" | "log10" as name), [operand], []):
                    fixed = whole(int(name.removeprefix("log")))
                    return self._logarithm(node, self._formula(operand), fixed)
                case ast.BinOp(left, ast.Pow(), ast.Constant(power)) if power in range(
                    1, _HIGHEST_POWER + 1
                ):
                    factors = [self._formula(left)] * int(str(power))
                    return reduce(lambda a, b: checker.op("*", node, a, b), factors)
                case ast.UnaryOp(ast.USub() | ast.UAdd() as op, operand):
                    return checker.op(OPERATORS[type(op)], node, whole(0), self._formula(operand))
                case ast.Call(ast.Name("abs"), [operand], []):
                    value = self._formula(operand)
                    return checker.op("max", node, value, checker.op("-", node, whole(0), value))
                case ast.Call(ast.Name("min" | "max" as name), [_, _, *_] as args, []):
                    return reduce(
                        lambda a, b: checker.op(name, node, a, b), map(self._formula, args)
                    )
            raise InputError(
                "questions combine with +, -, *, /, abs, min, max, sqrt, exp, log and small whole "
                "powers, as in mean(a) / mean(b). Anything else goes inside a question."
            )

    def _logarithm(self, node: ast.expr, value: Expr, base: Expr) -> Expr:
        return self.checker.op("/", node, *(Op(FRACTION, "log", (x,)) for x in (value, base)))

    def _constant(self, node: ast.expr) -> Expr:
        value = need_number(self.checker.expression(node), "arithmetic on questions")
        if not value.is_constant:
            written = self.code.written(node)[:80]
            raise InputError(f"this differs from game to game. Write mean({written}).")
        return self.checker.op("rational", node, value) if value.type == REAL else value

    def _part(self, question: Question) -> Expr:
        if isinstance(question, Arithmetic):
            parts = [self._part(part) for part in question.parts]

            def renumbered(expr: Expr) -> Expr | None:
                if isinstance(expr, Var):
                    return parts[int(expr.name)]
                return expr if expr.is_constant else None

            return rewrite(question.formula, renumbered)
        if not isinstance(question, Statistic):
            raise InputError(
                f"{question.kind} gives a table, and arithmetic needs single numbers. "
                "Ask for the probability of one value."
            )
        part = replace(question, name="")
        if self.parts and (part.by, part.turn_at) != (self.parts[0].by, self.parts[0].turn_at):
            raise InputError("these questions differ in by=. Give each the same, or none.")
        if part not in self.parts:
            self.parts.append(part)
        if len(self.parts) > _MOST_PARTS:
            raise InputError(f"this combines more than {_MOST_PARTS} questions. Use fewer.")
        return Var(FRACTION, str(self.parts.index(part)))

    def _arithmetic(self, name: str, formula: Expr) -> Question:
        first, values = self.parts[0], list[Expr]()
        is_shared = all(part.given == first.given for part in self.parts)
        for part in self.parts:
            given = TRUE if is_shared else part.given
            values += [given, *(self._only_if(given, value) for value in part.values)]
        question = Arithmetic(
            name=name,
            values=tuple(values),
            given=first.given if is_shared else TRUE,
            by=first.by,
            value_names=(),
            by_names=first.by_names,
            turn_at=first.turn_at,
            named=tuple(dict.fromkeys(self.named)),
            remark=first.remark,
            place=self.code.start,
            parts=tuple(self.parts),
            formula=formula,
            is_rounded=_has_reals(tuple(subexpressions(formula))),
        )
        return self._with_histories(question)

    def _only_if(self, given: Expr, value: Expr) -> Expr:
        if given == TRUE:
            return value
        node = parse_expression(self.code, self.checker.limits)
        return self.checker.op("if", node, given, value, Const(value.type, cast(0, value.type)))


def _operands(node: ast.AST) -> Iterator[ast.AST]:
    """The node and its parts, but for those inside a call that arithmetic does not know."""
    yield node
    if isinstance(node, ast.Call):
        parts: Iterable[ast.AST] = node.args if _called(node) in _FUNCTIONS else ()
    else:
        parts = ast.iter_child_nodes(node)
    for part in parts:
        yield from _operands(part)


def _reads_more(question: ast.Call, variables: frozenset[str]) -> bool:
    """Whether it reads the state, beside which `turn == 3` could mean the state after turn 3."""
    return any(isinstance(part, ast.Name) and part.id in variables for part in ast.walk(question))


def _outside_histories(node: ast.AST) -> Iterator[ast.AST]:
    if _called(node) not in HISTORIES:
        yield node
        for part in ast.iter_child_nodes(node):
            yield from _outside_histories(part)


def _has_reals(values: tuple[Expr, ...]) -> bool:
    return any(value.type == REAL for value in values)


def _called(node: ast.AST) -> str:
    return node.func.id if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) else ""


def check_formula(checker: Checker, code: Code, question: Question) -> Expr:
    """An expression of params, and of the question's value columns as variables."""
    names: dict[str, Expr] = {name: Var(type_, name) for name, type_ in question.columns.items()}
    frame = Frame(code, "a formula", names=names)
    frame.gone = dict.fromkeys(
        checker.frame.names, "a formula reads only params and its question's value columns."
    )
    node = parse_expression(code, checker.limits)
    checker.is_in_formula = True
    try:
        with checker.inside(frame), checker.at(node):
            return need_number(checker.expression(node), "a formula")
    finally:
        checker.is_in_formula = False
