#!/usr/bin/env python3
"""What `go test ./...` costs through Click, against Go with its own cache and against a run of all tests.

It works on a copy of MODULE, a Go module without dependencies whose tests pass.
"""

import itertools
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from harness import Done, Repo, arguments, duration, table, toolbox

BARE = ("go", "test", "./...")
THROUGH_CLICK = ("click", "run", "--", *BARE)


def equip(repo: Repo) -> None:
    go = toolbox("go") / "go"
    repo.prepend_path(go / "bin")
    repo.env |= {"GOCACHE": str(go / "cache/go-build"), "GOTOOLCHAIN": "local", "GOPROXY": "off"}
    repo.write(repo.scratch / "home/.config/go/telemetry/mode", "off")


def main() -> None:
    parser = arguments(__doc__, rounds=5)
    parser.add_argument("module", type=Path)
    parser.add_argument("--source", type=Path, required=True, help="a source file to edit, within the module")
    parser.add_argument("--test", type=Path, required=True, help="a test file to edit")
    options = parser.parse_args()
    with Repo(options.click, options.module) as repo:
        equip(repo)
        repo.commit()
        # Each side gets an edit of its own, so that neither finds it compiled by the other.
        numbers = itertools.count(time.time_ns())

        def after(file: Path, addition: str, command: tuple[str, ...]) -> Done:
            text = (repo.root / file).read_text()
            repo.write(file, text + addition.format(next(numbers)))
            done = repo.run(*command)
            repo.write(file, text)
            return done

        def first_request() -> Done:
            repo.forget()
            return repo.run(*THROUGH_CLICK)

        def row(name: str, bare: Callable[[], Done], asked: Callable[[], Done]) -> list[str]:
            # The first pair fills the caches.
            pairs = [(bare(), asked()) for _ in range(options.rounds + 1)][1:]
            tests = repo.newest()["tests"]
            cells = [name, f"{tests['ran']} of {tests['ran'] + tests['reused']}"]
            for measure in ("ms", "cpu_ms"):
                own, clicks = (
                    median(getattr(done, measure) for done in side) for side in zip(*pairs, strict=True)
                )
                cells += [duration(own), f"{clicks / own:.2f}"]
            return cells

        # Go caches no test that has read a file less than two seconds old.
        time.sleep(2)
        rows = [
            row("first request; bare with `-count=1`", partial(repo.run, *BARE, "-count=1"), first_request)
        ]
        rows.append(row("no edit", partial(repo.run, *BARE), partial(repo.run, *THROUGH_CLICK)))
        for name, file, addition in [
            ("a comment", options.source, "\n// {}\n"),
            ("a test file", options.test, "\nfunc init() {{ print({}) }}\n"),
            ("a source", options.source, "\nfunc init() {{ print({}) }}\n"),
        ]:
            edit = partial(after, file, addition)
            rows.append(row(f"an edit to {name}", partial(edit, BARE), partial(edit, THROUGH_CLICK)))
        if repo.run("click", "audit", "--", *BARE, code=None).code != 0:
            sys.exit("the audit contradicts a reused result")
    table("Go", ["State", "Packages run", "Bare, wall", "Click", "Bare, processor", "Click"], rows)


if __name__ == "__main__":
    main()
