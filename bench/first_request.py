#!/usr/bin/env python3
"""What Click costs on a real project where it can reuse no test, and where it can reuse them all.

    first_request.py CHECKOUT ... -- COMMAND ...

Each CHECKOUT is a throwaway clone in which COMMAND works, with `.venv/bin` put first on the PATH. Its
`.click` is deleted. A round takes about four bare runs' time. It needs Linux, and exits with 1 if an
exit status differs from bare, or under a JavaScript runner a count or a total of coverage.

With --edit, COMMAND gets no further flags, so that it can be any script. One test file is then edited,
and not all.
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Checkout, Done, arguments, duration, megabytes, parse_with_command, table, verdict

import runners

FIRST, WHOLE, HELD, STALE = "a first request", "a whole reuse", "every test held", "every test stale"
EDITED = "one test file edited"
FIRST_WALL, STALE_PROCESSOR, WHOLE_WALL, OWN_BYTES = 1.15, 1.20, 0.02, 200e6
#: Below this a reuse is as quick as `git status`, and its share of a short suite means nothing.
LONG_SUITE_MS = 20_000


@dataclass(frozen=True)
class Sample:
    bare: Done
    click: Done
    decision: str
    tests: dict[str, int] | None


class Project:
    def __init__(self, checkout: Checkout, command: Sequence[str], runner: runners.Runner) -> None:
        self._checkout, self._command, self._runner = checkout, command, runner
        self.samples: dict[str, list[Sample]] = defaultdict(list)

    def measure_as_typed(self, is_bare_first: bool, test_file: Path) -> None:
        """The runner's own caches must be warm."""
        self._checkout.forget()
        bare = self._pair(FIRST, is_bare_first)
        self.samples[WHOLE].append(Sample(bare, *self._ask()))
        path = self._checkout.root / test_file
        path.write_bytes(path.read_bytes() + b"\n// Edited.\n")
        self.samples[EDITED].append(Sample(bare, *self._ask()))
        self._checkout.git("checkout", "-qf")

    def measure_round(self, is_bare_first: bool) -> None:
        self._checkout.forget()
        self._compile()
        bare = self._pair(FIRST, is_bare_first)
        for _ in range(3):
            self.samples[WHOLE].append(Sample(bare, *self._ask()))
        # No receipt has this spelling, so the runner starts, collects, and is handed every result.
        self.samples[HELD].append(Sample(bare, *self._ask(*self._runner.respelling)))
        edited = self._edit_every_test()
        self._compile()
        self._pair(STALE, not is_bare_first)
        self._checkout.git("checkout", "-qf")
        self._checkout.drop_bytecode(edited)

    def _compile(self) -> None:
        """Neither side pays for that."""
        self._checkout.run(*self._command, *self._runner.no_tests, code=None)

    def _pair(self, case: str, is_bare_first: bool) -> Done:
        def bare() -> Done:
            return self._checkout.run(*self._command, code=None)

        if is_bare_first:
            done, asked = bare(), self._ask()
        else:
            asked, done = self._ask(), bare()
        self.samples[case].append(Sample(done, *asked))
        return done

    def _ask(self, *flags: str) -> tuple[Done, str, dict[str, int] | None]:
        checkout = self._checkout
        words = ("run", "--output", "full", "--", *self._command, *flags)
        done = checkout.run(checkout.click, *words, code=None, watch_memory=True)
        request = checkout.newest()
        return done, request["decision"], request.get("tests")

    def _edit_every_test(self) -> list[Path]:
        edited = []
        for name in self._checkout.git("ls-files", "--", *self._runner.test_files).splitlines():
            path = self._checkout.root / name
            source = path.read_bytes()
            if (content := self._runner.edit_tests(source)) != source:
                path.write_bytes(content)
                edited.append(path)
        return edited


def row(name: str, case: str, samples: list[Sample]) -> list[str]:
    def median(side: str, measure: str) -> float:
        return float(statistics.median(getattr(getattr(sample, side), measure) for sample in samples))

    wall, processor = (median("click", measure) / median("bare", measure) for measure in ("ms", "cpu_ms"))
    own_bytes = max(sample.click.own_peak_bytes for sample in samples)
    targets = {f"under {OWN_BYTES / 1e6:.0f} MB": own_bytes < OWN_BYTES}
    if case == FIRST:
        targets[f"wall at most {FIRST_WALL:.2f}"] = wall <= FIRST_WALL
    if case == STALE:
        targets[f"processor at most {STALE_PROCESSOR:.2f}"] = processor <= STALE_PROCESSOR
    if case == WHOLE and median("bare", "ms") > LONG_SUITE_MS:
        targets[f"wall under {WHOLE_WALL}"] = wall < WHOLE_WALL
    last = samples[-1]
    return [
        name,
        case,
        f"{last.tests['ran']:,} ran, {last.tests['reused']:,} reused" if last.tests else last.decision,
        duration(median("bare", "ms")),
        duration(median("click", "ms")),
        f"{wall:.3f}",
        f"{processor:.3f}",
        megabytes(median("bare", "peak_bytes")),
        megabytes(median("click", "peak_bytes")),
        megabytes(own_bytes),
        ", ".join(targets),
        ", ".join(map(verdict, targets.values())),
    ]


def main() -> None:
    parser = arguments(__doc__, rounds=3)
    parser.add_argument("checkouts", type=Path, nargs="+")
    parser.add_argument("--edit", type=Path, metavar="FILE", help="a JavaScript test file in the checkout")
    runners.add_option(parser)
    args = parse_with_command(parser)
    runner = runners.chosen(parser, args.runner, args.command)

    rows, wrong = [], []
    for root in args.checkouts:
        with tempfile.TemporaryDirectory() as home, Checkout(args.click, root, Path(home)) as checkout:
            project = Project(checkout, args.command, runner)
            for number in range(args.rounds):
                if args.edit:
                    project.measure_as_typed(number % 2 == 0, args.edit)
                else:
                    project.measure_round(is_bare_first=number % 2 == 0)
        for case, samples in project.samples.items():
            if samples[0].bare.code not in runner.ordinary_statuses:
                sys.exit(f"the command does not work in {root}:\n{samples[0].bare.stderr[-2000:]}")
            rows.append(row(checkout.root.name, case, samples))
            # Another reporter prints other lines.
            shown = slice(1 if case == HELD else None)
            for sample in samples:
                expected, found = (runners.totals(done)[shown] for done in (sample.bare, sample.click))
                if found != expected:
                    wrong.append(f"{root}, {case}: Click gives {found}, and bare {expected}")
        print(f"{root}: {'; '.join(runners.totals(project.samples[FIRST][0].bare))}", file=sys.stderr)
    header = ["Project", "Request", "Tests", "Bare", "Click", "Wall", "Processor", "Bare's peak"]
    header += ["Largest process", "Click's own", "Target", "Result"]
    table("Click against bare, with nothing to reuse and with everything", header, rows)
    sys.exit("\n".join(wrong) or 0)


if __name__ == "__main__":
    main()
