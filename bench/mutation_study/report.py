"""The study's tables, from its rows."""

from collections import Counter
from collections.abc import Callable, Iterable
from statistics import mean, median

from harness import duration, table, verdict

from .mutators import KINDS
from .trial import Row

TOOLS = {"click": "Click", "testmon": "pytest-testmon"}
LEAST_REUSED = 0.70
MOST_WALL_TIME = 0.45


def differences(row: Row, tool: str) -> list[str]:
    """The tests with another verdict than bare, the stale passes first."""
    return [*row[tool]["stale"], *row[tool]["other_differences"]]


def is_wrong(row: Row, tool: str) -> bool:
    return bool(differences(row, tool) or row[tool]["undone"]["fails"])


def _parts(rows: list[Row], key: str, order: Iterable[str]) -> list[tuple[str, list[Row]]]:
    parts = [(name, [row for row in rows if row[key] == name]) for name in order]
    return [(name, part) for name, part in parts if part]


def _soundness(name: str, tool: str, rows: list[Row]) -> list[object]:
    def count(holds: Callable[[Row], object]) -> int:
        return sum(bool(holds(row)) for row in rows)

    return [
        name,
        TOOLS[tool],
        len(rows),
        count(lambda row: row["bare"]["code"]),
        count(lambda row: row["bare"]["crashed"]),
        count(lambda row: row[tool]["stale"]),
        count(lambda row: row[tool]["other_differences"] and not row[tool]["stale"]),
        count(lambda row: row[tool]["undone"]["fails"]),
        count(lambda row: row[tool]["crashed"] and not row["bare"]["crashed"]),
        *(
            ["no wrong verdict", verdict(not count(lambda row: is_wrong(row, tool)))]
            if tool == "click"
            else ["", ""]
        ),
    ]


def _savings(name: str, tool: str, rows: list[Row], has_target: bool) -> list[object]:
    # A run that tells no count of tests ran them all.
    shares = [0 if row[tool]["ran"] is None else max(0, 1 - row[tool]["ran"] / row["tests"]) for row in rows]
    reused = median(shares)
    ratio = median(row[tool]["ms"] / row["bare"]["ms"] for row in rows)
    target = f"{LEAST_REUSED:.0%} reused, {MOST_WALL_TIME} of bare"
    results = f"{verdict(reused >= LEAST_REUSED)}, {verdict(ratio <= MOST_WALL_TIME)}"
    return [
        name,
        TOOLS[tool],
        len(rows),
        f"{reused:.0%}",
        f"{mean(shares):.0%}",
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
    header = [first, "Tool", "Mutants", "Tests reused, median", "and mean"]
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
    table("Each test's verdict against the bare runner", header, lines)

    bodies = [row for row in rows if row["kind"] == "body"]
    parts = [*_parts(bodies, "project", projects), ("all", bodies)]
    _savings_table("Edits of one function's body", "Project", parts, has_target=True)
    _savings_table("Each kind of edit", "Kind", _parts(rows, "kind", KINDS), has_target=False)

    kinds = Counter[str]()
    for row in rows:
        kinds.update({cause.partition(":")[0] for cause in row["click"]["causes"]})
    table("Why Click ran tests", ["Reason", "Mutants"], kinds.most_common())

    wrong = [
        [
            f"{row['project']} {row['number']}",
            f"{row['operator']}, {row['path']}:{row['line']}",
            TOOLS[tool],
            "stale pass"
            if row[tool]["stale"]
            else "other"
            if differences(row, tool)
            else "fails once undone",
            ", ".join(differences(row, tool)[:3]),
        ]
        for tool in TOOLS
        for row in rows
        if tool in row and is_wrong(row, tool)
    ]
    if wrong:
        table("Every difference", ["Mutant", "Edit", "Tool", "Kind", "First tests"], wrong)
