"""Turns the units into the tables of the `record` question."""

from . import places, positions, real
from .facts import LAZY, Facts, lines_name
from .implications import Implications
from .members import Members
from .units import Code, Ledger, Module, Outline, Test, Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

# No code starts on this line. It stands for the source's being compiled, and not loaded as bytecode.
_COMPILED = 0
_EVERYTHING = "*"


class Description:
    def __init__(
        self, ledger: Ledger, facts: Facts, members: Members, implications: Implications, has_functions: bool
    ) -> None:
        self._ledger = ledger
        self._facts = facts
        self._members = members
        self._implications = implications
        self._has_functions = has_functions
        paths = [module.path for module in ledger.modules.values() if module.is_source]
        self._sources = {path: number for number, path in enumerate(paths)}
        self._code: dict[tuple[int, int], int] = {}
        self._fact_numbers: dict[tuple[str, str], int] = {}
        self._files: dict[str, int] = {}
        self._mentions: dict[str, int] = {}
        self._scopes: list[list[Any]] = []
        self._units: list[dict[str, Any]] = []
        self._numbers: dict[object, int] = {}
        self._waiting: list[tuple[Unit, dict[str, Any]]] = []
        self._words: dict[frozenset[Code], frozenset[str]] = {}
        self._everything = Unit()
        self.number(ledger.common)
        if not has_functions:
            ledger.common.mention(_EVERYTHING)
        for module in ledger.modules.values():
            module.work.code, module.work.mentions = module.code, module.mentions
            if not has_functions:
                module.work.code = frozenset(module.all_code)
            elif module.has_scope:
                module.work.code = frozenset(code for code in module.code if code.raw.co_flags & 1)
            if not module.is_source and module.namespaces:
                # Another loader may have changed its code, so no call into it can be relied on to show.
                ledger.common.needs.add(module)

    def number(self, unit: Unit) -> int:
        if unit not in self._numbers:
            self._waiting.append((unit, self._add(unit, {})))
        return self._numbers[unit]

    def _add(self, key: object, described: "dict[str, Any]") -> "dict[str, Any]":
        self._numbers[key] = len(self._units)
        self._units.append(described)
        return described

    def tables(self) -> "dict[str, Any]":
        for unit, described in self._waiting:
            self._describe(unit, described)
        return {
            "sources": list(self._sources),
            "code": [list(code) for code in self._code],
            "facts": [list(fact) for fact in self._fact_numbers],
            "files": list(self._files),
            "scopes": self._scopes,
            "mentions": list(self._mentions),
            "units": self._units,
        }

    def _describe(self, unit: Unit, described: "dict[str, Any]") -> None:
        needs = [self.number(need) for need in unit.needs if need is not unit]
        if unit.is_blind:
            needs.append(self._all())
        if type(unit) is Module:
            needs += self._describe_module(unit, described)
        elif type(unit) is Outline:
            needs += self._describe_outline(unit.module, described)
        else:
            needs += self._entered(unit)
        if type(unit) is Test:
            needs += map(self.number, self._implications.of_test(unit))
        if unit.segments:
            described["segments"] = unit.segments
        if unit.facts:
            described["facts"] = [self._fact(name, text) for name, text in unit.facts.items()]
        if unit.files:
            described["files"] = [self._file(path) for path in unit.files]
        if unit.variables:
            described["variables"] = unit.variables
        if needs:
            described["needs"] = needs

    def _describe_module(self, module: Module, described: "dict[str, Any]") -> "list[int]":
        source = self._sources.get(module.path)
        if module.has_scope:
            described["scopes"] = [len(self._scopes)]
            self._scopes.append([source, self._members.texts(module)])
        else:
            module.facts[LAZY + module.label] = None
        return [] if module.has_scope and self._has_functions else [self.number(module.outline)]

    def _describe_outline(self, module: Module, described: "dict[str, Any]") -> "list[int]":
        if module.is_source:
            source = self._sources[module.path]
            described["sources"] = [source]
            described["code"] = [self._line(source, _COMPILED)] if module.is_compiled else []
        return [self._code_set(module.code)]

    def _all(self) -> int:
        everything = self._everything
        if everything not in self._numbers:
            everything.needs = {
                one for module in self._ledger.modules.values() for one in (module, module.outline)
            }
            everything.code = frozenset(self._ledger.code.values())
            everything.variables = ("*",)
            everything.mention(_EVERYTHING)
        return self.number(everything)

    def _entered(self, unit: Unit) -> "list[int]":
        needs = [self._code_set(unit.code)] if unit.code else []
        if unit.mentions:
            needs.append(self._mention_set(unit.mentions))
        if unit.code and self._has_functions:
            words = self._words[unit.code]
            if (words or unit.mentions) and positions.sees_lines(words | unit.mentions):
                needs.append(self._lines(unit.code))
        return needs

    def _code_set(self, entered: "frozenset[Code]") -> int:
        """Many tests enter the same code."""
        if entered not in self._numbers:
            described = self._add(entered, {})
            described["needs"] = [self._numbers.get(code) or self._function(code) for code in entered]
            self._words[entered] = frozenset().union(*map(self._implications.line_words.__getitem__, entered))
        return self._numbers[entered]

    def _function(self, code: Code) -> int:
        described = self._add(code, {})
        implied = self._implications.of_code(code)
        if code.is_in_function and code.module.is_source and self._has_functions:
            described["code"] = [self._line(self._sources[code.module.path], code.line)]
        described.update(self._named(implied.mentions, [code.module, *implied.needs]))
        described["facts"] = [self._fact(name, None) for name in implied.facts]
        described["variables"] = implied.variables
        return self._numbers[code]

    def _mention_set(self, mentions: "frozenset[str]") -> int:
        if mentions not in self._numbers:
            described = self._add(mentions, {})
            paths = [name[1:] for name in mentions if name[:1] == "*" and places.is_absolute(name[1:])]
            described.update(self._named(mentions, [self._ledger.modules[path] for path in paths]))
        return self._numbers[mentions]

    def _named(self, mentions: "frozenset[str]", needs: "list[Unit]") -> "dict[str, Any]":
        numbers = self._mentions
        texts = [name for name in mentions if name.isidentifier() or name == _EVERYTHING]
        texts += [f"*{self._sources[name[1:]]}" for name in mentions if name[1:] in self._sources]
        for name, _, path in (mention.partition("@") for mention in mentions if "@" in mention):
            if name.isidentifier() and path in self._sources:
                texts.append(f"{name}@{self._sources[path]}")
        # What made a value that cannot be compared stands in for it.
        outlines = [module.outline for module in self._implications.makers_of_opaque(mentions)]
        return {
            "mentions": [numbers.setdefault(text, len(numbers)) for text in texts],
            "needs": [*map(self.number, (*needs, *outlines))],
        }

    def _lines(self, entered: "frozenset[Code]") -> int:
        key = ("lines", entered)
        if key not in self._numbers:
            facts = [self._fact(lines_name(code), None) for code in entered if code.module.has_scope]
            files = {self._file(code.module.path) for code in entered if not code.module.has_scope}
            self._add(key, {"facts": facts, "files": list(files)})
        return self._numbers[key]

    def _line(self, source: int, line: int) -> int:
        return self._code.setdefault((source, line), len(self._code))

    def _file(self, path: str) -> int:
        return self._files.setdefault(path, len(self._files))

    def _fact(self, name: str, text: "str | None") -> int:
        text = self._facts.text(name) if text is None else text
        return self._fact_numbers.setdefault((name, text or ""), len(self._fact_numbers))
