#!/usr/bin/env python3
"""What a reuse costs beside `git status`, and what observing adds to a first run."""

import time
from pathlib import Path

from harness import (
    Done,
    Repo,
    arguments,
    duration,
    fill,
    medians,
    megabytes,
    positive,
    table,
    toolbox,
    verdict,
)

#: In a small workspace, starting Click takes longer than all of `git status`.
ALLOWANCE_MS, LARGE = 20, 20_000
OBSERVED_RATIO = 1.15
CHECK = ("sh", "check.sh")


def reuse_row(click: Path, files: int, rounds: int) -> list[str]:
    with Repo(click) as repo:
        repo.write("check.sh", "cat src/p0/m0/*.py | wc -l\n")
        repo.write("README.md", "")
        fill(repo, files)
        first = repo.ask("ran", *CHECK)

        def status() -> Done:
            return repo.run("git", "status")

        def reuse() -> Done:
            return repo.ask("reused", *CHECK)

        def reuse_after_edit() -> Done:
            repo.write("README.md", f"{time.time_ns()}\n")
            return reuse()

        same = medians({"status": status, "reuse": reuse}, rounds)
        edited = medians({"reuse": reuse_after_edit}, rounds)["reuse"]
        allowance = 0 if files >= LARGE else ALLOWANCE_MS
        return [
            f"{files:,}",
            f"{duration(first.ms)}, {megabytes(first.peak_bytes)}",
            duration(same["status"]),
            duration(same["reuse"]),
            f"{same['reuse'] / same['status']:.2f}",
            duration(edited),
            megabytes(reuse().peak_bytes),
            f"`git status` + {allowance} ms" if allowance else "`git status`",
            verdict(max(same["reuse"], edited) <= same["status"] + allowance),
        ]


def observer_row(click: Path, rounds: int) -> list[str]:
    tools = toolbox("sdists")
    suite = ("pytest", "-q")
    with Repo(click, tools / "sdists/jinja2") as repo:
        repo.prepend_path(tools / "python-sdists/bin")
        repo.env["PYTHONPATH"] = "src"
        repo.commit()

        def first_run() -> Done:
            repo.forget()
            return repo.ask("ran", *suite)

        times = medians({"bare": lambda: repo.run(*suite), "observed": first_run}, rounds)
        # Only an observed run survives this edit.
        repo.write("NOTES.md", "unrelated\n")
        repo.ask("reused", *suite)
    ratio = times["observed"] / times["bare"]
    cells = [duration(times["bare"]), duration(times["observed"]), f"{ratio:.2f}"]
    return ["Jinja2, `pytest -q`", *cells, f"at most {OBSERVED_RATIO:.2f}", verdict(ratio <= OBSERVED_RATIO)]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--files", type=positive, nargs="+", default=[1_000, 20_000], help="workspace sizes")
    parser.add_argument("--suite-rounds", type=positive, default=7, help="timed runs of the real suite")
    parser.add_argument("--only-reuse", action="store_true", help="leave out the first run of a suite")
    args = parser.parse_args()

    header = ["Files", "First run, peak memory", "`git status`", "Reuse", "Ratio", "Reuse after an edit"]
    header += ["Reuse's peak memory", "Target", "Result"]
    table("A reuse", header, [reuse_row(args.click, files, args.rounds) for files in args.files])
    if args.only_reuse:
        return
    header = ["Suite", "Bare", "Observed", "Ratio", "Target", "Result"]
    table("A first run, into an empty store", header, [observer_row(args.click, args.suite_rounds)])


if __name__ == "__main__":
    main()
