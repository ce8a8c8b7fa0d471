"""Watches code that reaches names without mentioning them, the libraries' too, and notes what it reached.

Where the name or the object cannot be told, the unit depends on all that it could be.
"""

import sys

from . import bytecode, monitoring, objects, places, real, sites
from .facts import SUBCLASSES, VALUE, lines_name
from .members import ANNOTATIONS, DOC, Members
from .monitoring import DISABLE, EVENTS
from .positions import LOGGED, SEES_LINES, shows_lines
from .real import address
from .recorder import Recorder
from .sites import UNBOUND, UNKNOWN
from .units import Code, Ledger, Module, is_named_like_cache, words_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

    from .bytecode import Operand, Step
    from .values import Member

__builtins__ = real.BUILTINS

EVERYTHING = "*"
_PYTEST = f"{places.SEPARATOR}_pytest{places.SEPARATOR}"
_GETTERS = ("operator.attrgetter", "operator.methodcaller")
_WATCHED = sites.CALLS | sites.ATTRIBUTES
# They look in tables only for special names, an instance's own, or text that they then evaluate.
_KNOWN_TABLE_READERS = frozenset(
    """dataclasses typing typing_extensions enum annotationlib functools copy copyreg _collections_abc abc
    types importlib contextlib collections warnings _py_warnings traceback logging argparse pickle linecache
    doctest _colorize _pytest""".split()  # noqa: SIM905
)
_SIGNATURE_READERS = (
    "get_annotations",
    "_signature_from_function",
    "getmodule",
    "_check_instance",
    "_shadowed_dict",
    "_shadowed_dict_from_mro_tuple",
    "_shadowed_dict_from_weakref_mro_tuple",
)
_RUNNERS_MODULES = (
    "unittest.loader",
    "unittest.suite",
    "unittest.runner",
    "unittest.result",
    "django.test.runner",
)
_WRAPPERS = ("builtins.method", "builtins.classmethod", "builtins.staticmethod", "builtins.super")
_SHOWS_WARNING = "_formatwarnmsg_impl"
# From Python 3.14 on, it calls the descriptor itself for a class.
_READS_ANNOTATIONS = "_get_dunder_annotations"
_GET = "__getattribute__"
_SLOT_WRAPPERS = ("builtins.wrapper_descriptor", "builtins.method-wrapper")
_SPECIAL_KINDS = ("class", "module", "function", "cache")
# These tell of lines and globals, whoever's they are.
_TELLING = ("builtins.frame", "builtins.traceback", "builtins.code")
# The standard library tries these on every function that it meets. They count for every test.
_ROUTINE = frozenset(
    ("__wrapped__", "__partialmethod__", "_partialmethod", "_is_coroutine_marker", "_is_coroutine_mark")
)
_Method = type((lambda: None).__get__(0))
_OWN_TABLES = sites.ASIDES | {"__dict__"}
_GENERAL = sites.PLACES | {"__subclasses__", "f_globals", "*"}


def _reads_known_tables(variables: "dict[str, Any]", raw: "CodeType") -> bool:
    package = places.package_of(variables)
    # `update_wrapper` copies the whole table.
    is_known = package in _KNOWN_TABLE_READERS and raw.co_name != "update_wrapper"
    return is_known or (package == "inspect" and raw.co_name in _SIGNATURE_READERS)


def _asides_spelled_in(raw: "CodeType") -> "list[str]":
    """A class's table has these too, for code that asks it for them."""
    return [one for one in raw.co_consts if type(one) is str and one in (DOC, ANNOTATIONS)]


def _keeps_answers(raw: "CodeType", variables: "dict[str, Any]") -> bool:
    """Whether a library's function is memoised, or uses a global that is named like a cache."""
    if objects.shape_of(variables.get(raw.co_name)).kind == "cache":
        return True
    named = (name for name in raw.co_names if name in variables and is_named_like_cache(name))
    return bool(raw.co_flags & 1) and any(
        objects.shape_of(variables[name]).kind == "mapping" for name in named
    )


class Watched:
    __slots__ = ("is_project", "lines", "names", "raw")

    def __init__(self, raw: "CodeType", is_project: bool) -> None:
        self.raw, self.is_project = raw, is_project
        self.lines: dict[int, list[sites.Site]] = {}
        self.names: dict[int, Operand | None] = {}


class Reflection:
    def __init__(self, ledger: Ledger, recorder: Recorder, members: Members) -> None:
        self._ledger, self._recorder, self._members = ledger, recorder, members
        self._watched: dict[int, Watched] = {}
        # By the address of a class: whether its instances have anything of the project's.
        self._is_of_interest: dict[int, bool] = {}
        # The addresses of the classes whose instances have nothing to tell under any name.
        self._dull: set[int] = set()
        # The classes are kept, so that their addresses stay theirs.
        self._lineages: dict[int, tuple[object, bool]] = {}
        self._is_collected = False
        self._last_decoded: tuple[object, list[Step]] = (None, [])
        # The code of other packages that ran during the tests.
        self.library_code: list[CodeType] = []
        self._librarys_caches: set[int] = set()
        self._calls: dict[int, Callable[[Watched, int, Any, Any], object]] = {
            address(vars): lambda watched, _, value, frame: self._reach(watched, value, "__dict__", frame),
            address(dir): lambda watched, _, value, frame: self._reach(watched, value, UNKNOWN, frame),
            address(globals): self._globals,
        }
        self._reflecting = {*self._calls, *(address(real.BUILTINS[name]) for name in sites.BY_NAME)}
        lose = lambda: recorder.lose("the recorder was displaced")  # noqa: E731
        self._tool = monitoring.borrow(lose) if recorder.lack is None else None
        if self._tool is None:
            recorder.lose("sys.monitoring is taken")
            return
        self._tool.on(EVENTS.PY_START, self._started)
        self._tool.on(EVENTS.CALL, self._caller())
        self._tool.on(EVENTS.LINE, self._on_line)
        self._tool.on(EVENTS.RAISE, self._raised)
        recorder.on_first_entry = self._watch_project
        ledger.common.mentions |= _ROUTINE

    def collected(self) -> None:
        """What libraries did so far shows in the members."""
        self._is_collected = True
        self.forget_classes()
        if self._tool is not None:
            self._tool.set_everywhere(EVENTS.PY_START | EVENTS.RAISE)

    def forget_classes(self) -> None:
        self._lineages.clear()
        self._is_of_interest.clear()
        self._dull.clear()

    def mention(self, *names: str) -> None:
        for unit in (self._ledger.current, *self._recorder.keepers):
            for name in names:
                unit.mention(name)

    def _depend(self, fact: str, module: "Module | None") -> None:
        for unit in (self._ledger.current, *self._recorder.keepers):
            unit.facts[fact] = None
            unit.needs.update(filter(None, [module]))

    def _depend_on(self, member: "Member | None") -> None:
        if member is not None:
            self._depend(VALUE + member.label, member.module)

    def _watch_project(self, code: Code, frame: "Any") -> None:
        raw = code.raw
        variables = frame.f_globals if frame else {}
        has_alias = not self._reflecting.isdisjoint(map(address, map(variables.get, raw.co_names)))
        if has_alias or not _WATCHED.isdisjoint(raw.co_names + raw.co_varnames + raw.co_freevars):
            self._watch(raw, sites.ATTRIBUTES, is_project=True, has_calls=has_alias)

    def _started(self, raw: "CodeType", _offset: int) -> object:
        try:
            key = address(raw)
            is_new = key not in self._ledger.code and key not in self._librarys_caches
            if is_new and not raw.co_filename.startswith(places.HELPER_FILES):
                self._watch_library(raw, real.frame_at(1).f_globals)
            if key in self._librarys_caches:
                self._recorder.enter_librarys_cache(raw)
                return None
        except Exception:
            self._ledger.current.is_blind = True
            return None
        return DISABLE

    def _watch_library(self, raw: "CodeType", variables: "dict[str, Any]") -> None:
        module = variables.get("__name__")
        module = module if type(module) is str else ""
        package = module.partition(".")[0]
        is_runners = (
            package in places.RUNNERS and module not in places.PATCHERS
        ) or module in _RUNNERS_MODULES
        if is_runners or package.startswith("_frozen_importlib"):
            return
        is_standard = package in sys.stdlib_module_names
        if not is_standard:
            self.library_code.append(raw)
            if places.package_of(variables) and _keeps_answers(raw, variables):
                self._librarys_caches.add(address(raw))
        sought = sites.ATTRIBUTES
        if _reads_known_tables(variables, raw):
            sought -= sites.TABLES
        if raw.co_name == _SHOWS_WARNING:
            sought |= {"lineno"}
        # Only a library's import runs its other code.
        is_for_tests = raw.co_flags & 1 or not places.package_of(variables)
        if is_for_tests and not (sites.CALLS | sought).isdisjoint(raw.co_names):
            self._watch(raw, sought, is_project=False)

    def _watch(
        self, raw: "CodeType", sought: "frozenset[str]", is_project: bool, has_calls: bool = False
    ) -> None:
        watched = self._watched[address(raw)] = Watched(raw, is_project)
        if is_project or not sought.isdisjoint(raw.co_names) or "reduce" in raw.co_names:
            watched.lines = sites.by_line(raw, self._decoded(raw), sought) if raw.co_flags & 1 else {}
        has_calls = has_calls or not sites.CALLS.isdisjoint(raw.co_names + raw.co_varnames + raw.co_freevars)
        if self._tool is not None:
            self._tool.set_in(raw, (EVENTS.CALL if has_calls else 0) | (EVENTS.LINE if watched.lines else 0))

    def _decoded(self, raw: "CodeType") -> "list[Step]":
        """Only the last is kept, since the collector would go over them all."""
        last = self._last_decoded
        if last[0] is not raw:
            last = self._last_decoded = (raw, bytecode.decode(raw))
        return last[1]

    def _caller(self) -> "Callable[..., object]":
        handlers, all_watched, ledger, dull = self._calls, self._watched, self._ledger, self._dull
        by_name = self._by_name
        get, has, put, delete = (real.BUILTINS[name] for name in sites.BY_NAME)

        def called(raw: "CodeType", offset: int, function: "Any", first: object) -> object:
            try:
                if function is get or function is has or function is put or function is delete:
                    return None if address(type(first)) in dull else by_name(raw, offset, first)
                handler = handlers.get(address(function))
                if handler is None:
                    if raw.co_name == _READS_ANNOTATIONS:
                        self._reach(all_watched[address(raw)], first, ANNOTATIONS, real.frame_at(1))
                        return None
                    if type(function) is type and objects.class_name(function) in _GETTERS:
                        return self._getter(first)
                    if objects.shape_of(function).name not in _SLOT_WRAPPERS or function.__name__ != _GET:
                        return DISABLE
                    is_bound = objects.shape_of(function).name == _SLOT_WRAPPERS[1]
                    holder = function.__self__ if is_bound else first
                    return by_name(raw, offset, holder, True)
                return handler(all_watched[address(raw)], offset, first, real.frame_at(1))
            except Exception:
                ledger.current.is_blind = True
                return None

        return called

    def _by_name(self, raw: "CodeType", offset: int, value: object, is_last: bool = False) -> object:
        """To be called by the callback itself. A frame is dear, so it is taken as late as can be."""
        watched = self._watched[address(raw)]
        if offset not in watched.names:
            watched.names[offset] = sites.name_given(self._decoded(raw), offset, is_last)
        operand = watched.names[offset]
        frame = None
        if operand and operand[0] == "constant" and not operand[2]:
            name = operand[1]
            if name in _ROUTINE or (watched.is_project and name not in sites.ATTRIBUTES):
                return DISABLE
        elif type(value) is objects.Function and not self._is_projects(value):
            return None
        else:
            frame = real.frame_at(2)
            name = sites.value_of(operand, frame, raw)
        if type(name) is str and name not in _GENERAL and name != "lineno":
            is_known = name in self._ledger.current.mentions and name not in sites.ATTRIBUTES
            if (is_known and not self._recorder.keepers) or not self._is_projects(value):
                return None
        self._reach(watched, value, name, frame or real.frame_at(2))
        return None

    def _globals(self, watched: Watched, _offset: int, _first: object, frame: "Any") -> object:
        self._reach_globals(frame.f_globals)
        return None if watched.is_project else DISABLE

    def _getter(self, name: object) -> object:
        if type(name) is str:
            self.mention(*words_of(name))
        return None

    def _on_line(self, raw: "CodeType", line: int) -> object:
        try:
            watched = self._watched[address(raw)]
            if line not in watched.lines:
                return DISABLE
            frame = real.frame_at(1)
            for site in watched.lines[line]:
                holder = sites.value_of(site.holder, frame, raw)
                is_dull = site.attribute in _OWN_TABLES and address(type(holder)) in self._dull
                if holder is not UNBOUND and (holder is UNKNOWN or not is_dull):
                    key = sites.value_of(site.key, frame, raw)
                    is_narrow = type(key) is str and key not in sites.TABLES
                    self._reach(watched, holder, key if is_narrow else site.attribute, frame)
        except Exception:
            self._ledger.current.is_blind = True
        return None

    def _raised(self, raw: "CodeType", _offset: int, error: "Any") -> None:
        """A library that tried an attribute in vain will find it once it is added."""
        if type(error) is AttributeError and type(error.name) is str and _PYTEST not in raw.co_filename:
            try:
                is_known = error.name in self._ledger.current.mentions and not self._recorder.keepers
                if not is_known and self._is_projects(error.obj) and self._acts_for_test(real.frame_at(1)):
                    self.mention(error.name)
            except Exception:
                self._ledger.current.is_blind = True

    def _acts_for_test(self, frame: "Any") -> bool:
        is_in_unit = self._ledger.current is not self._ledger.common
        return is_in_unit and (places.actor(frame) is not None or places.is_patching(frame))

    def _is_projects(self, value: "Any") -> bool:
        if type(value) is objects.Function:
            return not self._is_collected or (address(value), DOC) in self._members.asides
        if type(value) is _Method:
            return self._is_projects(value.__func__) or self._is_projects(value.__self__)
        interest = self._is_of_interest.get(address(type(value)))
        if interest is not None:
            return interest
        shape = objects.shape_of(value)
        if shape.name in _WRAPPERS:
            return any(self._is_projects(one) for one in real.referents(value))
        if shape.kind == "module":
            return self._ledger.module_of(objects.module_variables(value) or {}) is not None
        if shape.kind == "class":
            return self._has_project_ancestor(value) or self._has_project_ancestor(shape.cls)
        if shape.kind in _SPECIAL_KINDS or shape.name.endswith("property"):
            return not self._is_collected or (address(value), DOC) in self._members.asides
        interest = self._is_of_interest[address(shape.cls)] = self._has_project_ancestor(shape.cls)
        if not interest and shape.name not in _TELLING:
            self._dull.add(address(shape.cls))
        return interest

    def _has_project_ancestor(self, cls: object) -> bool:
        if address(cls) not in self._lineages:
            is_projects = any(
                address(one) in self._members.classes or self._ledger.module_of(objects.home(one))
                for one in objects.ancestry(cls)
            )
            self._lineages[address(cls)] = (cls, is_projects)
        return self._lineages[address(cls)][1]

    def _reach(self, watched: Watched, value: "Any", name: "Any", frame: "Any") -> None:
        """Code is about to take the attribute `name` from `value`. Either may be unknown."""
        name = name if type(name) is str else UNKNOWN
        is_about_places = name in sites.PLACES or (name == "lineno" and watched.raw.co_name == _SHOWS_WARNING)
        is_general = is_about_places or value is UNKNOWN or name in _GENERAL
        if not is_general and not self._is_projects(value):
            return
        if not watched.is_project and not self._acts_for_test(frame):
            return
        if name == "__dict__":
            for kind in _asides_spelled_in(watched.raw):
                self._reach_aside(value, kind)
        if name in sites.TABLES and _reads_known_tables(frame.f_globals, watched.raw):
            return
        if is_about_places and frame.f_globals.get("__name__") == "typing":
            # It files overloads by their lines.
            return
        if is_about_places and watched.raw.co_name == "findCaller" and not shows_lines(frame):
            self.mention(LOGGED)
        elif is_about_places:
            self._reach_lines(value)
        elif name in sites.ASIDES:
            self._reach_aside(value, DOC if name == DOC else ANNOTATIONS)
        elif name == "__subclasses__":
            self._reach_subclasses(value)
        elif name is not UNKNOWN and name not in sites.TABLES:
            self.mention(name)
        elif value is UNKNOWN:
            self.mention(EVERYTHING)
        elif name == "f_globals":
            self._reach_globals(value.f_globals if type(value) is type(frame) else {})
        elif name == "__globals__":
            self._reach_globals(value.__globals__) if objects.is_function(value) else self.mention(EVERYTHING)
        else:
            self._reach_all(value, is_table=name == "__dict__")

    def _reach_lines(self, value: "Any") -> None:
        """A frame, a traceback's entry or a code object tells only of its own function's lines."""
        kind = objects.shape_of(value).name
        if kind not in _TELLING:
            self.mention(SEES_LINES)
            return
        raw = value if kind == "builtins.code" else getattr(value, "tb_frame", value).f_code
        code = self._ledger.code.get(address(raw))
        if code is not None and code.module.has_scope:
            self._depend(lines_name(code), code.module)
        elif code is not None or not self._is_collected:
            self.mention(SEES_LINES)

    def _reach_globals(self, variables: "dict[str, Any]") -> None:
        module = self._ledger.module_of(variables)
        if module is not None:
            self.mention(EVERYTHING + module.path)

    def _reach_all(self, value: "Any", is_table: bool) -> None:
        variables = objects.module_variables(value)
        if variables is not None:
            self._reach_globals(variables)
        elif objects.shape_of(value).name == "builtins.super":
            self._reach_all(value.__self__, is_table)
        elif objects.is_class(value) or not is_table:
            classes = (value, type(value)) if objects.is_class(value) else (type(value),)
            lineage = [value] if is_table else [one for cls in classes for one in objects.ancestry(cls)]
            for cls in lineage:
                known = self._members.classes.get(address(cls))
                self._depend_on(known.whole if known else None)
                if not self._is_collected:
                    self._reach_globals(objects.home(cls))

    def _reach_aside(self, value: "Any", kind: str) -> None:
        if value is UNKNOWN or not self._is_collected:
            self.mention(kind)
            return
        shape = objects.shape_of(value)
        holders = [value, *real.referents(value)] if shape.name in _WRAPPERS else [value, shape.cls]
        # A class without annotations of its own may show its base's.
        for holder in [*holders, *(objects.ancestry(value) if objects.is_class(value) else ())]:
            self._depend_on(self._members.asides.get((address(holder), kind)))

    def _reach_subclasses(self, value: object) -> None:
        base = objects.class_name(value if objects.is_class(value) else object)
        self._depend(SUBCLASSES + base, None)
        needs = self._ledger.current.needs
        needs.update(filter(None, (one.core.module for one in self._members.subclasses(base))))
        # Nothing tells of a subclass that a later import adds, but that import.
        if not objects.is_class(value) or objects.home(value):
            needs.update(one for one in self._ledger.modules.values() if not one.has_scope)
