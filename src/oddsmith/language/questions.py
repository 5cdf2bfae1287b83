"""Checks questions and their formulas."""

import ast

from oddsmith.errors import InputError, suggest
from oddsmith.language.context import Frame, need, need_number
from oddsmith.language.program import TRUE, Expr, Question, Var
from oddsmith.language.statements import Checker
from oddsmith.language.syntax import Code, parse_expression

_USAGES = {
    "probability": "probability(step >= 60)",
    "mean": "mean(step)",
    "std": "std(step)",
    "quantile": "quantile(step, 0.95)",
    "distribution": "distribution(step)",
}


def check_question(checker: Checker, name: str) -> Question:
    """The question that is the code of the checker's frame."""
    code = checker.frame.code
    node = parse_expression(code, checker.limits)
    with checker.at(node):
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
            raise InputError(f"a question is one of {', '.join(_USAGES.values())}.")
        kind = node.func.id
        if kind not in _USAGES:
            raise InputError(f"unknown question {kind!r}. {suggest(kind, _USAGES, 'questions')}")
        keywords = {str(word.arg): word.value for word in node.keywords}
        for word in sorted(keywords.keys() - {"given", "by"}):
            advice = suggest(word, ["given", "by"], "options")
            raise InputError(f"unknown option {word!r}. {advice} To compare, write ==.")
        args, level = list(node.args), None
        if kind == "quantile" and len(args) == 2:
            level = need_number(checker.expression(args.pop()), "a quantile's level")
            if not level.is_constant or not 0 <= checker.value(level) <= 1:
                raise InputError("a quantile's level is a constant from 0 to 1, such as 0.95.")
        if (
            not args
            or (len(args) > 1 and kind != "distribution")
            or (kind == "quantile" and not level)
        ):
            raise InputError(f"write it as in {_USAGES[kind]}, with given= or by= if need be.")
        groups = [keywords["by"]] if "by" in keywords else []
        if groups and isinstance(groups[0], ast.List | ast.Tuple):
            groups = groups[0].elts
        return Question(
            name=name,
            kind=kind,
            values=tuple(_value(checker, kind, arg) for arg in args),
            given=checker.condition(keywords["given"]) if "given" in keywords else TRUE,
            by=tuple(_value(checker, "by", group) for group in groups),
            level=level,
            value_names=tuple(_as_written(code, arg) for arg in args),
            by_names=tuple(_as_written(code, group) for group in groups),
            place=code.start,
        )


def _as_written(code: Code, node: ast.expr) -> str:
    place = code.place(node)
    text = place.text[place.column : place.column + place.width]
    if node.end_lineno != node.lineno:
        text = ast.get_source_segment(code.text, node) or ""
    return " ".join(text.split())


def _value(checker: Checker, kind: str, node: ast.expr) -> Expr:
    if kind == "probability":
        return checker.condition(node)
    with checker.at(node):
        value = checker.expression(node)
        if kind in ("distribution", "by"):
            wanted = "single values, such as xs[0] or sum(xs)"
            return need(value, value.type.is_single, kind, wanted)
        return need_number(value, kind)


def check_formula(checker: Checker, code: Code, question: Question) -> Expr:
    """An expression of params, and of the question's value columns as variables."""
    names: dict[str, Expr] = {name: Var(type_, name) for name, type_ in question.columns.items()}
    frame = Frame(code, "a formula", names=names)
    frame.gone = dict.fromkeys(
        checker.frame.names, "a formula reads only params and its question's value columns."
    )
    node = parse_expression(code, checker.limits)
    checker.may_take_roots = True
    try:
        with checker.inside(frame), checker.at(node):
            return need_number(checker.expression(node), "a formula")
    finally:
        checker.may_take_roots = False
