"""Carries what tests depend on from a copy of the runner to the first process.

Both know the modules and the code from before the fork by the same paths and addresses. A test that needs
any other is left out.
"""

from . import real
from .real import address
from .units import Ledger, Module, Test, Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__builtins__ = real.BUILTINS

# Each copy numbers its segments from a multiple of this.
SEGMENTS_EACH = 1 << 24
MOST_WORKERS = 64


class Known:
    def __init__(self, ledger: Ledger) -> None:
        self.code = frozenset(ledger.code.values())
        self.names: dict[Unit, object] = {ledger.common: ("", 0)}
        for path, module in ledger.modules.items():
            self.names.update({unit: (path, kind) for kind, unit in enumerate(_sides(module))})


def _sides(module: Module) -> "tuple[Unit, ...]":
    return module, module.work, module.outline


def own_units(tests: "list[Test]", known: Known) -> "dict[Unit, list[Unit]]":
    """The tests and all that they need beyond what was known, each with the units that need it."""
    units: list[Unit] = list(tests)
    users: dict[Unit, list[Unit]] = {test: [] for test in tests}
    for unit in units:
        for need in unit.needs - known.names.keys():
            units += [] if need in users else [need]
            users.setdefault(need, []).append(unit)
    return users


def with_users(users: "dict[Unit, list[Unit]]", is_sought: "Callable[[Unit], bool]") -> "set[Unit]":
    waiting = list(filter(is_sought, users))
    found = set(waiting)
    for unit in waiting:
        fresh = set(users[unit]) - found
        found |= fresh
        waiting += fresh
    return found


def pack(ledger: Ledger, tests: "list[Test]", known: Known) -> object:
    def is_unknown(unit: Unit) -> bool:
        imports = type(unit) is Test and any(type(one) is Module for one in unit.within)
        return imports or type(unit) is Module or not unit.code <= known.code

    users = own_units(tests, known)
    left_out = with_users(users, is_unknown)
    units = [unit for unit in users if unit not in left_out]
    names = {**known.names, **{unit: number for number, unit in enumerate(units)}}
    # Many tests enter the same code, and `marshal` keeps them sharing it.
    addresses = {code: tuple(address(one.raw) for one in code) for code in {unit.code for unit in units}}

    def row(unit: Unit, code: "tuple[int, ...]") -> object:
        needs = [names[need] for need in unit.needs if need in names]
        return (
            code,
            unit.mentions,
            unit.facts,
            unit.variables,
            unit.segments,
            unit.files,
            unit.is_blind,
            needs,
        )

    def own_row(unit: Unit) -> object:
        if type(unit) is not Test:
            return None
        keys = (*unit.keys, *(shared.key for shared in unit.shared))
        return unit.position, unit.label, keys

    common = tuple(address(one.raw) for one in ledger.common.code & known.code)
    return (
        [(own_row(unit), row(unit, addresses[unit.code])) for unit in units],
        [names[test] for test in tests if test not in left_out],
        row(ledger.common, common),
        {path: module.facts for path, module in ledger.modules.items() if module in known.names},
    )


def unpack(ledger: Ledger, parcel: "Any") -> "list[Test]":
    rows, tests, common, facts_of_modules = parcel
    units: list[Any] = [Unit() if own is None else Test(*own[:2]) for own, _ in rows]
    sets: dict[tuple[int, ...], frozenset[Any]] = {}

    def named(name: "Any") -> Unit:
        if type(name) is int:
            unit: Unit = units[name]
            return unit
        return _sides(ledger.modules[name[0]])[name[1]] if name[0] else ledger.common

    def fill(unit: Unit, row: "Any") -> None:
        code, mentions, facts, variables, segments, files, is_blind, needs = row
        if code not in sets:
            sets[code] = frozenset(map(ledger.code.__getitem__, code))
        unit.code = unit.code | sets[code] if unit.code else sets[code]
        unit.mentions |= mentions
        unit.facts.update(facts)
        unit.variables = tuple({*unit.variables, *variables})
        unit.segments, unit.files = unit.segments or segments, unit.files + files
        unit.is_blind |= is_blind
        unit.needs.update(map(named, needs))

    for unit, (own, row) in zip(units, rows):
        fill(unit, row)
        if own is not None:
            unit.keys = own[2]
    fill(ledger.common, common)
    for path, facts in facts_of_modules.items():
        ledger.modules[path].facts.update(facts)
    return [units[number] for number in tests]
