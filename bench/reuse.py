#!/usr/bin/env python3
"""What a reuse costs beside `git status`, and what observing adds to a first run."""

import shutil
import time
from pathlib import Path

from harness import Done, Repo, arguments, duration, medians, megabytes, positive, table, toolbox, verdict

ALLOWANCE_MS = 20
OBSERVED_RATIO = 1.20
CHECK = ("sh", "check.sh")


def fill(repo: Repo, files: int) -> None:
    """Source files of about 2 kB, 25 to a folder, and a check that reads one folder of them."""
    for number in range(files):
        folder = f"src/p{number // 500}/m{number // 25 % 20}"
        repo.write(f"{folder}/f{number}.py", f"def f{number}():\n    return {number}\n" * 70)
    repo.write("check.sh", "cat src/p0/m0/*.py | wc -l\n")
    repo.write("README.md", "")
    repo.commit()
    # Git and Click both read a file again while its time is too close to that of their index.
    time.sleep(3)


def reuse_row(click: Path, files: int, rounds: int) -> list[str]:
    with Repo(click) as repo:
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
        return [
            f"{files:,}",
            f"{duration(first.ms)}, {megabytes(first.peak_bytes)}",
            duration(same["status"]),
            duration(same["reuse"]),
            f"{same['reuse'] / same['status']:.2f}",
            duration(edited),
            megabytes(reuse().peak_bytes),
            f"`git status` + {ALLOWANCE_MS} ms",
            verdict(max(same["reuse"], edited) <= same["status"] + ALLOWANCE_MS),
        ]


def observer_row(click: Path, rounds: int) -> list[str]:
    tools = toolbox("sdists")
    suite = ("pytest", "-q")
    with Repo(click, tools / "sdists/jinja2") as repo:
        repo.prepend_path(tools / "python-sdists/bin")
        repo.env["PYTHONPATH"] = "src"
        repo.commit()
        # Groups that run side by side would hide what the observer costs.
        repo.run("click", "config", "set", "split", "false")

        def first_run() -> Done:
            shutil.rmtree(repo.root / ".click", ignore_errors=True)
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
    parser.add_argument("--huge", action="store_true", help="also 200,000 files")
    parser.add_argument("--suite-rounds", type=positive, default=7, help="timed runs of the real suite")
    args = parser.parse_args()

    sizes = args.files + [200_000] * args.huge
    header = ["Files", "First run, peak memory", "`git status`", "Reuse", "Ratio", "Reuse after an edit"]
    header += ["Reuse's peak memory", "Target", "Result"]
    table("A reuse", header, [reuse_row(args.click, files, args.rounds) for files in sizes])
    header = ["Suite", "Bare", "Observed", "Ratio", "Target", "Result"]
    table("A first run, whole, into an empty store", header, [observer_row(args.click, args.suite_rounds)])


if __name__ == "__main__":
    main()
