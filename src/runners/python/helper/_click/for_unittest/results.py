"""Notes what a test tells unittest's result object, and tells it again."""

from .. import marks
from ..flow import system
from ..tracking import real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..flow.output import Output

__builtins__ = real.BUILTINS
__unittest = True

_OUTCOMES = {
    "startTest": None,
    "addSuccess": None,
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addError": "failed",
    "addFailure": "failed",
    "addSubTest": "failed",
    "addUnexpectedSuccess": "failed",
    "stopTest": None,
}
_LISTS = ("failures", "errors", "skipped", "expectedFailures", "unexpectedSuccesses", "collectedDurations")
_PRINT = "print"
# Whom an event is about: the test itself, one of its subtests, or a class or module.
_TEST, _SUBTEST, _SCOPE = "test", "subtest", "scope"
_PLAIN = [[name, _TEST] for name in ("startTest", "addSuccess", "stopTest")]


class Notes:
    """What one test has given so far."""

    def __init__(self, test: object) -> None:
        self.test = test
        self.events: list[list[Any]] = []
        self.outcome = "passed"
        self.messages: list[str] = []
        self.has_traceback = False
        self.has_scope_event = False
        self.loss: str | None = None

    def report(self) -> "dict[str, Any]":
        report: dict[str, Any] = {"message": "\n".join(self.messages)} if self.messages else {}
        return report if self.events == _PLAIN else {**report, "events": self.events}


class Results:
    def __init__(self, result: "Any", output: "Output") -> None:
        self._result = result
        self._output = output
        self._unittest = real.modules["unittest"]
        self._notes: Notes | None = None
        self._text: str | None = None
        self._earlier: dict[str, Any] | None = None
        self._pid = 0
        for name in _OUTCOMES:
            setattr(result, name, self._noting(name))
        result._exc_info_to_string = self._format

    def close(self) -> None:
        for name in (*_OUTCOMES, "_exc_info_to_string"):
            vars(self._result).pop(name, None)

    def listen(self, test: object) -> Notes:
        self._notes, self._pid = Notes(test), system.pid()
        self._output.listen()
        return self._notes

    def stop_listening(self) -> None:
        self._note_output()
        self._notes = None

    def count(self) -> int:
        """How many events the present test has had, with what it has printed."""
        self._note_output()
        self._output.listen()
        return len(self._notes.events) if self._notes else 0

    def withhold(self) -> None:
        """From here on the result object prints nothing, and `restore` takes back what it is told."""
        if self._earlier is None:
            self._earlier = {name: len(getattr(self._result, name, ())) for name in _LISTS}
            self._earlier.update(testsRun=self._result.testsRun, shouldStop=self._result.shouldStop)

    def restore(self) -> None:
        for name, earlier in (self._earlier or {}).items():
            if name in _LISTS:
                del getattr(self._result, name, [])[earlier:]
            else:
                setattr(self._result, name, earlier)
        self._earlier = None

    def _format(self, error: "Any", test: object) -> str:
        if not isinstance(error[1], _Recorded):
            self._text = type(self._result)._exc_info_to_string(self._result, error, test)
            return f"{self._text}"
        return f"{error[1]}"

    def _note_output(self) -> None:
        if self._notes is not None:
            self._notes.events += ([_PRINT, *printed] for printed in self._output.take())

    def _noting(self, name: str) -> "Callable[..., object]":
        def tell(*args: "Any", **keywords: "Any") -> object:
            notes = self._notes if system.pid() == self._pid else None
            kind = type(self._result) if self._earlier is None else self._unittest.TestResult
            # What `stopTest` prints is the test's own buffered output.
            if notes is not None and name != "stopTest":
                self._note_output()
            self._text = None
            try:
                return getattr(kind, name)(self._result, *args, **keywords)
            except BaseException as error:
                marks.leave_traceback(error)
                raise
            finally:
                if notes is not None:
                    self._note(notes, name, (*args, *keywords.values()))
                    self._output.listen()

        return tell

    def _note(self, notes: Notes, name: str, args: "tuple[Any, ...]") -> None:
        if name == "addSubTest":
            if args[2] is None:
                return
            args = args[1:]
        about = args[0]
        details: list[Any] = []
        if about is notes.test:
            who: Any = _TEST
        elif type(about).__name__ == "_SubTest" and about.test_case is notes.test:
            who = [_SUBTEST, about._subDescription()]
        else:
            who, notes.has_scope_event = [_SCOPE, f"{about}"], True
            if type(about).__name__ != "_ErrorHolder":
                notes.loss = "it reports for other tests"
        if name == "addSkip":
            details = [f"{args[1]}"]
            notes.messages += details
        elif len(args) > 1:
            is_failure = issubclass(args[1][0], about.failureException or ())
            details, notes.has_traceback = [self._text or "", is_failure], True
            # Its lines of source are indented, and can move.
            notes.messages += [line for line in (self._text or "").splitlines() if line[:1] != " "]
        notes.events.append([name, who, *details])
        if notes.outcome != "failed" and (name != "addSkip" or who[0] != _SUBTEST):
            notes.outcome = _OUTCOMES[name] or notes.outcome

    def tell(self, test: "Any", report: "dict[str, Any]") -> None:
        for name, who, *details in report.get("events", _PLAIN):
            if name == _PRINT:
                self._output.show(who, *details)
                continue
            about = test if who == _TEST else self._stand_in(test, *who)
            if len(details) == 2:
                details = [(test.failureException if details[1] else _Recorded, _Recorded(details[0]), None)]
            getattr(self._result, name)(*((test, about) if name == "addSubTest" else (about,)), *details)

    def _stand_in(self, test: object, kind: str, description: str) -> object:
        if kind == _SCOPE:
            return self._unittest.suite._ErrorHolder(description)
        subtest = self._unittest.case._SubTest(test, None, {})
        subtest._subDescription = lambda: description
        return subtest


class _Recorded(BaseException):
    """Carries the text of an exception that is gone."""
