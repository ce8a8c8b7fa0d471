"""Watches the objects that the project's modules and shared fixtures reach, and says under which keys
something changed.

A key is what code must mention to get at an object: a global, a class attribute, a function that
holds it, or a fixture.
"""

from . import django, objects, places, real
from .fillings import WEAK_TABLE, Fillings, is_blank, is_librarys_filling
from .nodes import PACES, QUIET, RESTLESS, Batch, Node, difference, first_pace
from .real import address
from .units import Code, Ledger, Module, is_named_like_cache
from .values import is_submodule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, KeysView
    from typing import Any

    from .objects import Parts

__builtins__ = real.BUILTINS

_MOST_NODES = 300_000
# How many nodes a batch has, by their pace.
_BATCH = (8, 64, 64)
# Finding the keys of a changed object is dear, so those of many are found together.
_MOST_APART = 8
# How many objects are looked at often because a record has them changing: under one key, and in all.
_MOST_EXPECTED = (24, 160)
# These change only by filling caches of their own.
_SELF_KEEPING = ("typing.", "re.", "pygments.token.", *django.SELF_KEEPING)
_weakref = real.built_in("_weakref")


class State:
    def __init__(
        self, ledger: Ledger, on_cached: "Callable[[Code], None]", is_as_returned: "Callable[[Any], bool]"
    ) -> None:
        self._is_as_returned = is_as_returned
        self._ledger = ledger
        self.fillings = Fillings(ledger, on_cached)
        self._caches, self._lazy = self.fillings.caches, self.fillings.lazy
        self._nodes: dict[int, Node] = {}
        # Those of libraries, which need no second look.
        self._classes_met: dict[int, object] = {}
        self._batches = [[Batch(pace)] for pace in PACES]
        self._unsettled: set[Batch] = set()
        self._polled: set[Node] = set()
        self._new_opaque: list[Node] = []
        self._fixtures: dict[str, Node] = {}
        self._retired: list[Node] = []
        # The keys of the code that reads an attribute which keeps its first asker's answer.
        self.memo_keys: set[str] = set()
        # The modules in which each key is a name.
        self.homes: dict[str, set[Module]] = {}
        # The keys that are attributes of classes.
        self.attribute_keys: set[str] = set()
        self.class_tables: list[dict[str, Any]] = []
        # Each tells whether an object with a finaliser or a weak reference has gone, since a change freed it.
        self.dropped: list[Callable[[], object]] = []

    def add_modules(self, modules: "list[Module]") -> None:
        self._explore(
            [
                self._namespace(one, module.name, module, None)
                for module in modules
                for one in module.namespaces
            ]
        )
        self._settle()

    def expect_changes(self, keys: "set[str]") -> None:
        """A change that is found late is put down to many tests, and each of those reaches others."""
        spaces = [node for node in self._nodes.values() if node.module is not None] if keys else []
        expected: dict[Node, None] = {}
        for value in (value for node in spaces for name, value in node.parts if name in keys):
            found = [*filter(None, [self.node_of(value)])]
            for node in found:
                held = (self.node_of(part) for _, part in node.parts[: _MOST_EXPECTED[0] * 2])
                found += [it for it in held if it is not None and it not in found]
                del found[_MOST_EXPECTED[0] :]
            expected.update(dict.fromkeys(it for it in found if first_pace(it) == QUIET and it.title is None))
        for node in list(expected)[: _MOST_EXPECTED[1]]:
            self._place(node, RESTLESS)
        self._settle()

    def drop_module(self, module: Module) -> None:
        for node in [node for node in self._nodes.values() if node.module is module]:
            self._drop(node)

    def drop_unreachable(self) -> None:
        """Objects that hold each other never lose their last parent."""
        reached = {node for node in self._nodes.values() if node.title is not None}
        waiting = list(reached)
        for node in waiting:
            held = {self._nodes.get(address(value)) for _, value in node.parts}
            fresh = [child for child in held if child is not None and child not in reached]
            reached.update(fresh)
            waiting += fresh
        for node in set(self._nodes.values()) - reached:
            self._drop(node)
        self._new_opaque = [node for node in self._new_opaque if node.batch is not None]
        self._settle()

    def add_fixture(self, key: str, label: str, value: object) -> None:
        self.retire_fixture(key)
        if objects.is_atom(value) and not _is_temporary(value):
            return
        node = self._fixtures[key] = self._namespace({"value": value}, label, None, key)
        self._explore([node])
        self._settle()

    def retire_fixture(self, key: str) -> None:
        self._retired += [self._fixtures.pop(key)] if key in self._fixtures else []

    def drop_retired(self) -> None:
        while self._retired:
            self._drop(self._retired.pop())
        self._settle()

    def take_opaque(self) -> "dict[str, str]":
        """The keys, with their labels, of the objects found since whose changes cannot be seen."""
        nodes, self._new_opaque = [node for node in self._new_opaque if node.batch is not None], []
        found = self._keys(nodes, is_pollution=False)
        for node in nodes:
            names = [name for name, value in node.parts if _is_temporary(value)]
            if node.title is not None:
                found.update(self._named_keys(node, names, is_pollution=False))
        return found

    def caches(self) -> "list[tuple[Code, dict[str, str]]]":
        return [
            (code, self._keys([node], is_pollution=False)) for node, code in self._caches.items()
        ] + self._lazy.caches()

    def keys_of_cache(self, code: Code) -> "dict[str, str]":
        found = self._keys([node for node, one in self._caches.items() if one is code], is_pollution=False)
        return {**found, **{key: key for one, keys in self._lazy.caches() if one is code for key in keys}}

    def aliases(self, keys: "set[str]") -> "dict[str, set[str]]":
        """The other keys that lead to the objects of these, each with those that it stands for."""
        found: dict[str, set[str]] = {}
        spaces = [node for node in self._nodes.values() if node.module is not None] if keys else []
        for name, value in (part for node in spaces for part in node.parts if part[0] in keys):
            for alias in {*self.keys_of(value)} - keys:
                found.setdefault(alias, set()).add(f"{name}")
        return found

    def node_of(self, value: object) -> "Node | None":
        return self._nodes.get(address(value))

    def watched(self, addresses: "KeysView[int]") -> "set[int]":
        return self._nodes.keys() & addresses

    def keys_of(self, value: object) -> "tuple[str, ...]":
        node = self._nodes.get(address(value))
        return () if node is None else tuple(self._keys([node], is_pollution=False))

    def look(self, pace: int) -> "list[tuple[dict[str, str], bool]]":
        """The keys of each change since the last look, and whether it is more than a cache's filling."""
        changed = [batch for batch in self._batches[pace] if batch.has_changed()]
        polled = [node for node in self._polled if node.batch and node.batch.pace == pace]
        self._unsettled.update(changed)
        found: list[tuple[dict[str, str], bool]] = []
        starts: dict[bool, list[Node]] = {True: [], False: []}
        updates = []
        for node in {*polled, *(node for batch in changed for node in batch.nodes)}:
            parts = self._parts(node)
            has_same_values = real.are_same([part[1] for part in parts], [part[1] for part in node.parts])
            if has_same_values and [part[0] for part in parts] == [part[0] for part in node.parts]:
                continue
            for keys, is_pollution in self._changes_of(node, parts):
                found += [(keys, is_pollution)] if keys else []
                starts[is_pollution] += [] if keys else [node]
                if pace != RESTLESS:
                    self._place(node, RESTLESS)
            updates.append((node, parts))
        for is_pollution, nodes in starts.items():
            groups = [[node] for node in nodes] if len(nodes) <= _MOST_APART else [nodes]
            found += [(self._keys(group, is_pollution), is_pollution) for group in groups]
        if updates or changed:
            self._update(updates)
        return list({(frozenset(change[0]), change[1]): change for change in found if change[0]}.values())

    def _changes_of(self, node: Node, parts: "Parts") -> "list[tuple[dict[str, str], bool]]":
        """Without keys, they are those of whatever holds the node."""
        names, is_growth = difference(node, parts)
        if node.title is not None:
            names = [
                name
                for name in names
                if not _is_routine(name) and not self.fillings.is_filled(node, name, parts)
            ]
            return [(self._named_keys(node, [name], is_pollution=True), True) for name in names]
        if is_growth and not node.shape.is_installed and all(map(self._lazy.is_lazy, names)):
            readers = [keys for keys in map(self._lazy.keys_of_readers, names) if keys]
            self.memo_keys.update(*readers)
            return [(keys, True) for keys in readers]
        if is_growth and is_librarys_filling(node, names, parts):
            return []
        if names and not self.fillings.is_transparent(node, parts, names, is_growth):
            return [({}, True)]
        if None in names and not all(map(self._is_as_returned, _new_containers(node, parts))):
            # Whoever is given it may change it, even before it is first seen.
            self._new_opaque.append(node)
        if names and node not in self._caches and not node.parents & self._caches.keys():
            return [({}, False)]
        return []

    def _keys(self, starts: "list[Node]", is_pollution: bool) -> "dict[str, str]":
        found: dict[str, str] = {}
        waiting = [node for node in starts if node.title is None]
        seen = set(waiting)
        held: dict[Node, set[int]] = {}
        for node in waiting:
            if node.shape.kind == "function":
                code = self._ledger.code.get(address(objects.code_of(node.value)))
                if code is not None:
                    found[code.key] = code.key
            for parent in node.parents:
                if parent.title is not None:
                    held.setdefault(parent, set()).add(address(node.value))
                elif parent not in seen:
                    seen.add(parent)
                    waiting.append(parent)
        for parent, values in held.items():
            names = [name for name, value in parent.parts if address(value) in values]
            found.update(self._named_keys(parent, names, is_pollution))
        return found

    def _named_keys(self, node: Node, names: "Iterable[Any]", is_pollution: bool) -> "dict[str, str]":
        found = {}
        for name in names:
            if node.module is None:
                found[f"{node.key}"] = f"{node.title}"
                continue
            label = f"{node.title}.{name}"
            # The interpreter uses special names, and libraries use a class's, without a mention.
            key = node.module.key if name.startswith("__") and name.endswith("__") else name
            found[key] = label
            self.homes.setdefault(key, set()).add(node.module)
            self.attribute_keys.update((key, node.key) if node.key else ())
            if is_pollution and node.key is not None:
                found[node.key] = label
                self.homes.setdefault(node.key, set()).add(node.module)
        return found

    def _namespace(self, variables: object, title: str, module: "Module | None", key: "str | None") -> Node:
        node = self._nodes.get(address(variables)) or self._add(variables, None)
        node.title, node.module, node.key = title, module, key
        return node

    def _add(self, value: object, cache_name: "str | None") -> Node:
        node = self._nodes[address(value)] = Node(value, cache_name)
        self._place(node, first_pace(node))
        if node.shape.is_polled or node.shape.name in django.PARTS:
            self._polled.add(node)
        if node.shape.kind == "cache":
            self.fillings.note_cache(node)
        return node

    def _place(self, node: Node, pace: int) -> None:
        if node.batch is not None:
            node.batch.nodes.remove(node)
            self._unsettled.add(node.batch)
        batches = self._batches[pace]
        if len(batches[-1].nodes) >= _BATCH[pace]:
            batches.append(Batch(pace))
        node.batch = batches[-1]
        node.batch.nodes.append(node)
        self._unsettled.add(node.batch)

    def _parts(self, node: Node) -> "Parts":
        if node.shape.name == WEAK_TABLE and node in self._caches:
            # What it holds comes and goes with its keys.
            return []
        if node.shape.name == "collections.OrderedDict" and node.cache_name is None:
            # Its order is its own, and not that of the dictionary beneath.
            return [(None, one) for one in real.flatten(list(node.value.items()))]
        if node.shape.name in django.PARTS:
            return django.PARTS[node.shape.name](objects.own_variables(node.value, node.shape) or {})
        if node.title is None:
            return objects.parts(node.value, node.shape)
        if node.is_djangos_case:
            return [part for part in objects.named(node.value) if not django.is_renewed(*part)]
        return [part for part in objects.named(node.value) if not is_submodule(node.value, *part)]

    def _explore(self, waiting: "list[Node]") -> None:
        for node in waiting:
            node.parts = self._parts(node)
            waiting += self._link(node)
            if objects.is_opaque(node.value, node.shape):
                self._new_opaque.append(node)

    def _link(self, node: Node) -> "list[Node]":
        """Makes a node the parent of its parts, and returns those that are new."""
        fresh = []
        for name, value in node.parts:
            if name and node.cache_name is not None and not node.shape.is_installed:
                # The test that put the object into a cache may have filled this too.
                self._lazy.follow(name, self.fillings.property_code(node, name))
                if self._lazy.is_set_later(name, node.shape.name.rpartition(".")[2]):
                    self._new_opaque.append(node)
            if node.module is not None and node.key is None and name and name[0] == "_" and is_blank(value):
                self._lazy.is_lazy_global(name)
            elif (
                value is None
                and name
                and name[0] == "_"
                and node.title is None
                and not node.shape.is_installed
            ):
                self._lazy.is_lazy(name)
            elif node.title is not None and _is_routine(name):
                continue
            elif objects.is_atom(value):
                if _is_temporary(value):
                    self._new_opaque.append(node)
            elif address(value) in self._nodes:
                self._nodes[address(value)].parents.add(node)
            elif objects.is_class(value):
                fresh += self._class_nodes(value)
            elif not self._is_passed_over(value):
                is_cache = name is not None and is_named_like_cache(name)
                within = "" if node.shape.kind == "cache" else name if is_cache else node.cache_name
                child = self._add(value, within)
                child.parents.add(node)
                if is_cache and name is not None:
                    self.fillings.note_table(child, node, name)
                fresh += self._class_nodes(type(value))
                # Beyond the bound, an object counts as changed by whoever gets at it.
                (fresh if len(self._nodes) < _MOST_NODES else self._new_opaque).append(child)
        return fresh

    def _is_passed_over(self, value: "Any") -> bool:
        shape = objects.shape_of(value)
        if shape.kind == "cache":
            value = (objects.own_variables(value, shape) or {}).get("__wrapped__")
            return objects.is_function(value) and bool(places.package_of(value.__globals__))
        if shape.kind == "function":
            return bool(places.package_of(value.__globals__)) and objects.is_at_home(value)
        if shape.cls is tuple or shape.cls is frozenset:
            return all(objects.is_atom(one) and not _is_temporary(one) for one in value)
        is_inert = shape.kind in ("module", "sealed") or shape.cls is objects.Slot
        return (
            is_inert
            or shape.name.startswith(_SELF_KEEPING)
            or objects.is_process_wide(value)
            or _is_chance(value)
        )

    def _class_nodes(self, cls: object) -> "list[Node]":
        if address(cls) in self._classes_met or not objects.is_mutable(cls):
            return []
        if places.package_of(objects.home(cls)) and objects.is_at_home(cls):
            self._classes_met[address(cls)] = cls
        variables = objects.class_variables(cls)
        module = None if address(variables) in self._nodes else self._ledger.module_of(objects.home(cls))
        if module is None:
            return []
        title = objects.class_name(cls)
        node = self._namespace(variables, title, module, title.rpartition(".")[2])
        self.class_tables.append(variables)
        node.is_djangos_case = django.is_test_case(cls)
        return [node, *(one for base in objects.ancestry(cls)[1:] for one in self._class_nodes(base))]

    def _update(self, updates: "list[tuple[Node, Parts]]") -> None:
        orphans = []
        for node, parts in updates:
            before = {address(value) for _, value in node.parts}
            node.parts = parts
            now = {address(value) for _, value in parts}
            if now != before:
                self._explore(self._link(node))
                for child in filter(None, map(self._nodes.get, before - now)):
                    child.parents.discard(node)
                    orphans.append(child)
        for child in orphans:
            if not child.parents and child.title is None:
                self.dropped += filter(None, map(_sign_of_life, self._drop(child)))
        self._settle(is_looked_at=True)

    def _drop(self, root: Node) -> "list[Node]":
        """Lets go of what the project let go of, and returns it."""
        waiting = [root]
        for node in waiting:
            if node.batch is not None:
                del self._nodes[address(node.value)]
                node.batch.nodes.remove(node)
                self._unsettled.add(node.batch)
                self._polled.discard(node)
                node.batch = None
                for child in filter(None, (self._nodes.get(address(value)) for _, value in node.parts)):
                    child.parents.discard(node)
                    if not child.parents and child.title is None:
                        waiting.append(child)
        return waiting

    def _settle(self, is_looked_at: bool = False) -> None:
        for batch in self._unsettled:
            batch.settle(is_looked_at)
        self._unsettled.clear()


def _sign_of_life(node: Node) -> "Callable[[], object] | None":
    """For an object whose end a test can see."""
    has_finaliser = objects.class_attribute(node.shape.cls, "__del__") is not None
    if not has_finaliser and not _weakref.getweakrefcount(node.value):
        return None
    try:
        reference: Callable[[], object] = _weakref.ref(node.value)
    except TypeError:
        return lambda: None
    return reference


def _new_containers(node: Node, parts: "Parts") -> "list[Any]":
    known = {address(value) for _, value in node.parts}
    return [value for _, value in parts if type(value) in (list, dict, set) and address(value) not in known]


def _is_routine(name: "str | None") -> bool:
    """A creation counter only orders the fields of one class."""
    return f"{name}".endswith("creation_counter")


def _is_chance(value: object) -> bool:
    """The generator behind the functions of `random`, which no observer follows."""
    return value is (objects.module_variables(real.modules.get("random")) or {}).get("_inst")


def _is_temporary(value: object) -> bool:
    return type(value) is str and places.is_temporary(value)
