#!/usr/bin/env python3
"""Learns which functions each test really needs, and checks that Click's choice misses none.

    forked_truth.py CHECKOUT [--sources PATH ...] -- PYTEST-COMMAND ...

CHECKOUT is a throwaway clone in which the command works, on Python 3.12 or later, with `.venv/bin` put
first on the PATH. Its `.click` is deleted. Each test is forked after collection, so no earlier test has
kept a result for it. Then one function at a time gets a harmless edit, and Click is asked for the suite.

A test leans on an earlier one for a function that it enters alone but not in the suite's order. A miss is
likeliest there, so those functions are checked besides the random sample. It exits with 1 on a miss.
"""

import json
import random
import re
import shutil
import sys
import tempfile
from argparse import Namespace
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from statistics import mean

import python_source
from causes import causes
from harness import Checkout, arguments, parse_with_command, positive, read_rows, table, verdict

from runners import PYTEST

PLUGINS = Path(__file__).resolve().parent / "pytest_plugins"


@dataclass(frozen=True, order=True)
class Function:
    path: str
    line: int
    name: str


@dataclass(frozen=True)
class Truth:
    forked: set[str]
    #: The forked tests that entered each function.
    needed_by: dict[Function, set[str]]
    leaned_on: set[Function]


@dataclass(frozen=True)
class Check:
    function: Function
    is_sampled: bool
    #: These count only the tests that were forked.
    needed: int
    chosen: int
    missed: list[str]
    causes: dict[str, int]


def learn_truth(checkout: Checkout, args: Namespace, scratch: Path) -> Truth:
    sources = set(checkout.git("ls-files", "--", *args.sources).splitlines())

    @cache
    def defined(path: str) -> set[Function]:
        is_source = path in sources and path.endswith(".py")
        found = python_source.functions((checkout.root / path).read_bytes()) if is_source else {}
        return {Function(path, line, node.name) for line, node in found.items()}

    file = scratch / "entered.jsonl"
    job = {"root": str(checkout.root), "file": str(file), "seed": args.seed, "count": args.tests}
    checkout.run(*args.command, "-p", "fork_each_test", env={"FORK_EACH_TEST": json.dumps(job)})
    forked: set[str] = set()
    entered: dict[str, dict[Function, set[str]]] = {"alone": defaultdict(set), "in order": defaultdict(set)}
    for row in read_rows(file):
        if row["way"] == "alone":
            forked.add(row["test"])
        if row["test"] in forked:
            for function in (Function(*place) for place in row["entered"]):
                if function in defined(function.path):
                    entered[row["way"]][function].add(row["test"])
    leaned_on = {each for each, tests in entered["alone"].items() if tests - entered["in order"][each]}
    return Truth(forked, entered["alone"], leaned_on)


class Chooser:
    """Asks Click after single edits, each time from the store that one whole run left."""

    def __init__(self, checkout: Checkout, command: Sequence[str], scratch: Path) -> None:
        self._checkout, self._command, self._store = checkout, command, scratch / "store"
        checkout.forget()
        self.all_tests = self._ask()[0]
        shutil.copytree(checkout.root / ".click", self._store, symlinks=True)

    def after_editing(self, function: Function) -> tuple[set[str], dict[str, int]]:
        path = self._checkout.root / function.path
        source = path.read_bytes()
        self._checkout.forget()
        shutil.copytree(self._store, self._checkout.root / ".click", symlinks=True)
        path.write_bytes(python_source.edit_bodies(source, [python_source.functions(source)[function.line]]))
        self._checkout.drop_bytecode([path])
        chosen = self._ask()
        path.write_bytes(source)
        return chosen

    def _ask(self) -> tuple[set[str], dict[str, int]]:
        checkout = self._checkout
        argv = ("run", "--output", "full", "--", *self._command, "-p", "name_real_runs")
        done = checkout.run(checkout.click, *argv, code=None)
        if done.code not in PYTEST.ordinary_statuses:
            sys.exit(f"Click exited with {done.code}:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        request = checkout.newest()
        # A reuse prints what an earlier run printed.
        printed = "" if request["decision"] == "reused" else done.stderr
        return set(re.findall(r"^really ran: (.+)", printed, re.MULTILINE)), causes(request)


def check_all(checkout: Checkout, args: Namespace, truth: Truth, scratch: Path) -> list[Check]:
    def some(functions: set[Function], most: int) -> set[Function]:
        count = len(functions) if args.all else min(most, len(functions))
        return set(random.Random(args.seed).sample(sorted(functions), count))

    chooser = Chooser(checkout, args.command, scratch)
    if absent := truth.forked - chooser.all_tests:
        sys.exit(f"a first request did not run {min(absent)}: the tests' ids must be the same in every run")
    sample, checks = some(set(truth.needed_by), args.functions), []
    for function in sorted(sample | some(truth.leaned_on, args.leaned_on)):
        ran, why = chooser.after_editing(function)
        needed, chosen = truth.needed_by[function], ran & truth.forked
        checks.append(
            Check(function, function in sample, len(needed), len(chosen), sorted(needed - ran), why)
        )
        counts = f"{len(needed)} need it, {len(chosen)} chosen, {len(needed - ran)} missed"
        print(f"{function.path}:{function.line} {function.name}: {counts}", file=sys.stderr)
    return checks


def print_tables(name: str, truth: Truth, checks: list[Check]) -> None:
    missed = [check for check in checks if check.missed]
    sample = [check for check in checks if check.is_sampled]
    row = [
        name,
        len(truth.forked),
        f"{len(checks)} of {len(truth.needed_by)}",
        f"{sum(check.function in truth.leaned_on for check in checks)} of {len(truth.leaned_on)}",
        f"{mean(check.needed for check in sample) / len(truth.forked):.2f}",
        f"{mean(check.chosen for check in sample) / len(truth.forked):.2f}",
        len(missed),
        "none missed",
        verdict(not missed),
    ]
    header = ["Project", "Tests forked", "Functions checked", "Of those leaned on", "Mean share needed"]
    header += ["Mean share chosen", "Functions missed", "Target", "Result"]
    table("The tests chosen after an edit of one function", header, [row])
    if missed:
        rows = [
            [
                f"{each.function.path}:{each.function.line}",
                each.function.name,
                len(each.missed),
                each.missed[0],
            ]
            for each in missed
        ]
        table("Every function missed", ["Place", "Function", "Tests missed", "The first"], rows)


def main() -> None:
    parser = arguments(__doc__, rounds=None)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--sources", nargs="+", default=[], metavar="PATH", help="default: tests too")
    parser.add_argument("--tests", type=positive, help="fork only a sample of so many")
    parser.add_argument("--functions", type=positive, default=20, help="the size of the random sample")
    parser.add_argument("--leaned-on", type=positive, default=20, help="at most so many of those besides")
    parser.add_argument("--all", action="store_true", help="check every function that a test needs")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--json", type=Path, help="a file for each function's counts, misses and causes")
    args = parse_with_command(parser)
    if not args.command:
        parser.error("give the pytest command after --")

    with (
        tempfile.TemporaryDirectory(prefix="click-bench-") as scratch,
        Checkout(args.click, args.checkout, Path(scratch, "home")) as checkout,
    ):
        checkout.env["PYTHONPATH"] = ":".join(filter(None, (str(PLUGINS), checkout.env.get("PYTHONPATH"))))
        truth = learn_truth(checkout, args, Path(scratch))
        if not truth.needed_by:
            sys.exit("no test entered a function of those sources: is the project installed as editable?")
        checks = check_all(checkout, args, truth, Path(scratch))
    if args.json:
        args.json.write_text(json.dumps([asdict(check) for check in checks], indent=1))
    print_tables(checkout.root.name, truth, checks)
    sys.exit(any(check.missed for check in checks))


if __name__ == "__main__":
    main()
