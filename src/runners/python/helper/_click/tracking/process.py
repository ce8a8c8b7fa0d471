"""The state of the process as a whole: what collection made of it, and what a test leaves changed."""

import sys

from . import objects, places, real
from .settings import SETTING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

_recursion_limit = sys.getrecursionlimit
_locale: "Any" = real.built_in("_locale")
_set_locale = _locale.setlocale
_class_view = vars(type)["__dict__"].__get__
_FLAGS = ("optimize", "bytes_warning", "dev_mode", "utf8_mode", "warn_default_encoding", "int_max_str_digits")
# The runners' own marks.
_RUNNERS_VARIABLES = ("PYTEST_", "COV_CORE_", "COVERAGE_RUN")


def _variables_of(module: str) -> "dict[str, Any]":
    return objects.module_variables(real.modules.get(module)) or {}


def _changed_variables(before: "dict[Any, Any]") -> "dict[str, str]":
    now = real.environment
    return {
        f"the variable {real.variable_name(name)}": places.portable(repr(now.get(name)))
        for name in before.keys() | now.keys()
        if before.get(name) != now.get(name) and not real.variable_name(name).startswith(_RUNNERS_VARIABLES)
    }


def _folder() -> str:
    try:
        return real.working_folder()
    except OSError:
        return "a removed folder"


def _filters() -> "list[Any]":
    filters = _variables_of("warnings").get("filters")
    return filters if type(filters) is list else []


def _logging() -> "tuple[object, ...]":
    variables = _variables_of("logging")
    root, logger = variables.get("root"), variables.get("Logger")
    if root is None or not objects.is_class(logger):
        return (30, 0)
    return _level(root, "level"), _level(_class_view(logger).get("manager"), "_disable")


def _level(holder: object, name: str) -> "int | None":
    level = (objects.own_variables(holder, objects.shape_of(holder)) or {}).get(name, 0)
    return level if type(level) is int else None


def _settings() -> "dict[str, object]":
    return {
        "the working folder": _folder(),
        "the recursion limit": _recursion_limit(),
        "the locale": _set_locale(_locale.LC_ALL),
        "the level of logging": _logging(),
    }


class Process:
    def __init__(self) -> None:
        self._environment = real.environment.copy()
        self._settings: dict[str, object] = {}
        self._path: list[Any] = []
        self._finders: list[Any] = []
        self._filters = self._filters_seen = _filters()
        # Windows names its code page as part of the locale.
        codes = _set_locale(_locale.LC_CTYPE) if real.IS_WINDOWS else _locale.nl_langinfo(_locale.CODESET)
        self._encodings = f"{sys.getfilesystemencoding()} {codes}"

    def facts(self) -> "dict[str, str]":
        """To be called once, after collection."""
        variables = sorted(_changed_variables(self._environment).items())
        self.changes()
        flags = [getattr(sys.flags, name, None) for name in _FLAGS]
        # A locale's name says more than a test sees of it, unless something set a category from it.
        categories = [part for part in f"{self._settings['the locale']}".split(";") if "LC_CTYPE" not in part]
        # What a library silences of its own warnings comes and goes with that library.
        filters = [
            (action, _pattern(message), objects.class_name(category), _pattern(module), line)
            for action, message, category, module, line in _filters()
            if objects.class_module(category) == "builtins" and (action != "ignore" or message is None)
        ]
        return {
            **{name: places.portable(f"{value}") for name, value in self._settings.items()},
            "the locale": f"{self._encodings} {[part for part in categories if not part.endswith('=C')]}",
            "the variables that collection set": real.digest(f"{variables}"),
            "the interpreter's flags": f"{flags} {sorted(getattr(sys, '_xoptions', {}).items())}",
            "the warning filters": real.digest(f"{filters}"),
        }

    def mark_filters(self) -> None:
        self._filters = _filters()
        self._filters_seen = self._filters[:]

    def changes(self) -> "dict[str, str]":
        """What changed since the last call, with a text for what it is now. It is cheap."""
        found = {}
        if real.environment != self._environment:
            found = _changed_variables(self._environment)
            self._environment = real.environment.copy()
        settings = _settings()
        if settings != self._settings:
            for name, value in settings.items():
                if value != self._settings.get(name):
                    found[name] = places.portable(f"{value}")
            self._settings = settings
        if not real.are_same(sys.path, self._path):
            added = [entry for entry in sys.path if type(entry) is str and entry not in self._path]
            if added or len(sys.path) != len(self._path):
                found["sys.path"] = places.portable(f"{[(sys.path.index(entry), entry) for entry in added]}")
            self._path = list(sys.path)
        if not real.are_same(sys.meta_path, self._finders):
            self._finders = list(sys.meta_path)
            found["sys.meta_path"] = f"{[objects.shape_of(finder).name for finder in self._finders]}"
        # pytest gives each test a list of its own, and drops it.
        if _filters() is self._filters and not real.are_same(self._filters, self._filters_seen):
            found["the warning filters"] = f"{len(self._filters) - len(self._filters_seen)}"
            self.mark_filters()
        return found


def is_told_in_full(what: str, text: str) -> bool:
    """Whether the text of this change says all that a later test can see of it."""
    is_named = what.startswith(("the variable ", SETTING)) or what in _settings()
    return is_named or (what == "sys.path" and text != "[]")


def _pattern(value: "Any") -> object:
    return value.pattern if objects.shape_of(value).name == "re.Pattern" else value
