"""The study of a JavaScript or TypeScript project, in a clone that the user gives."""

import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from causes import causes
from harness import Checkout, Word, append_row, read_rows, toolbox

from runners import Outcomes, Runner, count_tests, differing

from .mutators import KINDS, Mutant
from .tools import WALL_SECONDS, Result
from .trial import try_mutant

ENDINGS = {".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"}


@dataclass
class Tool:
    checkout: Checkout
    runner: Runner
    argv: Sequence[Word]
    #: A mutant may loop for ever, in a worker that a limit on processor time would only have restarted.
    seconds: int = WALL_SECONDS

    def edit(self, name: str, content: bytes | None) -> None:
        path = self.checkout.root / name
        if content is not None and path.read_bytes() != content:
            path.write_bytes(content)

    def run(self) -> Result:
        done = self.checkout.run("timeout", "-sKILL", str(self.seconds), *self.argv, code=None)
        crashed = done.code not in self.runner.ordinary_statuses
        result = Result(done.code, round(done.ms), round(done.cpu_ms), self.runner.outcomes(done), crashed)
        if self.argv[0] == self.checkout.click and not crashed:
            request = self.checkout.newest()
            result.ran, result.causes = (request.get("tests") or {}).get("ran"), causes(request)
        return result

    def differing(self, bare: Outcomes, own: Outcomes) -> set[str]:
        return differing(bare, own)


def _series(checkout: Checkout, sources: Sequence[str], kinds: Sequence[str], seed: str) -> Iterator[Mutant]:
    listed = checkout.git("ls-files", "--", *sources).splitlines()
    files = [name for name in listed if Path(name).suffix in ENDINGS and not name.endswith(".d.ts")]
    tools = toolbox("node")
    script, typescript = (
        Path(__file__).with_name("script_edits.cjs"),
        tools / "npm/main/node_modules/typescript",
    )
    printed = subprocess.check_output(
        [tools / "node/bin/node", script, typescript, *files], cwd=checkout.root
    )
    edits: dict[str, list[Any]] = defaultdict(list)
    for edit in json.loads(printed):
        edits[edit["kind"]].append(edit)
    chance = random.Random(seed)
    round_ = [kind for kind in sorted(edits) if kind in kinds for _ in range(KINDS[kind])]
    while round_:
        chance.shuffle(round_)
        for edit in (chance.choice(edits[kind]) for kind in round_):
            source = (checkout.root / edit["path"]).read_bytes()
            content = source[: edit["start"]] + edit["text"].encode() + source[edit["end"] :]
            yield Mutant(edit["kind"], edit["operator"], edit["path"], edit["line"], content)


@dataclass(frozen=True)
class Study:
    click: Path
    root: Path
    sources: Sequence[str]
    command: Sequence[str]
    runner: Runner

    def run(self, rows: Path, kinds: Sequence[str], seed: int, count: int) -> None:
        with tempfile.TemporaryDirectory() as home, Checkout(self.click, self.root, Path(home)) as checkout:
            project, argv = checkout.root.name, (*self.command, *self.runner.listing)
            commit = checkout.git("rev-parse", "--short", "HEAD")
            name = f"{project} {commit}, seed {seed}, {'+'.join(sorted(kinds))}"
            done = {row["number"] for row in read_rows(rows) if row["series"] == name}
            mutants = list(islice(_series(checkout, self.sources, kinds, name), count))
            checkout.forget()
            tools = {
                "bare": Tool(checkout, self.runner, argv),
                "click": Tool(checkout, self.runner, (self.click, "run", "--output", "full", "--", *argv)),
            }
            baseline = tools["bare"].run()
            if baseline.code != 0:
                sys.exit(f"{project} fails before any mutation")
            tools["click"].run()
            for tool in tools.values():
                tool.seconds = round(baseline.ms / 1000 * 5) + 20
            for number, mutant in enumerate(mutants, 1):
                if number not in done:
                    row = {
                        "series": name,
                        "project": project,
                        "number": number,
                        "tests": count_tests(baseline.outcomes),
                    }
                    append_row(
                        rows, row | try_mutant(mutant, (checkout.root / mutant.path).read_bytes(), tools)
                    )
                    print(
                        f"{project} {number}: {mutant.operator} {mutant.path}:{mutant.line}", file=sys.stderr
                    )
