"""The study's tables, from its rows."""

from collections import Counter
from collections.abc import Callable, Iterable
from statistics import mean, median

from harness import duration, table, verdict

from .mutators import KINDS
from .tools import WHOLE_SUITE
from .trial import Row

TOOLS = {"click": "Click", "testmon": "pytest-testmon"}
LEAST_REUSED = 0.70
MOST_WALL_TIME = 0.45


def _expected(row: Row) -> set[str]:
    """The files that failed in every bare run of the mutant."""
    return set(row["bare"]["failing"]) & set(row.get("bare_again", row["bare"]["failing"]))


def stale(row: Row, tool: str) -> set[str]:
    """The files that fail bare, and that the tool passed without running them."""
    result = row[tool]
    missed = _expected(row) - set(result["failing"])
    if WHOLE_SUITE in missed:
        return missed if result["reused"] and not result["failing"] else set()
    return missed & set(result["reused"])


def differing(row: Row, tool: str) -> set[str]:
    """The files with another verdict than bare, for any reason."""
    if row[tool]["crashed"] or row["bare"]["crashed"]:
        return stale(row, tool)
    failing = set(row[tool]["failing"])
    return (_expected(row) - failing) | (failing - set(row["bare"]["failing"]))


def _parts(rows: list[Row], key: str, order: Iterable[str]) -> list[tuple[str, list[Row]]]:
    parts = [(name, [row for row in rows if row[key] == name]) for name in order]
    return [(name, part) for name, part in parts if part]


def _soundness(name: str, tool: str, rows: list[Row]) -> list[object]:
    def count(holds: Callable[[Row], object]) -> int:
        return sum(bool(holds(row)) for row in rows)

    stale_passes = count(lambda row: stale(row, tool))
    return [
        name,
        TOOLS[tool],
        len(rows),
        count(_expected),
        count(lambda row: row["bare"]["crashed"]),
        stale_passes,
        count(lambda row: differing(row, tool) - stale(row, tool)),
        count(lambda row: row[tool]["undone"]["failing"]),
        count(lambda row: row[tool]["crashed"] and not row["bare"]["crashed"]),
        *(["no stale pass", verdict(stale_passes == 0)] if tool == "click" else ["", ""]),
    ]


def _savings(name: str, tool: str, rows: list[Row], has_target: bool) -> list[object]:
    reused = median(len(row[tool]["reused"]) / row["files"] for row in rows)
    ratio = median(row[tool]["ms"] / row["bare"]["ms"] for row in rows)
    target = f"{LEAST_REUSED:.0%} reused, {MOST_WALL_TIME} of bare"
    results = f"{verdict(reused >= LEAST_REUSED)}, {verdict(ratio <= MOST_WALL_TIME)}"
    return [
        name,
        TOOLS[tool],
        len(rows),
        f"{reused:.0%}",
        f"{median(row[tool]['avoided'] for row in rows):.0%}",
        f"{mean(row[tool]['avoided'] for row in rows):.0%}",
        duration(median(row["bare"]["ms"] for row in rows)),
        duration(median(row[tool]["ms"] for row in rows)),
        f"{ratio:.2f}",
        f"{sum(row[tool]['ms'] for row in rows) / sum(row['bare']['ms'] for row in rows):.2f}",
        *([target, results] if has_target and tool == "click" else ["", ""]),
    ]


def _savings_table(title: str, first: str, parts: list[tuple[str, list[Row]]], has_target: bool) -> None:
    lines = []
    for name, part in parts:
        for tool in TOOLS:
            # The time of a run that met a bound or broke says nothing.
            ended = [
                row for row in part if tool in row and not row[tool]["crashed"] and not row["bare"]["crashed"]
            ]
            lines += [_savings(name, tool, ended, has_target)] if ended else []
    header = [first, "Tool", "Mutants", "Files reused, median", "Test time avoided, median", "and mean"]
    header += ["Bare, median", "Tool, median", "Ratio, median", "and of the totals", "Target", "Result"]
    table(title, header, lines)


def print_tables(rows: list[Row]) -> None:
    projects = list(dict.fromkeys(sorted(row["project"] for row in rows)))
    lines = [
        _soundness(name, tool, [row for row in part if tool in row])
        for name, part in [*_parts(rows, "project", projects), ("all", rows)]
        for tool in TOOLS
        if any(tool in row for row in part)
    ]
    header = ["Project", "Tool", "Mutants", "Failing bare", "Of those, stopped at a bound", "Stale passes"]
    header += ["Other differences", "Failing once undone", "Crashes", "Target", "Result"]
    table("Failing test files against bare pytest", header, lines)

    bodies = [row for row in rows if row["kind"] == "body"]
    parts = [*_parts(bodies, "project", projects), ("all", bodies)]
    _savings_table("Edits of one function's body", "Project", parts, has_target=True)
    _savings_table("Each kind of edit", "Kind", _parts(rows, "kind", KINDS), has_target=False)

    reasons = Counter[str]()
    for row in bodies:
        for reason, files in row["click"]["reasons"].items():
            reasons[_without_names(reason)] += files
    table("Why Click ran a file after an edit of one body", ["Reason", "Files"], reasons.most_common())

    differences = [
        [
            f"{row['project']} {row['number']}",
            f"{row['operator']}, {row['path']}:{row['line']}",
            TOOLS[tool],
            "stale pass" if stale(row, tool) else "other",
            ", ".join(sorted(differing(row, tool))[:3]),
        ]
        for tool in TOOLS
        for row in rows
        if tool in row and differing(row, tool)
    ]
    if differences:
        table("Every difference", ["Mutant", "Edit", "Tool", "Kind", "First files"], differences)


def _without_names(reason: str) -> str:
    if reason.startswith("whole: "):
        return f"ran whole: {reason.split(': ')[1]}"
    code, _, detail = reason.partition(": ")
    cause = detail.partition(" (")[2].removesuffix(")")
    if cause.startswith("function "):
        return "it ran the function"
    return cause or f"{code}, at file level"
