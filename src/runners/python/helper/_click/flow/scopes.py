"""The fixtures that are wider than a test: which are open, and which tests lean on each."""

from ..tracking import real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..tracking import Tracker
    from .result import Result

__builtins__ = real.BUILTINS


class Scopes:
    def __init__(self, tracker: "Tracker") -> None:
        self._tracker = tracker
        self._users: dict[str, list[Result]] = {}
        self._open: set[str] = set()
        # Those that were torn down during the present test.
        self.closed: list[str] = []

    def begin(self, key: str, label: str) -> None:
        """Starts a set-up or a teardown."""
        self._tracker.enter_shared(key, label)

    def end_set_up(self, key: str, value: object) -> None:
        self._tracker.leave_shared(key, value)
        self._open.add(key)

    def end_teardown(self, key: str) -> None:
        self._tracker.leave_shared(key)
        self._open.discard(key)
        self.closed.append(key)

    def use(self, keys: "Iterable[str]", result: "Result") -> None:
        for key in keys:
            self._users.setdefault(key, []).append(result)

    def spoil(self, keys: "Iterable[str]", why: str) -> None:
        """Any of a fixture's tests can be its first or last in another run, and get what it gave there."""
        for key in keys:
            for result in self._users.get(key, ()):
                result.never = why

    def spoil_open(self) -> None:
        self.spoil(self._open, "the run ended before its fixtures were torn down")
