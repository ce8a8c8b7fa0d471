"""Takes one project through its mutants, and appends a row of JSON for each."""

import contextlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

from harness import Repo, append_row, read_rows

from runners import STATUS, Outcomes, count_tests, differing, failing

from .mutators import Mutant, Mutator, series
from .projects import Installed, Project
from .tools import Bare, Click, Result, Testmon

Row = dict[str, Any]


class Tool(Protocol):
    def edit(self, name: str, content: bytes | None) -> None: ...
    def run(self) -> Result: ...
    def differing(self, bare: Outcomes, own: Outcomes) -> set[str]: ...


@dataclass(frozen=True)
class Study:
    click: Path
    installed: Installed
    rows: Path
    seed: int
    kinds: list[str]
    count: int | None
    testmon: bool


def run(study: Study, project: Project) -> None:
    source = study.installed.sources[project.name]
    name = f"{project.name} {project.version}, seed {study.seed}, {'+'.join(sorted(study.kinds))}"
    done = {row["number"] for row in read_rows(study.rows) if row["series"] == name}
    drawn = islice(
        series(Mutator(source, project.package), study.kinds, name), study.count or project.mutants
    )
    mutants = [(number, mutant) for number, mutant in enumerate(drawn, 1) if number not in done]
    if not mutants:
        return
    kinds = {"bare": Bare, "click": Click} | ({"testmon": Testmon} if study.testmon else {})
    with contextlib.ExitStack() as stack:
        tools = {
            tool: kind(stack.enter_context(Repo(study.click, source)), project, study.installed)
            for tool, kind in kinds.items()
        }
        tests = _warm_up(project, tools)
        for number, mutant in mutants:
            row = {"series": name, "project": project.name, "number": number, "tests": tests}
            row |= try_mutant(mutant, (source / mutant.path).read_bytes(), tools)
            append_row(study.rows, row)
            print(f"{project.name} {number}: {mutant.operator} {mutant.path}:{mutant.line}", file=sys.stderr)


def _warm_up(project: Project, tools: dict[str, Bare]) -> int:
    """Gives each tool its first run, and returns the number of tests."""
    baseline = tools["bare"].run()
    if baseline.code != 0:
        sys.exit(f"{project.name} fails before any mutation: {', '.join(sorted(failing(baseline.outcomes)))}")
    for name, tool in tools.items():
        # Tracing every line makes testmon several times slower than the others.
        tool.cpu_seconds = round(baseline.cpu_ms / 1000 * (12 if name == "testmon" else 3)) + 4
        if name != "bare":
            tool.run()
    return count_tests(baseline.outcomes)


def try_mutant(mutant: Mutant, original: bytes, tools: Mapping[str, Tool]) -> Row:
    """Each tool sees the mutant and then its undoing, so that every mutant is a single edit."""
    row: Row = {"kind": mutant.kind, "operator": mutant.operator, "path": mutant.path, "line": mutant.line}
    results: dict[str, Result] = {}
    for name, tool in tools.items():
        tool.edit(mutant.path, mutant.content)
        results[name] = tool.run()
    bare = results["bare"]
    different = {name: _differing(tools[name], bare, result) for name, result in results.items()}
    # A test that depends on the clock or on chance can differ by itself.
    is_doubted = any(different.values()) and not bare.crashed
    flaky = differing(bare.outcomes, tools["bare"].run().outcomes) if is_doubted else set()
    for name, tool in tools.items():
        result = results[name]
        row[name] = {"ms": result.ms, "cpu_ms": result.cpu_ms, "code": result.code, "crashed": result.crashed}
        tool.edit(mutant.path, original)
        if name != "bare":
            stale = _stale(bare, result) - flaky
            undone = tool.run()
            row[name] |= {
                "ran": result.ran,
                "causes": result.causes,
                "stale": sorted(stale),
                "other_differences": sorted(different[name] - flaky - stale),
                "undone": {"fails": undone.code not in (0, 5), "ms": undone.ms, "ran": undone.ran},
            }
    return row


def _differing(tool: Tool, bare: Result, result: Result) -> set[str]:
    return set() if bare.crashed or result.crashed else tool.differing(bare.outcomes, result.outcomes)


def _stale(bare: Result, result: Result) -> set[str]:
    """The tests that fail bare and not with the tool, and the status if the tool passed a failed suite."""
    if result.crashed:
        return set()
    status = {STATUS} if bare.code != 0 and result.code in (0, 5) else set()
    return status | (failing(bare.outcomes) - failing(result.outcomes))
