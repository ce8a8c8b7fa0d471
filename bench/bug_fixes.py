#!/usr/bin/env python3
"""What Click gains while three bugs are fixed in a suite of four slow modules."""

import sys
from pathlib import Path

import workload
from harness import Repo, arguments, duration, table, verdict

MOST_TESTS_RUN, WALL_RATIO = 7 * workload.TESTS_PER_MODULE, 0.30
BARE, FORGETFUL, REUSE = "bare", "Click, with its store emptied each time", "Click"


def fix_bugs(click: Path, count: int, way: str) -> tuple[float, int]:
    """Five requests: the time that they take, and the tests that really ran."""
    with Repo(click) as repo:
        workload.create(repo, count)
        tally = workload.Tally(repo)
        command = workload.COMMAND if way == BARE else ("click", "run", "--", *workload.COMMAND)
        ms, bugs = 0.0, len(workload.BUGGY)
        for module in (None, *workload.BUGGY, None):
            if module:
                workload.fix(repo, module)
                bugs -= 1
            if way == FORGETFUL:
                repo.forget()
            done = repo.run(*command, code=1 if bugs else 0)
            if bugs and f"FAILED (failures={bugs})" not in done.stderr:
                sys.exit(f"expected {bugs} failures:\n{done.stderr[-2000:]}")
            ms += done.ms
        return ms, tally.tests_run()


def main() -> None:
    parser = arguments(__doc__, rounds=None)
    parser.add_argument("--seconds", type=float, default=10, help="of CPU work a module")
    args = parser.parse_args()
    with Repo(args.click) as repo:
        count = workload.calibrate(repo, args.seconds)
    results = {way: fix_bugs(args.click, count, way) for way in (BARE, FORGETFUL, REUSE)}
    rows = []
    for way, (ms, tests) in results.items():
        ratio = ms / results[BARE][0]
        met = verdict(tests <= MOST_TESTS_RUN and ratio <= WALL_RATIO)
        target = [f"≤ {MOST_TESTS_RUN} tests, ≤ {WALL_RATIO:.2f}", met] if way == REUSE else ["", ""]
        rows.append([way, tests, duration(ms), f"{ratio:.2f}", *target])
    header = ["Way", "Tests run", "Time", "Of bare", "Target", "Result"]
    table(f"Fixing three bugs in four modules of {args.seconds:g} s each, with five requests", header, rows)


if __name__ == "__main__":
    main()
