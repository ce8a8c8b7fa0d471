"""Click and its peers, each answering for `pytest -q` as it comes, with no inputs declared."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from harness import Done, Repo, npm, once, toolbox
from mutation_study import projects as python

PACKAGES = ("turbo@2.11.14", "vite-plus@1.11.1")
SUITE = ("pytest", "-q")


@dataclass(frozen=True)
class Installed:
    click: Path
    python: python.Installed
    #: The folders with Node.js and with the peers' programs.
    path: tuple[Path, Path]


def install(click: Path) -> Installed:
    def fill(folder: Path) -> None:
        folder.mkdir()
        npm(folder, "install", "--ignore-scripts", "--prefix", folder, *PACKAGES)

    tools = toolbox("node")
    peers = once(tools / "peers", " ".join(PACKAGES), fill)
    return Installed(click, python.install([]), (tools / "node/bin", peers / "node_modules/.bin"))


@dataclass(frozen=True)
class Tool:
    name: str
    argv: tuple[str, ...]
    #: It prints one of these when it answers without running a test.
    marks: tuple[str, ...]
    #: Where it keeps what it knows.
    caches: tuple[str, ...]

    def ask(self, repo: Repo, code: int | None = None) -> Done:
        return repo.run(*self.argv, code=code)

    def reused(self, done: Done) -> bool:
        return any(mark in done.stdout + done.stderr for mark in self.marks)

    def forget(self, repo: Repo) -> None:
        for path in [path for pattern in self.caches for path in repo.root.glob(pattern)]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()


CLICK = Tool("Click", ("click", "run", "--", *SUITE), ("click: reused",), (".click",))
PEERS = (
    Tool("turbo", ("turbo", "run", "test"), ("cache hit",), (".turbo",)),
    Tool("`vp run`", ("vp", "run", "--cache", "test"), ("cache hit",), ("node_modules/.vite",)),
    Tool("testmon", (*SUITE, "--testmon"), ("no tests ran", "deselected in"), (".testmondata*",)),
)
TOOLS = (CLICK, *PEERS)


@contextmanager
def project(installed: Installed, tool: Tool) -> Iterator[Repo]:
    """An empty Python project whose `test` script the task runners can find."""
    with Repo(installed.click) as repo:
        for folder in (*installed.path, installed.python.venv / "bin"):
            repo.prepend_path(folder)
        repo.env |= {"TURBO_TELEMETRY_DISABLED": "1", "TURBO_NO_UPDATE_NOTIFIER": "1", "DO_NOT_TRACK": "1"}
        if "--testmon" in tool.argv:
            repo.env["PYTHONPATH"] = str(installed.python.testmon)
        manifest = {"name": "study", "packageManager": "npm@11.13.0", "scripts": {"test": " ".join(SUITE)}}
        repo.write("package.json", json.dumps(manifest))
        repo.write("package-lock.json", json.dumps({"lockfileVersion": 3, "packages": {}}))
        repo.write("turbo.json", json.dumps({"tasks": {"test": {}}}))
        repo.write("pytest.ini", "[pytest]\ntestpaths = tests\npythonpath = .\n")
        repo.write(
            ".gitignore", "__pycache__\n.pytest_cache\n.testmondata*\n.turbo\nnode_modules\n.env\nvendor\n"
        )
        repo.write("README.md", "")
        yield repo
