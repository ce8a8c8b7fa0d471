"""Which uses of a library can change it, in ways that no member of the project's shows."""

from . import bytecode, objects, real
from .real import address
from .units import Code, Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

# It uses nothing of the kind; a library's object that the project made; or the library itself.
PURE, HELD, OUTWARD = 0, 1, 2
# These only compute, mark or wrap. What they do to the process is compared with its other state.
_PURE = tuple(
    f"{name}."
    for name in """builtins typing typing_extensions annotationlib types abc _abc collections _collections
    _collections_abc functools _functools itertools operator _operator enum dataclasses contextlib re string
    math cmath numbers fractions statistics datetime time zoneinfo pathlib posixpath genericpath textwrap
    struct _struct json copy weakref _weakref _weakrefset contextvars _contextvars _thread inspect ast
    keyword unicodedata base64 binascii hashlib _hashlib heapq _heapq bisect _bisect uuid urllib.parse
    platform sysconfig warnings _warnings reprlib pprint shlex fnmatch glob html ipaddress io _io
    gettext.gettext gettext.ngettext __future__ importlib.metadata importlib.util.find_spec
    importlib.resources logging.getLogger shutil.which os.getenv os._Environ posix.getcwd posix.fspath
    posix.getuid posix.geteuid posix.listdir posix.cpu_count sys.intern sys._getframe sys.exc_info
    sys.getfilesystemencoding threading.RLock unittest doctest pytest _pytest pluggy mock hypothesis.core
    hypothesis.strategies parameterized freezegun attr attrs packaging django.test
    django.utils.translation.gettext_lazy django.utils.functional""".split()  # noqa: SIM905
)
_IMPURE_BUILTINS = ("open", "__import__")
_IMPURE_CLASSES = ("threading.Thread", "threading.Timer", "subprocess.Popen")
_LOGGER_SETTERS = ("setLevel", "addHandler", "removeHandler", "addFilter", "removeFilter", "setFormatter")
_LOGGER_SETTINGS = frozenset((*_LOGGER_SETTERS, "propagate", "handlers"))
_CONTAINERS = ("sequence", "set", "mapping")


class Purity:
    def __init__(self, ledger: Ledger, borrowed: "dict[int, object]") -> None:
        self._ledger = ledger
        self._borrowed = borrowed
        self._classes: dict[int, bool] = {}
        self._is_outward: dict[Code, bool] = {}

    def entered_in_import(self, code: Code, frame: "Any") -> bool:
        """Notes the statement that called a function which uses a library. Returns whether it does."""
        if code not in self._is_outward:
            uses = self.lines(code, frame.f_globals).values() if code.raw.co_flags & 1 else ()
            self._is_outward[code] = OUTWARD in uses
        while self._is_outward[code] and frame is not None:
            caller = self._ledger.code.get(address(frame.f_code))
            if caller is not None and not caller.is_in_function and not caller.raw.co_flags & 1:
                caller.module.outward_lines.add(frame.f_lineno)
                break
            frame = frame.f_back
        return self._is_outward[code]

    def lines(self, code: Code, variables: "dict[str, Any]") -> "dict[int, int]":
        """The lines that are not pure."""
        uses = bytecode.uses_of_names(code.raw)
        gone = {names[0] for _, kind, names in uses if kind == "DELETE_NAME"}
        gone &= {names[0].partition(".")[0] for _, kind, names in uses if kind == "IMPORT_NAME"}
        found = []
        by_names: dict[str, int] = {}
        for offset, kind, names in uses:
            if kind == "global":
                dotted = ".".join(names)
                if dotted not in by_names:
                    by_names[dotted] = OUTWARD if names[0] in gone else self._use(names, variables)
                found.append((offset, by_names[dotted]))
            elif kind in ("attribute", "STORE_ATTR") and names[0] in _LOGGER_SETTINGS:
                found.append(
                    (offset, OUTWARD if "logging" in variables or names[0] in _LOGGER_SETTERS else PURE)
                )
            elif kind == "IMPORT_NAME" and code.raw.co_flags & 1 and self._is_library(names[0]):
                found.append((offset, OUTWARD))
        found = sorted((one for one in found if one[1]), key=lambda one: one[1])
        lines = bytecode.lines_at(code.raw, [offset for offset, _ in found])
        return {line: use for line, (_, use) in zip(lines, found) if line}

    def is_outward(self, names: "list[str]", variables: "dict[str, Any]") -> bool:
        """For a dotted name. Without one, nothing can be told."""
        return not names or self._use(names, variables) == OUTWARD

    def may_call_out(self, names: "list[str]", variables: "dict[str, Any]") -> bool:
        """The same for a call that nobody follows, so that any of the project's own counts."""
        if self.is_outward(names, variables):
            return True
        if names[0] not in variables:
            return False
        inner = objects.module_variables(variables[names[0]])
        if inner is None:
            return address(variables[names[0]]) not in self._borrowed
        return self._ledger.module_of(inner) is not None

    def _is_library(self, name: str) -> bool:
        variables = objects.module_variables(real.modules.get(name))
        is_own = any(name.partition(".")[0] == one.name for one in self._ledger.modules.values())
        return (
            bool(name) and not is_own and not _is_pure(name) and not self._ledger.module_of(variables or {})
        )

    def _use(self, names: "list[str]", variables: "dict[str, Any]") -> int:
        if names[0] not in variables:
            return OUTWARD if names[0] in _IMPURE_BUILTINS else PURE
        value, rest = variables[names[0]], names[1:]
        is_borrowed = address(value) in self._borrowed
        while (inner := objects.module_variables(value)) is not None:
            is_library = self._ledger.module_of(inner) is None
            if not rest or rest[0] not in inner:
                name = f"{inner.get('__name__')}"
                # What is set on a module is seen in `libraries.py`.
                is_harmless = _is_pure(name) or name.partition(".")[0] in real.STANDARD_MODULES
                return OUTWARD if is_library and not is_harmless else PURE
            value, rest = inner[rest[0]], rest[1:]
            is_borrowed = is_library or address(value) in self._borrowed
        if objects.is_atom(value) or objects.is_process_wide(value):
            return PURE
        if is_borrowed and "register" in rest:
            return OUTWARD
        shape = objects.shape_of(value)
        if shape.kind == "class":
            return PURE if self._is_pure_class(value) else OUTWARD
        if shape.kind in ("function", "built-in"):
            if shape.kind == "function" and self._ledger.module_of(value.__globals__) is not None:
                return PURE
            module = value.__module__ or objects.shape_of(getattr(value, "__self__", None)).name
            is_projects = self._ledger.module_of(objects.module_variables(real.modules.get(module)) or {})
            return PURE if is_projects or _is_pure(f"{module}.{value.__name__}") else OUTWARD
        if is_borrowed and shape.kind in _CONTAINERS and not issubclass(shape.cls, (tuple, frozenset)):
            return OUTWARD
        if is_borrowed and shape.name == "builtins.method":
            return PURE if _is_pure(objects.shape_of(value.__self__).name) else OUTWARD
        if is_borrowed and shape.kind == "instance":
            return PURE if _is_pure(shape.name) else OUTWARD
        if self._is_pure_class(shape.cls):
            # What is done to it does not show in its value.
            return HELD if shape.is_opaque else PURE
        return OUTWARD if is_borrowed else HELD

    def _is_pure_class(self, cls: object) -> bool:
        if address(cls) not in self._classes:
            lineage = (*objects.ancestry(cls), *objects.ancestry(type(cls)))
            names = [
                objects.class_name(one) for one in lineage if not self._ledger.module_of(objects.home(one))
            ]
            self._classes[address(cls)] = "unittest.case.TestCase" in names or all(
                _is_pure(name)
                or (name.partition(".")[0] in real.STANDARD_MODULES and name not in _IMPURE_CLASSES)
                for name in names
            )
        return self._classes[address(cls)]


def _is_pure(name: str) -> bool:
    return f"{name}.".startswith(_PURE)
