"""Tells the tracker when a fixture that is wider than a test is set up and torn down."""

from .. import marks
from ..tracking import real
from . import items

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..flow.scopes import Scopes

__builtins__ = real.BUILTINS


class Fixtures:
    def __init__(self, scopes: "Scopes") -> None:
        self._scopes = scopes
        # A fixture's own key, and those of the fixtures that it may have asked for as it ran.
        self._keys: dict[Any, list[str]] = {}
        self._packages: dict[Any, list[str]] = {}
        # A warning from a set-up or teardown belongs to whichever test comes first or last.
        self.has_warned = False

    def set_up(
        self, call: "Callable[..., object]", name: str, hooks: object, given: "Any", first: bool
    ) -> object:
        __tracebackhide__ = True
        definition, request = given["fixturedef"], given["request"]
        is_wide = definition.scope != "function" and not _is_parameter(definition)
        key = self._enter(definition, request) if is_wide else ""
        warnings, value = _count_warnings(), None
        try:
            value = call(name, hooks, given, first)
            return value
        except BaseException as error:
            marks.leave_traceback(error)
            raise
        finally:
            if is_wide:
                self.has_warned |= _count_warnings() != warnings
                self._leave(definition, request, key, value)

    def _enter(self, definition: "Any", request: "Any") -> str:
        place = f"{definition.baseid} {request.node.nodeid} {getattr(request, 'param_index', 0)}"
        key = f"{definition.argname} of {place}"
        self._keys[definition] = [key]
        # The last to be added is the first to run.
        definition.addfinalizer(lambda: self._scopes.end_teardown(key))
        self._scopes.begin(key, f"the fixture {definition.argname}")
        return key

    def _leave(self, definition: "Any", request: "Any", key: str, value: object) -> None:
        # pytest-django opens and closes this for each test.
        self._scopes.end_set_up(key, None if definition.argname == "django_db_blocker" else value)
        definition.addfinalizer(lambda: self._scopes.begin(key, f"the fixture {definition.argname}"))
        if "request" in definition.argnames:
            others = [other for other in request._fixture_defs.values() if other is not definition]
            self._keys[definition] += {key for other in others for key in self._keys.get(other, ())}

    def watch_packages(self, item: "Any") -> None:
        """A package's `setup_module` is no fixture."""
        node = item.parent
        while node is not None and node not in self._packages:
            self._packages[node] = []
            if type(node).__name__ == "Package":
                self._watch_package(node)
            node = node.parent

    def _watch_package(self, package: "Any") -> None:
        key, set_up = f"the package {package.nodeid}", package.setup
        self._packages[package].append(key)

        def setup() -> None:
            __tracebackhide__ = True
            package.addfinalizer(lambda: self._scopes.end_teardown(key))
            self._scopes.begin(key, key)
            try:
                set_up()
            finally:
                self._scopes.end_set_up(key, None)
                package.addfinalizer(lambda: self._scopes.begin(key, key))

        package.setup = setup

    def used_by(self, item: "Any", asked: "dict[str, Any]") -> "set[str]":
        named = (
            one for name in getattr(item, "fixturenames", ()) for one in items.definitions_of(item, name)
        )
        keys = {key for one in (*named, *asked.values()) for key in self._keys.get(one, ())}
        node = item.parent
        while node is not None:
            keys.update(self._packages.get(node, ()))
            node = node.parent
        return keys


def _is_parameter(definition: "Any") -> bool:
    return getattr(definition.func, "__name__", "") == "get_direct_param_fixture_func"


def _count_warnings() -> int:
    """How many pytest has recorded for the present test."""
    log = getattr(getattr(real.modules.get("warnings"), "_showwarnmsg_impl", None), "__self__", None)
    return len(log) if type(log) is list else 0
