"""What an answer costs when nothing has changed."""

import sys
from contextlib import ExitStack
from functools import partial

from harness import Done, Repo, duration, fill, medians, megabytes, table, verdict

from .tools import CLICK, PEERS, TOOLS, Installed, Tool, project

#: For each count of files, how many times faster than the fastest peer Click is to be.
TARGETS = {1_000: 5, 20_000: 3}
HUGE, MOST_BYTES = 200_000, 200e6
TEST = "from src.p0.m0.f1 import f1\n\n\ndef test_it():\n    assert f1() == 1\n"


def _prime(repo: Repo, tool: Tool, files: int) -> None:
    repo.write("tests/test_it.py", TEST)
    fill(repo, files)
    # A peer may take the first run's bytecode for a changed input.
    for _ in range(3):
        tool.ask(repo, code=0)


def _reuse(repo: Repo, tool: Tool) -> Done:
    done = tool.ask(repo, code=0)
    if not tool.reused(done):
        sys.exit(f"{tool.name} did not reuse:\n{done.stdout}{done.stderr}")
    return done


def report_peers(installed: Installed, rounds: int) -> None:
    rows = []
    for files, target in TARGETS.items():
        with ExitStack() as stack:
            repos = {tool: stack.enter_context(project(installed, tool)) for tool in TOOLS}
            for tool, repo in repos.items():
                _prime(repo, tool, files)
            ms = medians({tool.name: partial(_reuse, repo, tool) for tool, repo in repos.items()}, rounds)
        times = min(ms[peer.name] for peer in PEERS) / ms[CLICK.name]
        cells = [duration(ms[tool.name]) for tool in TOOLS]
        rows.append([f"{files:,}", *cells, f"{times:.1f}", f"at least {target}", verdict(times >= target)])
    header = ["Files", *(tool.name for tool in TOOLS), "Times faster than the fastest", "Target", "Result"]
    table("A reuse of `pytest -q`", header, rows)


def report_huge(installed: Installed, rounds: int) -> None:
    with project(installed, CLICK) as repo:
        _prime(repo, CLICK, HUGE)
        ms = medians(
            {"git": partial(repo.run, "git", "status"), "click": partial(_reuse, repo, CLICK)}, rounds
        )
        peak = _reuse(repo, CLICK).peak_bytes
    ratio = ms["click"] / ms["git"]
    cells = [duration(ms["git"]), duration(ms["click"]), f"{ratio:.2f}", megabytes(peak)]
    row = [*cells, "at most 1 and 200 MB", verdict(ratio <= 1 and peak <= MOST_BYTES)]
    header = ["`git status`", "Click", "Ratio", "Click's peak memory", "Target", "Result"]
    table(f"A reuse among {HUGE:,} files", header, [row])
