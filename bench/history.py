#!/usr/bin/env python3
"""What a long history costs `click log`, the dashboard and a reuse."""

import shutil
import subprocess
from pathlib import Path

from harness import (
    PROJECT,
    Done,
    Repo,
    arguments,
    duration,
    medians,
    megabytes,
    positive,
    table,
    toolbox,
    verdict,
)

CHECK = ("sh", "check.sh")
SUITE = ("pytest", "-q")
MODULES = 8
#: Two medians of the same thing differ by about this much.
NOISE = 1.05


def work(repo: Repo, python: Path) -> None:
    """Real requests: a suite and a script, run, reused, and run again after edits."""
    repo.prepend_path(python)
    repo.write("check.sh", "wc -l m*.py\n")
    for number in range(MODULES):
        repo.write(f"m{number}.py", "VALUE = 1\n")
        test = f"import time, m{number}\n\ndef test():\n    time.sleep(0.5)\n    assert m{number}.VALUE\n"
        repo.write(f"test_m{number}.py", test)
    repo.commit()
    for number in range(4):
        repo.write(f"m{number}.py", "VALUE = 2\n")
        for argv in (SUITE, CHECK, SUITE, CHECK):
            repo.run("click", "run", "--", *argv)


def lengthen(repo: Repo, click: Path, requests: int) -> None:
    """Repeats the requests through the store's own code, which takes far less time than running them."""
    profile = "dev" if click.parent.name == "debug" else "release"
    command = ["cargo", "run", "--quiet", "--profile", profile, "--example", "lengthen-log"]
    subprocess.run([*command, "--", str(repo.root), str(requests)], cwd=PROJECT, check=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--requests", type=positive, default=100_000, help="the length of the log")
    args = parser.parse_args()
    python = toolbox("python") / "python/bin"

    with Repo(args.click) as long, Repo(args.click) as short:
        work(long, python)
        lengthen(long, args.click, args.requests)
        work(short, python)
        short.forget()
        short.ask("ran", *CHECK)
        page = long.scratch / "dashboard.html"

        def build() -> Done:
            return long.run("click", "dashboard", "--out", page)

        def first_build() -> Done:
            shutil.rmtree(long.root / ".click/cache", ignore_errors=True)
            return build()

        log = medians({"log": lambda: long.run("click", "log", "-n", "20")}, args.rounds)["log"]
        builds = medians({"first": first_build, "again": build}, min(args.rounds, 5))
        size = page.stat().st_size
        reuses = medians(
            {"long": lambda: long.ask("reused", *CHECK), "short": lambda: short.ask("reused", *CHECK)},
            args.rounds * 5,
        )
        kept = int(long.run("sh", "-c", "click log --json | wc -l").stdout)
        if kept < args.requests:
            raise SystemExit(f"the log was cut to {kept} requests while it was measured")

    ratio = reuses["long"] / reuses["short"]
    compared = f"{duration(reuses['long'])} against {duration(reuses['short'])}: {ratio:.2f}"
    rows = [
        ["`click log -n 20`", duration(log), "at most 20 ms", verdict(log <= 20)],
        [
            "The dashboard, first build",
            duration(builds["first"]),
            "at most 2 s",
            verdict(builds["first"] <= 2000),
        ],
        [
            "The dashboard, later builds",
            duration(builds["again"]),
            "at most 2 s",
            verdict(builds["again"] <= 2000),
        ],
        ["The page", megabytes(size), "under 10 MB", verdict(size < 10e6)],
        [
            "A reuse, against one on a new store",
            compared,
            f"no slower (within {NOISE})",
            verdict(ratio <= NOISE),
        ],
    ]
    table(f"With {args.requests:,} requests in the log", ["", "Measured", "Target", "Result"], rows)


if __name__ == "__main__":
    main()
