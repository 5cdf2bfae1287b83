"""Rewrites the idioms that make pairs, as loops and lists side by side, straight after parsing.

Each repeats an expression, so it applies only where that expression cannot draw.
"""

import ast
from copy import deepcopy

_PURE = ("Counter", "range", "len", "list", "sorted", "set")
_KEY = "_key"


def filled(template: str, place: ast.AST, **parts: ast.expr) -> ast.expr:
    """The template, with a copy of each part in place of its name."""

    class Filler(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.expr:
            return deepcopy(parts.get(node.id, node))

    tree = ast.parse(template, mode="eval")
    for node in ast.walk(tree):
        ast.copy_location(node, place)
    Filler().visit(tree)
    return tree.body


def is_pure(node: ast.expr) -> bool:
    calls = (part.func for part in ast.walk(node) if isinstance(part, ast.Call))
    return all(isinstance(called, ast.Name) and called.id in _PURE for called in calls)


class Pairings(ast.NodeTransformer):
    def __init__(self) -> None:
        self._made: set[ast.expr] = set()  # the pairs, and zips of two lists, written here
        self._counters = 0

    def _making(self, template: str, place: ast.AST, **parts: ast.expr) -> ast.expr:
        self._made.add(made := filled(template, place, **parts))
        return made

    def visit_Call(self, node: ast.Call) -> ast.expr:
        """The items of a table in order, by putting its keys in order."""
        self.generic_visit(node)
        match node:
            case ast.Call(ast.Attribute(table, "most_common"), [] | [_], []) if is_pure(table):
                name = "sorted"
                keys = filled(f"sorted(T, key=lambda {_KEY}: -T[{_KEY}])", node, T=table)
                keys = filled("K[:N]", node, K=keys, N=node.args[0]) if node.args else keys
            case ast.Call(
                ast.Name("sorted" | "min" | "max" as called),
                [ast.Call(ast.Attribute(table, "items"), [], [])],
            ) if is_pure(table) and (words := _by_key(node.keywords, table)) is not None:
                name, keys = called, ast.copy_location(ast.Call(node.func, [table], words), node)
            case _:
                return node
        template = f"zip(K, [T[{_KEY}] for {_KEY} in K])" if name == "sorted" else "(K, T[K])"
        return self._making(template, node, K=keys, T=table)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        match node:  # The commonest needs no sorting.
            case ast.Subscript(
                ast.Call(ast.Attribute(table, "most_common"), [] | [ast.Constant(1)], []),
                ast.Constant(0),
            ) if is_pure(table):
                template = f"(max(T, key=lambda {_KEY}: T[{_KEY}]), max(T.values()))"
                return self._making(template, node, T=table)
        self.generic_visit(node)
        if node.value not in self._made or not is_pure(node.slice):
            return node
        match node.value, node.slice:
            case ast.Tuple(pair), ast.Constant(0 | 1 as at):
                return pair[at == 1]
            case ast.Call(args=[keys, values]), index:
                template = "zip(K[I], V[I])" if isinstance(index, ast.Slice) else "(K[I], V[I])"
                return self._making(template, node, K=keys, V=values, I=index)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.stmt | list[ast.stmt]:
        """`first, *rest = xs` as an index and a slice, and `xs, ys = zip(*pairs)` as two lists."""
        if counting := self._counted_first(node):
            self.generic_visit(node)
            return [counting, node]
        self.generic_visit(node)
        match node.targets, node.value:
            case [ast.Tuple(columns)], ast.Call(ast.Name("zip"), [ast.Starred(rows)], []) if (
                is_pure(rows) and all(isinstance(column, ast.Name) for column in columns)
            ):
                parts = [f"_part{at}" for at in range(len(columns))]
                lists = (f"[{part} for {', '.join(parts)}, in X]," for part in parts)
                node.value = filled("".join(lists), node.value, X=rows)
        match node.targets:
            case [ast.Tuple([*firsts, ast.Starred(rest)]) as names] if is_pure(node.value):
                items = "".join(f"X[{at}], " for at in range(len(firsts)))
                node.value = filled(f"({items}X[{len(firsts)}:],)", node.value, X=node.value)
                names.elts = [*firsts, rest]
        return node

    def _counted_first(self, node: ast.Assign) -> ast.stmt | None:
        """Gives a name to the counter in `x = Counter(dice(5, 6)).most_common(1)[0]`."""
        value = node.value
        while isinstance(value, ast.Subscript):
            value = value.value
        match value:
            case ast.Call(
                ast.Attribute(ast.Call(ast.Name("Counter")) as counter, "most_common") as method
            ) if not is_pure(counter):
                self._counters += 1
                name = f"_counter{self._counters}"
                method.value = filled(name, counter)
                counted = ast.Assign([ast.Name(name, ast.Store())], self.visit(counter))
                return ast.copy_location(counted, node)
        return None

    def generic_visit(self, node: ast.AST) -> ast.AST:
        super().generic_visit(node)
        if isinstance(node, ast.ListComp | ast.GeneratorExp | ast.SetComp):
            node.generators = [loop for clause in node.generators for loop in nested(clause)]
        return node


def _by_key(words: list[ast.keyword], table: ast.expr) -> list[ast.keyword] | None:
    """The keywords, with a function of a table's item made one of its key."""
    for word in words:
        match word:
            case ast.keyword("key", ast.Lambda(ast.arguments(args=[ast.arg(pair)]), body) as key):
                by_key = filled(f"lambda {_KEY}: B", key, B=_taken_apart(pair, body, table))
                return [
                    ast.copy_location(ast.keyword("key", by_key), w) if w is word else w
                    for w in words
                ]
            case ast.keyword("reverse"):
                continue
        return None
    return words


def _taken_apart(pair: str, body: ast.expr, table: ast.expr) -> ast.expr:
    class Parts(ast.NodeTransformer):
        def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
            match node:
                case ast.Subscript(ast.Name(name), ast.Constant(0 | 1 as at)) if name == pair:
                    return filled(f"T[{_KEY}]" if at else _KEY, node, T=table)
            return self.generic_visit(node)

    Parts().visit(tree := ast.Expression(deepcopy(body)))
    return tree.body


def nested(clause: ast.comprehension, stem: str = "_at") -> list[ast.comprehension]:
    """`for a, b in combinations(xs, 2)` or `product(xs, ys)`, as a loop for each name."""
    match clause.target, clause.iter:
        case ast.Tuple(names) | ast.List(names), ast.Call(
            ast.Name(called) | ast.Attribute(ast.Name("itertools"), called), args, words
        ) if all(map(is_pure, args)) and all(isinstance(name, ast.Name) for name in names):
            pass
        case _:
            return [clause]
    place = clause.iter
    loops: list[tuple[ast.expr, ast.expr]] = []
    match called, args, words:
        case "combinations", [items, ast.Constant(size)], [] if size == len(names):
            for at in range(len(names)):
                start = f"{stem}{at - 1} + 1" if at else "0"
                index = ast.copy_location(ast.Name(f"{stem}{at}", ast.Store()), place)
                loops.append((index, filled(f"range({start}, len(X))", place, X=items)))
            loops += [(n, filled(f"[X[{stem}{at}]]", place, X=items)) for at, n in enumerate(names)]
        case "product", [items], [ast.keyword("repeat", ast.Constant(size))] if size == len(names):
            loops = [(name, deepcopy(items)) for name in names]
        case "product", _, [] if len(args) == len(names):
            loops = list(zip(names, args, strict=True))
    if not loops:
        return [clause]
    clauses = [ast.comprehension(name, items, [], 0) for name, items in loops]
    clauses[-1].ifs = clause.ifs
    return clauses
