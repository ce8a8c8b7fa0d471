"""Says which work one test did for others, so that the lines it ran can be counted for them too."""

from . import real
from .units import Ledger, Module, Shared, Test, Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS


def loans(ledger: Ledger) -> "dict[int, dict[str, Any]]":
    """By position: the work that a test `lends`, the imports and fixtures that it `shares`, and how many
    of the earlier lenders of each other work it `borrows` from."""
    caches = {code.kept: code for code in ledger.code.values() if code.kept is not None}
    in_tests = {unit for test in ledger.tests for unit in test.within}
    reached: dict[Unit, frozenset[Unit]] = {}

    def reach(start: Unit) -> "frozenset[Unit]":
        if start not in reached:
            seen, waiting = {start}, [start]
            for unit in waiting:
                fresh = reached.get(unit, unit.needs) - seen if type(unit) is not Test else set()
                seen |= fresh
                waiting += fresh if unit not in reached else ()
            reached[start] = frozenset(
                it for it in seen if type(it) is Test or it in in_tests or it in caches
            )
        return reached[start]

    found: dict[int, dict[str, Any]] = {}
    counts: dict[str, int] = {}
    for test in ledger.tests:
        starts = {*test.needs, *(code.module for code in test.code)}
        leaned = set().union(*map(reach, starts)) - {test}
        shares = [work for unit in leaned if unit in in_tests for work in _works(unit)]
        borrows = {unit.label: counts.get(unit.label, 0) for unit in leaned if unit not in in_tests}
        entered = {code for unit in (test, *test.within) for code in unit.code}
        lends = [test.label, *(kept.label for kept, code in caches.items() if code in entered)]
        lends += [_name(unit) for unit in test.within]
        for work in lends:
            counts[work] = counts.get(work, 0) + 1
        found[test.position] = {"lends": lends, "shares": shares, "borrows": borrows}
    # A fixture is set up in its first test and torn down in its last.
    last = {unit: test for test in ledger.tests for unit in test.within if type(unit) is Shared}
    for unit, test in last.items():
        lends = found[test.position]["lends"]
        lends.append(_works(unit)[1])
        if counts[_name(unit)] > 1:
            lends.remove(_name(unit))
    return found


def _name(unit: Unit) -> str:
    return unit.key if isinstance(unit, (Module, Shared)) else unit.label


def _works(unit: Unit) -> "list[str]":
    return [_name(unit), f"the end of {_name(unit)}"] if type(unit) is Shared else [_name(unit)]
