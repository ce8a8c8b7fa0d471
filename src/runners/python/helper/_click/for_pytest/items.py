"""What pytest gives each test: its fixtures, marks, parameters and hooks."""

from ..tracking import objects, places, real
from ..tracking.real import address
from . import plugins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from ..flow.process import Process

__builtins__ = real.BUILTINS

_LOOKUP = "the choice of the fixture "
# These write straight into pytest's JUnit report or cache.
_WRITING_FIXTURES = frozenset(("record_xml_attribute", "record_testsuite_property", "cache"))


class _Surroundings:
    """What the tests of one function share."""

    def __init__(self, text: str, modules: "set[str]", always: "str | None") -> None:
        self.text = text
        self.modules = modules
        self.always = always


class Items:
    def __init__(self, process: "Process", session: "Any", judges: "set[str]") -> None:
        self._process = process
        self._session = session
        self._judges = judges
        self._surroundings: dict[tuple[int, int], _Surroundings] = {}
        self._hooks: dict[object, tuple[str, set[str]]] = {}
        # The values are kept, so that their addresses stay theirs.
        self._values: dict[int, tuple[object, str]] = {}
        self._by_name: dict[str, Any] = {}
        process.facts.tellers[_LOOKUP] = self._tell_lookup

    def add(self, item: "Any", name: str, fact: str) -> "str | None":
        """Notes a test before any runs. Returns why it must always run."""
        self._by_name[name] = item
        around = self._around(item)
        words = [around.text, *self._marks(item.own_markers)]
        for key, value in parameters(item).items():
            words += (key, self._value(value))
        if item.user_properties:
            words.append(self._value(list(item.user_properties)))
        doctest = getattr(item, "dtest", None)
        if doctest is not None:
            words.append(f"{doctest.docstring}")
        self._process.facts.texts[fact] = real.digest(places.portable("\n".join(words)))
        return around.always

    def facts(self, item: "Any", name: str, fixtures: "Iterable[str]") -> "list[str]":
        """`fixtures` are all that it asked for, also while it ran."""
        known = getattr(item, "fixturenames", ())
        return [f"{_LOOKUP}{one} for {name}" for one in fixtures if one not in known]

    def modules(self, item: "Any") -> "set[str]":
        return self._around(item).modules

    def _value(self, value: object) -> str:
        if type(value) is str or value is None or type(value) is bool:
            return repr(value)
        if address(value) not in self._values:
            self._values[address(value)] = (value, self._process.tracker.value_text(value))
        return self._values[address(value)][1]

    def _marks(self, marks: "Iterable[Any]") -> "list[str]":
        texts = []
        for mark in marks:
            # A test depends on its own parameters only.
            if mark.name != "parametrize":
                if address(mark) not in self._values:
                    text = self._process.tracker.value_text((mark.name, mark.args, mark.kwargs))
                    self._values[address(mark)] = (mark, text)
                texts.append(self._values[address(mark)][1])
        return texts

    def _around(self, item: "Any") -> _Surroundings:
        info = getattr(item, "_fixtureinfo", None)
        key = (address(item.parent), address(info or item))
        if key not in self._surroundings:
            hooks, modules = self._hooks_for(item)
            names = list(getattr(item, "fixturenames", ()))
            definitions = [one for name in names for one in definitions_of(item, name)]
            functions = [getattr(item, "function", None), *(one.func for one in definitions)]
            words = [
                type(item).__qualname__,
                hooks,
                *names,
                *map(_describe, definitions),
                _name(functions[0]),
            ]
            words += [text for node in item.listchain()[:-1] for text in self._marks(node.own_markers)]
            always = next(
                (f"it uses the fixture {name}" for name in _WRITING_FIXTURES.intersection(names)), None
            )
            # A wide fixture that every test gets unasked learns nothing of any one of them.
            asked = (one for one in definitions if one.scope == "function" or not _is_automatic(one))
            for package in self._judges.intersection(plugins.package_of(one.func) for one in asked):
                always = f"the plugin {package} reports on the tests that use it"
            if plugins.package_of(item) != "_pytest" and not hasattr(item, "function"):
                always = "a plugin made it, from what only that plugin knows"
            files = {f"{item.path}", *modules, *filter(None, map(_file, functions))}
            self._surroundings[key] = _Surroundings(real.digest("\n".join(words)), files, always)
        return self._surroundings[key]

    def _hooks_for(self, item: "Any") -> "tuple[str, set[str]]":
        if item.path not in self._hooks:
            relay, manager = item.ihook, self._session.config.pluginmanager
            absent = set(getattr(relay, "remove_mods", ()))
            hooks = [
                hook for name in plugins.LIVE_HOOKS for hook in getattr(manager.hook, name).get_hookimpls()
            ]
            functions = [plugins.function_of(hook) for hook in hooks if hook.plugin not in absent]
            own = [function for function in functions if not plugins.package_of(function)]
            namespaces = map(objects.module_variables, manager.get_plugins() - absent)
            files = {*map(_file, own), *(variables.get("__file__") for variables in namespaces if variables)}
            modules = {file for file in files if type(file) is str and places.is_project(file)}
            live = [(_file(function), _name(function)) for function in own]
            self._hooks[item.path] = (f"{live} {_preparing_hooks(manager)}", modules)
        return places.portable(self._hooks[item.path][0]), self._hooks[item.path][1]

    def _tell_lookup(self, rest: str) -> "str | None":
        fixture, _, name = rest.partition(" for ")
        item, manager = self._by_name.get(name), self._session._fixturemanager
        if item is None:
            return None
        # Before pytest 8.1 it takes the node's id.
        takes_id = "nodeid" in manager.getfixturedefs.__code__.co_varnames
        found = manager.getfixturedefs(fixture, item.nodeid if takes_id else item)
        return f"{list(map(_describe, found or ()))}"


def _preparing_hooks(manager: "Any") -> "list[tuple[str, str]]":
    """Those that have run count by their code. This tells of one that is new."""
    found = []
    for name in plugins.PREPARING_HOOKS:
        files = map(_file, map(plugins.function_of, getattr(manager.hook, name).get_hookimpls()))
        found += [(name, file) for file in files if file]
    return sorted(found)


def parameters(item: "Any") -> "dict[str, object]":
    spec = getattr(item, "callspec", None)
    # Before pytest 8 a function's own parameters are apart from its fixtures'.
    return {} if spec is None else {**getattr(spec, "funcargs", {}), **spec.params}


def definitions_of(item: "Any", name: str) -> "Any":
    return item._fixtureinfo.name2fixturedefs.get(name, ()) if hasattr(item, "_fixtureinfo") else ()


def _is_automatic(definition: "Any") -> bool:
    mark = getattr(definition.func, "_pytestfixturefunction", None)
    return bool(getattr(definition, "_autouse", False) or getattr(mark, "autouse", False))


def _describe(definition: "Any") -> str:
    function = definition.func
    return places.portable(f"{definition.baseid} {definition.scope} {_file(function)} {_name(function)}")


def _name(function: object) -> str:
    name = getattr(function, "__qualname__", None)
    return name if type(name) is str else type(function).__name__


def _file(function: object) -> "str | None":
    file = getattr(function, "__globals__", {}).get("__file__")
    return file if type(file) is str and places.is_project(file) else None
