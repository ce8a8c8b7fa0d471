"""Knows the project's caches, and tells their filling from a change that another test could feel."""

from . import objects, real, tables
from .lazy import LazyAttributes
from .nodes import Node, is_lazy
from .real import address
from .units import Code, Ledger, Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .objects import Parts

__builtins__ = real.BUILTINS

WEAK_TABLE = "weakref.WeakKeyDictionary"


class Fillings:
    def __init__(self, ledger: Ledger, on_cached: "Callable[[Code], None]") -> None:
        self._ledger = ledger
        self._on_cached = on_cached
        # Each cache with the function that fills it.
        self.caches: dict[Node, Code] = {}
        self.lazy = LazyAttributes(self._users_of, on_cached)
        self._users: dict[str, list[Code]] = {}
        self._code_known = 0
        # The table that each function keeps to itself.
        self._tables: dict[Unit | None, list[Node]] = {}

    def note_cache(self, node: Node) -> None:
        wrapped = (objects.own_variables(node.value, node.shape) or {}).get("__wrapped__")
        is_function = type(wrapped) is objects.Function
        code = self._ledger.code.get(address(objects.code_of(wrapped))) if is_function else None
        if code is not None:
            self.caches[node] = code
            code.is_keyed_by_arguments = True
            self._on_cached(code)

    def note_table(self, node: Node, parent: Node, name: str) -> None:
        """A function that fills a table of its own is followed like a cached one."""
        if parent.shape.kind == "function":
            users = [*filter(None, [self._ledger.code.get(address(objects.code_of(parent.value)))])]
        else:
            users = self._fillers_of(name) if parent.title is not None else []
        is_table = objects.class_attribute(node.shape.cls, "__setitem__") is not None
        is_table &= node.shape.kind in ("mapping", "instance")
        if is_table and len(users) == 1 and tables.is_memo(users[0]):
            self.caches[node] = users[0]
            self._on_cached(users[0])
            self._tables.setdefault(users[0].kept, []).append(node)

    def is_keyed_by_object(self, kept: Unit) -> bool:
        return any(node.shape.name == WEAK_TABLE for node in self._tables.get(kept, ()))

    def newest_entries(self, kept: Unit) -> "list[object] | None":
        """For a function that fills plain tables, something that changes when it adds an entry."""
        own = [node.value for node in self._tables.get(kept, ())]
        if not own or any(type(table) is not dict for table in own):
            return None
        return [part for table in own for part in next(reversed(table.items()), (None, None))]

    def is_filled(self, node: Node, name: str, parts: "Parts") -> bool:
        """Whether a global has got the constant that its one user computes on first use."""
        before, now = dict(node.parts).get(name), dict(parts).get(name)
        return is_blank(before) and objects.is_atom(now) and self.lazy.is_lazy_global(name)

    def is_transparent(self, node: Node, parts: "Parts", names: "list[Any]", is_growth: bool) -> bool:
        owner = next((one for one in (node, *node.parents) if one.shape.kind == "cache"), None)
        if self._is_part_of_table(node):
            return True
        if owner is not None:
            # A cached function without parameters makes a singleton, which its callers may change.
            code = self.caches.get(owner)
            is_singleton = code is not None and not code.raw.co_argcount and not code.raw.co_flags & 12
            known = {address(value) for _, value in node.parts}
            fresh = [value for _, value in parts if address(value) not in known]
            return not is_singleton or all(objects.is_atom(one) or type(one) is tuple for one in fresh)
        if not is_growth:
            return False
        if all(name is not None and is_lazy(node, name) for name in names):
            return True
        if not node.cache_name:
            return node.cache_name is not None and all(name and name.startswith("_") for name in names)
        # Only a function that has its table to itself can be relied on to hide it.
        fillers = self._fillers_of(node.cache_name) if node.shape.kind == "mapping" else None
        return fillers is not None and len(fillers) <= 1 and all(map(tables.is_memo, fillers))

    def property_code(self, node: Node, name: str) -> "Code | None":
        member = objects.class_attribute(node.shape.cls, name)
        shape = objects.shape_of(member)
        held = (objects.own_variables(member, shape) or {}) if shape.name.endswith("cached_property") else {}
        function = next(filter(objects.is_function, held.values()), None)
        return None if function is None else self._ledger.code.get(address(objects.code_of(function)))

    def _is_part_of_table(self, node: Node) -> bool:
        """Whether it is an object that one function uses as its table, or one of that object's own."""
        return any(one in self.caches and one.shape.kind == "instance" for one in (node, *node.parents))

    def _fillers_of(self, name: str) -> "list[Code]":
        return [code for code in self._users_of(name) if not tables.only_clears(code, name)]

    def _users_of(self, name: str) -> "list[Code]":
        if self._code_known != len(self._ledger.code):
            fresh = list(self._ledger.code.values())[self._code_known :]
            self._code_known += len(fresh)
            for code in (one for one in fresh if one.is_function):
                for word in code.raw.co_names:
                    self._users.setdefault(word, []).append(code)
        return self._users.get(name, [])


def is_blank(value: object) -> bool:
    return value is None or (type(value) is str and not value)


def is_librarys_filling(node: Node, names: "list[Any]", parts: "Parts") -> bool:
    """A library's object has set a private attribute for the first time, or a key to an empty default.

    A thread's own variables lie two levels below their `threading.local`.
    """
    is_default = node.shape.name == "collections.defaultdict" and all(
        it.shape.is_installed for it in node.parents
    )
    if is_default or any(
        one.shape.name == "_thread._local" for it in node.parents for one in (it, *it.parents)
    ):
        added = [value for _, value in parts[len(node.parts) + 1 :: 2]]
        return node.shape.kind == "mapping" and all(type(it) in (set, list, dict) and not it for it in added)
    is_private = all(name is not None and name[0] == "_" for name in names)
    return is_private and node.shape.is_installed and node.shape.name.partition(".")[0] != "unittest"
