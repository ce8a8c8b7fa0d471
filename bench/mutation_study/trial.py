"""Takes one project through its mutants, and appends a row of JSON for each."""

import contextlib
import json
import sys
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from harness import Repo

from .mutators import Mutant, Mutator, series
from .projects import Installed, Project
from .tools import Bare, Click, Result, Testmon

Row = dict[str, Any]


@dataclass(frozen=True)
class Study:
    click: Path
    installed: Installed
    rows: Path
    seed: int
    kinds: list[str]
    count: int | None
    testmon: bool


def read_rows(path: Path) -> list[Row]:
    """A last line that a killed run left unfinished does not count."""
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("}\n")]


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
        _warm_up(project, tools)
        for number, mutant in mutants:
            row = {"series": name, "project": project.name, "number": number}
            row |= _try(mutant, (source / mutant.path).read_bytes(), tools)
            with study.rows.open("ab", buffering=0) as file:
                file.write(json.dumps(row).encode() + b"\n")
            print(f"{project.name} {number}: {mutant.operator} {mutant.path}:{mutant.line}", file=sys.stderr)


def _warm_up(project: Project, tools: dict[str, Bare]) -> None:
    baseline, times = tools["bare"].measure()
    if baseline.code != 0:
        sys.exit(f"{project.name} fails before any mutation: {', '.join(baseline.failing)}")
    for name, tool in tools.items():
        tool.times = times
        # Tracing every line makes testmon several times slower than the others.
        tool.cpu_seconds = round(baseline.cpu_ms / 1000 * (12 if name == "testmon" else 2)) + 4
        if name != "bare":
            tool.run()


def _try(mutant: Mutant, original: bytes, tools: dict[str, Bare]) -> Row:
    """Each tool sees the mutant and then its undoing, so that every mutant is a single edit."""
    bare = tools["bare"]
    row: Row = {"kind": mutant.kind, "operator": mutant.operator, "path": mutant.path, "line": mutant.line}
    row["files"] = len(bare.files())
    results: dict[str, Result] = {}
    for name, tool in tools.items():
        tool.edit(mutant.path, mutant.content)
        results[name] = tool.run()
    expected = set(results["bare"].failing)
    if not results["bare"].crashed and any(
        expected - set(result.failing) for result in results.values() if not result.crashed
    ):
        # A test that depends on the clock or on chance can fail by itself.
        row["bare_again"] = bare.run().failing
    for name, tool in tools.items():
        row[name] = asdict(results[name])
        tool.edit(mutant.path, original)
        if tool is not bare:
            undone = tool.run()
            row[name]["undone"] = {"failing": undone.failing, "ms": undone.ms, "reasons": undone.reasons}
    return row
