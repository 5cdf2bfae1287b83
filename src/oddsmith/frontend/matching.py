"""Rewrites a `match` on plain values as `if` and `elif`, straight after parsing."""

import ast


def as_branches(node: ast.Match, name: str) -> list[ast.stmt] | None:
    """With the subject in a variable of that name. None if a pattern is of another sort."""
    statements: list[ast.stmt] = []
    subject = node.subject
    parts = subject.elts if isinstance(subject, ast.Tuple) else [subject]
    names = [f"{name}_{at}" for at in range(len(parts))]
    for case in reversed(node.cases):
        if (tests := _tests(case.pattern, names)) is None:
            return None
        tests += [case.guard] if case.guard else []
        branch = ast.If(_joined(ast.And(), tests), case.body, statements) if tests else None
        statements = [ast.copy_location(branch, case.pattern)] if branch else case.body
    held = (
        ast.copy_location(ast.Assign([ast.Name(each, ast.Store())], part), part)
        for each, part in zip(names, parts, strict=True)
    )
    return [*held, *statements]


def _joined(op: ast.boolop, tests: list[ast.expr]) -> ast.expr:
    return ast.BoolOp(op, tests) if tests[1:] else tests[0] if tests else ast.Constant(True)


def _tests(pattern: ast.pattern, names: list[str]) -> list[ast.expr] | None:
    """What must all hold for the variables to fit the pattern."""
    match pattern, names:
        case ast.MatchAs(None, None), _:
            return []
        case ast.MatchValue(value), [name]:
            return [ast.Compare(ast.Name(name, ast.Load()), [ast.Eq()], [value])]
        case ast.MatchSingleton(constant), [_]:
            return _tests(ast.MatchValue(ast.Constant(constant)), names)
        case ast.MatchOr(options), _:
            found = [_tests(option, names) for option in options]
            either = [_joined(ast.And(), tests) for tests in found if tests is not None]
            return None if None in found else [_joined(ast.Or(), either)]
        case ast.MatchSequence(items), [_, _, *_] if len(items) == len(names):
            found = [_tests(item, [name]) for item, name in zip(items, names, strict=True)]
            return None if None in found else [test for tests in found for test in tests or ()]
    return None
