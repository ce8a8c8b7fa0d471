"""Turns what pytest was told of a test into a report that can be kept, and tells it again."""

from ..flow import facts, system
from ..tracking import objects, real
from . import options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..flow.output import Output

__builtins__ = real.BUILTINS

START, REPORT, FINISH = "pytest_runtest_logstart", "pytest_runtest_logreport", "pytest_runtest_logfinish"
WARNING, PRINT = "pytest_warning_recorded", "print"
OUTPUT = "who reads what passing tests print"
_PLAIN = [[START], *([REPORT, {"when": when}] for when in ("setup", "call", "teardown")), [FINISH]]
_DEFAULTS: "dict[str, Any]" = {"outcome": "passed", "longrepr": None, "sections": [], "user_properties": []}
# These come from the collected test and from the clock.
_LIVE_FIELDS = frozenset(
    ("_id", "nodeid", "location", "keywords", "duration", "start", "stop", "$report_type")
)
_PLAIN_FIELDS = _LIVE_FIELDS.union(_DEFAULTS, ("when",))
_MOST_SECTION_TEXT = 1 << 14


class Notes:
    """What one test has given so far."""

    def __init__(self, reports: "Reports", item: "Any") -> None:
        self._reports = reports
        self._item = item
        self.events: list[list[Any]] = []
        self.facts: set[str] = set()
        self.messages: list[str] = []
        self.outcome = "passed"
        self.has_failed_teardown = False
        self.is_skipped_in_set_up = False
        self.has_reports = False
        # Why the events cannot stand for the test, or cannot in another run.
        self.loss: str | None = None
        self.never: str | None = None

    def add(self, name: str, given: "dict[str, Any]") -> None:
        try:
            if name == REPORT:
                self._add_report(given["report"])
            elif name == WARNING:
                self._add_warning(given["warning_message"], given["when"])
            else:
                self.events.append([name])
        except Exception as error:
            self.loss = f"its report could not be kept ({type(error).__name__})"

    def _add_report(self, report: "Any") -> None:
        self.has_reports = True
        fields, reports = vars(report), self._reports
        is_ordinary = type(report) is reports.kind
        if report.outcome != "passed" or hasattr(report, "wasxfail"):
            self._judge(report, is_ordinary)
        if report.nodeid != self._item.nodeid:
            self.loss = "it reports for other tests"
        has_sections = report.sections and self._keeps_sections(report)
        if is_ordinary and report.outcome == "passed" and fields.keys() <= _PLAIN_FIELDS:  # noqa: SIM102
            if not has_sections and not report.user_properties and report.longrepr is None:
                self.events.append([REPORT, {"when": report.when}])
                return
        data = reports.config.hook.pytest_report_to_serializable(config=reports.config, report=report)
        kept = {name: value for name, value in data.items() if name not in _LIVE_FIELDS}
        kept = {name: value for name, value in kept.items() if _DEFAULTS.get(name, self) != value}
        if not has_sections:
            kept.pop("sections", None)
        if not is_ordinary:
            kept["$report_type"] = data.get("$report_type")
        self.events.append([REPORT, kept])

    def _keeps_sections(self, report: "Any") -> bool:
        if self.outcome == "failed":
            return True
        self.facts.add(OUTPUT)
        if self._reports.readers == "user":
            self.never = "what it prints is shown"
        elif (
            self._reports.readers == "plugins"
            and sum(len(it[1]) for it in report.sections) > _MOST_SECTION_TEXT
        ):
            self.never = "it prints much, which a plugin may read"
        return self._reports.readers != "nobody"

    def _judge(self, report: "Any", is_ordinary: bool) -> None:
        account = report.longrepr
        is_expected = hasattr(report, "wasxfail")
        if report.failed and not is_expected:
            self.outcome = "failed"
            self.has_failed_teardown |= report.when == "teardown"
        elif report.skipped and is_ordinary and self.outcome == "passed":
            self.outcome = "skipped"
            self.is_skipped_in_set_up = report.when == "setup"
        elif report.outcome not in ("passed", "failed", "skipped"):
            self.outcome, self.never = "failed", f"it had the outcome {report.outcome}"
        if report.failed and not is_ordinary:
            # pytest counts these apart from their reports.
            self.loss = "a subtest failed"
        if type(account) is tuple:
            self.facts.update(facts.quoted(*account[:2]))
            self.messages.append(f"{account[2]}")
        elif account is not None:
            self.facts.add(options.EXPECTED_FAILURES if is_expected else options.FAILURES)
            if not is_expected or getattr(self._reports.config.option, "xfail_tb", False):
                self._quote(account)
            self.messages.append(
                getattr(getattr(account, "reprcrash", None), "message", None) or f"{account}"
            )

    def _quote(self, account: "Any") -> None:
        tracebacks = [link[0] for link in getattr(account, "chain", ())]
        places = [getattr(entry, "reprfileloc", None) for one in tracebacks for entry in one.reprentries]
        for path in (f"{self._item.path}", *(f"{place.path}" for place in places if place)):
            self.facts.update(facts.quoted(path))
        self.facts.update(facts.quoted_in(f"{account}"))

    def _add_warning(self, warning: "Any", when: str) -> None:
        category = [warning.category.__module__, warning.category.__qualname__]
        place = [warning.filename, warning.lineno, warning.line]
        self.events.append([WARNING, when, f"{warning.message}", category, place, warning.source is not None])
        self.facts.update(facts.quoted(warning.filename, warning.lineno))

    def report(self) -> "dict[str, Any]":
        report: dict[str, Any] = {"message": "\n".join(self.messages)} if self.messages else {}
        return report if self.events == _PLAIN else {**report, "events": self.events}


class Reports:
    def __init__(self, config: "Any", output: "Output", have_readers: bool) -> None:
        self.config = config
        self.kind = real.modules["_pytest.reports"].TestReport
        self.readers = (
            "user" if options.shows_output_of_passes(config) else "plugins" if have_readers else "nobody"
        )
        self._output = output
        self._places: dict[tuple[object, str], tuple[object, ...]] = {}

    def _location(self, item: "Any") -> object:
        """pytest would look up the function's source anew for each of its parameters."""
        if type(item) is not real.modules["_pytest.python"].Function or "location" in vars(item):
            return item.location
        key = (item.parent, item.originalname)
        if key not in self._places:
            self._places[key] = item.location[:2]
        return (*self._places[key], item.getmodpath())

    def tell(self, item: "Any", report: "dict[str, Any]", seconds: float, teardown: "Any") -> None:
        """`teardown` is a report that takes the place of the recorded one, or `None`."""
        hooks, name, location = item.ihook, item.nodeid, self._location(item)
        keywords, now = dict.fromkeys(item.keywords, 1), system.now()
        events: Any = report.get("events", _PLAIN)
        for kind, *rest in events:
            if kind == REPORT:
                fields = rest[0]
                when = fields["when"]
                times = {"duration": seconds if when == "call" else 0.0, "start": now, "stop": now}
                if when == "teardown" and teardown is not None:
                    made = teardown
                elif len(fields) == 1:
                    made = self.kind(
                        getattr(item, "id", name), location, keywords, "passed", None, when, **times
                    )
                else:
                    data = {"nodeid": name, "location": location, "keywords": keywords, **times}
                    data.update({"$report_type": "TestReport", **_DEFAULTS, **fields})
                    made = self.config.hook.pytest_report_from_serializable(config=self.config, data=data)
                    if "_subtest.context" in fields:
                        # pytest takes the `repr` of these each time that it makes a context.
                        object.__setattr__(made.context, "kwargs", fields["_subtest.context"]["kwargs"])
                hooks.pytest_runtest_logreport(report=made)
            elif kind == WARNING:
                given = {
                    "warning_message": _warning(*rest[1:]),
                    "when": rest[0],
                    "nodeid": name,
                    "location": None,
                }
                hooks.pytest_warning_recorded.call_historic(kwargs=given)
            elif kind == PRINT:
                self._output.show(*rest)
            else:
                getattr(hooks, kind)(nodeid=name, location=location)


def _warning(message: str, category: "list[str]", place: "list[Any]", has_source: bool) -> object:
    module, name = category
    found = (objects.module_variables(real.modules.get(module)) or {}).get(name)
    if not objects.is_class(found):
        found = type(name.rpartition(".")[2], (Warning,), {"__module__": module})
    path, number, line = place
    source = object() if has_source else None
    return real.modules["warnings"].WarningMessage(message, found, path, number, line=line, source=source)
