"""The bare command, Click and their peers, each with the results that it has so far."""

import gzip
import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from causes import causes
from harness import OBSERVER, Checkout, Done, append_row, read_rows

from runners import TESTMON_FLAGS, Outcomes, Runner, differing, differing_failures

Row = dict[str, Any]


@dataclass(frozen=True)
class Replay:
    checkout: Checkout
    command: Sequence[str]
    runner: Runner
    #: Oldest first. The first one is the cold request.
    commits: Sequence[str]
    results: Path
    #: Tells the rows of this run from those that an earlier one kept.
    started: str


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


class Tool:
    name: str

    def __init__(self, replay: Replay, *identity: str) -> None:
        """Kept results serve again only for the same command and the same `identity`."""
        self.replay, self.commits = replay, replay.commits
        self.argv = (*replay.command, *replay.runner.listing)
        key = _digest(json.dumps([self.argv, identity]).encode())
        self.file = replay.results / f"{self.name}-{key}.jsonl"
        self.rows: dict[str, Row] = {row["commit"]: row for row in read_rows(self.file)}

    def lacks(self, commit: str) -> bool:
        return commit in self.commits and commit not in self.rows

    def measure(self, commit: str) -> None:
        done, details = self._run()
        (self.replay.results / f"{self.name}.log").write_text(done.stdout + done.stderr)
        row = {"commit": commit, "run": self.replay.started, "status": done.code}
        self._keep(row | {"ms": done.ms, "cpu_ms": done.cpu_ms, "outcomes": self._store(done)} | details)

    def outcomes(self, commit: str, field: str = "outcomes") -> Outcomes:
        path = self.replay.results / "outcomes" / self.rows[commit][field]
        return dict(json.loads(gzip.decompress(path.read_bytes())))

    def differing(self, commit: str, bare: Outcomes) -> set[str]:
        return differing(bare, self.outcomes(commit))

    def _run(self) -> tuple[Done, Row]:
        return self.replay.checkout.run(*self.argv, code=None), {}

    def _keep(self, row: Row) -> None:
        self.rows[row["commit"]] = row
        append_row(self.file, row)

    def _store(self, done: Done) -> str:
        content = json.dumps(self.replay.runner.outcomes(done), sort_keys=True).encode()
        path = self.replay.results / "outcomes" / f"{_digest(content)}.json.gz"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(gzip.compress(content, compresslevel=1))
        return path.name


class Bare(Tool):
    name = "bare"

    def repeat(self, commit: str) -> None:
        if "again" not in self.rows[commit]:
            self._keep(self.rows[commit] | {"again": self._store(self._run()[0])})

    def flaky(self, commit: str) -> set[str]:
        """The tests on which two bare runs disagreed, if there were two."""
        if "again" not in self.rows[commit]:
            return set()
        return self.differing(commit, self.outcomes(commit, "again"))


class Click(Tool):
    name = "click"

    def __init__(self, replay: Replay) -> None:
        super().__init__(
            replay, replay.commits[0], _digest(replay.checkout.click.read_bytes() + OBSERVER.encode())
        )
        if any(map(self.lacks, self.commits)) and not self._has_store_of_last_row():
            self.rows.clear()
            self.file.unlink(missing_ok=True)
            replay.checkout.forget()

    def _has_store_of_last_row(self) -> bool:
        checkout = self.replay.checkout
        log = checkout.run(checkout.click, "log", "--json", "-n", "2", code=None).stdout
        # One request may follow it: that which was under way when the replay was stopped.
        return bool(self.rows) and list(self.rows.values())[-1]["request"] in log

    def _run(self) -> tuple[Done, Row]:
        checkout = self.replay.checkout
        done = checkout.run(checkout.click, "run", "--output", "full", "--", *self.argv, code=None)
        request = checkout.newest()
        return done, {"request": request["id"], "tests": request.get("tests"), "causes": causes(request)}


class RuntimeClick(Click):
    """Click under the runtime observer, with a store and a home of its own."""

    name = "runtime"

    def __init__(self, replay: Replay) -> None:
        self.replay = replay
        with self._in_clicks_place():
            super().__init__(replay)

    def _run(self) -> tuple[Done, Row]:
        with self._in_clicks_place():
            return super()._run()

    @contextmanager
    def _in_clicks_place(self) -> Iterator[None]:
        checkout, home = self.replay.checkout, self.replay.results / "runtime-home"
        usual = checkout.env
        checkout.env = usual | {"CLICK_OBSERVER": "runtime", "CLICK_HOME": str(home)}
        self._swap_stores()
        try:
            yield
        finally:
            self._swap_stores()
            checkout.env = usual

    def _swap_stores(self) -> None:
        root = self.replay.checkout.root
        store, aside, between = root / ".click", root / ".git/other-store", root / ".git/moving-store"
        for source, target in ((store, between), (aside, store), (between, aside)):
            if source.exists():
                source.rename(target)


class OnlyChanged(Tool):
    """The runner's own choice of tests, for a commit that is made to look uncommitted."""

    name = "changed"

    def __init__(self, replay: Replay, commits: int) -> None:
        super().__init__(replay, replay.commits[0])
        self._before = dict(zip(replay.commits[1:], replay.commits, strict=False))
        self.commits = replay.commits[1 : commits + 1]

    def differing(self, commit: str, bare: Outcomes) -> set[str]:
        return differing_failures(bare, self.outcomes(commit))

    def _run(self) -> tuple[Done, Row]:
        checkout = self.replay.checkout
        commit = checkout.git("rev-parse", "HEAD")
        checkout.git("reset", "-q", "--soft", self._before[commit])
        try:
            return checkout.run(*self.argv, *self.replay.runner.only_changed, code=None), {}
        finally:
            checkout.git("reset", "-q", "--soft", commit)


class Testmon(Tool):
    name = "testmon"

    def __init__(self, replay: Replay, folder: Path, commits: int) -> None:
        super().__init__(replay, replay.commits[0])
        self.commits = replay.commits[: commits + 1]
        path = filter(None, (str(folder.resolve()), replay.checkout.env.get("PYTHONPATH")))
        data = self.file.with_suffix(".data")
        self._env = {"PYTHONPATH": ":".join(path), "TESTMON_DATAFILE": str(data)}
        if not self.rows:
            for part in data.parent.glob(f"{data.name}*"):
                part.unlink()

    def differing(self, commit: str, bare: Outcomes) -> set[str]:
        return differing_failures(bare, self.outcomes(commit))

    def _run(self) -> tuple[Done, Row]:
        return self.replay.checkout.run(*self.argv, *TESTMON_FLAGS, env=self._env, code=None), {}
