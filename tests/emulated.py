"""Runs a kernel's printed source as plain Python, so that tests need not wait for Numba.

This checks the lowering, the printers and the routines. The instructions are written again here
from their definitions: a vector is a list of words, and a mask is a list of 0 and 1.
"""

import ast
import ctypes
import math
import operator
from types import FunctionType, SimpleNamespace

import numpy as np

from oddsmith.codegen import WIDTH
from oddsmith.codegen.form import REAL_FUNCTIONS
from oddsmith.codegen.runtime import compaction, routines, twister
from oddsmith.ir.floats import FLOATS, bits_of, real_of
from oddsmith.ir.reals import unit

ALL_BITS = 2**64 - 1


def signed(number):
    return ((number + 2**63) & ALL_BITS) - 2**63


def lanes(value):
    return value if type(value) is list else [value] * WIDTH


def by_lane(function):
    def instruction(*args):
        if list in map(type, args):
            return list(map(function, *map(lanes, args)))
        return function(*args)

    return instruction


def at(address, offset):
    return ctypes.c_int64.from_address(address + 8 * offset)


def load(address, offset):
    return [at(address, offset + lane).value for lane in range(WIDTH)]


def poke(address, offset, value):
    for lane, word in enumerate(value if type(value) is list else [value]):
        at(address, offset + lane).value = word


def scatter(address, offsets, values):
    for offset, word in zip(lanes(offsets), lanes(values), strict=True):
        at(address, offset).value = word


def comparison(test):
    return lambda a, b: int(test(a, b))


BY_LANE = {
    "word": lambda a: a,
    "flag": lambda a: int(a != 0),
    "as_wide_as": lambda width, a: a,
    "never": lambda width: 0,
    "add": lambda a, b: signed(a + b),
    "sub": lambda a, b: signed(a - b),
    "mul": lambda a, b: signed(a * b),
    "truncating_divide": lambda a, b: abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1),
    "high_word": lambda a, b: signed((a & ALL_BITS) * (b & ALL_BITS) >> 64),
    "signed_high_word": lambda a, b: a * b >> 64,
    "scale": lambda a, n: (a & ALL_BITS) * (n % 2**32) >> 64,
    "bit_and": operator.and_,
    "bit_or": operator.or_,
    "xor": operator.xor,
    "shift_left": lambda a, n: signed(a << n),
    "shift_right": lambda a, n: signed((a & ALL_BITS) >> n),
    "rotate_left": lambda a, n: signed(a << n | (a & ALL_BITS) >> (64 - n)),
    "least": min,
    "greatest": max,
    "lowest_bit": lambda a: (a & -a).bit_length() - 1,
    "leading_zeros": lambda a: 64 - (a & ALL_BITS).bit_length(),
    **{name: comparison(getattr(operator, name)) for name in ("eq", "ne", "lt", "le", "gt", "ge")},
    "below": lambda a, b: int(a & ALL_BITS < b & ALL_BITS),
    "both": lambda a, b: 1 if a and b else 0,
    "either": lambda a, b: 1 if a or b else 0,
    "unless": lambda a, b: 1 if a and not b else 0,
    "select": lambda test, a, b: a if test else b,
    "select_flag": lambda test, a, b: int((a if test else b) != 0),
    "keep": lambda test, a: a if test else 0,
    "first_status": lambda status, stops, new: status or (new if stops else 0),
    "peek": lambda address, offset: at(address, offset).value,
    "fetch": lambda address, a, b: at(address, a + b).value,
}
INSTRUCTIONS = SimpleNamespace(
    **{name: by_lane(function) for name, function in BY_LANE.items()},
    align_stack=lambda: None,
    lanes=lanes,
    mask=lambda a: [int(word != 0) for word in lanes(a)],
    offset_by_lane=lambda a: [word + lane for lane, word in enumerate(lanes(a))],
    most=lambda a: max(lanes(a)),
    some=lambda a: any(lanes(a)),
    how_many=lambda a: sum(map(bool, lanes(a))),
    packed=lambda a: sum(bool(word) << lane for lane, word in enumerate(lanes(a))),
    load=load,
    load_as=lambda width, *where: load(*where) if type(width) is list else at(*where).value,
    poke=poke,
    store=lambda address, offset, a: poke(address, offset, lanes(a)),
    scatter=scatter,
)


def on_reals(function):
    """Lanes that a trial does not reach may hold anything, so any failure gives NaN."""

    def instruction(*words):
        try:
            return bits_of(function.compute(FLOATS, *map(real_of, words)))
        except (ArithmeticError, ValueError):
            return bits_of(math.nan)

    return instruction


BY_REAL_LANE = {name: on_reals(function) for name, function in REAL_FUNCTIONS.items()} | {
    "real_of_whole": lambda a: bits_of(float(a)),
    "whole_of_real": lambda a: int(real_of(a)) if abs(real_of(a)) < 2**62 else 0,
    "unit": lambda a: bits_of(unit(a & ALL_BITS)),
    "threshold": lambda a: signed(math.ceil(real_of(a) * 2**64)) if 0 <= real_of(a) < 1 else 1,
    "real_lt": lambda a, b: int(real_of(a) < real_of(b)),
    "real_le": lambda a, b: int(real_of(a) <= real_of(b)),
    "real_within": lambda a, b: int(abs(real_of(a)) < real_of(b)),
}
REALS = SimpleNamespace(**{name: by_lane(function) for name, function in BY_REAL_LANE.items()})


def start_one(keys, trial):
    philox = np.random.Philox(key=at(keys, 0).value & ALL_BITS, counter=trial)
    return list(map(signed, philox.random_raw(3).tolist()))


def start(keys, ring, first, index):
    trials = [start_one(keys, first + index + lane) for lane in range(WIDTH)]
    return list(map(list, zip(*trials, strict=True)))


def uncompiled(module):
    names = vars(module) | {"v": INSTRUCTIONS}
    for name, value in vars(module).items():
        if hasattr(value, "py_func"):
            names[name] = FunctionType(value.py_func.__code__, names)
    return SimpleNamespace(**names)


def emulated(text):
    """Stands in for `compiler.compiled`."""
    names = {
        "v": INSTRUCTIONS,
        "philox": SimpleNamespace(
            prepare=lambda *_: None, advance=lambda *_: None, start=start, start_one=start_one
        ),
        "compaction": uncompiled(compaction),
        "reals": REALS,
        "routines": uncompiled(routines),
        "twister": uncompiled(twister),
    }
    functions = [node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef)]
    exec(compile(ast.Module(functions, []), "<kernel>", "exec"), names)
    return names["play"]
