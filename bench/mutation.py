#!/usr/bin/env python3
"""Mutates real projects, and holds Click's verdict on each test, and its times, against the bare runner's.

    mutation.py [--projects NAME ...]                                       Python projects, which it installs
    mutation.py --checkout CLONE --sources PATH ... -- COMMAND ...          a JavaScript project

CLONE is a throwaway clone in which COMMAND works. Its `.click` is deleted.

It exits with 1 on a wrong verdict of Click's. Times mean something only with --jobs 1 on a quiet machine.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from harness import arguments, parse_with_command, positive, read_rows
from mutation_study import report, scripts, trial
from mutation_study.mutators import KINDS
from mutation_study.projects import PROJECTS, install

import runners

MUTANTS_OF_A_CHECKOUT = 200


def main() -> None:
    parser = arguments(__doc__, rounds=None)
    parser.add_argument("--projects", nargs="+", choices=PROJECTS, default=list(PROJECTS))
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=list(KINDS), help="what to mutate")
    parser.add_argument("--count", type=positive, help="mutants of each project (default: 600 between them)")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-testmon", action="store_true", help="leave out pytest-testmon")
    parser.add_argument("--jobs", type=positive, default=1, help="projects to study at once")
    parser.add_argument("--rows", type=Path, help="a JSON-lines file for the results; a run resumes from it")
    parser.add_argument("--tabulate", action="store_true", help="only print the tables of --rows")
    parser.add_argument("--checkout", type=Path, help="a JavaScript project, in place of --projects")
    parser.add_argument("--sources", nargs="+", default=["src"], metavar="PATH", help="what to mutate in it")
    runners.add_option(parser)
    args = parse_with_command(parser)
    names = [args.checkout.resolve().name] if args.checkout else args.projects
    if args.tabulate and not (args.rows and args.rows.is_file()):
        parser.error("--tabulate needs --rows, naming the file of an earlier run")

    with tempfile.TemporaryDirectory() as scratch:
        path = args.rows or Path(scratch, "rows.jsonl")
        if args.checkout and not args.tabulate:
            runner = runners.chosen(parser, args.runner, args.command)
            of_checkout = scripts.Study(args.click, args.checkout, args.sources, args.command, runner)
            of_checkout.run(path, args.kinds, args.seed, args.count or MUTANTS_OF_A_CHECKOUT)
        elif not args.tabulate:
            projects = [PROJECTS[name] for name in args.projects]
            installed = install(projects)
            study = trial.Study(
                args.click, installed, path, args.seed, args.kinds, args.count, not args.no_testmon
            )
            with ProcessPoolExecutor(args.jobs) as pool:
                list(pool.map(partial(trial.run, study), projects))
        rows = [row for row in read_rows(path) if row["project"] in names and row["kind"] in args.kinds]
    if not rows:
        sys.exit("those projects have no mutant of those kinds")
    report.print_tables(rows)
    sys.exit(any(report.is_wrong(row, "click") for row in rows))


if __name__ == "__main__":
    main()
