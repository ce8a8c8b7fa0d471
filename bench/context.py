#!/usr/bin/env python3
"""Read decisions, outlines, post-edit checks and narrowing, on the sources and tests of zod."""

import itertools
import json
import re
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness import Done, Repo, arguments, duration, medians, npm, table, toolbox, verdict

ZOD = "zod@4.6.7"
LARGE = "src/v4/core/schemas.ts"
#: A leaf, a module of ordinary size, and the largest file, which nearly everything imports.
EDITED = ("src/v4/locales/fr.ts", "src/v4/core/errors.ts", LARGE)
#: From a helper of a few tests to a module that most of them reach.
CHANGED = (
    "src/v3/tests/Mocker.ts",
    "src/v4/mini/iso.ts",
    "src/v4/mini/schemas.ts",
    "src/v3/helpers/errorUtil.ts",
)
CHECKERS = {"main": "TypeScript 5 and ESLint", "typescript6": "TypeScript 6", "typescript7": "TypeScript 7"}
#: A file's last line before and after each edit, which adds one type error. Only the last edit can
#: matter to an importer.
EDITS = {
    "a function's body": (
        "export function probe(): number { return 1; }",
        'export function probe(): number { return ""; }',
    ),
    "a new export": ("", 'export const probe: number = "text";'),
    "an export's type": ("export const probe: number = 1;", "export const probe: string = 1;"),
}
PYTHON_EDITED = ("src/click/formatting.py", "src/click/core.py")
PYTHON_EDITS = {"a new name": ("", 'probe: int = "text"')}
WARMUPS = 1
READ_MS, OUTLINE_MS, CHECK_MS = 5, 100, 1000

TSCONFIG = {
    "compilerOptions": {
        "strict": True,
        "noEmit": True,
        "skipLibCheck": True,
        "target": "es2022",
        "module": "nodenext",
        "customConditions": ["@zod/source"],
    },
    "include": ["src"],
}
ESLINT_CONFIG = """
import ts from "typescript-eslint";
export default ts.configs.recommended;
"""

VITEST_CONFIG = """
const conditions = ["@zod/source"];
export default { resolve: { conditions }, ssr: { resolve: { conditions } } };
"""
#: Makes `vitest related` name the files that it selects, and stop before it runs them.
LISTER = """
import { relative } from "node:path";
export default class {
  onTestRunStart(selected) {
    for (const { moduleId } of selected) console.log(relative(".", moduleId));
    process.exit();
  }
}
"""

sessions = map(str, itertools.count())


@contextmanager
def project(click: Path, source: Path, tools: Path, packages: str) -> Iterator[Repo]:
    """zod's published sources, with the configs that its package leaves out."""
    with Repo(click) as repo:
        shutil.copytree(source / "src", repo.root / "src")
        shutil.copy(source / "package.json", repo.root)
        repo.write("tsconfig.json", json.dumps(TSCONFIG))
        repo.write("eslint.config.js", ESLINT_CONFIG)
        repo.write("vitest.config.js", VITEST_CONFIG)
        repo.write("lister.js", LISTER)
        repo.prepend_path(tools / "node/bin")
        (repo.root / "node_modules").mkdir()
        for package in (tools / "npm" / packages / "node_modules").iterdir():
            if package.name == ".bin" or not package.name.startswith("."):
                (repo.root / "node_modules" / package.name).symlink_to(package)
        repo.commit()
        yield repo


def hook(repo: Repo, session: str, event: str, tool: str, given: object, response: object = None) -> Done:
    payload = {
        "session_id": session,
        "cwd": str(repo.root),
        "hook_event_name": event,
        "tool_name": tool,
        "tool_use_id": "call",
        "tool_input": given,
        "tool_response": response,
    }
    return repo.run("click", "hook", "claude", stdin=json.dumps(payload))


def told(done: Done) -> str:
    reply: dict[str, Any] = json.loads(done.stdout or "{}").get("hookSpecificOutput", {})
    return str(reply.get("permissionDecisionReason") or reply.get("additionalContext") or "")


def expect(done: Done, text: str) -> Done:
    """Ends the benchmark on another answer, whose time would mean nothing."""
    if text not in told(done) or (not text and told(done)):
        sys.exit(f"expected {text!r}, got {told(done)!r}")
    return done


def reads(repo: Repo, rounds: int) -> None:
    command = {"command": f"sed -n 100,400p {LARGE}"}
    output = {"stdout": repo.run("sh", "-c", command["command"]).stdout}

    def first() -> Done:
        return expect(hook(repo, next(sessions), "PreToolUse", "Bash", command), "")

    def record(session: str) -> Done:
        return hook(repo, session, "PostToolUse", "Bash", command, output)

    def second() -> Done:
        record(session := next(sessions))
        return expect(hook(repo, session, "PreToolUse", "Bash", command), "already in your context")

    def outline(name: str = LARGE) -> Done:
        return hook(repo, next(sessions), "PreToolUse", "Read", {"file_path": str(repo.root / name)})

    def first_outline() -> Done:
        shutil.rmtree(repo.root / ".click/cache", ignore_errors=True)
        return expect(outline(), "outline")

    lines = len((repo.root / LARGE).read_text().splitlines())
    cases: dict[str, tuple[Callable[[], Done], int]] = {
        "Let a first read through": (first, READ_MS),
        "Record what was delivered": (lambda: record(next(sessions)), READ_MS),
        "Refuse a second read": (second, READ_MS),
        "First outline": (first_outline, OUTLINE_MS),
        "Cached outline": (lambda: expect(outline(), "outline"), OUTLINE_MS),
    }
    times = medians({name: case for name, (case, _) in cases.items()}, rounds)
    rows = [
        [name, duration(times[name]), f"{target} ms", verdict(times[name] <= target)]
        for name, (_, target) in cases.items()
    ]
    table(f"Reads of a {lines:,}-line file, whole hook process", ["Case", "Median", "Target", "Result"], rows)

    sources = [(path, told(outline(str(path)))) for path in (repo.root / "src").rglob("*.ts")]
    shares = sorted(len(text.encode()) / path.stat().st_size for path, text in sources if text)
    row = [
        len(sources),
        len(shares),
        f"{shares[0]:.1%}",
        f"{shares[-1]:.1%}",
        "10%",
        verdict(shares[-1] <= 0.1),
    ]
    table("Outline as a share of its file", ["Files", "Outlined", "Least", "Most", "Target", "Result"], [row])


def check_rows(
    repo: Repo, checkers: str, files: Sequence[str], edits: Mapping[str, tuple[str, str]], rounds: int
) -> Iterator[list[str]]:
    """Each timed edit adds one type error, which must be reported. Both of its hooks are timed."""
    session = next(sessions)

    def edit(name: str, text: str) -> tuple[float, str]:
        given = {"file_path": str(repo.root / name)}
        before = hook(repo, session, "PreToolUse", "Write", given)
        repo.write(name, text)
        after = hook(repo, session, "PostToolUse", "Write", given)
        return before.ms + after.ms, told(after)

    for name, (kind, (sound, broken)) in itertools.product(files, edits.items()):
        original = (repo.root / name).read_text()
        timed = []
        for _ in range(WARMUPS + rounds):
            edit(name, f"{original}{sound}\n")
            timed.append(edit(name, f"{original}{broken}\n"))
        edit(name, original)
        timed = timed[WARMUPS:]
        if wrong := [text for _, text in timed if "not checked" not in text and "new error" not in text]:
            sys.exit(f"expected a new error, got {wrong[0]!r}")
        late = sum("not checked" in text for _, text in timed)
        median = statistics.median(ms for ms, _ in timed)
        result = verdict(median <= CHECK_MS and not late)
        yield [checkers, name, kind, str(late), duration(median), "1 s", result]


def python_rows(click: Path, rounds: int) -> Iterator[list[str]]:
    """On Pallets' Click, which configures all three checkers."""
    tools = toolbox("python", "pyright", "sdists")
    programs = {"Ruff and mypy": "python/bin", "Pyright": "npm/pyright/node_modules/.bin"}
    for checkers, folder in programs.items():
        with Repo(click, tools / "sdists/click") as repo:
            repo.prepend_path(tools / "node/bin")
            repo.prepend_path(tools / folder)
            repo.commit()
            yield from check_rows(repo, checkers, PYTHON_EDITED, PYTHON_EDITS, rounds)


def narrowing_row(repo: Repo, name: str) -> list[object]:
    """With no receipts, so that only imports decide."""
    shutil.rmtree(repo.root / ".click", ignore_errors=True)
    repo.run("git", "checkout", "-q", ".")
    repo.write(name, (repo.root / name).read_text() + "// edited\n")
    listed = repo.run("npx", "vitest", "related", "--run", "--reporter=./lister.js", name).stdout
    related = {line for line in listed.splitlines() if line.endswith(".test.ts")}
    if not related:
        sys.exit(f"vitest related selected nothing for {name}")
    # Some of zod's tests need packages that are not installed here, so the status means nothing.
    done = repo.run("click", "run", "--narrow", "--", "npx", "vitest", "run", code=None)
    groups = repo.newest()["groups"]
    skipped = {file for group in groups if group["decision"] == "skipped" for file in group["files"]}
    total = len(list((repo.root / "src").rglob("*.test.ts")))
    admitted = re.search(r"(\d+) of which import", done.stdout + done.stderr)
    left, said = len(related & skipped), int(admitted[1]) if admitted else 0
    counts = [len(related), f"{total - len(skipped)} of {total}", left, said]
    return [name, *counts, duration(done.ms), "none left unsaid", verdict(left <= said)]


def main() -> None:
    parser = arguments(__doc__, rounds=11)
    parts = ["reads", "checks", "narrowing"]
    parser.add_argument("--only", choices=parts, help="measure one part")
    args = parser.parse_args()
    parts = [args.only] if args.only else parts
    tools = toolbox("node")
    with tempfile.TemporaryDirectory() as folder:
        npm(Path(folder), "install", "--ignore-scripts", "--prefix", folder, ZOD)
        source = Path(folder, "node_modules/zod")
        if "reads" in parts:
            with project(args.click, source, tools, "main") as repo:
                reads(repo, args.rounds)
        if "checks" in parts:
            rows: list[list[str]] = []
            for packages, checkers in CHECKERS.items():
                with project(args.click, source, tools, packages) as repo:
                    rows += check_rows(repo, checkers, EDITED, EDITS, args.rounds)
            rows += python_rows(args.click, args.rounds)
            header = ["Checkers", "Edited file", "Edit", "Not checked", "Median", "Target", "Result"]
            table("Warm check after an edit", header, rows)
        if "narrowing" in parts:
            with project(args.click, source, tools, "main") as repo:
                header = ["Changed file", "`vitest related`", "Click ran", "Related but skipped", "Said so"]
                narrowed = [narrowing_row(repo, name) for name in CHANGED]
                table("Narrowing, in test files", [*header, "Time", "Target", "Result"], narrowed)


if __name__ == "__main__":
    main()
