"""Hashes objects by value, alike in every process and under every hash seed."""

from . import objects, places, real
from .units import Ledger, Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

_MOST_STEPS = 1_000_000
_DEEPEST_SET = 4
_LARGEST_PRINTED = 1 << 4000


class TooLarge(Exception):
    pass


def atom_text(value: "Any") -> str:
    # Python refuses to print a long number in decimal.
    return hex(value) if type(value) is int and abs(value) > _LARGEST_PRINTED else repr(value)


class Hasher:
    """Hashes one module's state, or a value from outside. `refers` are the modules whose objects it met."""

    def __init__(self, ledger: Ledger, module: "Module | None" = None) -> None:
        self._ledger = ledger
        self._module = module
        self._steps = 0
        self.refers: set[Module] = set()
        # What it imported from a module is part of that module's state.
        self._borrowed: dict[int, str] = {}
        lenders = [unit for unit in module.needs if type(unit) is Module] if module else []
        for lender in sorted(lenders, key=lambda lender: lender.label):
            if module is not None and lender.rank < module.rank:
                for name, value in (part for one in lender.namespaces for part in objects.named(one)):
                    if not objects.is_atom(value) and type(value) not in (tuple, frozenset):
                        self._borrowed[id(value)] = f"{lender.label} {name}"

    def of_module(self, module: Module) -> str:
        state = []
        for variables in module.namespaces:
            for name, value in sorted(objects.named(variables), key=lambda part: part[0] or ""):
                if not is_submodule(variables, name, value):
                    state += [name, value]
        return self.of(state)

    def of(self, root: object, depth: int = 0) -> str:
        words: list[str] = []
        numbers: dict[int, int] = {}
        waiting = [root]
        for value in waiting:
            if objects.is_atom(value):
                words.append(atom_text(value))
            elif id(value) in numbers:
                words.append(f"#{numbers[id(value)]}")
            elif id(value) in self._borrowed:
                words.append(self._borrowed[id(value)])
            else:
                # Whether equal constants are one object depends on how their module was loaded.
                if type(value) is not tuple and type(value) is not frozenset:
                    numbers[id(value)] = len(numbers)
                title, held = self._open(value, depth)
                words.append(f"{title}/{len(held)}")
                waiting += held
                self._steps += len(held) + 1
                if self._steps > _MOST_STEPS:
                    raise TooLarge
        return real.digest(places.portable("\n".join(words)))

    def _refer(self, variables: "dict[str, Any]") -> "Module | None":
        module = self._ledger.module_of(variables)
        if module is not None:
            self.refers.add(module)
        return module

    def _open(self, value: "Any", depth: int) -> "tuple[str, list[Any]]":
        shape = objects.shape_of(value)
        if shape.kind == "module":
            variables = objects.module_variables(value) or {}
            self._refer(variables)
            is_made_up = variables.get("__spec__") is None and variables.get("__name__") != "__main__"
            content = real.flatten(objects.named(variables)) if is_made_up else ()
            return "module", [variables.get("__name__"), *content]
        if shape.kind == "class":
            return objects.class_name(value), self._class_content(value)
        if shape.kind in ("stream", "sealed"):
            return shape.kind, []
        title, parts = shape.name, objects.parts(value, shape)
        is_installed = shape.is_installed
        if shape.kind == "function":
            title = f"{value.__qualname__} {objects.code_of(value).co_name}"
            is_installed = self._refer(value.__globals__) is None
            parts.append((None, value.__globals__.get("__name__")))
        elif shape.kind == "cache":
            parts = [part for part in parts if part[0] is not None]
        elif not is_installed and self._refer(objects.home(shape.cls)) is not None:
            parts.append(("__class__", shape.cls))
        held = []
        for name, inner in sorted((part for part in parts if part[0]), key=lambda part: part[0] or ""):
            if not _is_incidental(name or "", is_installed):
                held += [name, inner]
        contents = [inner for name, inner in parts if name is None]
        if shape.kind == "set":
            contents = sorted(self._of_member(member, depth) for member in contents)
        elif shape.is_opaque and shape.cls is shape.base:
            contents = _buffer(value)
        return title, held + contents

    def _of_member(self, member: object, depth: int) -> str:
        if objects.is_atom(member):
            return places.portable(atom_text(member))
        return self.of(member, depth + 1) if depth < _DEEPEST_SET else objects.shape_of(member).name

    def _class_content(self, cls: object) -> "list[Any]":
        variables = objects.home(cls)
        module = self._refer(variables)
        is_found_at_home = variables.get(objects.class_name(cls).rpartition(".")[2]) is cls
        if module is None or (module is not self._module and is_found_at_home):
            return []
        members = sorted(objects.named(objects.class_variables(cls)), key=lambda part: part[0] or "")
        return [*objects.ancestry(cls)[1:], type(cls), *real.flatten(members)]


def is_submodule(variables: "dict[str, Any]", name: "str | None", value: object) -> bool:
    """Whoever imports a submodule binds it in its package, which is no state of the package's own."""
    inner = objects.module_variables(value)
    package, own = variables.get("__name__"), inner.get("__name__") if inner else None
    return type(package) is str and type(own) is str and own == f"{package}.{name}"


def _is_incidental(name: str, is_installed: bool) -> bool:
    """Stored hashes follow the seed, and a library's caches follow whatever else was collected."""
    return name.strip("_") in ("hash", "hashcode", "hash_value") or (is_installed and "cache" in name)


def _buffer(value: "Any") -> "list[Any]":
    try:
        with memoryview(value) as view:
            return [] if "O" in view.format else [real.digest(view.tobytes())]
    except (TypeError, ValueError, BufferError):
        return []
