"""What references stand for: the records, tuples and lists that lie inside other values.

A reference is a label, and each part of its referent is a constant or a variable of its own.
So `party[i].hp` chooses among `party_0_hp`, `party_1_hp` and so on, two names can share one
record as in Python, and the back ends see only labels and flat lists.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

from oddsmith.errors import InputError
from oddsmith.ir.nodes import Const, Expr
from oddsmith.ir.types import Table, Type, Value, show

RECORD, TUPLE, ROW = "record", "tuple", "row"
"""The roles of references. A tuple's items differ in kind. A row is a list."""

MAPPING, COUNTS = "table", "table of counts"  # these gain keys; the second has 0 for any other
MIXED = "number or label"  # no reference, but a label that may stand for a number
EITHER = Type("label", role=MIXED)
ITEMS = ""  # the key of a row's one part


class NeedsReferencesError(InputError):
    """The rules are checked again with references, which can hold this."""


def reference_to(label: str, role: str) -> Const:
    return Const(Type("label", role=role), label)


def is_reference(expr: Expr) -> bool:
    return expr.type.is_single and expr.type.role not in ("", MIXED)


@dataclass
class Referent:
    role: str
    keys: tuple[Value, ...]
    constants: dict[Value, Const]  # of a part that is a variable, its first value if it is known
    variables: dict[Value, str] = field(default_factory=dict)
    is_interned: bool = False  # it never changes, and stands for all that are equal to it
    is_param: bool = False
    is_arena: bool = False  # it stands for any number of them: see `arenas`
    factory: str = ""  # of a defaultdict


@dataclass
class Needs:
    """What a check has learnt too late. The rules are checked afresh whenever this grows."""

    changed: set[str] = field(default_factory=set)  # the contents that cannot be interned
    boxed: set[tuple[str, str]] = field(default_factory=set)  # by function, names that refer
    unrolled: set[tuple[object, ...]] = field(default_factory=set)  # loops, by their places
    rekeyed: set[str] = field(default_factory=set)  # the names of tables that gain or lose keys
    mixed_keys: set[str] = field(default_factory=set)  # those with numbers and labels as keys
    rolled: set[tuple[object, ...]] = field(default_factory=set)  # loops that must stay loops
    many: set[tuple[object, ...]] = field(default_factory=set)  # the places that need an arena
    unrolls: bool = True

    def __len__(self) -> int:
        return sum(len(found) for found in vars(self).values() if isinstance(found, set))

    def is_unrolled(self, loop: tuple[object, ...]) -> bool:
        return loop in self.unrolled and self.can_unroll(loop)

    def can_unroll(self, loop: tuple[object, ...]) -> bool:
        return self.unrolls and loop not in self.rolled


class Heap:
    """The referents of one game, which are kept from one pass to the next."""

    def __init__(self, needs: Needs, names: Iterable[str]) -> None:
        self.needs = needs
        self.referents: dict[str, Referent] = {}
        self.contents: dict[str, str] = {}  # of the interned referents
        self.state: set[str] = set()  # the variables of those that outlast setup
        self._names = set(names)
        self._interned: dict[object, str] = {}
        self._arenas: dict[object, str] = {}
        self.restart()

    def restart(self) -> None:
        self.path: tuple[object, ...] = ("record",)  # where the value being checked will be put
        self.made: list[tuple[str, tuple[object, ...]]] = []  # each label, with its place
        self.passes: dict[str, list[tuple[object, ...]]] = {}  # the unrolled loops that made each
        self.taken: dict[str, object] = {}  # labels in use, with the names that they were made for
        self.params: dict[str, Expr] = {}
        self.loops: list[tuple[object, ...]] = []  # the open ones that are not unrolled
        self.unrolling: list[tuple[object, ...]] = []  # and those that are

    @contextmanager
    def under(self, *path: object) -> Iterator[None]:
        outer, self.path = self.path, path
        try:
            yield
        finally:
            self.path = outer

    def pool(self, labels: Iterable[str]) -> None:
        """Give an arena, in the next check, to the places that made these."""
        places = dict(self.made)
        for label in places.keys() & labels:
            self.needs.many.add(places[label])
            self.needs.rolled.update(self.passes[label])

    def release(self, name: str) -> None:
        """Let a new value for the name use the labels, and so the columns, of its last."""
        if not self.unrolling:
            self.taken = {label: owner for label, owner in self.taken.items() if owner != name}

    def intern(self, role: str, parts: dict[Value, Const]) -> Const:
        identity = role, tuple(parts.items())
        if identity not in self._interned:
            label = content = content_of(role, parts)
            if "name" in parts and parts["name"].value not in (*self.referents, *self._names):
                label = str(parts["name"].value)
            while label in self.referents or label in ("", "None"):
                label += "'"
            self._interned[identity], self.contents[label] = label, content
            self.referents[label] = Referent(role, tuple(parts), parts, is_interned=True)
        return reference_to(self._interned[identity], role)

    def label_for(self, role: str, keys: tuple[Value, ...]) -> str:
        """A label that names where the referent is first put."""
        label = stem = "_".join(map(str, self.path))
        number = 0
        while label in self.taken or (
            (known := self.referents.get(label))
            and (known.is_interned or (known.role, known.keys) != (role, keys))
        ):
            number += 1
            label = f"{stem}_{number}"
        self.taken[label] = self.path[0]
        return label

    def arena_for(self, role: str, keys: tuple[Value, ...], place: object) -> str:
        """The first label of an arena. Records of one shape share one, if they go to one name."""
        path = [str(step) for step in self.path if not isinstance(step, int)]
        identity = role, keys, *path, *([] if role == RECORD else [place])
        if identity not in self._arenas:
            stem = "_".join(path).replace("#", "_")
            stems = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
            labels = (f"{stem}#0" for stem in stems)
            self._arenas[identity] = next(x for x in labels if x not in self.referents)
        return self._arenas[identity]

    def variable_for(self, label: str, key: Value) -> str:
        name = f"{label}_{'items' if key == ITEMS and label in self._names else key}"
        name = name.removesuffix("_") if key == ITEMS else name
        while name in self._names:
            name += "_"
        self._names.add(name)
        return name


def content_of(role: str, parts: dict[Value, Const]) -> str:
    values = Table((key, part.value) for key, part in parts.items())
    return show(values[ITEMS] if role == ROW else (*values.values(),) if role == TUPLE else values)
