"""Takes the tools through the commits, and sets what each did against the bare command."""

import sys
from collections.abc import Sequence

from runners import COUNTS, STATUS

from .tools import Bare, Click, Replay, Row, Tool


def take(replay: Replay, number: int, bare: Bare, others: Sequence[Tool]) -> Row:
    """Runs what has no result for this commit yet."""
    commit = replay.commits[number]
    waiting = [tool for tool in (bare, *others) if tool.lacks(commit)]
    if waiting:
        _measure(replay, number, waiting)
    expected = bare.outcomes(commit)
    is_broken = bare.rows[commit]["status"] not in replay.runner.ordinary_statuses
    if not is_broken and COUNTS not in expected:
        sys.exit(f"found no outcomes in what the command printed: see {replay.results / 'bare.log'}")
    step: Row = {"commit": commit, "is_broken": is_broken, bare.name: bare.rows[commit]}
    for tool in others:
        if commit not in tool.commits:
            continue
        different = tool.differing(commit, expected)
        if different and isinstance(tool, Click):
            # A test that depends on the clock or on chance can differ by itself.
            replay.checkout.git("checkout", "-qf", commit)
            bare.repeat(commit)
        found = tool.outcomes(commit) if different else {}
        step[tool.name] = tool.rows[commit] | {
            "crashed": not is_broken and tool.rows[commit]["status"] not in replay.runner.ordinary_statuses,
            "differences": {
                test: [expected.get(test), found.get(test)] for test in sorted(different - bare.flaky(commit))
            },
        }
    step["flaky"] = sorted(bare.flaky(commit) - {COUNTS, STATUS})
    return step


def _measure(replay: Replay, number: int, tools: list[Tool]) -> None:
    checkout, commit = replay.checkout, replay.commits[number]
    checkout.git("checkout", "-qf", commit)
    changed = []
    if number:
        changed = checkout.git("diff", "--name-only", replay.commits[number - 1], commit).splitlines()
    else:
        checkout.run(*replay.command, *replay.runner.no_tests, code=None)
    # Taking turns spreads a busy spell of the machine, and the work of a wrapper that syncs, over all.
    first = number % len(tools)
    for tool in tools[first:] + tools[:first]:
        # Each compiles what the commit changed, as it would if it were alone.
        checkout.drop_bytecode(changed)
        tool.measure(commit)
