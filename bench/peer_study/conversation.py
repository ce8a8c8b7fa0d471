"""The bug-fix workload as one turn of a real Claude Code, with a scripted model."""

import json
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import workload
from harness import PROJECT, Repo, duration, table, toolbox, verdict

DRIVER = PROJECT / "tests/it/support/drive_host"
LESS_TIME, FEWER_RUNS = 0.70, 0.60


@dataclass(frozen=True)
class Cost:
    ms: float
    tests_run: int
    bytes_sent: int


def install() -> Path:
    return toolbox("hosts")


def _calls() -> list[dict[str, object]]:
    test: dict[str, object] = {"shell": " ".join(workload.COMMAND)}
    calls = [test]
    for module in workload.BUGGY:
        calls += [{"read": f"{module}.py"}, {"edit": f"{module}.py", "old": "//", "new": "/"}, test]
    return [*calls, test]


def _converse(click: Path, tools: Path, count: int, has_plugin: bool) -> Cost:
    with Repo(click) as repo:
        workload.create(repo, count)
        tally = workload.Tally(repo)
        path = f"{tools / 'npm/hosts/node_modules/.bin'}:{repo.env['PATH']}:{tools / 'node/bin'}"
        job = {
            "host": "claude",
            "workspace": str(repo.root),
            "env": {**repo.env, "PATH": path},
            "config": "",
            "allow": ["Bash", "Edit"],
            "ask": [],
            "deny": [],
            "configure": True,
            "marketplace": str(PROJECT) if has_plugin else None,
            "trust": False,
            "resume": False,
            "prompt": "Make the tests pass.",
            "calls": _calls(),
            "first_serial": 0,
            "timeout": 3600,
        }
        repo.write(repo.scratch / "job.json", json.dumps(job))
        report = json.loads(repo.run(sys.executable, "-B", DRIVER, repo.scratch / "job.json").stdout)
        failed = [call["is_error"] for call in report["calls"] if call["tool"] == "Bash"]
        if report["code"] != 0 or failed != [True] * len(workload.BUGGY) + [False] * 2:
            sys.exit(f"the conversation went wrong:\n{json.dumps(report, indent=1)}")
        return Cost(report["ms"], tally.tests_run(), report["bytes_sent"])


def report(click: Path, tools: Path, seconds: float, rounds: int) -> None:
    with Repo(click) as repo:
        count = workload.calibrate(repo, seconds)
    pairs = [[_converse(click, tools, count, plugin) for plugin in (False, True)] for _ in range(rounds)]

    def row(name: str, figure: str, saving: float) -> list[str]:
        sides = [[getattr(cost, figure) for cost in side] for side in zip(*pairs, strict=True)]
        show = duration if figure == "ms" else "{:,.0f}".format
        cells = [
            f"{show(statistics.median(side))} ({show(min(side))} to {show(max(side))})" for side in sides
        ]
        change = statistics.median(sides[1]) / statistics.median(sides[0]) - 1
        target = f"{saving:.0%} less" if saving else "no more"
        return [name, *cells, f"{change:+.1%}", target, verdict(change <= -saving)]

    rows = [
        row("Wall time", "ms", LESS_TIME),
        row("Tests run", "tests_run", FEWER_RUNS),
        row("Bytes sent to the model", "bytes_sent", 0),
    ]
    title = f"Fixing three bugs in Claude Code: medians of {rounds} conversations each"
    table(title, ["", "Without Click", "With Click", "Change", "Target", "Result"], rows)
