"""The built-in functions that draw nothing. Each checks a call and gives its expression."""

import ast
from collections.abc import Callable
from functools import reduce

from oddsmith.errors import InputError
from oddsmith.frontend import mappings, mixed, sets, text_methods, texts
from oddsmith.frontend.allocation import contained, copied
from oddsmith.frontend.context import need, need_number, need_whole
from oddsmith.frontend.expressions import NONE, ExpressionChecker, as_range
from oddsmith.frontend.iteration import (
    USAGES,
    as_one_value,
    check_stream,
    gives_pairs,
    indexes,
    item_of,
)
from oddsmith.frontend.new_keys import will_change_keys
from oddsmith.frontend.ordering import applied, best, in_order
from oddsmith.frontend.packing import packed_list
from oddsmith.frontend.pairings import filled, is_pure
from oddsmith.frontend.references import as_list, field_or
from oddsmith.frontend.referents import COUNTS, MAPPING, RECORD, NeedsReferencesError
from oddsmith.frontend.spellings import spread
from oddsmith.frontend.syntax import MUTATORS
from oddsmith.frontend.tables import table_from, table_view, uniform, with_default
from oddsmith.ir.nodes import FALSE, TRUE, Assign, Expr, For, If, walk, whole
from oddsmith.ir.types import LABEL, WHOLE, common_type

Builtin = Callable[[ExpressionChecker, ast.Call, str], Expr]
BUILTINS: dict[str, tuple[Builtin, range, str]] = {}
KEYWORDS: dict[str, tuple[str, ...]] = {
    "sorted": ("key", "reverse"),
    "min": ("key", "default"),
    "max": ("key", "default"),
    "enumerate": ("start",),
    "choose": ("side",),
    "choices": ("weights", "k"),
    "sample": ("k",),
}

_OF_COUNTS = {
    "total": "sum(_counts.values())",
    "elements": "[_key for _key, _count in _counts.items() for _ in range(_count)]",
}


def builtin(fewest: int, most: int, **usages: str) -> Callable[[Builtin], Builtin]:
    """Register a function under each name, with the example that its errors show."""

    def register(check: Builtin) -> Builtin:
        for name, usage in usages.items():
            BUILTINS[name] = (check, range(fewest, most + 1), usage)
        return check

    return register


def call_builtin(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    check, counts, usage = BUILTINS[name]
    if name == "dict" and (not node.args or (len(node.args) == 1 and node.keywords)):
        return checker.expression(_as_written_table(checker, node))
    if name in ("min", "max") and any(isinstance(arg, ast.Starred) for arg in node.args):
        node = ast.copy_location(
            ast.Call(node.func, [spread(node, node.args)], node.keywords), node
        )
    if name == "Counter" and node.keywords and not node.args:
        node = ast.copy_location(ast.Call(node.func, [_as_written_table(checker, node)], []), node)
    if name == "deque" and (node.keywords or node.args[1:]):
        raise InputError("a deque has no maxlen here. After each append, write xs = xs[-n:].")
    keywords = {word.arg for word in node.keywords} - set(KEYWORDS.get(name, ()))
    if len(node.args) not in counts or keywords:
        raise InputError(f"{name} cannot take these arguments. Write it as in {usage}.")
    return check(checker, node, name)


def _as_written_table(checker: ExpressionChecker, node: ast.Call) -> ast.expr:
    """`dict(hp=10)`, or `dict(table, hp=10)` with each key of that table."""
    entries: dict[str, ast.expr] = {}
    for table in node.args:
        if not is_pure(table):
            raise InputError("dict cannot add to this here. Assign it to a name first.")
        keys = checker.listed(table, checker.expression(table), "dict")
        need(keys, keys.type.element == LABEL, "dict with named fields", "labels as its keys")
        if not keys.is_constant:
            raise NeedsReferencesError("this table's keys vary. Write every field.")
        for key in checker.value(keys):
            entries[key] = ast.copy_location(ast.Subscript(table, ast.Constant(key)), table)
    entries |= {str(word.arg): word.value for word in node.keywords}
    written = ast.Dict([*map(ast.Constant, entries)], [*entries.values()])
    return ast.fix_missing_locations(ast.copy_location(written, node))


def keyword_of(node: ast.Call, name: str) -> ast.expr | None:
    return next((word.value for word in node.keywords if word.arg == name), None)


def _flat_list(checker: ExpressionChecker, node: ast.expr, what: str) -> Expr:
    items = checker.listed(node, checker.expression(node), what)
    sets.check_countable(checker, node, items)
    return items


@builtin(1, 1, str="str(x)")
def _str(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return texts.as_text(checker, node, checker.expression(node.args[0]))


@builtin(1, 1, ord='ord("a")')
def _ord(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    letter = checker.expression(node.args[0])
    need(letter, texts.is_text(letter), name, "a label")
    return texts.of_text(checker, node, WHOLE, _code_of, letter)


def _code_of(letter: str) -> int:
    (code,) = map(ord, letter)
    return code


@builtin(1, 2, sum="sum(xs)")
def _sum(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    total = _gather(checker, node, name)
    starts = map(checker.expression, node.args[1:])
    return reduce(lambda a, b: checker.arithmetic("+", node, a, b), starts, total)


@builtin(1, 1, any="any(x == 6 for x in xs)", all="all(x > 1 for x in xs)")
def _gather(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    source = node.args[0]
    if isinstance(source, ast.GeneratorExp | ast.ListComp):
        return checker.comprehension(source, name)
    items = checker.items(source, name)
    var = checker.temporary(items.type.element)
    item = checker.truth(node, var) if name in ("any", "all") else var
    if mixed.is_mixed(item):
        item = mixed.number_in(checker, node, item)
    return checker.each(name, node, var, items, item)


@builtin(1, 100, min="min(a, b) or min(xs)", max="max(a, b) or max(xs)")
def _extreme(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    key, default = keyword_of(node, "key"), keyword_of(node, "default")
    if len(node.args) == 1 and not (node.keywords or checker.has_references):
        return _gather(checker, node, name)
    if len(node.args) == 1:
        items = checker.once(node, checker.listed(node, checker.expression(node.args[0]), name))
        if default is None:
            return best(checker, node, name, items, key)
        otherwise = checker.expression(default)
        with checker.capture() as statements:
            found = best(checker, node, name, items, key)
        return checker.choose(
            node, checker.truth(node, items), (statements, found), ([], otherwise)
        )
    if default is not None:
        raise InputError(f"a default needs one list. Write it as in {name}(xs, default=0).")
    if key is not None:
        items = checker.expression(ast.copy_location(ast.List(node.args, ast.Load()), node))
        return best(checker, node, name, items, key)
    args = texts.beside_numbers(checker, node, *map(checker.ordered, node.args))
    if len(args) == 2 and (args[0].type.is_flat_list or args[0].type.role):
        is_better = checker.compare("<" if name == "min" else ">", node, args[1], args[0])
        return checker.op("if", node, is_better, args[1], args[0])
    type_ = common_type([arg.type for arg in args], f"the arguments of {name}")
    need(args[0], type_.is_single, name, "numbers, labels or one list")
    return reduce(lambda a, b: checker.op(name, node, a, b), args)


@builtin(1, 2, next="next(x for x in xs if x > 3) or next((x for x in xs if x > 3), 0)")
def _next(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    if not isinstance(source := node.args[0], ast.GeneratorExp):
        raise InputError(f"next takes a generator. Write it as in {BUILTINS[name][2]}.")
    with checker.capture() as statements:
        items = checker.expression(source)
    if any(not isinstance(statement, Assign | For | If) for statement in walk(tuple(statements))):
        raise InputError("next cannot stop a generator that draws. Write a loop with 'break'.")
    checker.out += statements
    items = checker.once(node, items)
    first = checker.op("index", node, items, whole(0))
    if len(node.args) == 1:
        return first
    default = checker.expression(node.args[1])
    return checker.choose(node, checker.truth(node, items), ([], first), ([], default))


@builtin(0, 1, set="set(xs) or set()", Counter="Counter(xs)")
def _collection(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    if name == "Counter" and not node.args:
        return mappings.empty(checker, node, COUNTS)
    given = checker.expression(node.args[0]) if node.args else checker.display(node, [])
    if name == "Counter" and given.type.role == sets.COUNTER:
        return given
    if name == "Counter" and (given.type.key or given.type.role in (RECORD, MAPPING, COUNTS)):
        return mappings.of_table(checker, node, given, COUNTS)
    items = checker.listed(node, given, name)
    sets.check_countable(checker, node, items)
    if name == "set":
        return sets.set_of(checker, node, items)
    return sets.with_role(checker.sliced(node, items), sets.COUNTER)


@builtin(2, 2, map="map(abs, xs)", filter="filter(lambda x: x > 3, xs)")
def _each(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    item, result = applied(node, node.args[0])
    taken, given = (
        ast.copy_location(ast.Name(item, use), node) for use in (ast.Store(), ast.Load())
    )
    loop = ast.comprehension(taken, node.args[1], [] if name == "map" else [result], 0)
    listed = ast.ListComp(result if name == "map" else given, [loop])
    return checker.comprehension(ast.copy_location(listed, node), "list")


@builtin(2, 2, isinstance="isinstance(card, int) or isinstance(card, str)")
def _is_instance(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    value, kind = checker.expression(node.args[0]), getattr(node.args[1], "id", "")
    is_plain = value.type.is_whole or texts.is_text(value)
    if kind not in ("int", "str") or not (is_plain or mixed.is_mixed(value)):
        raise InputError(f"{name} tells a number from a label, as in {BUILTINS[name][2]}.")
    if is_plain:
        return TRUE if value.type.is_whole == (kind == "int") else FALSE
    return mixed.is_instance(checker, node, value, kind)


@builtin(1, 1, abs="abs(x)")
def _abs(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    number = need_number(checker.number_of(node.args[0]), name)
    return checker.op(name, node, number)


@builtin(1, 2, round="round(x) or round(x, 2)")
def _round(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    number = need_number(checker.number_of(node.args[0]), name)
    if len(node.args) == 1:
        return checker.op(name, node, number)
    decimals = need_whole(checker.number_of(node.args[1]), name)
    scale = checker.op("fraction**", node, whole(10), decimals)
    scaled = checker.op(name, node, checker.arithmetic("*", node, number, scale))
    return checker.arithmetic("//" if number.type.is_whole else "/", node, scaled, scale)


@builtin(2, 2, comb="comb(n, k)")
@builtin(1, 1, factorial="factorial(n)")
def _count(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    args = [need_whole(checker.number_of(arg), name) for arg in node.args]
    return checker.op(name, node, *args)


@builtin(1, 1, len="len(xs)")
def _len(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    match node.args[0]:
        case ast.Call(ast.Name("set"), [listed], []):
            return checker.op("distinct", node, _flat_list(checker, listed, "set"))
    items = checker.expression(node.args[0])
    if texts.is_text(items):
        return texts.of_text(checker, node, WHOLE, len, items)
    return checker.op(name, node, as_range(items) or checker.listed(node, items, name))


@builtin(1, 3, range="range(stop) or range(start, stop, step)")
def _range(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    args = [need_whole(checker.number_of(arg), name) for arg in node.args]
    bounds = [whole(0), *args] if len(args) == 1 else args
    span = checker.op(name, node, *[*bounds, whole(1)][:3])
    var = checker.temporary(WHOLE)
    return checker.each("list", node, var, span, var)


@builtin(0, 1, list="list(range(6))", tuple="tuple(xs)", deque="deque(xs)")
def _list(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    if not node.args:
        return checker.display(node, [])
    items = checker.listed(node, checker.expression(node.args[0]), name)
    if name == "tuple" and (number := packed_list(checker, node, items)):
        return number
    return checker.sliced(node, items) if items.type.role else items


@builtin(1, 1, defaultdict="defaultdict(int)")
def _counts(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    match node.args[0]:
        case ast.Name("int" | "float"):
            return mappings.empty(checker, node, COUNTS)
        case ast.Name("list" | "set" | "dict" | "Counter" as factory):
            return mappings.empty(checker, node, MAPPING, factory)
    raise InputError(
        "defaultdict takes int, float, list, set, dict or Counter. For any other default, start "
        "with {} and write table.setdefault(key, default)."
    )


@builtin(1, 1, dict="dict(table) or dict(hp=10)", copy="copy(table)", deepcopy="deepcopy(table)")
def _copy(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    match name, node.args:
        case "dict", [ast.Call(ast.Name("zip"), [_, _] as lists, [])]:
            keys, values = (checker.listed(node, checker.expression(x), "zip") for x in lists)
            if not keys.is_constant:
                with checker.naming({"_keys": checker.once(node, keys), "_values": values}):
                    return _of_pairs(checker, filled("zip(_keys, _values)", node))
            places = range(len(checker.value(keys)))
            items = [checker.index(node, checker.once(node, values), whole(at)) for at in places]
            return table_from(checker, node, keys, checker.display(node, items))
        case "dict", [
            ast.GeneratorExp(ast.Tuple([key, item]), loops)
            | ast.ListComp(ast.Tuple([key, item]), loops)
        ]:
            return checker.expression(ast.copy_location(ast.DictComp(key, item, loops), node))
        case "dict", [pairs] if gives_pairs(checker, pairs) or isinstance(pairs, ast.List):
            return _of_pairs(checker, pairs)
    value = checker.expression(node.args[0])
    if name == "dict" and (mappings.is_mapping(value) or value.type.role == sets.COUNTER):
        return mappings.of_table(checker, node, value)
    need(
        value, name != "dict" or bool(value.type.key or value.type.role == RECORD), name, "a table"
    )
    return copied(checker, node, value, is_deep=name == "deepcopy")


def _of_pairs(checker: ExpressionChecker, pairs: ast.expr) -> Expr:
    return checker.expression(filled("{_key: _value for _key, _value in P}", pairs, P=pairs))


@builtin(1, 1, sorted="sorted(xs) or sorted(xs, key=abs, reverse=True)")
def _sorted(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return sorted_list(checker, node, checker.listed(node, checker.expression(node.args[0]), name))


def sorted_list(checker: ExpressionChecker, node: ast.Call, items: Expr) -> Expr:
    """The items in the order that the call's `key` and `reverse` give."""
    key, reverse = keyword_of(node, "key"), keyword_of(node, "reverse")
    falls = FALSE if reverse is None else checker.condition(reverse)
    if key is not None or not items.type.is_flat_list or items.type.element.role:
        return in_order(checker, node, items, key, falls)
    rising = checker.op("drop_highest", node, items, whole(0))
    if reverse is None:
        return rising
    return checker.op("if", node, falls, checker.op("drop_lowest", node, items, whole(0)), rising)


@builtin(1, 1, reversed=USAGES["reversed"])
def _reversed(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    items = checker.listed(node, checker.expression(node.args[0]), name)
    return checker.sliced(node, items, step=whole(-1))


@builtin(1, 100, zip=USAGES["zip"], enumerate=USAGES["enumerate"])
def _pairs(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    """Outside a `for`, the pairs are a list of lists."""
    stream, at = check_stream(checker, node), checker.temporary(WHOLE)
    pair = as_one_value(checker, node, stream, lambda part: item_of(checker, node, part, at))
    pairs = checker.each("list", node, at, indexes(checker, node, stream), pair)
    if not (pairs.is_constant or pairs.type.is_flat_list):
        raise InputError(
            f"the pairs of {name} cannot be kept. Go through them at once, as in {USAGES[name]}."
        )
    return pairs


@builtin(2, 2, highest="highest(xs, 2)", lowest="lowest(xs, 2)")
def _ranked(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    items = _flat_list(checker, node.args[0], name)
    count = need_whole(checker.number_of(node.args[1]), name)
    return checker.op(name, node, items, count)


@builtin(1, 1, matches="matches(xs)")
def _matches(checker: ExpressionChecker, node: ast.Call, name: str) -> Expr:
    return checker.op(name, node, _flat_list(checker, node.args[0], name))


def call_method(checker: ExpressionChecker, node: ast.Call, method: ast.Attribute) -> Expr:
    if len(node.args) == 1 and (
        found := text_methods.searched(checker, node, method.attr, method.value, node.args[0])
    ):
        return found
    owner = mixed.as_label(checker.expression(method.value))
    owner = as_list(checker, node, owner) if method.attr in ("count", "index", "copy") else owner
    if method.attr in sets.SET_METHODS and len(node.args) == 1 and owner.type.role == sets.SET:
        other = sets.set_of(checker, node, _flat_list(checker, node.args[0], method.attr))
        return sets.combine(checker, sets.SET_METHODS[method.attr], node, owner, other)
    if method.attr == "isdisjoint" and len(node.args) == 1 and owner.type.role == sets.SET:
        shared = sets.combine(checker, "&", node, owner, _flat_list(checker, node.args[0], "set"))
        return checker.op("not", node, checker.truth(node, shared))
    if texts.is_text(owner) and (hasattr(str, method.attr) or not checker.is_unsettled(owner)):
        return text_methods.call(checker, node, method.attr, owner)
    if method.attr == "index" and len(node.args) == 2 and owner.type.kind == "list":
        item = checker.once(node, checker.sought(node.args[0]))
        start = checker.once(node, need_whole(checker.number_of(node.args[1]), "index"))
        skipped = checker.op("len", node, checker.sliced(node, owner, stop=start))
        found = checker.position(node, checker.sliced(node, owner, start), item)
        return checker.op("+", node, skipped, found)
    if method.attr in ("setdefault", "__setitem__") and len(node.args) == 2:
        return _set_key(checker, node, method, owner)
    if mappings.is_mapping(owner) and method.attr == "get" and len(node.args) in (1, 2):
        given = [*node.args, ast.copy_location(ast.Constant(None), node)][:2]
        return mappings.value_at(checker, node, owner, *map(checker.expression, given))
    if owner.type.role in (RECORD, MAPPING, COUNTS) and method.attr == "copy" and not node.args:
        return copied(checker, node, owner, is_deep=False)
    if owner.type.role == RECORD and method.attr == "get" and len(node.args) in (1, 2):
        key = checker.expression(node.args[0])
        return field_or(
            checker, node, owner, key, checker.reference(node.args[1]) if node.args[1:] else NONE
        )
    if owner.type.role in (COUNTS, sets.COUNTER) and method.attr in _OF_COUNTS and not node.args:
        with checker.naming({"_counts": owner}):
            return checker.expression(filled(_OF_COUNTS[method.attr], node))
    if owner.type.role == sets.COUNTER:
        return _of_counter(checker, node, method.attr, owner)
    if method.attr in ("keys", "values", "items") and not (node.args or node.keywords):
        return table_view(checker, node, owner, method.attr)
    if method.attr == "get" and len(node.args) in (1, 2) and not node.keywords:
        if owner.type.kind == "record" or (
            owner.type.key and len(node.args) == 1 and not owner.type.element.is_single
        ):
            raise NeedsReferencesError("read this by its key here, as in record[key].")
        owner = uniform(checker, need(owner, owner.type.key is not None, "get", "a table"))
        key = checker.key(owner, checker.sought(node.args[0]))
        if len(node.args) == 1 and owner.type.element != LABEL:
            raise InputError("get needs a default for this table, as in table.get(key, 0).")
        checker.labels.update([] if node.args[1:] else [NONE.value])
        default = (
            contained(checker, node.args[1])
            if node.args[1:] and owner.type.has_role
            else checker.expression(node.args[1])
            if node.args[1:]
            else NONE
        )
        return with_default(checker, node, owner, key, default)
    if method.attr == "count" and len(node.args) == 1 and not node.keywords:
        need(owner, owner.type.kind == "list", "count", "a list")
        return sets.count_of(checker, node, owner, checker.sought(node.args[0]))
    if method.attr == "index" and len(node.args) == 1 and not node.keywords:
        return checker.position(node, owner, checker.sought(node.args[0]))
    if method.attr == "copy" and not node.args and not node.keywords:
        return need(owner, not owner.type.is_single, "copy", "a list or a table")
    raise InputError(
        "write the methods as table.get(key, default), xs.count(value) and xs.index(value). "
        f"A table also has keys, values and items, and a list copy, {', '.join(MUTATORS)}."
    )


def _set_key(
    checker: ExpressionChecker, node: ast.Call, method: ast.Attribute, table: Expr
) -> Expr:
    if not mappings.is_mapping(table):
        raise will_change_keys(checker, method.value, "Give it every key, and write table[key].")
    key = checker.held(node, checker.expression(node.args[0]))
    if method.attr == "__setitem__":
        return mappings.put(checker, node, table, key, contained(checker, node.args[1]))
    value = checker.held(node, contained(checker, node.args[1]))
    return mappings.set_default(checker, node, table, key, lambda: value)


def _of_counter(checker: ExpressionChecker, node: ast.Call, method: str, counted: Expr) -> Expr:
    match method, node.args:
        case "keys" | "values", []:
            return checker.op("kinds" if method == "keys" else "copies", node, counted)
        case "get", [item, ast.Constant(0)]:
            return sets.count_of(checker, node, counted, checker.sought(item))
    raise InputError(
        "a Counter has counts[item], keys(), values(), items() and most_common(). Give it a name "
        "of its own first."
    )
