"""Takes objects apart without running any of their code.

Nothing here uses `isinstance`, `getattr`, `==` or `hash` on an object or its class: a proxy or a
metaclass answers those itself.
"""

import os
import sys

from . import places, real
from .real import address

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Parts = list[tuple[str | None, Any]]

__builtins__ = real.BUILTINS

Function: "Any" = type(lambda: None)
CodeKind: "Any" = type((lambda: None).__code__)
_Module = type(sys)
Slot, _GetSet = type(vars(Function)["__globals__"]), type(vars(Function)["__code__"])
_NATIVE_METHODS = (address(type(object.__init__)), address(type(str.join)))
_HEAP_TYPE = 1 << 9
ATOMS = frozenset(map(address, (type(None), bool, int, float, complex, str, bytes, type(...), range)))
_mro, _flags = vars(type)["__mro__"].__get__, vars(type)["__flags__"].__get__
_qualified_name, _class_view = vars(type)["__qualname__"].__get__, vars(type)["__dict__"].__get__
_module_name = vars(type)["__module__"].__get__
_module_variables = vars(_Module)["__dict__"].__get__

_SEQUENCES = ("builtins.list", "builtins.tuple", "collections.deque")
_SETS = ("builtins.set", "builtins.frozenset")
_MAPPINGS = ("builtins.dict", "collections.OrderedDict", "collections.defaultdict")
_SHOWN = (
    *("builtins.int", "builtins.float", "builtins.complex", "builtins.str", "builtins.bytes"),
    *("builtins.bytearray", "decimal.Decimal", "array.array", "zoneinfo.ZoneInfo", "re.Pattern"),
)
# Native types that have no state of their own, or only what the collector's view shows.
_PLAIN_PACKAGES = frozenset(
    ("builtins", "types", "typing", "_typing", "functools", "operator", "_operator", "collections",
     "_collections", "_thread", "re", "datetime", "_struct", "_json", "_abc", "ast", "_ast", "weakref",
     "_contextvars", "decimal", "zoneinfo", "os", "time", "sys", "pydantic_core")
)  # fmt: skip
_STATEFUL = ("generator", "coroutine", "iterator", "memoryview", ".map", ".filter", ".zip", ".enumerate")
_SEALED = (
    *("unittest.suite.BaseTestSuite", "unittest.result.TestResult"),
    *("builtins.frame", "builtins.traceback", "builtins.code", "_abc._abc_data", "builtins._abc_data"),
    *("weakref.ReferenceType", "builtins.weakref", "os._Environ"),
    *("functools._lru_list_elem", "logging.Handler", "logging.Manager", "importlib.machinery.ModuleSpec"),
)
_POLLED = ("logger", "context", "lock")
_HANDLES = ("subprocess.Popen", "tempfile.TemporaryDirectory", "multiprocessing.process.BaseProcess")
# What the interpreter and the runners note on modules, classes and functions.
_BOOKKEEPING = frozenset(
    ("__builtins__", "__cached__", "__loader__", "__spec__", "__file__", "__path__", "__doc__", "__dict__",
     "__weakref__", "__warningregistry__", "__slotnames__", "__firstlineno__", "__static_attributes__",
     "__annotations__", "__annotate__", "__annotate_func__", "__annotations_cache__", "_abc_impl",
     "__conditional_annotations__", "_class_cleanups", "_classSetupFailed", "tearDown_exceptions",
     "__annotate_cache__", "pytestmark", "__pytest_asyncio_scoped_event_loop",
     "_pytest_diamond_inheritance_warning_shown")
)  # fmt: skip
# These are the process's, and are followed on their own.
_PROCESS_WIDE = {address(value): value for value in (real.modules, sys.path, sys.meta_path, os.environ)}
_system = vars(sys)
_NAMELESS = real.built_in("itertools").repeat(None)


def is_atom(value: object) -> bool:
    return address(type(value)) in ATOMS


def is_bookkeeping(name: object) -> bool:
    return type(name) is not str or name in _BOOKKEEPING or name.startswith("@")


def is_class(value: object) -> bool:
    return issubclass(type(value), type)


def is_mutable(cls: object) -> bool:
    return bool(_flags(cls) & _HEAP_TYPE)


def is_function(value: object) -> bool:
    return type(value) is Function


def module_variables(value: object) -> "dict[str, Any] | None":
    return _module_variables(value) if issubclass(type(value), _Module) else None


def class_variables(cls: object) -> "dict[str, Any]":
    # A native type has none until it is first used.
    held = real.referents(_class_view(cls))
    variables: dict[str, Any] = held[0] if held else {}
    return variables


def class_module(cls: object) -> str:
    try:
        name = _module_name(cls)
    except AttributeError:
        return ""
    return name if type(name) is str else ""


def class_name(cls: object) -> str:
    return f"{class_module(cls)}.{_qualified_name(cls)}"


def ancestry(cls: object) -> "tuple[Any, ...]":
    return _mro(cls) or ()


def home(cls: object) -> "dict[str, Any]":
    """The globals of the module that a class names as its own."""
    return module_variables(real.modules.get(class_module(cls))) or {}


def is_at_home(value: "Any") -> bool:
    """Whether a class or a function is found under the module and the name that it gives as its own."""
    if is_function(value):
        holder, name = value.__globals__, value.__qualname__
    else:
        holder, name = home(value), _qualified_name(value)
    found = None
    for word in name.split("."):
        found = holder.get(word)
        holder = class_variables(found) if is_class(found) else {}
    return found is value


def class_attribute(cls: object, name: str, default: object = None) -> "Any":
    for one in ancestry(cls):
        variables = class_variables(one)
        if name in variables:
            return variables[name]
    return default


def is_native(cls: object) -> bool:
    return not _flags(cls) & _HEAP_TYPE or any(
        address(type(value)) in _NATIVE_METHODS and value.__objclass__ is cls
        for value in list(class_variables(cls).values())
    )


class Shape:
    """How the instances of a class are taken apart."""

    def __init__(self, cls: type) -> None:
        # Holding the class keeps its address from being used again.
        self.cls = cls
        self.name = class_name(cls)
        self.is_installed = bool(places.package_of(home(cls)))
        self.base: Any = next((one for one in ancestry(cls) if is_native(one)), object)
        self.slots: Parts = []
        self.get_variables: Any = None
        for one in ancestry(cls):
            for name, member in [] if is_native(one) else list(class_variables(one).items()):
                if type(member) is Slot and member.__objclass__ is one:
                    self.slots.append((name, member))
                elif type(member) is _GetSet and name == "__dict__":
                    self.get_variables = self.get_variables or member.__get__
        names, base = [class_name(one) for one in ancestry(cls)], class_name(self.base)
        self.kind = self._kind(names, base)
        is_plain = base.partition(".")[0] in _PLAIN_PACKAGES and not base.endswith(_STATEFUL)
        # Its state can change without any sign.
        self.is_opaque = (self.kind == "native" and not is_plain) or any(name in _HANDLES for name in names)
        # Its state can change without the collector's view changing.
        self.is_polled = self.kind in _POLLED or base in ("builtins.bytearray", "array.array")

    def _kind(self, names: "list[str]", base: str) -> str:
        package = self.name.partition(".")[0]
        if "_io._TextIOBase" in names and package in ("_io", "_pytest") and "StringIO" not in base:
            return "stream"
        is_runners = package in places.RUNNERS and self.is_installed
        if package == places.HELPER or (is_runners and not self.name.startswith("_pytest.mark.")):
            return "sealed"
        for kind, members in (
            ("class", ("builtins.type",)),
            ("module", ("builtins.module",)),
            ("function", ("builtins.function",)),
            ("built-in", ("builtins.builtin_function_or_method",)),
            ("cache", ("functools._lru_cache_wrapper",)),
            ("logger", ("logging.Logger",)),
            ("context", ("_contextvars.ContextVar",)),
            ("path", ("pathlib.PurePath", "pathlib._local.PurePath")),
            ("moment", ("datetime.date", "datetime.time", "datetime.timedelta")),
            ("lock", ("_thread.lock", "_thread.RLock")),
            ("sealed", _SEALED),
            ("sequence", _SEQUENCES),
            ("set", _SETS),
            ("mapping", _MAPPINGS),
            ("shown", _SHOWN),
        ):
            for name, one in zip(names, ancestry(self.cls)):
                if name in members:
                    if kind in ("sequence", "set", "shown", "lock"):
                        self.base = one
                    return kind
        return "instance" if self.base is object else "native"


_shapes: "dict[int, Shape]" = {}


def shape_of(value: object) -> Shape:
    shape = _shapes.get(address(type(value)))
    if shape is None:
        shape = _shapes[address(type(value))] = Shape(type(value))
    return shape


def forget_shapes() -> None:
    _shapes.clear()


def own_attribute(value: object, name: str) -> "Any":
    """`None` unless it is in a slot or in the object's variables."""
    shape = shape_of(value)
    for own, slot in shape.slots:
        if own == name:
            try:
                return slot.__get__(value)
            except AttributeError:
                return None
    return (own_variables(value, shape) or {}).get(name)


def own_variables(value: "Any", shape: Shape) -> "dict[str, Any] | None":
    if shape.kind in ("function", "cache") and shape.cls is shape.base:
        variables = value.__dict__
    else:
        variables = shape.get_variables(value) if shape.get_variables else None
    return variables if type(variables) is dict else None


def named(variables: "dict[str, Any]") -> "Parts":
    return [
        part
        for part in list(variables.items())
        if type(part[0]) is str and part[0] not in _BOOKKEEPING and part[0][:1] != "@"
    ]


def is_process_wide(value: object) -> bool:
    return address(value) in _PROCESS_WIDE or value is _system.get("argv")


def parts(value: "Any", shape: Shape) -> "Parts":
    """What an object holds, each with its name if it has one. Modules and classes are not taken apart."""
    kind = shape.kind
    if kind in ("class", "module", "sealed", "stream") or is_process_wide(value):
        return []
    variables = own_variables(value, shape)
    found = named(variables) if variables else []
    for name, slot in shape.slots:
        try:  # noqa: SIM105
            found.append((name, slot.__get__(value)))
        except AttributeError:
            pass
    if kind == "logger":
        return [part for part in found if part[0] in ("name", "level", "disabled", "propagate")]
    if kind == "path":
        return [(None, _path_text(dict(found)))]
    if kind == "function":
        # A project can hold one of the helper's wrappers, such as that of `__import__`.
        is_helpers = places.package_of(value.__globals__) == places.HELPER
        return [] if is_helpers else found + _function_parts(value)
    if kind != "instance":
        found += zip(_NAMELESS, _contents(value, shape, variables))
    return found


def _path_text(slots: "dict[Any, Any]") -> str:
    """A path fills its other slots as it is used."""
    pieces = slots.get("_raw_paths") or slots.get("_parts")
    text = ""
    for piece in pieces if isinstance(pieces, list) else ():
        if type(piece) is str:
            text = piece if piece.startswith("/") or not text else f"{text.rstrip('/')}/{piece}"
    return text


def _function_parts(function: "Any") -> "Parts":
    found: Parts = [("__defaults__", function.__defaults__), ("__kwdefaults__", function.__kwdefaults__)]
    if function.__closure__:
        for name, cell in zip(code_of(function).co_freevars, function.__closure__):
            found += [(name, content) for content in real.referents(cell)]
    return found


def code_of(function: "Any") -> "Any":
    # The attribute's audit event is one that `audit.py` has to look into.
    first = real.referents(function)[0]
    return first if type(first) is CodeKind else function.__code__


def _contents(value: "Any", shape: Shape, variables: object) -> "list[Any]":
    kind, base = shape.kind, shape.base
    if kind in ("sequence", "set"):
        return list(base.__iter__(value))
    if kind == "mapping":
        return list(real.flatten(list(dict.items(value))))
    if kind == "shown":
        # A pattern's `repr` is cut short.
        return [value.pattern, value.flags] if shape.name == "re.Pattern" else [base.__repr__(value)]
    if kind == "moment":
        state = base.__reduce__(value)
        return list(state[1]) if is_native(base) else []
    if kind == "context":
        return [value.get(None)]
    if kind == "lock":
        return [base.__repr__(value).startswith("<locked")]
    if kind == "built-in":
        return [value.__name__, value.__self__]
    if shape.is_opaque:
        return []
    return [held for held in real.referents(value) if held is not variables and held is not shape.cls]


def is_opaque(value: object, shape: Shape) -> bool:
    if shape.kind == "stream":
        streams = ("stdin", "stdout", "stderr", "__stdin__", "__stdout__", "__stderr__")
        return shape.name.startswith("_io.") and not any(value is vars(sys).get(name) for name in streams)
    return shape.is_opaque
