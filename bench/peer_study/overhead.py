"""What Click costs where it cannot reuse."""

import statistics
from pathlib import Path

from harness import Done, Repo, duration, medians, table, verdict
from projects import LONG_SUITES

from .tools import CLICK, SUITE, Installed, project

FIRST_RUN_RATIO, SHORT_SUITE_RATIO = 1.10, 1.15
EDITS, MODULES = 8, 4


def fetch(folder: Path) -> dict[str, Path]:
    for name in LONG_SUITES:
        (folder / name).mkdir()
    return {name: suite.fetch(folder / name) for name, suite in LONG_SUITES.items()}


def _first_run_row(click: Path, name: str, source: Path, rounds: int) -> list[str]:
    suite = LONG_SUITES[name]
    with Repo(click, source) as repo:
        suite.equip(repo, source)
        repo.commit()

        def observed() -> Done:
            repo.forget()
            # Groups that run side by side would hide what the observer costs.
            return repo.ask("ran", *suite.command, flags=["--no-split"])

        repo.run(*suite.command)
        ms = medians({"bare": lambda: repo.run(*suite.command), "observed": observed}, rounds, warmups=0)
        repo.ask("reused", *suite.command)
    ratio = ms["observed"] / ms["bare"]
    cells = [duration(ms["bare"]), duration(ms["observed"]), f"{ratio:.2f}", f"at most {FIRST_RUN_RATIO:.2f}"]
    return [name, *cells, verdict(ratio <= FIRST_RUN_RATIO)]


def report_first_runs(click: Path, sources: dict[str, Path], rounds: int) -> None:
    rows = [_first_run_row(click, name, source, rounds) for name, source in sources.items()]
    header = ["Suite", "Bare", "Observed", "Ratio", "Target", "Result"]
    table("A first run of a long suite, whole, into an empty store", header, rows)


def _edit_and_test(installed: Installed, argv: tuple[str, ...]) -> float:
    """The time of a first run and of one after each edit, which a test always runs."""

    def write_module(number: int, version: int) -> None:
        repo.write(f"m{number}.py", f"def value():\n    return {'1' * version}\n")

    with project(installed, CLICK) as repo:
        for number in range(MODULES):
            write_module(number, 1)
            test = f"import m{number}\ndef test():\n    assert sum(range(1_500_000)) * m{number}.value()\n"
            repo.write(f"tests/test_m{number}.py", test)
        repo.commit()
        repo.run(*SUITE)
        ms = repo.run(*argv).ms
        for edit in range(EDITS):
            write_module(edit % MODULES, edit + 2)
            ms += repo.run(*argv).ms
        return ms


def report_short_suite(installed: Installed, rounds: int) -> None:
    pairs = [[_edit_and_test(installed, argv) for argv in (SUITE, CLICK.argv)] for _ in range(rounds)]
    bare, click = (statistics.median(side) for side in zip(*pairs, strict=True))
    ratio = click / bare
    cells = [duration(bare / (EDITS + 1)), duration(bare), duration(click), f"{ratio:.2f}"]
    row = [*cells, f"at most {SHORT_SUITE_RATIO}", verdict(ratio <= SHORT_SUITE_RATIO)]
    header = ["One bare run", "Bare", "Click", "Ratio", "Target", "Result"]
    table(f"A short suite: a first run, and one after each of {EDITS} edits", header, [row])
