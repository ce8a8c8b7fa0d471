#!/usr/bin/env python3
"""The saving that Click logs, held against a stopwatch.

Each request is timed beside the bare command in the same state. Its error is the logged saving less
the real one, as a share of the bare time.
"""

import itertools
import statistics
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Repo, arguments, duration, table, toolbox, verdict

MOST_ERROR = 0.15
MODULES, TESTS_IN_EACH = 4, 4

SOURCE = """
def step(number):
    return number * number % 7

def work(steps):
    return sum(step(number) for number in range(steps)) + {serial}
"""
TESTS = """
import pytest
import module{number}

@pytest.mark.parametrize("case", range({cases}))
def test_work(case):
    assert module{number}.work({steps}) > 0
"""


@dataclass(frozen=True)
class Suite:
    title: str
    tools: str
    command: Sequence[str]
    #: How much each test computes.
    steps: int


SUITES = {
    "bound": Suite("Processor-bound", "python313", ("pytest", "-q"), 2_000_000),
    "short": Suite("Under a second", "python313", ("pytest", "-q"), 1_000),
    "workers": Suite("With its own workers", "python-plugins", ("pytest", "-q", "-n", "2"), 2_000_000),
    "trifle": Suite("Shorter than a reuse", "python313", ("cat", "module0.py"), 0),
}


def rows(click: Path, suite: Suite, rounds: int) -> Iterator[list[str]]:
    with Repo(click) as repo:
        repo.prepend_path(toolbox(suite.tools) / suite.tools / "bin")
        serials = itertools.count(1)

        def edit(modules: int) -> None:
            names = [f"module{number}.py" for number in range(modules)]
            for name in names:
                repo.write(name, SOURCE.format(serial=next(serials)))
            repo.drop_bytecode(names)

        edit(MODULES)
        for number in range(MODULES):
            tests = TESTS.format(number=number, cases=TESTS_IN_EACH, steps=suite.steps)
            repo.write(f"test_{number}.py", tests)
        repo.commit()
        repo.run(*suite.command)
        steps: dict[str, Callable[[], None]] = {
            "the first": repo.forget,
            "nothing edited": lambda: None,
            "a quarter edited": lambda: edit(1),
            "all edited": lambda: edit(MODULES),
        }
        samples: dict[str, list[tuple[float, float, float]]] = {name: [] for name in steps}
        for _, (name, prepare) in itertools.product(range(rounds), steps.items()):
            prepare()
            waited = repo.run("click", "run", "--", *suite.command).ms
            logged = repo.newest()["saved_ms"]
            bare = repo.run(*suite.command).ms
            samples[name].append((bare, bare - waited, logged))
    for name, taken in samples.items():
        bare, real, logged = map(statistics.median, zip(*taken, strict=True))
        is_met = not (real < 0 < logged)
        error, target = "", "no false gain"
        # Of a command of a millisecond, only the sign can be told.
        if suite.steps:
            is_met &= abs(logged - real) <= MOST_ERROR * bare
            error, target = f"{(logged - real) / bare:+.0%}", f"{MOST_ERROR:.0%}, {target}"
        yield [suite.title, name, *map(duration, (bare, real, logged)), error, target, verdict(is_met)]


def main() -> None:
    parser = arguments(__doc__, rounds=5)
    parser.add_argument("--only", choices=SUITES, nargs="+", default=list(SUITES), help="which suites")
    args = parser.parse_args()
    header = [
        "Suite",
        "Request",
        "Bare",
        "Saved, by stopwatch",
        "Saved, as logged",
        "Error",
        "Target",
        "Result",
    ]
    found = [row for name in args.only for row in rows(args.click, SUITES[name], args.rounds)]
    table("The logged saving against a stopwatch", header, found)


if __name__ == "__main__":
    main()
