"""Says which held tests the tests that ran give reason to run after all."""

from . import real
from .changes import Changes
from .facts import EXPECTING, LAZY, LEFT, PATCHED, behind_name
from .leaning import leak_name, writes_of
from .real import address
from .units import Code, Ledger, Test, Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

__builtins__ = real.BUILTINS


# Beyond this many writers of a key, the first stands for all.
_MOST_WRITERS = 50


class Concerns:
    def __init__(self, ledger: Ledger, changes: Changes, has_functions: bool, unloaded: "list[str]") -> None:
        self._ledger = ledger
        self._changes = changes
        self._has_functions = has_functions
        self._unloaded = unloaded
        # What any other does to objects was recorded in the suite's order, which it may not have now.
        self._changed = [test for test in ledger.tests if test.is_changed]
        self._sources: dict[str, int] = {}
        self._found: list[dict[str, Any]] = []

    def question(
        self, left_before: "set[str]", expected: "list[str]", finals: "list[Code]"
    ) -> "dict[str, Any]":
        """`left_before` are the keys that recorded tests left changed, and `expected` name the values."""
        tests = self._ledger.tests
        if tests:
            self._leaks()
            self._missing_leaks(expected)
            self._keys(left_before)
            self._fillings(left_before)
        self._endings(left_before, finals)
        return {
            "ran": [[test.position, _segments(test)] for test in tests],
            "sources": list(self._sources),
            "concerns": self._found,
        }

    def _add(self, position: int, later: bool, why: str, **reach: object) -> None:
        blank = {"everything": False, "sources": [], "code": [], "facts": []}
        self._found.append({"position": position, "later": later, "why": why, **blank, **reach})

    def _leaks(self) -> None:
        for test in self._ledger.tests:
            for unit, what, text in self._changes.leaks.get(test, ()):
                why, label = f"{unit.label} left {what} changed", leak_name(unit, what, text)
                self._add(test.position, True, why, everything=True, unless=label)

    def _missing_leaks(self, expected: "list[str]") -> None:
        by_leaver: dict[str, set[str]] = {}
        for name in expected:
            by_leaver.setdefault(name[len(EXPECTING) :].partition(" ")[0], set()).add(name)
        for test in self._ledger.tests if by_leaver else ():
            left = {leak_name(*leak) for leak in self._changes.leaks.get(test, ())}
            missing = by_leaver.get(real.digest(test.label), set()) - left
            if missing:
                self._add(test.position, True, f"{test.label} no longer leaves what it did", facts=[*missing])

    def _keys(self, left_before: "set[str]") -> None:
        changes = self._changes
        # An edit may have given a second name to what the earlier tests change.
        aliases = changes.aliases(left_before)
        sought = left_before | changes.opaque | aliases.keys()
        writers: dict[str, dict[Unit, Test]] = {}
        last_readers: dict[str, Test] = {}
        for test in self._changed:
            touched = changes.touched(test, sought)
            for write in writes_of(changes, test, touched):
                # A new test may be the first to ask for a memoised attribute, and with other arguments.
                if changes.is_pollution(write) or (write.is_pollution and test.is_new):
                    writers.setdefault(write.key, {}).setdefault(write.writer, test)
            for shared in test.within:
                touched |= changes.touched(shared, left_before | aliases.keys())
            touched.update(*(aliases[key] for key in aliases.keys() & touched))
            last_readers.update(dict.fromkeys(touched & left_before, test))
        for key, found in writers.items():
            users, is_few = self._users(key), len(found) <= _MOST_WRITERS
            for writer, test in list(found.items())[: None if is_few else 1]:
                why = f"{writer.label} left {changes.labels.get(key, key)} changed"
                self._add(
                    test.position, True, why, unless=behind_name(writer, key) if is_few else None, **users
                )
        for key, test in last_readers.items():
            why = f"{test.label} uses {changes.labels.get(key, key)}, which earlier tests change"
            self._add(test.position, False, why, facts=[LEFT + key])

    def _fillings(self, left_before: "set[str]") -> None:
        """Had an earlier test filled the cache, a patch would have come too late."""
        patched = {name[len(PATCHED) :] for name in left_before if name.startswith(PATCHED)}
        for test in self._changed:
            for key in self._changes.touched(test, patched) if patched else ():
                patched.discard(key)
                self._add(test.position, True, f"{test.label} may fill {key}", facts=[LEFT + PATCHED + key])
        for test in filter(self._changes.imported_in_patch.__contains__, self._changed):
            modules = self._changes.imported_in_patch[test]
            why, importers = f"{test.label} patches what an import reads", [LAZY + it.label for it in modules]
            self._add(test.position, True, why, facts=importers)
            self._add(test.position, False, why, facts=importers)
        filled = self._changes.filled_in_patch
        last = {key: test for test in self._changed for key in filled.get(test, ())}
        for key, test in last.items():
            why = f"{test.label} patches what goes into {self._changes.labels.get(key, key)}"
            self._add(test.position, False, why, **self._users(key))

    def _endings(self, left_before: "set[str]", finals: "list[Code]") -> None:
        """What runs at the end sees the work of every test, on either side of those that ran."""
        ledger = self._ledger
        written = {write.key for writes in self._changes.writes.values() for write in writes}
        keys = left_before | written
        readers = dict.fromkeys(keys & self._mentioned_from(finals), "a final hook")
        for shared in ledger.shared.values():
            # A teardown that is still to come is the rest of a generator.
            resumable = [code for code in shared.code if code.raw.co_flags & 0x220]
            if resumable or shared.key in self._changes.with_teardown:
                mentioned = self._mentioned_from(resumable) | self._changes.touched(shared, keys)
                readers.update(dict.fromkeys(keys & mentioned, f"the teardown of {shared.label}"))
        for key, reader in readers.items():
            why = f"{reader} reads {self._changes.labels.get(key, key)}"
            self._add(0, True, why, facts=[LEFT + key])
            self._add(1, False, why, facts=[LEFT + key])

    def _mentioned_from(self, starts: "Iterable[Code]") -> "set[str]":
        """What this code mentions, and the functions that it names in turn."""
        by_name: dict[str, list[Code]] = {}
        waiting = list(starts)
        for code in list(self._ledger.code.values()) if waiting else ():
            by_name.setdefault(code.raw.co_name, []).append(code)
        found: set[str] = set()
        for code in waiting:
            for name in code.mentions - found:
                waiting += by_name.get(name, ())
            found |= code.mentions
            waiting += filter(None, (self._ledger.code.get(address(inner)) for inner in code.raw.co_consts))
        return found

    def _users(self, key: str) -> "dict[str, Any]":
        """How the engine can tell the held tests that mention a key."""
        ledger = self._ledger
        users = [code for code in list(ledger.code.values()) if code.is_function and key in code.mentions]
        reach: dict[str, Any] = {"facts": [key, LEFT + key]}
        # The code of a module that only held tests import is not here to be searched.
        reach["facts"] += [] if self._has_functions and key.isidentifier() else self._unloaded
        if self._has_functions and key.isidentifier():
            reach["mentions"] = [key]
        elif self._has_functions:
            reach["code"] = [[self._source(code), code.line] for code in users if code.module.is_source]
        else:
            reach["sources"] = sorted({self._source(code) for code in users if code.module.is_source})
        reach["everything"] = any(not code.module.is_source for code in users)
        return reach

    def _source(self, code: Code) -> int:
        return self._sources.setdefault(code.module.path, len(self._sources))


def _segments(test: Test) -> "list[int]":
    return [segment for unit in (test, *test.within) for segment in unit.segments]
