#!/usr/bin/env python3
"""Replays a project's history, and holds Click's outcome of each test, and its time, against bare.

    replay.py CHECKOUT --results FOLDER [--sources PATH ...] [OPTION ...] -- COMMAND ...
    replay.py --tabulate FOLDER ...

CHECKOUT is a throwaway clone in which COMMAND works, with its tools put first on the PATH. Its HEAD
moves and its `.click` is deleted. COMMAND gets one more flag, which lists the outcomes. The commits are
the last on the first-parent line that touch the sources, and the one before them is the cold request.
A figure is a tool's total time over the bare total, all overhead included.

FOLDER keeps each result, and all figures as `replay.json`. Run the same line again to resume. With
another binary only Click runs again. Delete the folder when the installed packages change.

It exits with 1 if an outcome of Click's differs from bare.
"""

import json
import sys
from argparse import Namespace
from datetime import datetime
from pathlib import Path

from harness import Checkout, arguments, parse_with_command, positive
from replay_study import report, steps
from replay_study.tools import Bare, Click, OnlyChanged, Replay, Row, RuntimeClick, Testmon, Tool

import runners

SUMMARY = "replay.json"


def commits_of(checkout: Checkout, args: Namespace) -> list[str]:
    # A replay that was killed leaves HEAD in the past.
    kept = args.results / "last-commit"
    if args.last or not kept.exists():
        kept.write_text(checkout.git("rev-parse", args.last or "HEAD"))
    listed = checkout.git(
        "rev-list", "--first-parent", f"-{args.commits + 1}", kept.read_text(), "--", *args.sources
    )
    if len(listed.split()) < 2:
        sys.exit("fewer than two commits touch those sources")
    return listed.split()[::-1]


def run(args: Namespace, runner: runners.Runner) -> Row:
    results = args.results.resolve()
    results.mkdir(parents=True, exist_ok=True)
    with Checkout(args.click, args.checkout, results / "click-home") as checkout:
        started = datetime.now().isoformat()
        replay = Replay(checkout, args.command, runner, commits_of(checkout, args), results, started)
        bare = Bare(replay)
        others: list[Tool] = [] if args.no_click else [Click(replay)]
        if args.both_observers:
            others.append(RuntimeClick(replay))
        if args.only_changed:
            others.append(OnlyChanged(replay, args.peer_commits or args.commits))
        if args.testmon:
            others.append(Testmon(replay, args.testmon, args.peer_commits or args.commits))
        project = {"name": checkout.root.name, "command": args.command, "steps": []}
        for number in range(len(replay.commits)):
            project["steps"].append(steps.take(replay, number, bare, others))
            project["totals"] = report.totals(project["steps"])
            (results / SUMMARY).write_text(json.dumps(project, indent=1))
            print(checkout.root.name, report.line(project["steps"][-1]), file=sys.stderr)
    return project


def main() -> None:
    parser = arguments(__doc__, rounds=None)
    parser.add_argument("checkout", type=Path, nargs="?")
    parser.add_argument("--results", type=Path, help="this project's own folder, outside the checkout")
    parser.add_argument("--sources", nargs="+", default=[], metavar="PATH", help="default: all files")
    parser.add_argument("--commits", type=positive, default=30)
    parser.add_argument("--last", metavar="COMMIT", help="default: HEAD, as it was at the first run")
    parser.add_argument("--both-observers", action="store_true", help="run the runtime observer too")
    parser.add_argument("--testmon", type=Path, help="a folder from `pip install --target`, to run it too")
    parser.add_argument("--only-changed", action="store_true", help="run Vitest's or Jest's own choice too")
    parser.add_argument("--peer-commits", type=positive, help="stop those two after so many commits")
    parser.add_argument("--no-click", action="store_true", help="only gather the others' results")
    parser.add_argument("--tabulate", type=Path, nargs="+", metavar="FOLDER", help="only print the tables")
    runners.add_option(parser)
    args = parse_with_command(parser)

    if args.tabulate:
        projects = [json.loads((folder / SUMMARY).read_text()) for folder in args.tabulate]
    elif args.checkout and args.results:
        runner = runners.chosen(parser, args.runner, args.command)
        if args.testmon and runner is not runners.PYTEST:
            parser.error("testmon works only with pytest")
        if args.only_changed and not runner.only_changed:
            parser.error("--only-changed works only with Vitest and Jest")
        projects = [run(args, runner)]
    else:
        parser.error("give a checkout and --results, or --tabulate")
    report.print_tables(projects)
    sys.exit(report.wrong_verdicts(projects) > 0)


if __name__ == "__main__":
    main()
