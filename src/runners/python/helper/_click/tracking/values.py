"""Describes objects by value, alike in every process and under every hash seed.

An object with an identity belongs to one member, which describes it. Any other that holds it only refers
to that member, so each object is visited once, and two names for one object differ from two equal objects.
"""

from . import bytecode, objects, places, real
from .real import address
from .units import Code, Ledger, Module, names_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

_MANY_CLASSES = 16
_MOST_STEPS = 500_000
_DEEPEST = 12
_LARGEST_PRINTED = 1 << 4000
# Whether a function has a docstring, and whether it is a method, are left out.
_KIND_FLAGS = 0x3FFFFFF
# Whether two equal ones are one object depends on caches, or on how their module was loaded.
_WITHOUT_IDENTITY = ("path", "moment", "logger", "built-in", "sealed", "stream", "lock")
_VALUE_PACKAGES = ("typing", "types", "typing_extensions", "re", "decimal", "zoneinfo", "annotationlib")
_VALUE_TYPES = ("builtins.tuple", "builtins.frozenset", "builtins.method", "builtins.code")
_NAMING = ("operator.attrgetter", "operator.methodcaller")
# The collector's view of these leaves out what they were made from.
_SHOWN_NATIVES = (
    *("_struct.Struct", "itertools.count", "datetime.timezone", "decimal.Context"),
    *(f"builtins.{kind}_descriptor" for kind in ("getset", "member", "method", "wrapper")),
)
# Each evaluates an expression when it is first asked, and keeps the answer.
_LAZY_TYPES = tuple(f"typing.{name}" for name in ("TypeAliasType", "TypeVar", "ParamSpec", "TypeVarTuple"))
_CONTAINER_SETTINGS = {"collections.defaultdict": "default_factory", "collections.deque": "maxlen"}
_SMALLEST_HASH = 1 << 32
_RUNNERS_VALUES = ("_pytest.python_api.", "_pytest.approx.", "_pytest.raises.", "_pytest.recwarn.")
_NONE: "frozenset[Module]" = frozenset()
_name_of: "Any" = real.built_in("_operator").itemgetter(0)
_WEAK = real.built_in("_weakref").ref


class Member:
    """A value with a name, or a group of them."""

    __slots__ = ("edges", "functions", "label", "module", "opaque", "own", "text", "value")

    def __init__(self, label: str, module: "Module | None", value: object = None) -> None:
        self.label = label
        self.module = module
        self.value: Any = value
        # A text for what it holds itself, and the members that hold the rest.
        self.own = ""
        self.edges: list[Member] = []
        # A text for all of that.
        self.text = ""
        # The functions and properties that it holds, whose docstrings and annotations are compared apart.
        self.functions: list[Any] | None = None
        # The modules that made something in it which cannot be compared.
        self.opaque: frozenset[Module] = _NONE

    def hold(self, function: object) -> None:
        if self.functions is None:
            self.functions = []
        self.functions.append(function)


class TooLarge(Exception):
    pass


def atom_text(value: "Any") -> str:
    # Python refuses to print a long number in decimal.
    return hex(value) if type(value) is int and abs(value) > _LARGEST_PRINTED else repr(value)


class Describer:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        # By address: the member that an object belongs to, and its number there.
        self.owners: dict[int, tuple[Member, int]] = {}
        # The member that stands for each class with a name, and for each module's members together.
        self.groups: dict[int, Member] = {}
        self.holders: dict[Code, list[Member]] = {}
        # The attributes that formats and getters among the values name.
        self.named_in_values: set[str] = set()
        self.is_closed = False
        self._alive: list[object] = []
        self._known: dict[int, tuple[str, list[Member]]] = {}
        self._library_names: dict[int, dict[int, str]] = {}
        self._steps = 0

    def describe(self, member: Member, value: object) -> None:
        self._steps = 0
        try:
            member.own = self._text(member, value, 0)
        except (TooLarge, RecursionError, RuntimeError):
            member.own = "unknown"
            self._give_up(member)

    def let_go(self) -> None:
        """A new object at a freed address is then taken for the old one, which only adds dependencies."""
        self._alive.clear()
        self._known.clear()

    def has_identity(self, value: object) -> bool:
        if objects.is_atom(value):
            return False
        if type(value) is list or type(value) is dict:
            return True
        shape = objects.shape_of(value)
        if shape.kind == "module":
            return _is_made_up(value)
        if shape.kind in ("class", "function"):
            return not self._is_librarys(value)
        is_value = shape.kind in _WITHOUT_IDENTITY or shape.name in _VALUE_TYPES
        if is_value or (
            shape.name.partition(".")[0] in _VALUE_PACKAGES and shape.name != "types.SimpleNamespace"
        ):
            return False
        return self._library_name(value, shape) is None

    def _give_up(self, member: Member) -> None:
        member.opaque = frozenset([member.module] if member.module else self._ledger.modules.values())

    def _text(self, member: Member, root: object, depth: int) -> str:
        """Below the first depth the order of visits is not fixed, so nothing comes to belong there."""
        owners, atoms = self.owners, objects.ATOMS
        may_own = depth == 0 and not self.is_closed
        words: list[str] = []
        numbers: dict[int, int] = {}
        waiting: list[Any] = [root]
        for value in waiting:
            kind = type(value)
            if kind is str:
                words.append(repr(value))
                if "{" in value and "." in value:
                    self.named_in_values.update(names_in(value + " "))
                continue
            if value is None:
                words.append("None")
                continue
            if address(kind) in atoms:
                words.append(atom_text(value))
                continue
            key = address(value)
            group, owner = self.groups.get(key), owners.get(key)
            if key in numbers:
                words.append(f"#{numbers[key]}")
            elif group is not None:
                words.append(group.label)
                member.edges.append(group)
            elif owner is not None and (owner[0] is not member or depth or value is not root):
                words.append(f"{owner[0].label}#{owner[1]}")
                member.edges.append(owner[0])
            elif kind is not tuple and not self.has_identity(value):
                words.append(self._text_apart(member, value, depth))
            else:
                if kind is not tuple:
                    numbers[key] = len(numbers)
                    if may_own:
                        self._alive.append(value)
                        owners[key] = (member, numbers[key])
                title, held = self._open(member, value, depth)
                words.append(f"{title}/{len(held)}")
                waiting += held
                self._steps += len(held) + 1
                if self._steps > _MOST_STEPS:
                    raise TooLarge
        return real.digest(places.portable("\n".join(words)))

    def _text_apart(self, member: Member, value: object, depth: int) -> str:
        """For an object without identity, which many members may hold."""
        key = address(value)
        if key not in self._known:
            if depth > _DEEPEST:
                raise TooLarge
            self._alive.append(value)
            self._known[key] = ("itself", [])
            before = len(member.edges)
            try:
                title, held = self._open(member, value, depth)
                text = f"{title} {self._text(member, tuple(held), depth + 1)}" if held else title
            finally:
                del self._known[key]
            if member.opaque or self.is_closed:
                return text
            self._known[key] = (text, member.edges[before:])
        member.edges += self._known[key][1]
        return self._known[key][0]

    def _open(self, member: Member, value: "Any", depth: int) -> "tuple[str, list[Any]]":
        kind = type(value)
        if kind is tuple or kind is list:
            return kind.__name__, list(value)
        if kind is dict:
            pairs = [] if objects.is_process_wide(value) else list(value.items())
            if (
                len(pairs) > _MANY_CLASSES
                and member.module
                and all(objects.is_class(key) for key, _ in pairs)
            ):
                # Made from a set, it is ordered by addresses. Its maker's text stands for the order.
                pairs.sort(key=lambda pair: objects.class_name(pair[0]))
                self._give_up(member)
            return "dict", list(real.flatten(pairs))
        shape = objects.shape_of(value)
        if shape.kind == "module":
            variables = objects.module_variables(value) or {}
            content = real.flatten(objects.named(variables)) if _is_made_up(value) else ()
            return "module", [variables.get("__name__"), *content]
        if shape.kind == "class":
            return objects.class_name(value), [] if self._is_librarys(value) else _class_content(value)
        if shape.kind in ("stream", "sealed"):
            return shape.kind, self._sealed_content(value, shape) if shape.kind == "sealed" else []
        if shape.kind == "function":
            return self._open_function(member, value, shape)
        name = self._library_name(value, shape)
        if name is not None or shape.name in _SHOWN_NATIVES:
            return name or _shown(value, shape), []
        parts = objects.parts(value, shape)
        if shape.kind == "cache":
            parts = [part for part in parts if part[0] is not None]
        elif shape.name == "builtins.property":
            member.hold(value)
            parts = [(None, one) for one in (value.fget, value.fset, value.fdel)]
        elif shape.name in _NAMING:
            self.named_in_values.update(names_in(repr(value).replace(" ", "")))
            parts.append((None, repr(value) if shape.name == _NAMING[0] else None))
        elif shape.name in _LAZY_TYPES:
            parts = [(name, _evaluated(one) if objects.is_function(one) else one) for name, one in parts]
        else:
            parts += [(None, one) for one in _made_with(value, shape)]
        held = _named_content(parts, shape.is_installed)
        if not self._is_librarys(shape.cls):
            held.append(shape.cls)
        contents = [inner for name, inner in parts if name is None]
        if shape.kind == "set":
            contents = sorted(self._text_in_set(member, one, depth) for one in contents)
        elif shape.is_opaque:
            contents = _buffer(value) if shape.cls is shape.base else []
            if not contents:
                self._give_up(member)
        return shape.name, held + contents

    def _open_function(self, member: Member, value: "Any", shape: objects.Shape) -> "tuple[str, list[Any]]":
        raw = objects.code_of(value)
        code = self._ledger.code.get(address(raw))
        title = f"{value.__module__!r} {value.__qualname__} {value.__name__}"
        if code is None and self._is_librarys(value):
            return title, []
        member.hold(value)
        held = _named_content(objects.parts(value, shape), code is None)
        if code is not None and not self.is_closed:
            self.holders.setdefault(code, []).append(member)
        if code is not None and code.is_in_function:
            # Its body counts for those who enter it.
            count = raw.co_argcount + raw.co_kwonlyargcount + bool(raw.co_flags & 4) + bool(raw.co_flags & 8)
            kinds = f"{raw.co_argcount} {raw.co_posonlyargcount} {raw.co_flags & _KIND_FLAGS}"
            return f"{title} {code.module.label} {code.name} {raw.co_varnames[:count]} {kinds}", held
        if code is None and raw.co_filename == value.__globals__.get("__file__"):
            return f"{title} {value.__globals__.get('__name__')!r} {raw.co_name}", held
        # No recorder sees generated code run, so it holds the globals that it names.
        names = () if code else raw.co_names
        used = [value.__globals__.get(name) for name in names]
        self.named_in_values.update(names)
        return f"{title} {bytecode.text_of(raw)}", held + used

    def _sealed_content(self, value: "Any", shape: objects.Shape) -> "list[Any]":
        if issubclass(shape.cls, _WEAK):
            return [_WEAK.__call__(value)]
        if shape.cls is objects.CodeKind:
            return [bytecode.text_of(value)]
        variables = objects.own_variables(value, shape) or {}
        if shape.name.startswith(_RUNNERS_VALUES):
            return [shape.name, *_named_content(objects.named(variables), True)]
        if "logging.Handler" in map(objects.class_name, objects.ancestry(shape.cls)):
            is_own = not self._is_librarys(shape.cls)
            names = variables.keys() - {"stream", "lock"} if is_own else ("level", "formatter", "filters")
            return [shape.cls, *_named_content([(name, variables.get(name)) for name in names], False)]
        # A runner's wrapper of a fixture has its function.
        return [shape.name, variables.get("__wrapped__"), variables.get("obj")]

    def _text_in_set(self, member: Member, value: object, depth: int) -> str:
        if objects.is_atom(value):
            return places.portable(atom_text(value))
        if depth > _DEEPEST:
            raise TooLarge
        return self._text(member, value, depth + 1)

    def _is_librarys(self, value: "Any") -> bool:
        """Whether a class or a function is one that an installed module defines under its name."""
        is_function = type(value) is objects.Function
        if not is_function and not objects.is_mutable(value):
            return True
        variables = value.__globals__ if is_function else objects.home(value)
        if self._ledger.module_of(variables) is not None:
            return False
        if is_function:
            is_written = objects.code_of(value).co_filename.startswith(
                (f"{variables.get('__file__')}", "<frozen")
            )
            is_bare = not (value.__closure__ or value.__dict__ or "<locals>" in value.__qualname__)
            return objects.is_at_home(value) or (is_written and is_bare)
        return objects.is_at_home(value) or objects.is_native(value)

    def _library_name(self, value: object, shape: objects.Shape) -> "str | None":
        """A library's own object goes by its name. What imports do to it is followed in `effects.py`."""
        if not shape.is_installed:
            return None
        if address(shape.cls) not in self._library_names:
            holders = (objects.class_variables(shape.cls), objects.home(shape.cls))
            found = [
                part for holder in holders for part in list(holder.items()) if type(part[1]) is shape.cls
            ]
            self._alive.append(found)
            self._library_names[address(shape.cls)] = {
                address(one): f"{shape.name} {name}" for name, one in found
            }
        return self._library_names[address(shape.cls)].get(address(value))


def _is_made_up(module: object) -> bool:
    variables = objects.module_variables(module) or {}
    is_plain = variables.get("__spec__") is None and "__file__" not in variables
    return is_plain and variables.get("__name__") != "__main__"


def _named_content(parts: "objects.Parts", is_installed: bool) -> "list[Any]":
    held: list[Any] = []
    for name, inner in sorted(filter(_name_of, parts), key=_name_of):
        if not _is_incidental(name or "", inner, is_installed):
            held += (name, inner)
    return held


def _class_content(cls: object) -> "list[Any]":
    variables = objects.class_variables(cls)
    asides = [variables.get(name) for name in ("__doc__", "__annotations__", "__annotate_func__")]
    return [*objects.ancestry(cls)[1:], type(cls), *asides, *_named_content(objects.named(variables), False)]


def _made_with(value: "Any", shape: objects.Shape) -> "list[Any]":
    """What a native holder was given besides its contents."""
    if shape.kind == "context":
        return [*real.referents(value)]
    name = _CONTAINER_SETTINGS.get(objects.class_name(shape.base))
    return [objects.class_variables(shape.base)[name].__get__(value)] if name else []


def _evaluated(function: "Any") -> "tuple[object, ...]":
    """Stands for what a function without arguments will return."""
    raw = objects.code_of(function)
    return (bytecode.text_of(raw), *map(function.__globals__.get, raw.co_names))


def _shown(value: "Any", shape: objects.Shape) -> str:
    return repr(value.format if shape.name == "_struct.Struct" else value)


def is_submodule(variables: "dict[str, Any]", name: "str | None", value: object) -> bool:
    """Whoever imports a submodule binds it in its package, which is no state of the package's own."""
    inner = objects.module_variables(value)
    package, own = variables.get("__name__"), inner.get("__name__") if inner else None
    return type(package) is str and type(own) is str and own == f"{package}.{name}"


def _is_incidental(name: str, value: "Any", is_installed: bool) -> bool:
    """Stored hashes follow the seed, and a library's caches follow whatever else was collected."""
    is_private = name[:1] == "_"
    if name.strip("_") in ("hash", "hashcode", "hash_value"):
        return value is None or (type(value) is int and (is_private or abs(value) >= _SMALLEST_HASH))
    if not is_installed or "cache" not in name or name == "cache_parameters":
        return False
    return is_private or not (objects.is_atom(value) or objects.shape_of(value).kind in ("path", "moment"))


def _buffer(value: "Any") -> "list[Any]":
    try:
        with memoryview(value) as view:
            return [] if "O" in view.format else [view.format, view.shape, real.digest(view.tobytes())]
    except (TypeError, ValueError, BufferError):
        return []
