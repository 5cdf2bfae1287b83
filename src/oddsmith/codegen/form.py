"""The low-level form: what one trial does, as typed machine words and structured statements.

It has no lists, fractions or tables, no masks and no random generator. Two promises let a back end
run a statement for trials that do not reach it, as `simd` does:

- A primitive has no effect and cannot trap, whatever its arguments.
- Every index and count is safe to use, even in a trial that has bailed out.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

from oddsmith.codegen.constants import Slot
from oddsmith.errors import Place
from oddsmith.ir.nodes import Expr
from oddsmith.ir.reals import FUNCTIONS, INVERTED_LAWS

FULL_BITS = 62


class Kind(Enum):
    """A flag counts as the word 0 or 1, and a word counts as true unless it is 0."""

    WORD = "word"
    FLAG = "flag"


@dataclass(frozen=True)
class Literal:
    number: int
    kind: Kind = Kind.WORD
    is_uniform = True

    @property
    def bits(self) -> int:
        return self.number.bit_length()


@dataclass(frozen=True)
class Input:
    """An argument of the kernel, or the word of a slot among the constants."""

    name: str
    kind = Kind.WORD
    bits = FULL_BITS
    is_uniform = True


@dataclass(frozen=True)
class Temporary:
    """A value that one statement defines."""

    number: int
    kind: Kind
    bits: int  # its size is at most 2**bits
    is_uniform: bool  # whether it is the same in all trials that are played side by side


@dataclass(frozen=True)
class Cell:
    """A value that `Set` can change."""

    number: int
    kind: Kind
    is_state: bool = False  # whether it lasts from turn to turn, and into the outcome
    is_uniform = False

    @property
    def bits(self) -> int:
        return 1 if self.kind is Kind.FLAG else FULL_BITS


Value: TypeAlias = Literal | Input | Temporary | Cell

ZERO, ONE = Literal(0), Literal(1)
FALSE, TRUE = Literal(0, Kind.FLAG), Literal(1, Kind.FLAG)
TURNS = Cell(0, Kind.WORD, is_state=True)
CONSTANTS, CAPACITY, LIST_LIMIT = Input("constants"), Input("capacity"), Input("list_limit")


@dataclass(frozen=True)
class Primitive:
    """A function of `runtime.instructions` (as `v`), `runtime.routines` or `runtime.reals`."""

    name: str
    results: tuple[Kind, ...]
    module: str

    @property
    def is_routine(self) -> bool:
        return self.module == "routines"


def real_name(name: str) -> str:
    """The primitive for one of the functions or laws of `ir/reals.py`."""
    signs = {"+": "add", "-": "sub", "*": "mul", "/": "div", "//": "floor_div", "%": "mod"}
    return f"real_{(signs | {'real**': 'power'}).get(name, name)}"


REAL_FUNCTIONS = {real_name(name): each for name, each in (FUNCTIONS | INVERTED_LAWS).items()}

PRIMITIVES = {
    name: Primitive(name, results, module)
    for names, results, module in (
        ("add sub mul least greatest select fetch", (Kind.WORD,), "v"),
        ("bit_and bit_or xor shift_left shift_right", (Kind.WORD,), "v"),
        ("gcd", (Kind.WORD,), "routines"),
        ("eq ne lt le gt ge below both either unless select_flag", (Kind.FLAG,), "v"),
        ("divide reduced", (Kind.WORD, Kind.WORD), "routines"),
        (
            "times power comb factorial",
            (Kind.WORD, Kind.FLAG),
            "routines",
        ),  # the flag says it failed
        (" ".join(REAL_FUNCTIONS), (Kind.WORD,), "reals"),
        ("real_of_whole whole_of_real unit threshold", (Kind.WORD,), "reals"),
        ("real_lt real_le real_within", (Kind.FLAG,), "reals"),
    )
    for name in names.split()
}


class Cause(Enum):
    """Why a trial stops at a site."""

    LOOP_LIMIT = "loop limit"  # certainly an error, so the interpreter need not play the trial
    INVALID = "invalid"  # nearly always an error, which the interpreter will put in words
    LARGE_NUMBER = "large number"
    CONSTANT = "constant"
    LONG_LIST = "long list"
    FRACTION_LIST = "fraction list"
    LONG_FRACTION = "long fraction"
    MIXED_ROWS = "mixed rows"


@dataclass(frozen=True)
class Site:
    """A point in the form at which a trial can stop early."""

    number: int
    cause: Cause
    place: Place | None


@dataclass(frozen=True)
class Let:
    targets: tuple[Temporary, ...]
    primitive: Primitive
    args: tuple[Value, ...]


@dataclass(frozen=True)
class Declare:
    """Starts a cell, which is used only in the rest of the block."""

    cell: Cell
    value: Value


@dataclass(frozen=True)
class Set:
    cell: Cell
    value: Value


@dataclass(frozen=True)
class Most:
    """A uniform bound of a count: its largest value in the trials that are here."""

    target: Temporary
    count: Value


@dataclass(frozen=True)
class Reserve:
    """Starts the batch again with larger buffers, unless the uniform length is below CAPACITY."""

    length: Value


@dataclass(frozen=True)
class Load:
    """Reads a word of a buffer. Each trial has CAPACITY words of each."""

    target: Temporary
    buffer: int
    index: Value


@dataclass(frozen=True)
class Store:
    buffer: int
    index: Value
    value: Value
    overwrites: bool  # whether a trial that is not here may still need the word at this index


@dataclass(frozen=True)
class Sort:
    """Puts a uniform number of a buffer's words in rising order."""

    buffer: int
    length: Value


@dataclass(frozen=True)
class Below:
    """Draws one of 0 to n - 1, all equally likely."""

    target: Temporary
    n: Value
    is_small: bool  # whether n is below 2**32


@dataclass(frozen=True)
class Word:
    """Draws a whole word of the stream."""

    target: Temporary


@dataclass(frozen=True)
class Chance:
    """Draws a flag that holds with the chance numerator / denominator."""

    target: Temporary
    numerator: Value
    denominator: Value


@dataclass(frozen=True)
class FixedChance:
    """Draws a flag whose chance is fixed or real. `constants.Layout` explains the two words."""

    target: Temporary
    chance: Expr
    threshold: Value
    kept: Value


@dataclass(frozen=True)
class BailOut:
    """Leaves the trial to the interpreter if the flag holds. A back end may stop later."""

    condition: Value
    site: Site


@dataclass(frozen=True)
class CheckSize:
    """Bails out unless the value lies from -ROOM up to ROOM."""

    value: Value
    site: Site


@dataclass(frozen=True)
class Merge:
    """A result of an `If`: one value after its body, and another after its other block."""

    target: Temporary
    yes: Value
    no: Value


@dataclass(frozen=True)
class If:
    condition: Value
    body: "Block"
    otherwise: "Block"
    merges: tuple[Merge, ...]
    place: Place | None


@dataclass(frozen=True)
class Repeat:
    """Runs the body a uniform number of times. No `Leave` jumps out of it."""

    index: Temporary
    count: Value
    body: "Block"
    place: Place | None


@dataclass(frozen=True)
class Loop:
    """Runs the body if `first` holds, and then while `again` does. Each pass is a loop step."""

    index: Temporary
    first: Value
    body: "Block"
    again: Value
    site: Site


@dataclass(frozen=True)
class Scope:
    label: int
    body: "Block"


@dataclass(frozen=True)
class Leave:
    """Jumps to the end of the scope with this label."""

    label: int


Draw: TypeAlias = Below | Word | Chance | FixedChance
Memory: TypeAlias = Reserve | Load | Store | Sort
Control: TypeAlias = If | Repeat | Loop | Scope | Leave
Statement: TypeAlias = Let | Declare | Set | Most | Memory | Draw | BailOut | CheckSize | Control
Block: TypeAlias = tuple[Statement, ...]


@dataclass(frozen=True)
class Computed:
    """A value, and the statements that give it."""

    block: Block
    value: Value


@dataclass(frozen=True)
class ListColumns:
    buffer: int
    length: Input  # data, so that a sweep over the length compiles once
    count: int  # the same length, which is never printed
    padding: tuple[Value, Value] | None = None  # where its items end, and the word that follows


@dataclass(frozen=True, eq=False)
class Form:
    """A whole game. The back end adds the loops over trials and turns, and counts TURNS."""

    variables: Block
    setup: Block
    repeat: Computed | None  # uniform
    until: Computed | None
    turn: Block | None
    state: tuple[Cell | ListColumns, ...]
    slots: dict[Slot, Input]
    sites: tuple[Site, ...]
    buffers: int
    safe_turns: int  # in a longer game, the sums that go unchecked could overflow


def exits(block: Block) -> set[int]:
    """The labels of the scopes outside the block that it can jump to."""
    return {label for statement in block for label in _exits_of(statement)}


def _exits_of(statement: Statement) -> Iterator[int]:
    if isinstance(statement, Leave):
        yield statement.label
    elif isinstance(statement, If):
        yield from exits(statement.body + statement.otherwise)
    elif isinstance(statement, Loop):
        yield from exits(statement.body)
    elif isinstance(statement, Scope):
        yield from exits(statement.body) - {statement.label}


def name_of(value: Value) -> str:
    if isinstance(value, Literal):
        return str(value.number)
    if isinstance(value, Input):
        return value.name
    if value == TURNS:
        return "turns"
    return f"{'x' if isinstance(value, Cell) else 't'}{value.number}"
