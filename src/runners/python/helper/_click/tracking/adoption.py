"""Says which tests ran in a copy of the runner just as they would have in their turn."""

from . import real
from .changes import Changes
from .parcels import Known, own_units, with_users
from .units import Test, Unit

__builtins__ = real.BUILTINS


def solitary(changes: Changes, tests: "list[Test]", open_fixtures: "set[str]", known: Known) -> "list[Test]":
    """In a copy: those of its tests that neither left nor met anything, and whose fixtures have ended."""
    found, live = [], set(changes.labels)
    meeting = with_users(own_units(tests, known), lambda unit: bool(live and changes.touched(unit, live)))
    for test in tests:
        if test in changes.leaks:
            break
        is_whole = test.never is None and not any(shared.key in open_fixtures for shared in test.shared)
        if is_whole and test not in changes.writes and test not in meeting:
            found.append(test)
    return found


class Adopted:
    """In the first process: the tests from copies that nothing has reached so far."""

    def __init__(self, changes: Changes) -> None:
        self._changes = changes
        self.tests: list[Test] = []
        self._checked: set[str] = set()

    def add(self, tests: "list[Test]") -> None:
        self.tests += tests
        self._checked.clear()

    def take_reached(self, left_before: "set[str]", crossed: "set[int]", known: Known) -> "list[int]":
        """`crossed` are the segments that came to a file which any test wrote, or that acted themselves."""
        changes = self._changes
        keys = (left_before | changes.aliases(left_before).keys() | changes.labels.keys()) - self._checked
        self._checked |= keys
        first_leak = min((test.position for test in changes.leaks), default=None)

        def is_reached(unit: Unit) -> bool:
            is_behind_leak = type(unit) is Test and first_leak is not None and first_leak < unit.position
            is_crossed = is_behind_leak or not crossed.isdisjoint(unit.segments)
            return is_crossed or bool(keys and changes.touched(unit, keys))

        found = with_users(own_units(self.tests, known), is_reached)
        reached = {test for test in self.tests if test in found}
        self.tests = [test for test in self.tests if test not in reached]
        return [test.position for test in reached]
