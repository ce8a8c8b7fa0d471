"""The bug-fix workload: a unittest project of four independent modules, three of them with a bug."""

from pathlib import Path

from harness import Repo

COMMAND = ("python3", "-m", "unittest")
MODULES = ("alpha", "beta", "gamma", "delta")
BUGGY = MODULES[:3]
TESTS_PER_MODULE = 10

SOURCE = '''\
"""Sums of squares, and a mean."""


def checksum(count):
    total = 0
    for number in range(count):
        total = (total + number * number) % {modulus}
    return total


def mean(values):
    return sum(values) {divide} len(values)
'''

TESTS = """\
import os
import unittest

import {module}

COUNT = {count}


def note_run(test):
    if folder := os.environ.get("WORKLOAD_EVENTS"):
        open(f"{{folder}}/{module}-{{os.getpid()}}.{{test}}", "w").close()


class Test(unittest.TestCase):
    def work(self):
        note_run(self.id())
        squares = (COUNT - 1) * COUNT * (2 * COUNT - 1) // 6
        self.assertEqual({module}.checksum(COUNT), squares % {modulus})

    def test_mean(self):
        self.work()
        self.assertEqual({module}.mean([1, 2]), 1.5)
"""

CHECKSUM_TEST = """
    def test_checksum_{number}(self):
        self.work()
"""

MODULUS = 1_000_003


def calibrate(repo: Repo, seconds: float) -> int:
    """The rounds of arithmetic in each test with which a module's tests take this much CPU time."""
    rounds = 2_000_000
    timing = (
        f"import time\nstart = time.process_time()\nchecksum({rounds})\nprint(time.process_time() - start)"
    )
    program = SOURCE.format(modulus=MODULUS, divide="/") + timing
    taken = min(float(repo.run(COMMAND[0], "-c", program).stdout) for _ in range(3))
    return max(1, int(rounds * seconds / taken / TESTS_PER_MODULE))


def create(repo: Repo, count: int) -> None:
    """Writes and commits the project, with `count` from `calibrate`."""
    for module in MODULES:
        repo.write(f"{module}.py", SOURCE.format(modulus=MODULUS, divide="//" if module in BUGGY else "/"))
        others = "".join(CHECKSUM_TEST.format(number=number) for number in range(1, TESTS_PER_MODULE))
        repo.write(f"test_{module}.py", TESTS.format(module=module, count=count, modulus=MODULUS) + others)
    repo.commit()


def fix(repo: Repo, module: str) -> None:
    repo.write(f"{module}.py", SOURCE.format(modulus=MODULUS, divide="/"))


class Tally:
    """Counts what really ran, from notes that the tests themselves leave outside the repository."""

    def __init__(self, repo: Repo) -> None:
        self._folder = Path(repo.env["TMPDIR"]) / "events"
        self._folder.mkdir()
        repo.env["WORKLOAD_EVENTS"] = str(self._folder)

    def tests_run(self) -> int:
        return len(list(self._folder.iterdir()))
