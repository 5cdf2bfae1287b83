"""A `cached_property` with no lock, as Python has from 3.12 on.

In 3.11 each one holds a lock for all its instances. Two threads that walk a tree of nodes take
those locks in different orders, and then wait for each other for ever.
"""

import functools
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from functools import cached_property as cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            return instance.__dict__.setdefault(self.attrname, self.func(instance))
