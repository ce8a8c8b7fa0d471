"""The tracker's own facts, all as they stood after collection."""

import sys

from . import bytecode, objects, places, real
from .import_graph import PRESENCE, RESOLUTION
from .members import Members
from .positions import lines_text
from .units import Code, Ledger, Module, Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

# Facts under these names never change. They label results, so that a concern can name them.
LEFT = "what tests leave in "
PATCHED = "a patched filling of "
BEHIND = "being recorded behind "
EXPECTING = "expecting what is left by "
WRITER = "the changing of state by "
SOCIAL = "the need for company of "
LAZY = "the late import of "
_FIXTURE = "the fixture "
VALUE = "the value of "
SUBCLASSES = "the subclasses of "
LINES = "the lines of "
_EXPRESSION = "the expression "
_OWN = (
    LEFT,
    BEHIND,
    EXPECTING,
    WRITER,
    SOCIAL,
    LAZY,
    _FIXTURE,
    PRESENCE,
    RESOLUTION,
    VALUE,
    SUBCLASSES,
    LINES,
    _EXPRESSION,
)


def behind_name(unit: Unit, what: str, text: str = "") -> str:
    """Labels the results that were recorded after that unit had made that change."""
    return BEHIND + real.digest(f"{unit.label}\n{what}\n{text}")


def expecting_name(test: Unit, what: str, text: str) -> str:
    """The same, for a result that depends on the changed value and not on the test that left it."""
    return f"{EXPECTING}{real.digest(test.label)} {real.digest(what + text)}"


def writer_name(test: Unit) -> str:
    return WRITER + real.digest(test.label)


def social_name(label: str) -> str:
    """Labels the tests of a function that acts or meets what others leave, and so cannot run in a copy."""
    return SOCIAL + real.digest(label.partition("[")[0])


def lines_name(code: Code) -> str:
    return f"{LINES}{code.name} in {code.module.label}"


def expression_name(code: Code) -> str:
    """For code outside any `def`, which the engine does not compare."""
    return f"{_EXPRESSION}{bytecode.text_of(code.raw)} in {code.module.label}"


class Facts:
    def __init__(self, ledger: Ledger, members: Members, common: "dict[str, str]") -> None:
        self._members = members
        self._path = [entry for entry in sys.path if type(entry) is str]
        self.loaded = {name: _origin(module) for name, module in list(real.modules.items())}
        self._texts: dict[str, str | None] = dict(common)
        self._unlisted = {module.label: module for module in members.scopes}
        # A test may compile a source again, and in another way.
        self._code_counts = {module: len(module.all_code) for module in members.scopes}
        ledger.common.facts.update(common)

    def is_own(self, name: str) -> bool:
        return name in self._texts or name.startswith(_OWN)

    def text(self, name: str) -> "str | None":
        """`None` if there is no such thing now."""
        if name not in self._texts:
            self._texts[name] = self._find(name)
        return self._texts[name]

    def _find(self, name: str) -> "str | None":
        if name.startswith(RESOLUTION):
            return self._resolve(name[len(RESOLUTION) :])
        if name.startswith(PRESENCE):
            return "imported" if name[len(PRESENCE) :] in self.loaded else "not imported"
        if name.startswith(VALUE):
            member = self._members.by_label.get(name[len(VALUE) :])
            return member.text if member else None
        if name.startswith(SUBCLASSES):
            return self._members.subclasses_text(name[len(SUBCLASSES) :])
        if name.startswith((LINES, _EXPRESSION)):
            module = self._unlisted.pop(name.partition(" in ")[2], None)
            return self._list_code(module).get(name) if module else None
        return ""

    def _list_code(self, module: Module) -> "dict[str, str | None]":
        for code in module.all_code[: self._code_counts[module]]:
            self._texts[lines_name(code)] = lines_text(code)
            if code.is_expression:
                self._texts[expression_name(code)] = ""
        return self._texts

    def _resolve(self, name: str) -> str:
        if name in sys.builtin_module_names or real.is_frozen(name):
            return "the interpreter"
        origin = self.loaded.get(name)
        if origin is None:
            spec = real.machinery.PathFinder.find_spec(name, self._path)
            origin = "nowhere" if spec is None else spec.origin or "a namespace"
        return places.portable(origin)


def _origin(module: "Any") -> "str | None":
    path = (objects.module_variables(module) or {}).get("__file__")
    return path if type(path) is str else None
