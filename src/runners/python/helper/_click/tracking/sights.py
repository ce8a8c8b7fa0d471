"""Finds the caches that were filled during a patch, which the filling outlasts.

What a function can read is noted as it returns. If that is otherwise once the test or a fixture has ended,
it was patched.
"""

from . import objects, places, real
from .nodes import Node, are_alike
from .real import address
from .state import State
from .units import Code, Ledger, Module, Shared, Test, Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

_MOST_OBJECTS, _MOST_PARTS, _MOST_VIEWS = 64, 400, 64
# For a lazy attribute of objects that nothing is known to hold: the looks that each test gets, the most that
# it can have out of a reserve, and the whole run's reserve.
_FREE_FILLINGS, _MOST_FILLINGS, _RESERVE = 64, 1024, 16_000
_STREAMS = ("stdin", "stdout", "stderr")
_get = dict.get


class Sight:
    """The variables that a unit's code names, and the objects that these lead to."""

    def __init__(self, unit: Unit, state: State, argument: object = None) -> None:
        """With an argument, it has only what that leads to."""
        self._reflected = unit.mentions
        self._code, self._variables, self._has_files = unit.code, unit.variables, bool(unit.segments)
        self._state = state
        self._mentions: set[str] = set(unit.mentions).union(*(code.mentions for code in unit.code))
        self._mentions.difference_update([name for name in self._mentions if objects.is_bookkeeping(name)])
        # Another stream has an entry of its own.
        self._passed_over = _STREAMS if state.fillings.is_keyed_by_object(unit) else ()
        self._computes_names = not self._mentions.isdisjoint(("getattr", "vars", "attrgetter"))
        self._tables: list[dict[Any, Any]] = []
        self._names: list[object] = []
        # A patch can hide what one of these inherits, by adding a name.
        self._classes: list[dict[str, Any]] = []
        self._class_names: list[tuple[str, ...]] = []
        self._held: list[object] = []
        # Only a test's first filling has these in its view.
        self._large: list[object] = []
        self._seen: set[object] = set()
        self._contexts: list[Any] = []
        # What these fill in for themselves is no patch.
        self._with_lazy_parts: list[Node] = []
        self._waiting: list[object] = [argument]
        if argument is None:
            self._start_from(unit)
        for value in self._waiting:
            self._follow(value)
        # These only have the right name, and the code may get at them through an argument.
        self._first_by_name = len(self._names)
        plain = {name for name in self._mentions if not name.startswith("__")}
        for variables in state.class_tables if argument is None else ():
            self._add(variables, plain.intersection(variables))
        self._mappings = [one for one in self._held if type(one) is dict]
        del self._waiting, self._seen

    def is_for(self, unit: Unit) -> bool:
        is_same = unit.code is self._code and unit.variables is self._variables
        return is_same and unit.mentions is self._reflected and bool(unit.segments) == self._has_files

    def view(self) -> "list[Any]":
        view = [*map(_get, self._tables, self._names), self._has_files and _folder()]
        if self._contexts:
            view += [context.get(None) for context in self._contexts]
        for node in self._with_lazy_parts:
            view += [
                it
                for name, it in objects.parts(node.value, node.shape)
                if not self._state.fillings.lazy.is_lazy(name)
            ]
        if self._held:
            view += (*real.referents(*self._held), *real.flatten(self._mappings))
        names = list(map(tuple, self._classes))
        self._class_names = self._class_names if names == self._class_names else names
        return [*view, self._class_names]

    def differs_from(self, view: "list[Any]", known: "dict[int, Code]") -> bool:
        now = self.view()
        if real.are_same(view, now):
            return False
        if view[-1] is not now[-1] and self._has_lost_names(view[-1], now[-1]):
            return True
        now[-1] = view[-1]
        for at in range(self._first_by_name, len(self._names)):
            # A method of the project's that took no part makes no difference.
            code = known.get(address(objects.code_of(view[at]))) if objects.is_function(view[at]) else None
            now[at] = view[at] if code is not None and code not in self._code else now[at]
        return _differ(view, now)

    def _has_lost_names(self, before: "list[tuple[str, ...]]", after: "list[tuple[str, ...]]") -> bool:
        lost = {name for then, now in zip(before, after) if then != now for name in set(then).difference(now)}
        read = lost if self._computes_names else lost & self._mentions
        return not all(map(objects.is_bookkeeping, read))

    def wide_view(self) -> "list[Any]":
        view: list[Any] = real.referents(*self._large)
        return view

    def _start_from(self, unit: Unit) -> None:
        self._waiting += map(real.modules.get, (*self._mentions, "builtins"))
        modules = {code.module for code in unit.code} | {one for one in unit.needs if type(one) is Module}
        for module in modules - {unit}:
            for variables in module.namespaces[-1:]:
                self._add(variables, self._mentions.intersection(variables))
        for code in unit.code:
            # A method reads its class through `self`.
            owners = (one.get(code.name.partition(".")[0]) for one in code.module.namespaces[-1:])
            for owner in filter(objects.is_class, owners):
                self._waiting += [owner, *real.subclasses_of(owner)]
        self._add(real.environment, [real.variable_key(name) for name in unit.variables if name != "*"])

    def _add(self, table: "dict[Any, Any]", names: "Any") -> None:
        names = [name for name in names if name not in self._passed_over]
        self._tables += [table] * len(names)
        self._names += names
        self._waiting += map(table.get, names)

    def _is_open(self, home: "dict[str, Any]") -> bool:
        return self._computes_names and not places.package_of(home)

    def _add_read(self, table: "dict[str, Any]", is_open: bool) -> None:
        self._add(table, _names(table) if is_open else self._mentions.intersection(table))

    def _follow(self, value: object) -> None:
        if objects.is_atom(value) or address(value) in self._seen:
            return
        self._seen.add(address(value))
        variables = objects.module_variables(value)
        if variables is not None:
            self._add_read(variables, self._is_open(variables))
        elif objects.is_class(value):
            is_open = self._is_open(objects.home(value))
            for cls in filter(objects.is_mutable, objects.ancestry(value)):
                if (address(cls), is_open) not in self._seen:
                    self._seen.add((address(cls), is_open))
                    self._classes.append(objects.class_variables(cls))
                    self._add_read(self._classes[-1], is_open)
        elif objects.shape_of(value).kind == "context":
            self._contexts.append(value)
        elif len(self._held) + len(self._with_lazy_parts) < _MOST_OBJECTS:
            self._waiting.append(type(value))
            node = self._state.node_of(value)
            if node is None or node.cache_name is not None or node.shape.kind in ("function", "cache"):
                return
            if len(node.parts) > _MOST_PARTS:
                self._large.append(value)
                return
            if any(self._state.fillings.lazy.is_lazy(name) for name, _ in node.parts):
                self._with_lazy_parts.append(node)
            else:
                self._held += [value, objects.own_variables(value, node.shape)]
            is_opened = node.shape.is_installed
            self._waiting += [
                it for name, it in node.parts if is_opened or not name or name in self._mentions
            ]


def _names(table: "dict[str, Any]") -> "list[str]":
    return [f"{name}" for name, value in objects.named(table) if objects.module_variables(value) is None]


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
        # By the unit, and the address of an argument or of its class.
        self._sights: dict[tuple[Unit, int], tuple[Sight, object]] = {}
        self._newest: dict[Unit, list[object] | None] = {}
        # What the present test's fillings saw.
        self._views: dict[Sight, tuple[Unit, list[list[Any]], list[Any]]] = {}
        self._presumed: set[Unit] = set()
        self._fillings: dict[Unit, int] = {}
        self._reserve = _RESERVE
        # By its address, each object that was filled without a look.
        self._unlooked: dict[int, tuple[Test, Unit]] = {}
        self._fillers: dict[Shared, dict[Unit, list[Test]]] = {}
        self._before_teardown: dict[Shared, list[tuple[Unit, Sight, list[Any]]]] = {}

    def note(self, kept: Unit, arguments: "list[object]") -> None:
        """Called as a cached function or an import ends."""
        newest, before = self._state.fillings.newest_entries(kept), self._newest.get(kept)
        self._newest[kept] = newest
        # A function with a table of its own is entered for each hit too.
        if self._ledger.test is None or (newest and before and real.are_same(newest, before)):
            return
        self._look(kept, None)
        for argument in arguments:
            if not objects.is_atom(argument):
                node = self._state.node_of(argument)
                is_shared = objects.is_class(argument) or (node is not None and node.cache_name is None)
                if is_shared or objects.is_mutable(type(argument)):
                    self._look(kept, argument if is_shared else type(argument))

    def note_lazy(self, kept: Unit, arguments: "list[object]") -> None:
        """The same for a method that fills its object. A test can make millions of these, and keep none."""
        count = self._fillings[kept] = self._fillings.get(kept, 0) + 1
        test, holder = self._ledger.test, arguments[0]
        if test is None or count <= _FREE_FILLINGS or self._state.node_of(holder) is not None:
            self.note(kept, arguments)
        elif count <= _MOST_FILLINGS and self._reserve:
            self._reserve -= 1
            self.note(kept, arguments)
        else:
            self._unlooked[address(holder)] = (test, kept)

    def take_outlasting(self) -> "set[tuple[Test, Unit]]":
        """The fillings without a look whose object has been kept after all. They may have seen a patch."""
        return {self._unlooked.pop(key) for key in self._state.watched(self._unlooked.keys())}

    def _look(self, kept: Unit, argument: object) -> None:
        sight = self._sight_of(kept, argument)
        view, known = sight.view(), self._views.get(sight)
        if known is None:
            self._views[sight] = (kept, [view], sight.wide_view())
        elif len(known[1]) < _MOST_VIEWS and not real.are_same(view, known[1][-1]):
            known[1].append(view)

    def _sight_of(self, kept: Unit, argument: object = None) -> Sight:
        sight, _ = self._sights.get((kept, address(argument)), (None, None))
        if sight is None or not sight.is_for(kept):
            sight = Sight(kept, self._state, argument)
            # An import is made once.
            if type(kept) is not Module:
                self._sights[kept, address(argument)] = (sight, argument)
        return sight

    def patched_in(self, test: Test) -> "set[Unit]":
        """What was filled during a patch of the test that has just ended."""
        found, self._presumed, views, self._views = self._presumed, set(), self._views, {}
        self._fillings.clear()
        has_set_variables = any(unit in self._ledger.variables_set for unit in (test, *test.shared))
        for sight, (kept, seen, wide) in views.items():
            differs = any(sight.differs_from(view, self._ledger.code) for view in seen)
            if differs or _differ(wide, sight.wide_view()) or (has_set_variables and "*" in kept.variables):
                found.add(kept)
            for shared in test.shared:
                self._fillers.setdefault(shared, {}).setdefault(kept, []).append(test)
        return found

    def begin_teardown(self, shared: Shared) -> None:
        sights = [(kept, self._sight_of(kept)) for kept in self._fillers.get(shared, ())]
        self._before_teardown[shared] = [(kept, sight, sight.view()) for kept, sight in sights]

    def patched_by(self, shared: Shared) -> "list[tuple[Test, Unit]]":
        """The fillings during a patch that its teardown has just undone."""
        fillers, before = self._fillers.pop(shared, {}), self._before_teardown.pop(shared, ())
        undone = [kept for kept, sight, view in before if sight.differs_from(view, self._ledger.code)]
        return [(test, kept) for kept in undone for test in fillers[kept]]

    def let_go(self) -> None:
        """An import's sight can hold what the test means to drop, so it is taken to have seen a patch."""
        self._presumed.update(kept for kept, *_ in self._views.values() if type(kept) is Module)
        self._views = {sight: it for sight, it in self._views.items() if type(it[0]) is not Module}
        self._sights, self._newest = {}, {}
