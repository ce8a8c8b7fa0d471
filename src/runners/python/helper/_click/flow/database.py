"""Django's test database, which tests share without any object or file showing it."""

from ..tracking import real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..tracking import Tracker

__builtins__ = real.BUILTINS

_WHAT = "the test database"


class Database:
    def __init__(self, tracker: "Tracker") -> None:
        self._tracker = tracker
        self._is_flushed = False

    def note_flush(self) -> None:
        """The first flush takes away what the migrations and the wide fixtures put in."""
        if not self._is_flushed:
            self._is_flushed = True
            self._tracker.leave_behind(_WHAT, "flushed")

    def note_writes(self, before: "list[int | None]") -> None:
        """For a test that nothing rolls back. `before` is `changes()` at its start."""
        now = changes()
        if None in now or sum(filter(None, now)) != sum(filter(None, before)):
            self._is_flushed = False
            self._tracker.leave_behind(_WHAT, None)


def is_flushing(cls: "type | None") -> bool:
    cases = real.modules.get("django.test.testcases")
    return bool(
        cases and cls and issubclass(cls, cases.TransactionTestCase) and not issubclass(cls, cases.TestCase)
    )


def is_guarded(cls: type) -> bool:
    """Whether Django keeps such a test from the database, or cleans up after it."""
    cases = real.modules.get("django.test.testcases")
    if cases is None or not issubclass(cls, cases.SimpleTestCase):
        return False
    return issubclass(cls, cases.TransactionTestCase) or not getattr(cls, "databases", None)


def changes() -> "list[int | None]":
    """How many rows each open connection has written. Only SQLite tells."""
    handler: Any = getattr(real.modules.get("django.db"), "connections", None)
    if handler is None or "settings" not in vars(handler):
        return []
    wrappers = [getattr(handler._connections, alias, None) for alias in handler.settings]
    opened = [wrapper.connection for wrapper in wrappers if wrapper and wrapper.connection is not None]
    try:
        return [getattr(connection, "total_changes", None) for connection in opened]
    except Exception:
        # The connection is closed.
        return [None]
