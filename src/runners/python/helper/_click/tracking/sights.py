"""Finds the caches that were filled during a patch, which the filling outlasts.

What a function can read is noted as it returns. If that is otherwise once the test or a fixture has ended,
it was patched.
"""

from . import objects, places, real
from .nodes import are_alike
from .real import address
from .state import State
from .units import Code, Ledger, Module, Shared, Test, Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

_MOST_OBJECTS, _MOST_PARTS, _MOST_VIEWS = 64, 400, 64
_STREAMS = ("stdin", "stdout", "stderr")
_subclasses_of = vars(type)["__subclasses__"]
_get = dict.get


class Sight:
    """The variables that a unit's code names, and the objects that these lead to."""

    def __init__(self, unit: Unit, state: State) -> None:
        self._code, self._variables, self._has_files = unit.code, unit.variables, bool(unit.segments)
        self._state = state
        self._mentions: set[str] = set().union(*(code.mentions for code in unit.code))
        self._mentions.difference_update([name for name in self._mentions if objects.is_bookkeeping(name)])
        if state.is_keyed_by_object(unit):
            # Another stream has an entry of its own.
            self._mentions.difference_update(_STREAMS)
        self._tables: list[dict[Any, Any]] = []
        self._names: list[object] = []
        self._held: list[object] = []
        # Only a test's first filling has these in its view.
        self._large: list[object] = []
        self._seen: set[int] = set()
        self._waiting: list[object] = [real.modules.get(name) for name in self._mentions]
        self._waiting.append(real.modules.get("builtins"))
        self._start_from(unit)
        for value in self._waiting:
            self._follow(value)
        # These only have the right name, and the code may get at them through an argument.
        self._first_by_name = len(self._names)
        plain = {name for name in self._mentions if not name.startswith("__")}
        for variables in state.class_tables:
            self._add(variables, plain.intersection(variables))
        self._mappings = [one for one in self._held if type(one) is dict]
        del self._waiting, self._seen, self._mentions

    def is_for(self, unit: Unit) -> bool:
        is_same = unit.code is self._code and unit.variables is self._variables
        return is_same and bool(unit.segments) == self._has_files

    def view(self) -> "list[Any]":
        view = [*map(_get, self._tables, self._names), self._has_files and _folder()]
        if self._held:
            view += (*real.referents(*self._held), *real.flatten(self._mappings))
        return view

    def differs_from(self, view: "list[Any]", known: "dict[int, Code]") -> bool:
        now = self.view()
        if real.are_same(view, now):
            return False
        for at in range(self._first_by_name, len(self._names)):
            # A method of the project's that took no part makes no difference.
            code = known.get(address(objects.code_of(view[at]))) if objects.is_function(view[at]) else None
            now[at] = view[at] if code is not None and code not in self._code else now[at]
        return _differ(view, now)

    def wide_view(self) -> "list[Any]":
        return real.referents(*self._large)

    def _start_from(self, unit: Unit) -> None:
        modules = {code.module for code in unit.code} | {one for one in unit.needs if type(one) is Module}
        for module in modules - {unit}:
            for variables in module.namespaces[-1:]:
                self._add(variables, self._mentions.intersection(variables))
        for code in unit.code:
            # A method reads its class through `self`.
            owners = (one.get(code.name.partition(".")[0]) for one in code.module.namespaces[-1:])
            for owner in filter(objects.is_class, owners):
                self._waiting += [owner, *_subclasses_of(owner)]
        self._add(real.environment, [name.encode() for name in unit.variables if name != "*"])

    def _add(self, table: "dict[Any, Any]", names: "Any") -> None:
        for name in names:
            self._tables.append(table)
            self._names.append(name)
            self._waiting.append(table.get(name))

    def _follow(self, value: object) -> None:
        if objects.is_atom(value) or address(value) in self._seen:
            return
        self._seen.add(address(value))
        variables = objects.module_variables(value)
        if variables is not None:
            self._add(variables, self._mentions.intersection(variables))
        elif objects.is_class(value):
            tables = [
                objects.class_variables(one) for one in objects.ancestry(value) if objects.is_mutable(one)
            ]
            # A patch can hide what a class inherits.
            names = {name for table in tables for name in self._mentions.intersection(table)}
            for table in tables:
                self._add(table, names)
        elif len(self._held) < _MOST_OBJECTS:
            node = self._state.node_of(value)
            if node is None or node.cache_name is not None or node.shape.kind in ("function", "cache"):
                return
            if len(node.parts) > _MOST_PARTS:
                self._large.append(value)
                return
            self._held += [value, objects.own_variables(value, node.shape)]
            is_opened = node.shape.is_installed
            self._waiting += [
                it for name, it in node.parts if is_opened or not name or name in self._mentions
            ]


def _folder() -> "str | None":
    try:
        return real.working_folder()
    except OSError:
        return None


def _differ(these: "list[Any]", those: "list[Any]") -> bool:
    if real.are_same(these, those):
        return False
    return len(these) != len(those) or not all(map(_is_as_good, these, those))


def _is_as_good(this: object, that: object) -> bool:
    """The runner swaps the streams and some hooks around each test."""
    return are_alike(this, that) or objects.shape_of(this).name.partition(".")[0] in places.RUNNERS


class Sights:
    def __init__(self, ledger: Ledger, state: State) -> None:
        self._ledger, self._state = ledger, state
        self._sights: dict[Unit, Sight] = {}
        # What the present test's fillings saw.
        self._views: dict[Sight, tuple[Unit, list[list[Any]], list[Any]]] = {}
        self._fillers: dict[Shared, dict[Unit, list[Test]]] = {}
        self._before_teardown: dict[Shared, list[tuple[Unit, Sight, list[Any]]]] = {}

    def note(self, kept: Unit) -> None:
        """Called as a cached function or an import ends."""
        if self._ledger.test is None:
            return
        sight = self._sights.get(kept)
        if sight is None or not sight.is_for(kept):
            sight = self._sights[kept] = Sight(kept, self._state)
        view, known = sight.view(), self._views.get(sight)
        if known is None:
            self._views[sight] = (kept, [view], sight.wide_view())
        elif len(known[1]) < _MOST_VIEWS and not real.are_same(view, known[1][-1]):
            known[1].append(view)

    def patched_in(self, test: Test) -> "set[Unit]":
        """What was filled during a patch of the test that has just ended."""
        found, views, self._views = set(), self._views, {}
        has_set_variables = any(unit in self._ledger.variables_set for unit in (test, *test.shared))
        for sight, (kept, seen, wide) in views.items():
            differs = any(sight.differs_from(view, self._ledger.code) for view in seen)
            if differs or _differ(wide, sight.wide_view()) or (has_set_variables and "*" in kept.variables):
                found.add(kept)
            for shared in test.shared:
                self._fillers.setdefault(shared, {}).setdefault(kept, []).append(test)
        return found

    def begin_teardown(self, shared: Shared) -> None:
        sights = [(kept, self._sights[kept]) for kept in self._fillers.get(shared, ())]
        self._before_teardown[shared] = [(kept, sight, sight.view()) for kept, sight in sights]

    def patched_by(self, shared: Shared) -> "list[tuple[Test, Unit]]":
        """The fillings during a patch that its teardown has just undone."""
        fillers, before = self._fillers.pop(shared, {}), self._before_teardown.pop(shared, ())
        undone = [kept for kept, sight, view in before if sight.differs_from(view, self._ledger.code)]
        return [(test, kept) for kept in undone for test in fillers[kept]]

    def let_go(self) -> None:
        self._sights = {kept: it for kept, it in self._sights.items() if self._is_needed(kept)}

    def _is_needed(self, kept: Unit) -> bool:
        return any(kept in fillers for fillers in self._fillers.values())
