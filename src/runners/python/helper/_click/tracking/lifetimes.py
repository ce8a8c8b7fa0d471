"""Watching an object keeps it alive until the next look, which a test can tell.

One that asks for a collection, or seems to wait for one, is given it in full. Where another may have seen
the difference, Click is told to run the command again without the helper.
"""

from .. import marks
from . import real
from .changes import Changes
from .members import Members
from .real import address
from .units import Ledger, Module, Test

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

__builtins__ = real.BUILTINS

_WORDS = frozenset(
    ("weakref", "ref", "finalize", "WeakSet", "WeakValueDictionary", "WeakKeyDictionary", "gc")
)
_FIRST_PATIENCE = 0.25


class Lifetimes:
    def __init__(self, changes: Changes, members: Members) -> None:
        self._changes, self._members = changes, members
        self._has_collected = False
        self._thread = real.thread_id()
        self._began = self._patience = 0.0

    def begin_test(self) -> None:
        self._began, self._patience = real.clock(), _FIRST_PATIENCE

    def is_overdue(self) -> bool:
        """True each time that the test's length has doubled."""
        length = real.clock() - self._began
        if length < self._patience or real.thread_id() != self._thread:
            return False
        self._patience = 2 * length
        return True

    def let_go(self) -> None:
        self._has_collected = True
        self._changes.let_go()
        self._members.let_go()

    def check(self, test: Test, has_passed: bool) -> None:
        """To be called when the test has ended."""
        is_about_them = _is_about_lifetimes(test, test.homes)
        if is_about_them or not has_passed:
            self._changes.look_at_objects()
        dropped = self._changes.state.dropped
        if any(address(alive()) in self._members.describer.owners for alive in dropped):
            self._members.let_go()
        # What it saw after a collection was true.
        may_have_seen = not has_passed or (is_about_them and not self._has_collected)
        is_suspect, self._has_collected = may_have_seen and test in self._changes.writes, False
        has_outlived = is_suspect and any(alive() is None for alive in dropped)
        if has_outlived or (is_about_them and not has_passed):
            what = f"{test.label} may expect an object to be freed".replace("\n", " ")
            marks.send("disturbed", "always" if has_outlived and is_about_them else "once", what)
        dropped.clear()


def may_be_waiting(test: Test, ledger: Ledger) -> bool:
    """For a test that is still running, whose files only its name tells."""
    named = {code.module for code in test.code if code.raw.co_name in test.label}
    return _is_about_lifetimes(test, named or list(ledger.modules.values()))


def _is_about_lifetimes(test: Test, homes: "Collection[Module]") -> bool:
    # Without a recorder, its code is known only by its name.
    own = [code for code in test.code if code.module in homes] or [
        code for home in homes for code in home.all_code if code.raw.co_name in test.label
    ]
    return any(not _WORDS.isdisjoint(code.raw.co_names) for code in own)
