"""Finds the places in a code object that reach names without mentioning them, and what they apply to."""

import sys

from . import bytecode, objects, real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .bytecode import Operand, Step

__builtins__ = real.BUILTINS

BY_NAME = ("getattr", "hasattr", "setattr", "delattr")
CALLS = frozenset((*BY_NAME, "vars", "dir", "globals", "attrgetter", "methodcaller", "__getattribute__"))
PLACES = frozenset(
    ("f_lineno", "tb_lineno", "co_firstlineno", "co_lines", "co_positions", "co_lnotab", "co_linetable"),
)
TABLES = frozenset(("__dict__", "__globals__", "f_globals"))
ASIDES = frozenset(("__doc__", "__annotations__", "__annotate__"))
ATTRIBUTES = PLACES | TABLES | ASIDES | {"__subclasses__"}
UNKNOWN = object()
UNBOUND = object()
_EXPLAINING = ("_saferepr", "_should_repr_global_name")
_LOOKUPS = ("get", "pop", "setdefault")
_HAS_SNAPSHOTS = sys.version_info < (3, 13)
_SNAPSHOT_READERS = frozenset(("locals", "vars", "eval", "exec", "f_locals"))


class Site:
    """Takes `attribute` from `holder`. If that is a table, `key` is the only name looked up in it."""

    __slots__ = ("attribute", "holder", "key")

    def __init__(self, attribute: str, holder: "Operand | None", key: "Operand | None" = None) -> None:
        self.attribute, self.holder, self.key = attribute, holder, key


def by_line(raw: "Any", steps: "list[Step]", sought: "frozenset[str]") -> "dict[int, list[Site]]":
    """A site is looked at as its line begins, so it can use only what that line does not assign."""
    indexes = [index for index in range(len(steps)) if _is_site(steps, index, sought)]
    lines = bytecode.lines_at(raw, [step.offset for step in steps] if indexes else [])
    assigned = {(line, step.argument) for line, step in zip(lines, steps) if step.kind == "STORE_FAST"}
    found: dict[int, list[Site]] = {}
    for index in indexes:
        step = steps[index]
        holder, root = bytecode.operand(steps, index) if step.kind == "attribute" else (None, index)
        key = _key(steps, root, index) if step.argument in TABLES else None
        holder, root = _through_temporaries(steps, holder, root)
        line = lines[root if holder else index]
        holder, key = (
            one if one and (line, _root_name(one)) not in assigned else None for one in _named(holder, key)
        )
        attribute = step.argument if step.kind == "attribute" or step.argument in ASIDES else "*"
        found.setdefault(line or raw.co_firstlineno, []).append(Site(attribute, holder, key))
    return found


def _named(*operands: "Operand | None") -> "list[Operand | None]":
    return [None if one and type(_root_name(one)) is not str else one for one in operands]


def _root_name(operand: "Operand") -> object:
    return _root_name(operand[1]) if operand[0] == "module" else operand[1]


def _through_temporaries(
    steps: "list[Step]", operand: "Operand | None", root: int
) -> "tuple[Operand | None, int]":
    """pytest rewrites `assert a.b.c` into one assignment for each attribute."""
    while operand is not None and operand[0] == "local" and operand[1].startswith("@py_assert"):
        attributes, name = operand[2], operand[1]
        stores = (
            at
            for at in range(root - 1, 0, -1)
            if (steps[at].kind, steps[at].argument) == ("STORE_FAST", name)
        )
        operand, root = bytecode.operand(steps, next(stores, 0))
        operand = operand and (operand[0], operand[1], operand[2] + attributes)
    return operand, root


def _is_site(steps: "list[Step]", index: int, sought: "frozenset[str]") -> bool:
    step = steps[index]
    if step.kind == "global":
        # A function that is handed on, as to `map`, is called where no event shows it.
        is_handed_on = step.argument in ("__doc__", "getattr", "hasattr", "vars") and not step.is_call
        return is_handed_on and not any(
            one.argument in _EXPLAINING for one in steps[max(index - 2, 0) : index]
        )
    return step.kind == "attribute" and step.argument in sought


def _key(steps: "list[Step]", root: int, index: int) -> "Operand | None":
    """The key in `table[key]`, `table.get(key)` and `key in table`."""
    following = steps[index + 1]
    if following.kind == "CONTAINS_OP":
        return bytecode.operand(steps, index + 1, 1)[0] if root < index else None
    is_lookup = following.kind == "attribute" and following.is_call and following.argument in _LOOKUPS
    depth = 0
    for end in range(index + 1 + is_lookup, min(index + 8, len(steps))):
        step = steps[end]
        if is_lookup and step.kind == "CALL" and step.argument == depth:
            return bytecode.operand(steps, end, depth - 1)[0]
        if not is_lookup and depth == 1 and step.kind in ("BINARY_SUBSCR", "STORE_SUBSCR"):
            return bytecode.operand(steps, end)[0]
        depth += step.effect
        if depth < 1:
            break
    return None


def name_given(steps: "list[Step]", offset: int, is_last: bool) -> "Operand | None":
    """The second argument of the call at that offset, or its last."""
    for index, step in enumerate(steps):
        if step.offset == offset and step.kind == "CALL" and step.argument >= 2 - is_last:
            return bytecode.operand(steps, index, 0 if is_last else step.argument - 2)[0]
    return None


def value_of(operand: "Operand | None", frame: "Any", raw: "Any") -> "Any":
    """Runs none of the project's code. `raw` is the frame's, which costs an audit event to ask for."""
    if operand is None:
        return UNKNOWN
    kind, root, attributes = operand
    if kind == "constant":
        value = root
    elif kind == "module":
        name = value_of(root, frame, raw)
        value = real.modules.get(name, UNKNOWN) if type(name) is str else UNKNOWN
    elif kind == "local" or not raw.co_flags & 1:
        value = local(frame, raw, root)
        value = frame.f_globals.get(root, UNKNOWN) if value is UNBOUND and kind == "global" else value
    else:
        value = frame.f_globals.get(root, real.BUILTINS.get(root, UNKNOWN))
    for attribute in attributes:
        if value is UNKNOWN or value is UNBOUND:
            break
        value = _attribute(value, attribute)
    return value


def local(frame: "Any", raw: "Any", name: str) -> object:
    variables = frame.f_locals
    is_function = raw.co_flags & 1
    if not is_function and type(variables) is not dict:
        return UNKNOWN
    value = variables.get(name, UNBOUND)
    # The copy would keep the locals alive.
    if _HAS_SNAPSHOTS and is_function and _SNAPSHOT_READERS.isdisjoint(raw.co_names):
        variables.clear()
    return value


def _attribute(value: "Any", name: str) -> object:
    if name == "__class__":
        return type(value)
    if objects.is_class(value):
        if name in ("__name__", "__qualname__", "__module__"):
            return vars(type)[name].__get__(value)
        found = objects.class_attribute(value, name, UNKNOWN)
        return found if objects.is_function(found) or not _is_descriptor(found) else UNKNOWN
    variables = objects.module_variables(value)
    if variables is not None:
        return variables.get(name, UNKNOWN)
    found = objects.class_attribute(type(value), name, UNKNOWN)
    if type(found) is objects.Slot:
        try:
            return found.__get__(value)
        except AttributeError:
            return UNKNOWN
    if _is_descriptor(found) and not objects.is_function(found):
        return UNKNOWN
    return (objects.own_variables(value, objects.shape_of(value)) or {}).get(name, found)


def _is_descriptor(value: object) -> bool:
    return objects.class_attribute(type(value), "__get__") is not None
