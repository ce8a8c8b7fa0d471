#!/usr/bin/env python3
"""What splitting gains on the bug-fix workload, and whether it keeps real projects' verdicts."""

import re
import shutil
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

import workload
from harness import Done, Repo, arguments, duration, table, verdict
from projects import PROJECTS, Project

MOST_MODULE_RUNS, WORKLOAD_RATIO = 7, 0.30
COLD_RATIO = 1.25
#: A single-threaded suite that takes longer than this must be quicker split, even the first time.
SLOW_MS = 5000
BARE, PARALLEL, REUSE = "bare", "parallel only", "parallel with reuse"


def forget(repo: Repo) -> None:
    """Leaves Click with no receipt, no measurement and no cache of this repository."""
    shutil.rmtree(repo.root / ".click", ignore_errors=True)


def fix_bugs(click: Path, count: int, way: str) -> tuple[float, int, int]:
    """Five requests: the time that they take, the module runs, and the reruns of single tests."""
    with Repo(click) as repo:
        workload.create(repo, count)
        tally = workload.Tally(repo)
        command = workload.COMMAND if way == BARE else ("click", "run", "--", *workload.COMMAND)
        ms, bugs = 0.0, len(workload.BUGGY)
        for module in (None, *workload.BUGGY, None):
            if module:
                workload.fix(repo, module)
                bugs -= 1
            if way == PARALLEL:
                forget(repo)
            done = repo.run(*command, code=1 if bugs else 0)
            if bugs and f"FAILED (failures={bugs})" not in done.stderr:
                sys.exit(f"expected {bugs} failures:\n{done.stderr[-2000:]}")
            ms += done.ms
        return ms, *tally.totals()


def report_workload(click: Path, seconds: float) -> None:
    with Repo(click) as repo:
        count = workload.calibrate(repo, seconds)
    results = {way: fix_bugs(click, count, way) for way in (BARE, PARALLEL, REUSE)}
    rows = []
    for way, (ms, modules, singles) in results.items():
        ratio = ms / results[BARE][0]
        met = verdict(modules <= MOST_MODULE_RUNS and ratio <= WORKLOAD_RATIO)
        target = [f"≤ {MOST_MODULE_RUNS} runs, ≤ {WORKLOAD_RATIO:.2f}", met] if way == REUSE else ["", ""]
        rows.append([way, modules, singles, duration(ms), f"{ratio:.2f}", *target])
    header = ["Way", "Module runs", "Single tests rerun", "Time", "Of bare", "Target", "Result"]
    table(f"Fixing three bugs in four modules of {seconds:g} s each, with five requests", header, rows)


def outcome(done: Done) -> str:
    """The exit status and the counts of tests, or for Go of packages and of failed tests."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", f"{done.stdout}\n{done.stderr}")
    summaries = re.findall(r"^(?: +Tests |Tests: ).*|^\d+ \w+.* in \d+\.\d+s.*", text, re.MULTILINE)
    if summaries:
        counts = re.findall(
            r"\d+ (?:passed|failed|skipped|todo|xfailed|xpassed|deselected|error)", summaries[-1]
        )
    else:
        lines = Counter(re.findall(r"^(ok|FAIL(?=\t)|--- FAIL)", text, re.MULTILINE))
        names = {"ok": "ok", "FAIL": "failed", "--- FAIL": "failed tests"}
        counts = [f"{lines[word]} {name}" for word, name in names.items() if lines[word]]
    if not counts:
        sys.exit(f"found no counts in:\n{text[-3000:]}")
    return f"{', '.join(counts)}; exit {done.code}"


def how(repo: Repo) -> str:
    request = repo.newest()
    ran = sum(group["decision"] == "ran" for group in request["groups"])
    if request["split"]:
        return f"{ran} of {len(request['groups'])} groups run"
    return f"whole ({request['groups'][0]['reason']})"


def measure(click: Path, name: str, project: Project, rounds: int) -> tuple[list[list[str]], list[str]]:
    """A project's rows in the table of verdicts, and its row in that of cold requests."""
    with tempfile.TemporaryDirectory(prefix="click-bench-") as folder:
        source = project.fetch(Path(folder))
        with Repo(click, source) as repo:
            project.equip(repo, source)
            repo.commit()

            def pair() -> tuple[Done, Done]:
                bare = repo.run(*project.command, code=None)
                return bare, repo.run("click", "run", "--", *project.command, code=None)

            def compared(state: str, bare: Done, asked: Done) -> list[str]:
                expected, found = outcome(bare), outcome(asked)
                return [name, state, expected, found, how(repo), "equal", verdict(expected == found)]

            # Both sides start with the runner's own caches warm.
            repo.run(*project.command, code=None)
            pairs = []
            for _ in range(rounds):
                forget(repo)
                pairs.append(pair())
            verdicts = [compared("as published", *pairs[-1])]
            project.seed_bug(repo)
            verdicts.append(compared("with a bug", *pair()))
            if verdicts[0][2] == verdicts[1][2]:
                sys.exit(f"the bug seeded in {name} changed nothing: {verdicts[0][2]}")
    bare_ms, cold_ms = (statistics.median(done.ms for done in side) for side in zip(*pairs, strict=True))
    must_gain = project.is_single_threaded and bare_ms > SLOW_MS
    ratio = cold_ms / bare_ms
    target = ["< 1", verdict(ratio < 1)] if must_gain else [f"≤ {COLD_RATIO}", verdict(ratio <= COLD_RATIO)]
    command = f"`{' '.join(project.command)}`"
    return verdicts, [name, command, duration(bare_ms), duration(cold_ms), f"{ratio:.2f}", *target]


def main() -> None:
    parser = arguments(__doc__, rounds=1)
    parser.add_argument(
        "--seconds", type=float, default=10, help="of CPU work a module; 0 skips the workload"
    )
    parser.add_argument(
        "--projects", nargs="*", choices=PROJECTS, default=list(PROJECTS), help="default: all"
    )
    options = parser.parse_args()
    if options.seconds > 0:
        report_workload(options.click, options.seconds)
    results = [measure(options.click, name, PROJECTS[name], options.rounds) for name in options.projects]
    if results:
        header = ["Project", "State", "Bare", "Click", "How", "Target", "Result"]
        table("Counts and exit status", header, [row for verdicts, _ in results for row in verdicts])
        header = ["Project", "Command", "Bare", "Click", "Of bare", "Target", "Result"]
        table("A first request, with an empty store", header, [cold for _, cold in results])


if __name__ == "__main__":
    main()
