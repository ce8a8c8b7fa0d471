"""Which keys of the watched state a test or a fixture can get at."""

from . import bytecode, monitoring, real
from .recorder import Recorder
from .state import State
from .units import Code, Ledger, Module, Shared, Test, Unit, closure

__builtins__ = real.BUILTINS

_MOST_QUESTIONS = 16


class Reaching:
    def __init__(self, ledger: Ledger, recorder: Recorder, state: State) -> None:
        self._ledger = ledger
        self._recorder = recorder
        self._homes, self._attribute_keys = state.homes, state.attribute_keys
        self._is_attribute: dict[tuple[str, Code], bool] = {}
        self._users: dict[str, set[Code]] = {}
        self._modules: dict[frozenset[Unit], set[Unit]] = {}
        # For a set of keys: the code that has been searched for them, and that which mentions one.
        self._sorted: dict[frozenset[str], tuple[set[Code], set[Code]]] = {}
        self._code_known = 0

    def touched(self, unit: Unit, keys: "set[str]") -> "set[str]":
        if unit.is_blind or "*" in unit.mentions:
            return set(keys)
        if self._code_known != len(self._ledger.code):
            self._catch_up()
        code = unit.code
        given = {key for key in keys & unit.mentions if self._may_come_to(key, unit)}
        if type(unit) is Shared:
            given |= keys & {unit.key}
        elif type(unit) is Test:
            given |= keys & {*unit.keys, *(shared.key for shared in unit.shared)}
            code = (
                code.union(*(one.code for one in unit.within if type(one) is Module)) if unit.within else code
            )
        if self._recorder.lack is not None:
            # Without a recorder, a unit is taken to run all the code of the modules that it can reach.
            modules = self._reached(frozenset(unit.needs))
            return given | {key for key in keys if any(one.module in modules for one in self._users_of(key))}
        for name in unit.mentions:
            if name[:1] == "*":
                given.update(
                    key for key in keys if any(name[1:] == one.path for one in self._homes.get(key, ()))
                )
        users: dict[str, list[Code]] = {}
        for one in self._users_among(code, frozenset(keys)):
            for key in keys & one.mentions:
                users.setdefault(key, []).append(one)
        return given.union(
            key for key in users.keys() - given if self._is_in_reach(key, users[key], unit, code)
        )

    def _users_among(self, code: "frozenset[Code]", keys: "frozenset[str]") -> "frozenset[Code]":
        """The same keys are asked about for one test after another, and these enter the same code."""
        if keys not in self._sorted:
            if len(self._sorted) == _MOST_QUESTIONS:
                self._sorted.clear()
            self._sorted[keys] = (set(), set())
        seen, users = self._sorted[keys]
        fresh = code - seen
        seen |= fresh
        users.update(one for one in fresh if not keys.isdisjoint(one.mentions) and _is_run_by_tests(one))
        return code & users

    def _catch_up(self) -> None:
        fresh = list(self._ledger.code.values())[self._code_known :]
        self._code_known += len(fresh)
        self._modules.clear()
        self._sorted.clear()
        for key, users in self._users.items():
            users.update(_mentioning(key, fresh))

    def _may_come_to(self, key: str, unit: Unit) -> bool:
        """A module that only some tests import is out of the others' reach, whatever name they try."""
        homes = self._homes.get(key)
        if not homes or any(home.has_scope for home in homes):
            return True
        return self._reaches(homes, unit, unit.code)

    def _reaches(self, homes: "set[Module]", unit: Unit, code: "frozenset[Code]") -> bool:
        imported = frozenset(one for one in unit.needs if type(one) is Module)
        return not homes.isdisjoint(self._reached(imported.union([one.module for one in code])))

    def _is_in_reach(self, key: str, users: "list[Code]", unit: Unit, code: "frozenset[Code]") -> bool:
        """The same name may well mean something else, in a module that has nothing to do with its home."""
        homes = self._homes.get(key)
        if not homes or any(one.module in homes for one in users):
            return True
        if key not in self._attribute_keys and not any(self._may_take_from_module(key, one) for one in users):
            return False
        names = {home.name.rpartition(".")[2] for home in homes}
        if any(not names.isdisjoint(one.mentions) for one in code):
            return True
        return self._reaches(homes, unit, code)

    def _may_take_from_module(self, key: str, code: Code) -> bool:
        """Otherwise the name is a global of the code's own module, or an attribute of `self`."""
        if (key, code) not in self._is_attribute:
            is_told = monitoring.IS_THERE and code.is_function and key.isidentifier()
            is_own = is_told and key not in code.spelled() and bytecode.keeps_to_itself(code.raw, key)
            self._is_attribute[key, code] = not is_own
        return self._is_attribute[key, code]

    def _reached(self, starts: "frozenset[Unit]") -> "set[Unit]":
        if starts not in self._modules:
            self._modules[starts] = closure(starts)
        return self._modules[starts]

    def _users_of(self, key: str) -> "set[Code]":
        if key not in self._users:
            self._users[key] = _mentioning(key, list(self._ledger.code.values()))
        return self._users[key]


def _mentioning(key: str, code: "list[Code]") -> "set[Code]":
    return {one for one in code if key in one.mentions and _is_run_by_tests(one)}


def _is_run_by_tests(code: Code) -> bool:
    return code.is_function or not code.module.has_scope
