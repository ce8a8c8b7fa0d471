"""The replay's lines and tables. A project is its name, its command and its steps, the cold one first."""

from collections import Counter
from collections.abc import Sequence
from statistics import mean

from harness import duration, table, verdict

from .tools import Row

CLICKS = {"click": "Click", "runtime": "Click's runtime observer"}
TOOLS = CLICKS | {"testmon": "pytest-testmon", "changed": "the runner's own choice"}
MEAN_WALL, MEAN_PROCESSOR, WORST_WALL, OVER_SECCOMP = 0.45, 0.60, 0.90, 0.10


def line(step: Row) -> str:
    cells = [step["commit"][:9]]
    for tool in ("bare", *TOOLS):
        if row := step.get(tool):
            cells.append(f"{tool} {row['ms'] / 1000:5.1f} s, exit {row['status']}")
            cells += [f"{len(row['differences'])} DIFFER"] if row.get("differences") else []
    if click := step.get("click"):
        if tests := click["tests"]:
            cells.append(f"ran {tests['ran']}, reused {tests['reused']}")
        cells += [cause[:120] for cause in click["causes"]][:1]
    return "  ".join(cells)


def _ratio(steps: Sequence[Row], tool: str, measure: str = "ms") -> float:
    return float(sum(step[tool][measure] for step in steps) / sum(step["bare"][measure] for step in steps))


def _timed(steps: Sequence[Row], tool: str) -> list[Row]:
    """The warm steps, less those whose time says nothing: the suite could not start, or a peer broke."""
    warm = [step for step in steps[1:] if tool in step and not step["is_broken"]]
    return [step for step in warm if tool in CLICKS or not step[tool]["crashed"]]


def totals(steps: Sequence[Row]) -> dict[str, Row]:
    found = {}
    for tool in TOOLS:
        if timed := _timed(steps, tool):
            taken = [step[tool] for step in steps if tool in step]
            tests = Counter[str]()
            for step in timed:
                tests.update(step[tool].get("tests") or {})
            found[tool] = {
                "commits": len(timed),
                "bare_ms": sum(step["bare"]["ms"] for step in timed),
                "wall": _ratio(timed, tool),
                "processor": _ratio(timed, tool, "cpu_ms"),
                "cold_wall": _ratio(steps[:1], tool if tool in steps[0] else "bare"),
                "tests": dict(tests),
                "wrong": sum(bool(row["differences"]) for row in taken),
                "crashes": sum(row["crashed"] for row in taken),
                "is_one_run": all(step[tool]["run"] == step["bare"]["run"] for step in timed),
            }
    if "click" in found and (both := [step for step in _timed(steps, "testmon") if "click" in step]):
        found["testmon"]["click_wall"] = _ratio(both, "click")
    return found


def wrong_verdicts(projects: Sequence[Row]) -> int:
    steps = [step for project in projects for step in project["steps"]]
    return sum(any(step[tool]["differences"] for tool in CLICKS if tool in step) for step in steps)


def _totals_table(projects: Sequence[Row]) -> None:
    rows = [
        [
            project["name"],
            TOOLS[tool],
            total["commits"],
            duration(total["bare_ms"]),
            *(f"{total[measure]:.2f}" for measure in ("wall", "processor", "cold_wall")),
            *(f"{total['tests'][kind]:,}" if total["tests"] else "" for kind in ("ran", "reused")),
            total["wrong"],
            total["crashes"],
            "in turn" if total["is_one_run"] else "in separate runs",
        ]
        for project in projects
        for tool, total in project["totals"].items()
    ]
    header = ["Project", "Tool", "Commits", "Bare", "Wall", "Processor", "Cold wall", "Tests run", "Reused"]
    table("Real commits, against bare", [*header, "Commits that differ", "Crashes", "Timed"], rows)


def _targets_table(projects: Sequence[Row]) -> None:
    clicks = [project["totals"]["click"] for project in projects if "click" in project["totals"]]
    if not clicks:
        return
    wrong = wrong_verdicts(projects)
    rows = [["Commits with a wrong verdict", wrong, "none", verdict(wrong == 0)]]
    for name, figure, most in (
        ("Mean wall time", mean(total["wall"] for total in clicks), MEAN_WALL),
        ("Mean processor time", mean(total["processor"] for total in clicks), MEAN_PROCESSOR),
        ("Wall time of the worst project", max(total["wall"] for total in clicks), WORST_WALL),
    ):
        rows.append([name, f"{figure:.2f}", f"at most {most:.2f}", verdict(figure <= most)])
    peers = [project["totals"].get("testmon", {}) for project in projects]
    if peers := [total for total in peers if "click_wall" in total]:
        click, peer = (mean(total[measure] for total in peers) for measure in ("click_wall", "wall"))
        name = "Mean wall time, on the commits that testmon took"
        rows.append([name, f"{click:.2f}", f"under its {peer:.2f}", verdict(click < peer)])
    for project in projects:
        if CLICKS.keys() <= project["totals"].keys():
            more = project["totals"]["runtime"]["wall"] - project["totals"]["click"]["wall"]
            name = f"The runtime observer's wall time over seccomp's, on {project['name']}"
            rows.append([name, f"{more:+.2f}", f"at most {OVER_SECCOMP:.2f}", verdict(more <= OVER_SECCOMP)])
    table("Click's targets", ["", "Measured", "Target", "Result"], rows)


def _causes_table(projects: Sequence[Row]) -> None:
    rows = []
    for project in projects:
        commits, ms = Counter[str](), Counter[str]()
        for step in _timed(project["steps"], "click"):
            main = next(iter(step["click"]["causes"]), "(no test ran)")
            commits[main] += 1
            ms[main] += round(step["click"]["ms"])
        rows += [[project["name"], main[:160], commits[main], duration(t)] for main, t in ms.most_common(5)]
    if rows:
        table("Where Click's time went", ["Project", "A request's main cause", "Commits", "Time"], rows)


def _exceptions_table(projects: Sequence[Row]) -> None:
    rows = []
    for project in projects:
        for step in project["steps"]:
            notes = [("bare", f"exit {step['bare']['status']}, so not timed")] if step["is_broken"] else []
            notes += [("bare", f"flaky: {test}") for test in step["flaky"][:3]]
            for tool in TOOLS:
                for test, (bare, found) in list(step.get(tool, {}).get("differences", {}).items())[:5]:
                    notes.append((TOOLS[tool], f"{test}: {found or 'absent'}; bare {bare or 'absent'}"))
            rows += [[project["name"], step["commit"][:9], *note] for note in notes]
    if rows:
        table("Differences and commits left out", ["Project", "Commit", "Tool", "What"], rows)


def print_tables(projects: Sequence[Row]) -> None:
    for print_table in (_totals_table, _targets_table, _causes_table, _exceptions_table):
        print_table(projects)
