"""What a test gave."""

from ..tracking import real
from . import codec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

# One test can have tens of thousands of subtests.
_LONGEST_REPORT = 16 << 20


class Result:
    __slots__ = (
        "calls",
        "error",
        "has_begun",
        "is_certain",
        "is_whole",
        "microseconds",
        "never",
        "outcome",
        "report",
    )

    def __init__(self, outcome: str = "passed", microseconds: int = 0, report: "str | None" = None) -> None:
        self.outcome = outcome
        self.microseconds = microseconds
        self.report = report
        # Whether the report is enough to hand the result to a runner.
        self.is_whole = True
        # No earlier test can have caused this outcome.
        self.is_certain = False
        # Why it must not be reused.
        self.never: str | None = None
        # What the runner has yet to be told, in the driver's own form.
        self.calls: list[Any] | None = None
        self.has_begun = True
        # What ended the run during this test.
        self.error: BaseException | None = None

    def keep(self, report: "dict[str, Any]") -> None:
        """`report` has a `message` if the test did not pass."""
        if report:
            self.report, is_whole = codec.pack(report)
            if not is_whole:
                self.lose("its report holds objects")
            elif len(self.report) > _LONGEST_REPORT:
                self.never = "its report is too long to keep"

    def extend(self, fields: "dict[str, Any]") -> None:
        if fields:
            self.report = codec.pack({**codec.unpack(self.report), **fields})[0]

    def lose(self, why: str) -> None:
        self.is_whole, self.never = False, why

    def has_message_of(self, other: "Result") -> bool:
        return _gist(self.report) == _gist(other.report)


def _gist(report: "str | None") -> "list[str]":
    """The message, less its addresses and the numbers of pytest's temporary folders."""
    parts = codec.unpack(report).get("message", "").replace("pytest-", "0x").split("0x")
    return [parts[0], *(part.lstrip("0123456789abcdef") for part in parts[1:])]
