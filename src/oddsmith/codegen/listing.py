"""Shows the low-level form as text for people to read."""

from collections.abc import Iterator
from typing import assert_never

from oddsmith.codegen import form as f
from oddsmith.codegen.form import name_of


def listing(form: f.Form) -> str:
    lines = list(_section("variables", form.variables))
    lines += _section("setup", form.setup)
    for title, computed in (("repeat", form.repeat), ("until", form.until)):
        if computed is not None:
            lines += [*_section(title, computed.block), f"  yield {name_of(computed.value)}"]
    if form.turn is not None:
        lines += _section("turn", form.turn)
    state = (
        name_of(part) if isinstance(part, f.Cell) else f"b{part.buffer}[:{part.length.name}]"
        for part in form.state
    )
    return "\n".join([*lines, f"state: {', '.join(state)}"])


def _section(header: str, block: f.Block) -> Iterator[str]:
    yield f"{header}:"
    yield from (f"  {line}" for statement in block for line in _lines(statement))


def _typed(value: f.Value) -> str:
    return f"{name_of(value)}: {'uniform ' if value.is_uniform else ''}{value.kind.value}"


def _call(name: str, *args: f.Value) -> str:
    return f"{name}({', '.join(map(name_of, args))})"


def _site(site: f.Site) -> str:
    return f"[{site.cause.value}{f', line {site.place.line}' if site.place else ''}]"


def _lines(statement: f.Statement) -> Iterator[str]:
    match statement:
        case f.Let(targets, primitive, args):
            yield f"{', '.join(map(_typed, targets))} = {_call(primitive.name, *args)}"
        case f.Declare(cell, value):
            yield f"cell {_typed(cell)} = {name_of(value)}"
        case f.Set(cell, value):
            yield f"{name_of(cell)} = {name_of(value)}"
        case f.Most(target, count):
            yield f"{_typed(target)} = {_call('most', count)}"
        case f.Reserve(length):
            yield f"reserve {name_of(length)}"
        case f.Load(target, buffer, index):
            yield f"{_typed(target)} = b{buffer}[{name_of(index)}]"
        case f.Store(buffer, index, value):
            yield f"b{buffer}[{name_of(index)}] = {name_of(value)}"
        case f.Sort(buffer, length):
            yield f"sort b{buffer}[:{name_of(length)}]"
        case f.Below(target, n):
            yield f"{_typed(target)} = draw {_call('below', n)}"
        case f.Word(target):
            yield f"{_typed(target)} = draw word"
        case f.Chance(target, numerator, denominator):
            yield f"{_typed(target)} = draw {_call('chance', numerator, denominator)}"
        case f.FixedChance(target, _, threshold, kept):
            yield f"{_typed(target)} = draw {_call('fixed_chance', threshold, kept)}"
        case f.BailOut(condition, site):
            yield f"bail out if {name_of(condition)} {_site(site)}"
        case f.CheckSize(value, site):
            yield f"check size of {name_of(value)} {_site(site)}"
        case f.If(condition, body, otherwise, merges):
            yield from _section(f"if {name_of(condition)}", body)
            if otherwise:
                yield from _section("else", otherwise)
            yield from (f"{_typed(m.target)} = {_call('merge', m.yes, m.no)}" for m in merges)
        case f.Repeat(index, count, body):
            yield from _section(f"repeat {name_of(index)} below {name_of(count)}", body)
        case f.Loop(index, first, body, again, site):
            yield from _section(f"loop {name_of(index)} if {name_of(first)} {_site(site)}", body)
            yield f"  again if {name_of(again)}"
        case f.Scope(label, body):
            yield from _section(f"scope {label}", body)
        case f.Leave(label):
            yield f"leave {label}"
        case _:
            assert_never(statement)
