"""The watched objects, and how each differs from when it was last seen."""

from . import objects, real
from .real import address
from .units import Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .objects import Parts

__builtins__ = real.BUILTINS


# How likely a node is to change: it has before; it is data; it is a function, a constant or a large table.
RESTLESS, QUIET, SETTLED = PACES = range(3)
_LARGE = 200
_LASTING = ("function", "built-in", "path", "moment")
_LASTING_NAMES = tuple(f"builtins.{name}" for name in ("tuple", "property", "classmethod", "staticmethod"))


def first_pace(node: "Node") -> int:
    kind, value = node.shape.kind, node.value
    is_large = type(value) in (dict, list, set) and len(value) > _LARGE
    return SETTLED if is_large or kind in _LASTING or node.shape.name in _LASTING_NAMES else QUIET


class Node:
    __slots__ = (
        "batch",
        "cache_name",
        "is_djangos_case",
        "key",
        "module",
        "parents",
        "parts",
        "shape",
        "title",
        "value",
    )

    def __init__(self, value: object, cache_name: "str | None") -> None:
        self.value: Any = value
        self.shape = objects.shape_of(value)
        self.parts: Parts = []
        self.parents: set[Node] = set()
        self.batch: Batch | None = None
        # The name of the cache within which it was found; empty for an `lru_cache`.
        self.cache_name = cache_name
        # For the variables of a module, a class or a fixture: whose they are.
        self.title: str | None = None
        self.key: str | None = None
        self.module: Module | None = None
        self.is_djangos_case = False


class Batch:
    """Nodes that are compared at once, at the collector's speed."""

    def __init__(self, pace: int) -> None:
        self.nodes: list[Node] = []
        self._held: list[Any] = []
        self._mappings: list[Any] = []
        self._seen: list[Any] = []
        self._is_suspect = False
        self.pace = pace

    def settle(self, is_looked_at: bool) -> None:
        # A change that no look has seen yet must outlast the coming and going of other nodes.
        self._is_suspect = not is_looked_at and self.has_changed()
        self._held = [node.value for node in self.nodes]
        for node in self.nodes:
            self._held.append(objects.own_variables(node.value, node.shape))
            if node.shape.kind == "function":
                self._held += node.value.__closure__ or ()
        # The collector passes over keys that are strings.
        self._mappings = [held for held in self._held if type(held) is dict]
        self._seen = self._view()

    def _view(self) -> "list[Any]":
        return [*real.referents(*self._held), *real.flatten(self._mappings)]

    def has_changed(self) -> bool:
        try:
            return self._is_suspect or not real.are_same(self._view(), self._seen)
        except RuntimeError:
            return True


def is_lazy(node: Node, name: str) -> bool:
    """Whether an attribute is one that its object computes on first use."""
    members = (objects.class_variables(cls).get(name) for cls in objects.ancestry(node.shape.cls))
    return name == "_hash" or any(objects.shape_of(one).name.endswith("cached_property") for one in members)


def are_alike(this: object, that: object) -> bool:
    return this is that or (type(this) is type(that) and objects.is_atom(this) and this == that)


def difference(node: Node, parts: "Parts") -> "tuple[list[Any], bool]":
    """The names of the parts that differ, with `None` for the unnamed, and whether none was replaced."""
    before, now = dict(node.parts), dict(parts)
    absent = object()
    names: list[Any] = [
        name
        for name in before.keys() | now.keys()
        if name is not None and not are_alike(before.get(name, absent), now.get(name, absent))
    ]
    is_growth = all(before.get(name) is None for name in names)
    old, new = ([value for name, value in one if name is None] for one in (node.parts, parts))
    is_prefix = len(old) <= len(new) and all(map(are_alike, old, new))
    if (not is_prefix or len(old) != len(new)) and not _is_reordered(node, old, new):
        names.append(None)
        is_growth = is_growth and is_prefix
    return names, is_growth


def _is_reordered(node: Node, old: "list[Any]", new: "list[Any]") -> bool:
    """Taking a key out and putting it back, as a patch does, leaves nothing behind."""
    if len(old) != len(new) or node.shape.name not in ("builtins.dict", "builtins.set"):
        return False
    this, that = ([repr(one) if type(one) is str else address(one) for one in both] for both in (old, new))
    if node.shape.kind == "set":
        return set(this) == set(that)
    return set(zip(this[::2], this[1::2])) == set(zip(that[::2], that[1::2]))
