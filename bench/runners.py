"""All that the benchmarks know of each test runner, and how two runs' outcomes are compared."""

import argparse
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from harness import Done
from python_source import edit_every_test

#: The outcome of each test by its id, and of the run as a whole under `STATUS` and `COUNTS`.
Outcomes = dict[str, str]
STATUS, COUNTS = "(exit status)", "(counts)"
KILLED = 137
FAILURES = {"FAILED", "SUBFAILED", "FAIL", "ERROR", "UNEXPECTED SUCCESS"}


@dataclass(frozen=True)
class Runner:
    #: A word of a command by which it is known.
    words: tuple[str, ...]
    #: Flags that have it print each test's outcome. They change only the display, and cost little.
    listing: tuple[str, ...]
    #: Finds each id and an outcome of it in what was printed.
    parse: Callable[[str], Iterator[tuple[str, str]]]
    #: Other flags that change only the display, at no cost.
    respelling: tuple[str, ...]
    #: The exit statuses of a run that got as far as its tests.
    ordinary_statuses: tuple[int, ...] = (0, 1, 5)
    #: Flags with which it loads the whole suite, and so fills its caches, but runs no test.
    no_tests: tuple[str, ...] = ("-k", "no_test_has_this_name")
    #: Git's patterns for the files that may define tests.
    test_files: tuple[str, ...] = ("*.py",)
    #: Gives such a file with a harmless edit in the body of each test.
    edit_tests: Callable[[bytes], bytes] = edit_every_test
    #: Flags with which it picks the tests for the uncommitted changes by itself.
    only_changed: tuple[str, ...] = ()

    def outcomes(self, done: Done) -> Outcomes:
        found: dict[str, list[str]] = defaultdict(list)
        for test, outcome in self.parse(_plain(done)):
            found[test].append(outcome)
        return {test: ", ".join(sorted(each)) for test, each in found.items()} | {STATUS: str(done.code)}


def _plain(done: Done) -> str:
    return re.sub(r"\x1b\[[0-9;]*m", "", f"{done.stdout}\n{done.stderr}")


def totals(done: Done) -> list[str]:
    """The status, and the lines of a JavaScript runner's usual report with its counts and coverage."""
    counts = r"(?:Test Files|Tests|Type Errors)  .*|(?:Test Suites|Tests|Snapshots): .*"
    counts += r"|\d+ (?:passing|pending|failing)|[\u2139#] (?:tests|pass|fail|skipped) \d+"
    coverage = r"All files .*|(?:Statements|Branches|Functions|Lines) +: .*"
    # pnpm puts a package's folder and script in front of each line.
    found = re.findall(rf"^(?:\S+ \S+:)? *({counts}|{coverage})", _plain(done), re.MULTILINE)
    return [f"exit {done.code}", *sorted(" ".join(line.split()) for line in found)]


def _parse_pytest(text: str) -> Iterator[tuple[str, str]]:
    summary = text.rpartition(" short test summary info ")[2]
    for test in re.findall(r"^PASSED (.+)", summary, re.MULTILINE):
        yield test, "PASSED"
    with_message = r"^(FAILED|ERROR|XFAIL|XPASS) ([^\[\n]+?(?:\[.*?\])?)(?: - .*)?$"
    for outcome, test in re.findall(with_message, summary, re.MULTILINE):
        yield test, outcome
    for test in re.findall(r"^SUBFAILED.*?[\])] (\S+::\S+)", summary, re.MULTILINE | re.DOTALL):
        yield test, "SUBFAILED"
    # pytest lists a skip by its place, not by its test.
    for count, place in re.findall(r"^SKIPPED \[(\d+)\] (.+)", summary, re.MULTILINE):
        yield place, f"{count} SKIPPED"
    for line in re.findall(r"^(?:=+ )?(\d+ \w+.*) in \d+\.\d+s", summary, re.MULTILINE)[-1:]:
        yield from ((COUNTS, count) for count in line.split(", ") if "warning" not in count)


def _parse_unittest(text: str) -> Iterator[tuple[str, str]]:
    # What a test prints comes between its name and its "ok", so a pass is a start with no other outcome.
    for test in re.findall(r"^\w+ \(([\w.]+)\)(?:$| \.\.\. )", text, re.MULTILINE):
        yield test, "started"
    excused = r"^\w+ \(([\w.]+)\)(?:\n.*)? \.\.\. (skipped|expected failure)"
    yield from re.findall(excused, text, re.MULTILINE)
    failed = r"^(FAIL|ERROR|UNEXPECTED SUCCESS): \w+ \(([\w.]+)\)"
    for outcome, test in re.findall(failed, text, re.MULTILINE):
        yield test, outcome
    for count, result in re.findall(r"^(Ran \d+ tests?) in .*\n\n(.+)", text, re.MULTILINE)[-1:]:
        yield COUNTS, f"{count}: {result}"


def _parse_json_report(text: str) -> Iterator[tuple[str, str]]:
    """Jest's report, whose shape Vitest has too."""
    for found in list(re.finditer(r'^\{"num\w+":', text, re.MULTILINE))[-1:]:
        report = json.JSONDecoder().raw_decode(text, found.start())[0]
        for file in report["testResults"]:
            yield file["name"], file["status"].upper()
            for test in file["assertionResults"]:
                yield f"{file['name']}::{test['fullName']}", test["status"].upper()
        for word, key in (("passed", "Passed"), ("failed", "Failed"), ("skipped", "Pending")):
            yield COUNTS, f"{report[f'num{key}Tests']} {word}"


def _parse_mocha(text: str) -> Iterator[tuple[str, str]]:
    for found in list(re.finditer(r'^\{\n  "stats":', text, re.MULTILINE))[-1:]:
        report = json.JSONDecoder().raw_decode(text, found.start())[0]
        for key, outcome in (("passes", "passed"), ("failures", "failed"), ("pending", "skipped")):
            yield from ((f"{test.get('file')}::{test['fullTitle']}", outcome.upper()) for test in report[key])
            yield COUNTS, f"{len(report[key])} {outcome}"


def _parse_tap(text: str) -> Iterator[tuple[str, str]]:
    for failed, name, excuse in re.findall(
        r"^ *(not )?ok \d+ - (.*?)( # SKIP| # TODO|$)", text, re.MULTILINE
    ):
        yield name, "SKIPPED" if excuse else "FAILED" if failed else "PASSED"
    for word, count in re.findall(r"^# (pass|fail|skipp)(?:ed)? (\d+)", text, re.MULTILINE):
        yield COUNTS, f"{count} {word}ed"


def _edit_every_script_test(source: bytes) -> bytes:
    return source + b"\nvoid 0;\n"


def _for_scripts(
    word: str, listing: str, parse: Callable[[str], Iterator[tuple[str, str]]], respelling: str
) -> Runner:
    in_folders = (f":(glob)**/{folder}/*.[jt]s" for folder in ("test", "tests", "__tests__"))
    files = ("*.test.*[jt]s", "*.test.[jt]sx", "*.spec.*[jt]s", "*.spec.[jt]sx", *in_folders)
    # Loading every file would take as long as running it.
    no_tests = ("no_file_has_this_name",)
    return Runner((word,), (listing,), parse, (respelling,), (0, 1), no_tests, files, _edit_every_script_test)


PYTEST = Runner(("pytest", "py.test"), ("-rpfEsxX",), _parse_pytest, ("--tb=line",))
UNITTEST = Runner(("unittest",), ("-v",), _parse_unittest, ("-q",))
RUNNERS = {
    "pytest": PYTEST,
    "unittest": UNITTEST,
    "django": Runner(("manage.py", "django", "django-admin"), ("-v", "2"), _parse_unittest, ("-v", "0")),
    "vitest": replace(
        _for_scripts("vitest", "--reporter=json", _parse_json_report, "--reporter=dot"),
        only_changed=("--changed",),
    ),
    "jest": replace(
        _for_scripts("jest", "--json", _parse_json_report, "--verbose=false"),
        # It keeps what it has compiled.
        no_tests=("-t", "no_test_has_this_name"),
        only_changed=("--onlyChanged",),
    ),
    # Its status is the number of failures.
    "mocha": replace(
        _for_scripts("mocha", "--reporter=json", _parse_mocha, "--no-diff"),
        no_tests=("--version",),
        ordinary_statuses=tuple(status for status in range(256) if status != KILLED),
    ),
    "node": _for_scripts("--test", "--test-reporter=tap", _parse_tap, "--test-reporter=spec"),
}

#: Without the second flag it selects nothing where a project's own options have `-m` or `-k`.
TESTMON_FLAGS = ("--testmon", "--testmon-forceselect")


def add_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--runner", choices=RUNNERS, help="where the command does not name it")


def chosen(parser: argparse.ArgumentParser, name: str | None, command: Sequence[str]) -> Runner:
    if not command:
        parser.error("give the test command after --")
    if name:
        return RUNNERS[name]
    for word in command:
        for runner in RUNNERS.values():
            if PurePath(word).name in runner.words:
                return runner
    parser.error("the command names no runner: give --runner")


def count_tests(outcomes: Outcomes) -> int:
    """Those that the runner says it ran or skipped."""
    counts = re.findall(r"(\d+) (?:passed|failed|skipped|xfailed|xpassed|error)", outcomes.get(COUNTS, ""))
    return sum(map(int, counts))


def failing(outcomes: Outcomes) -> set[str]:
    return {test for test, outcome in outcomes.items() if not FAILURES.isdisjoint(outcome.split(", "))}


def differing(bare: Outcomes, other: Outcomes) -> set[str]:
    """For a tool that answers for every test."""
    return {test for test in bare.keys() | other.keys() if bare.get(test) != other.get(test)}


def differing_failures(bare: Outcomes, other: Outcomes) -> set[str]:
    """For a tool that is silent about the tests that it takes to pass."""
    return failing(bare) ^ failing(other)
