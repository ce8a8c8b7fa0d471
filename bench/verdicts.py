#!/usr/bin/env python3
"""Whether Click keeps the verdicts of real Vitest, Jest and Go projects, and what it costs at first."""

import re
import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import Done, Repo, arguments, duration, table, verdict
from projects import PROJECTS, Project

COLD_RATIO = 1.2


def outcome(done: Done) -> str:
    """The exit status and the counts of tests, or for Go of packages and of failed tests."""
    text = re.sub(r"\x1b\[[0-9;]*m", "", f"{done.stdout}\n{done.stderr}")
    summaries = re.findall(r"^(?: +Tests |Tests: ).*", text, re.MULTILINE)
    if summaries:
        counts = re.findall(r"\d+ (?:passed|failed|skipped|todo)", summaries[-1])
    else:
        lines = Counter(re.findall(r"^(ok|FAIL(?=\t)|--- FAIL)", text, re.MULTILINE))
        names = {"ok": "ok", "FAIL": "failed", "--- FAIL": "failed tests"}
        counts = [f"{lines[word]} {name}" for word, name in names.items() if lines[word]]
    if not counts:
        sys.exit(f"found no counts in:\n{text[-3000:]}")
    return f"{', '.join(counts)}; exit {done.code}"


def how(repo: Repo) -> str:
    request = repo.newest()
    if tests := request.get("tests"):
        return f"{tests['ran']} run, {tests['reused']} reused"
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
                repo.forget()
                pairs.append(pair())
            verdicts = [compared("as published", *pairs[-1])]
            project.seed_bug(repo)
            verdicts.append(compared("with a bug", *pair()))
            if verdicts[0][2] == verdicts[1][2]:
                sys.exit(f"the bug seeded in {name} changed nothing: {verdicts[0][2]}")
    bare_ms, cold_ms = (statistics.median(done.ms for done in side) for side in zip(*pairs, strict=True))
    ratio = cold_ms / bare_ms
    target = [f"≤ {COLD_RATIO}", verdict(ratio <= COLD_RATIO)]
    command = f"`{' '.join(project.command)}`"
    return verdicts, [name, command, duration(bare_ms), duration(cold_ms), f"{ratio:.2f}", *target]


def main() -> None:
    parser = arguments(__doc__, rounds=1)
    parser.add_argument(
        "--projects", nargs="+", choices=PROJECTS, default=list(PROJECTS), help="default: all"
    )
    options = parser.parse_args()
    results = [measure(options.click, name, PROJECTS[name], options.rounds) for name in options.projects]
    header = ["Project", "State", "Bare", "Click", "How", "Target", "Result"]
    table("Counts and exit status", header, [row for verdicts, _ in results for row in verdicts])
    header = ["Project", "Command", "Bare", "Click", "Of bare", "Target", "Result"]
    table("A first request, with an empty store", header, [cold for _, cold in results])


if __name__ == "__main__":
    main()
