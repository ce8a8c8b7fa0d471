"""Turns the units into the tables of the `record` question."""

from . import real
from .facts import PRESENCE, Facts, state_name
from .readings import LOCALE_VARIABLES, NATIVE_READERS
from .units import Code, Ledger, Module, Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

# No code starts on this line. It stands for the source's being compiled, and not loaded as bytecode.
_COMPILED = 0


class Description:
    def __init__(self, ledger: Ledger, facts: Facts, has_functions: bool) -> None:
        self._ledger = ledger
        self._facts = facts
        self._has_functions = has_functions
        self._sources: dict[str, int] = {}
        self._code: dict[tuple[int, int], int] = {}
        self._fact_numbers: dict[tuple[str, str], int] = {}
        self._files: dict[str, int] = {}
        self._numbers: dict[Unit, int] = {}
        self._waiting: list[Unit] = []
        # Many tests enter the same code, so each set of it is a unit of its own.
        self._code_sets: dict[frozenset[Code], Unit] = {}
        self._implied: dict[Code, Unit | None] = {}
        self._by_last_name: dict[str, list[str]] = {}
        for name in list(real.modules):
            if type(name) is str and "." in name:
                self._by_last_name.setdefault(name.rpartition(".")[2], []).append(name)
        self._by_name = {module.name: module for module in ledger.modules.values()}
        self._everything = Unit(needs=ledger.modules.values())
        self._everything.code = set(ledger.code.values())
        self._everything.variables = ("*",)
        # The units with a fact that could not be told, and its name.
        self.unknowable: dict[Unit, str] = {}
        self.number(ledger.common)
        for module in ledger.modules.values():
            if module.is_source:
                self._sources[module.path] = len(self._sources)
            elif module.namespaces:
                # Another loader may have changed its code, so no call into it can be relied on to show.
                ledger.common.needs.add(module)

    def number(self, unit: Unit) -> int:
        if unit not in self._numbers:
            self._numbers[unit] = len(self._numbers)
            self._waiting.append(unit)
        return self._numbers[unit]

    def tables(self) -> "dict[str, Any]":
        units = [self._describe(unit) for unit in self._waiting]
        return {
            "sources": list(self._sources),
            "code": [list(code) for code in self._code],
            "facts": [list(fact) for fact in self._fact_numbers],
            "files": list(self._files),
            "scopes": [],
            "mentions": [],
            "units": units,
        }

    def _describe(self, unit: Unit) -> "dict[str, Any]":
        lines: set[tuple[str, int]] = set()
        sources = []
        if unit.is_blind:
            unit.needs.add(self._everything)
        if isinstance(unit, Module):
            unit.facts[state_name(unit)] = None
            sources = [self._sources[unit.path]] if unit.is_source else []
            lines.update([(unit.path, _COMPILED)] if unit.is_compiled else [])
            if not self._has_functions:
                unit.code.update(unit.all_code)
        entered = frozenset(unit.code)
        holder = self._code_sets.get(entered) if entered else None
        if entered and holder is None:
            holder = self._code_sets[entered] = Unit()
            holder.code = set(entered)
        if holder is unit:
            lines.update((code.module.path, code.line) for code in entered if code.is_body)
            unit.needs.update(code.module for code in entered)
            unit.needs.update(filter(None, map(self._implied_by, entered)))
        elif holder is not None:
            unit.needs.add(holder)
        described = {
            "segments": list(unit.segments),
            "sources": sources,
            "code": [
                self._code.setdefault((self._sources[path], line), len(self._code))
                for path, line in lines
                if path in self._sources and self._has_functions
            ],
            "facts": [self._fact(unit, name, text) for name, text in unit.facts.items()],
            "files": [self._files.setdefault(path, len(self._files)) for path in unit.files],
            "variables": list(unit.variables),
            "needs": [self.number(need) for need in unit.needs if need is not unit],
        }
        return {key: value for key, value in described.items() if value}

    def _fact(self, unit: Unit, name: str, text: "str | None") -> int:
        text = self._facts.text(name) if text is None else text
        if text is None:
            self.unknowable[unit] = name
        return self._fact_numbers.setdefault((name, text or ""), len(self._fact_numbers))

    def _implied_by(self, code: Code) -> "Unit | None":
        """The modules that code can reach without importing them, and what native code reads for it."""
        if code not in self._implied:
            mentions, unit = code.mentions, Unit()
            names = [name for word in mentions for name in self._by_last_name.get(word, ())]
            names = [name for name in names if name in self._by_name or name.split(".")[-2] in mentions]
            if "modules" in mentions:
                constants = [one for one in code.raw.co_consts if type(one) is str and one in mentions]
                names += [name for name in constants if name.replace(".", "").isidentifier()]
            for name in names:
                if name in self._by_name:
                    unit.needs.add(self._by_name[name])
                else:
                    unit.facts[PRESENCE + name] = None
            for reader in NATIVE_READERS.keys() & mentions:
                unit.variables += NATIVE_READERS[reader] if reader in real.modules else ()
            if "setlocale" in mentions:
                unit.variables += LOCALE_VARIABLES
            self._implied[code] = unit if unit.needs or unit.facts or unit.variables else None
        return self._implied[code]

    def never(self) -> "dict[Unit, str]":
        """Why not to reuse each unit that needs a fact which could not be told."""
        users: dict[Unit, list[Unit]] = {}
        for unit in self._waiting if self.unknowable else ():
            for need in unit.needs:
                users.setdefault(need, []).append(unit)
        found = {unit: f"{name} is too large to compare" for unit, name in self.unknowable.items()}
        waiting = list(found)
        for unit in waiting:
            for user in users.get(unit, ()):
                if user not in found:
                    found[user] = found[unit]
                    waiting.append(user)
        return found
