"""The same changes under each tool: which ones it answers with a pass that no longer holds."""

import sys
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from harness import Repo, table, verdict

from .tools import CLICK, TOOLS, Installed, Tool, project

STALE, CAUGHT, REUSED, RAN = "**stale**", "caught", "reused", "ran"
#: The tool keeps undeclared variables from the test, which then really passes.
WITHHELD = "withheld"

HEADER = """\
import os, pathlib, subprocess, sys, time
import calc

def read(name):
    return pathlib.Path(name).expanduser().read_text()

def pause(name):
    pathlib.Path({signals!r}, name).touch()
    time.sleep(0.4)
    return True
"""
CALC = """\
import functools

@functools.cache
def one():
    return 1
"""
BREAK_CALC = "sed -i 's/return 1/return 22/' calc.py"


@dataclass(frozen=True)
class Change:
    name: str
    #: Each is asserted by a test of its own.
    claims: tuple[str, ...]
    #: Shell lines: before the first run, and after it.
    before: str = ":"
    after: str = ":"
    #: Shell lines for the first run's pauses, in order.
    during: tuple[str, ...] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    is_harmless: bool = False


def _file(name: str, path: str, claim: str = "read({!r}) == '1'") -> Change:
    return Change(name, (claim.format(path),), f"printf 1 > {path}", f"printf 2 > {path}")


USES_CALC = ("calc.one() == 1",)
CHANGES = (
    Change("A source file", USES_CALC, after=BREAK_CALC),
    Change("A memoised function that another test ran first", ("calc.one()", *USES_CALC), after=BREAK_CALC),
    _file("A data file", "data.txt"),
    Change(
        "A data file, keeping its size and time",
        ("read('data.txt') == '1'",),
        "printf 1 > data.txt; touch -d 2020-01-01 data.txt",
        "printf 2 > data.txt; touch -d 2020-01-01 data.txt",
    ),
    _file("An ignored file", ".env"),
    _file("A file in the home folder", "~/.toolrc"),
    _file("A file that a child process reads", ".env", "subprocess.check_output(['cat', {!r}]) == b'1'"),
    Change("An absent, ignored file appears", ("not os.path.exists('.env')",), after="touch .env"),
    Change("A listed folder grows", ("len(os.listdir('vendor')) == 1",), "touch vendor/a", "touch vendor/b"),
    Change(
        "An installed dependency",
        ("sys.path.append('vendor') or __import__('dep').X == 1",),
        "echo 'X = 1' > vendor/dep.py",
        "echo 'X = 22' > vendor/dep.py",
    ),
    Change("A variable", ("'APP_MODE' not in os.environ",), variables={"APP_MODE": "x"}),
    Change(
        "An edit during the run",
        ("read('data.txt') == '1' and pause('0')",),
        "printf 1 > data.txt",
        during=("printf 2 > data.txt",),
    ),
    Change(
        "An edit during the run, undone before its end",
        ("pause('0') and read('data.txt') == '1' and pause('1')",),
        "printf 2 > data.txt",
        during=("printf 1 > data.txt", "printf 2 > data.txt"),
    ),
    Change("Harmless: the README", USES_CALC, after="echo more >> README.md", is_harmless=True),
    Change("Harmless: a new note", USES_CALC, after="echo more > NOTES.md", is_harmless=True),
    Change("Harmless: a comment in the source", USES_CALC, after="echo '# x' >> calc.py", is_harmless=True),
)


def _first_run(repo: Repo, tool: Tool, change: Change, signals: Path) -> None:
    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(tool.ask, repo, 0)
        for number, line in enumerate(change.during):
            while not (signals / str(number)).exists() and not run.done():
                time.sleep(0.01)
            repo.run("sh", "-ec", line)
        run.result()


def _outcome(installed: Installed, tool: Tool, change: Change) -> str:
    with project(installed, tool) as repo:
        signals = Path(repo.env["TMPDIR"])
        tests = [
            f"\ndef test_{number}():\n    assert {claim}\n" for number, claim in enumerate(change.claims)
        ]
        repo.write("tests/test_it.py", HEADER.format(signals=str(signals)) + "".join(tests))
        repo.write("calc.py", CALC)
        repo.run("sh", "-ec", f"mkdir vendor; {change.before}")
        repo.commit()
        # Bytecode and pytest's cache then exist, as in a project that is in use.
        repo.run("pytest", code=None)
        for signal in signals.glob("[0-9]"):
            signal.unlink()
        _first_run(repo, tool, change, signals)
        if not change.during and not any(tool.reused(tool.ask(repo, 0)) for _ in range(2)):
            return "never reused"
        repo.run("sh", "-ec", change.after)
        repo.env |= change.variables
        answer = tool.ask(repo)
        if change.is_harmless:
            return REUSED if tool.reused(answer) else RAN
        if repo.run("pytest", code=None).code == 0:
            sys.exit(f"the change broke nothing: {change.name}")
        if answer.code != 0:
            return CAUGHT
        tool.forget(repo)
        return WITHHELD if tool.ask(repo).code == 0 else STALE


def report(installed: Installed) -> int:
    """Returns the count of Click's stale passes."""
    outcomes = {tool: [_outcome(installed, tool, change) for change in CHANGES] for tool in TOOLS}
    rows = [[change.name, *cells] for change, *cells in zip(CHANGES, *outcomes.values(), strict=True)]
    stale = {tool: cells.count(STALE) for tool, cells in outcomes.items()}
    breaking = sum(not change.is_harmless for change in CHANGES)
    total = [f"{count} of {breaking}" for count in stale.values()]
    rows.append([f"Stale passes (Click's target is none: {verdict(not stale[CLICK])})", *total])
    table("After a change", ["What changed", *(tool.name for tool in TOOLS)], rows)
    return stale[CLICK]
