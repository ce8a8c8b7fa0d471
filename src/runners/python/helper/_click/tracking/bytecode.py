"""Reads from bytecode what an instruction's operands are, where they are constants or dotted names."""

import sys

from . import objects, real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    # How its root is loaded ("constant", "local", "global"), the root, and the attributes taken from it.
    # The root of a "module" is the operand that is looked up in `sys.modules`.
    Operand = tuple[str, Any, tuple[str, ...]]

__builtins__ = real.BUILTINS

_opcode: "Any" = real.built_in("opcode")
_NAMES: "list[str]" = _opcode.opname
_JUMPS = frozenset(_opcode.hasjrel)
_WITH_ARGUMENT = frozenset(getattr(_opcode, "hasarg", ()))
# From Python 3.15 on, the lowest bits say whether an import is lazy.
_IMPORT_SHIFT = 2 if sys.version_info >= (3, 15) else 0
_LOCALS = ("LOAD_FAST", "LOAD_FAST_CHECK", "LOAD_FAST_BORROW", "LOAD_DEREF")
_PAIRS = ("LOAD_FAST_LOAD_FAST", "LOAD_FAST_BORROW_LOAD_FAST_BORROW", "STORE_FAST_LOAD_FAST")
_NAMED = ("LOAD_NAME", "STORE_NAME", "DELETE_NAME", "STORE_ATTR", "IMPORT_NAME", "LOAD_FROM_DICT_OR_GLOBALS")
# These rearrange the stack, or leave more on it than one result.
_TANGLING = ("SWAP", "COPY", "UNPACK_SEQUENCE", "UNPACK_EX", "LOAD_FAST_AND_CLEAR")
_SHIFTS = {"LOAD_GLOBAL": 1, "LOAD_ATTR": 1, "LOAD_SUPER_ATTR": 2, "IMPORT_NAME": _IMPORT_SHIFT}
_NAME_SHIFTS = {one: _SHIFTS.get(_NAMES[one], 0) for one in _opcode.hasname if one < len(_NAMES)}
_LOAD_GLOBAL, _STORE_GLOBAL = _NAMES.index("LOAD_GLOBAL"), _NAMES.index("STORE_GLOBAL")
# With fewer names than this, the index of each fits into one byte however it is shifted.
_WITHOUT_PREFIX = 64
_SUBSCRIPT = 26
_MODULES = ("global", "sys", ("modules",))
_WITHOUT_RESULT = ("KW_NAMES", "NOP", "NOT_TAKEN")
# The kind of each instruction that uses a name, and the bits of its argument that are not the name's.
_KINDS = {
    "LOAD_GLOBAL": ("global", 1),
    "LOAD_NAME": ("global", 0),
    "LOAD_ATTR": ("attribute", 1),
    "IMPORT_NAME": ("IMPORT_NAME", _IMPORT_SHIFT),
    **{name: (name, 0) for name in ("STORE_ATTR", "DELETE_NAME", "EXTENDED_ARG")},
    **dict.fromkeys(_WITHOUT_RESULT, ("", 0)),
}
_USES = [*map(_KINDS.get, _NAMES)]


class Step:
    """An instruction. `kind` is its name, or "constant", "local", "global" or "attribute" for a load."""

    __slots__ = ("argument", "effect", "is_call", "is_join", "kind", "offset")

    def __init__(self, offset: int, kind: str, argument: "Any", effect: int, is_call: bool = False) -> None:
        self.offset, self.kind, self.argument, self.effect = offset, kind, argument, effect
        # It loads something in order to call it.
        self.is_call = is_call
        # The stack may have been filled by other instructions than those before it.
        self.is_join = False


def decode(raw: "Any") -> "list[Step]":
    data, steps, extension, targets = raw.co_code, [], 0, set()
    for offset in range(0, len(data), 2):
        operation = data[offset]
        if not operation:
            continue
        name, argument, extension = _NAMES[operation], data[offset + 1] | extension, 0
        if name == "EXTENDED_ARG":
            extension = argument << 8
        elif name == "LOAD_CONST":
            steps.append(Step(offset, "constant", raw.co_consts[argument], 1))
        elif name in _LOCALS:
            steps.append(Step(offset, "local", raw._varname_from_oparg(argument), 1))
        elif name in _PAIRS:
            first = ("STORE_FAST", -1) if name.startswith("STORE") else ("local", 1)
            steps.append(Step(offset, first[0], raw._varname_from_oparg(argument >> 4), first[1]))
            steps.append(Step(offset, "local", raw._varname_from_oparg(argument & 15), 1))
        elif name in ("STORE_FAST", "STORE_DEREF"):
            steps.append(Step(offset, "STORE_FAST", raw._varname_from_oparg(argument), -1))
        elif name == "STORE_FAST_STORE_FAST":
            pair = (argument >> 4, argument & 15)
            steps += [Step(offset, "STORE_FAST", raw._varname_from_oparg(one), -1) for one in pair]
        elif name in ("LOAD_GLOBAL", "LOAD_ATTR"):
            kind, effect = ("global", 1) if name == "LOAD_GLOBAL" else ("attribute", 0)
            is_call = argument & 1
            steps.append(Step(offset, kind, raw.co_names[argument >> 1], effect + is_call, bool(is_call)))
        elif name == "LOAD_NAME":
            steps.append(Step(offset, "global", raw.co_names[argument], 1))
        elif name not in _WITHOUT_RESULT:
            # Python 3.14 has no instruction of its own for a subscript.
            name = "BINARY_SUBSCR" if (name, argument) == ("BINARY_OP", _SUBSCRIPT) else name
            effect = _opcode.stack_effect(operation, argument if operation in _WITH_ARGUMENT else None)
            argument >>= _IMPORT_SHIFT if name == "IMPORT_NAME" else 0
            steps.append(Step(offset, name, raw.co_names[argument] if name in _NAMED else argument, effect))
            if operation in _JUMPS:
                after = offset + 2
                while after < len(data) and not data[after]:
                    after += 2
                steps[-1].is_join = True
                targets.add(after + 2 * (-argument if "BACKWARD" in name else argument))
    ordered = sorted(targets, reverse=True)
    for step in steps if ordered else ():
        while ordered and ordered[-1] <= step.offset:
            ordered.pop()
            step.is_join = True
    return steps


def stored_globals(raw: "Any") -> "list[str]":
    names, data = raw.co_names, raw.co_code
    stores = [argument for operation, argument in zip(data[::2], data[1::2]) if operation == _STORE_GLOBAL]
    # Past one byte, an argument has a prefix.
    return [names[at] for at in stores] if len(names) <= 0xFF or not stores else list(names)


def only_globals(raw: "Any") -> "set[str]":
    """The names that this code uses as its module's globals, and in no other way. Quicker than `decode`."""
    names, data = raw.co_names, raw.co_code
    if len(names) >= _WITHOUT_PREFIX:
        return set()
    found: dict[bool, set[str]] = {True: set(), False: set()}
    for operation, argument in set(zip(data[::2], data[1::2])):
        if operation in _NAME_SHIFTS:
            found[operation == _LOAD_GLOBAL].add(names[argument >> _NAME_SHIFTS[operation]])
    return found[True] - found[False]


def keeps_to_itself(raw: "Any", name: str) -> bool:
    """Whether the name is used only as a global, or as an attribute of `self`."""
    steps, index = decode(raw), raw.co_names.index(name) if name in raw.co_names else -1
    for at, step in enumerate(steps):
        if step.kind in ("attribute", "STORE_ATTR") and step.argument == name:
            if operand(steps, at)[0] != ("local", "self", ()):
                return False
        elif step.kind in ("IMPORT_FROM", "DELETE_ATTR") and step.argument == index:
            return False
    return True


def import_at(raw: "Any", offset: int) -> "tuple[str, Any, Any] | None":
    """The name, the level and the members of an import statement, before Python 3.11."""
    data = raw.co_code
    found: list[Any] = []
    for kind, table in (
        ("IMPORT_NAME", raw.co_names),
        ("LOAD_CONST", raw.co_consts),
        ("LOAD_CONST", raw.co_consts),
    ):
        # The interpreter's position can stay on the prefix of an instruction.
        while not found and _NAMES[data[offset]] == "EXTENDED_ARG":
            offset += 2
        if offset < 0 or _NAMES[data[offset]] != kind:
            return None
        argument, shift, offset = data[offset + 1], 8, offset - 2
        while offset >= 0 and _NAMES[data[offset]] == "EXTENDED_ARG":
            argument, shift, offset = argument | data[offset + 1] << shift, shift + 8, offset - 2
        found.append(table[argument])
    return found[0], found[2], found[1]


def operand(steps: "list[Step]", index: int, depth: int = 0) -> "tuple[Operand | None, int]":
    """What lies `depth` below the top of the stack before that step, and the step that loads its root."""
    attributes: tuple[str, ...] = ()
    while index > 0 and not steps[index].is_join:
        index -= 1
        step = steps[index]
        if step.kind in _TANGLING:
            break
        if depth == 0 and step.kind in ("constant", "local", "global") and not step.is_call:
            return (step.kind, step.argument, attributes), index
        if depth == 0 and step.kind == "attribute" and not step.is_call:
            attributes = (step.argument, *attributes)
        elif depth == 0 and step.kind == "BINARY_SUBSCR":
            name, start = operand(steps, index)
            table, root = operand(steps, start) if name else (None, start)
            return (("module", name, attributes), root) if table == _MODULES else (None, index)
        elif depth == 0 and _is_type_call(steps, index):
            attributes = ("__class__", *attributes)
        elif depth == 0 or depth < step.effect + (step.kind == "attribute"):
            break
        else:
            depth -= step.effect
    return None, index


def _is_type_call(steps: "list[Step]", index: int) -> bool:
    is_call = steps[index].kind == "CALL" and steps[index].argument == 1 and steps[index - 1].kind == "local"
    return is_call and (steps[index - 2].kind, steps[index - 2].argument) == ("global", "type")


def uses_of_names(raw: "Any") -> "list[tuple[int, str, list[str]]]":
    """The offset, the kind and the name of each use. A global comes with the attributes taken from it.

    It takes a fraction of the time of `decode`.
    """
    data, names = raw.co_code, raw.co_names
    found: list[tuple[int, str, list[str]]] = []
    dotted: list[str] | None = None
    extension = 0
    for index, operation in enumerate(data[::2]):
        if not operation:
            continue
        use = _USES[operation]
        if use is None:
            dotted, extension = None, 0
            continue
        kind, shift = use
        argument, extension = data[2 * index + 1] | extension, 0
        if kind == "EXTENDED_ARG":
            extension = argument << 8
        elif kind:
            parts = [names[argument >> shift]]
            found.append((2 * index, kind, parts))
            if kind != "attribute":
                dotted = parts if kind == "global" else None
            elif dotted is not None:
                dotted += parts
    return found


def lines_at(raw: "Any", offsets: "list[int]") -> "list[int | None]":
    lines = [line for start, end, line in raw.co_lines() for _ in range(start, end, 2)] if offsets else []
    return [lines[offset // 2] for offset in offsets]


def text_of(raw: "CodeType") -> str:
    """All of a code object but its place."""
    shape = (raw.co_argcount, raw.co_posonlyargcount, raw.co_kwonlyargcount, raw.co_flags)
    names = (raw.co_names, raw.co_varnames, raw.co_freevars)
    return real.digest(f"{raw.co_code!r} {shape} {names} {_constant_text(raw.co_consts)}")


def _constant_text(constant: "Any") -> str:
    if type(constant) is objects.CodeKind:
        return text_of(constant)
    if type(constant) in (tuple, frozenset):
        texts = list(map(_constant_text, constant))
        return f"({texts})" if type(constant) is tuple else f"{{{sorted(texts)}}}"
    return hex(constant) if type(constant) is int else repr(constant)
