"""Real JavaScript and Go projects with their own tests, downloaded and set up for a benchmark."""

import json
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from harness import Repo, call, npm, toolbox


@dataclass(frozen=True)
class Suite:
    command: tuple[str, ...]
    #: Downloads into an empty folder, and returns the project's root.
    fetch: Callable[[Path], Path]
    #: Gives a copy of the project its tools.
    equip: Callable[[Repo, Path], None]


@dataclass(frozen=True)
class Project(Suite):
    #: A file, a text in it, and a replacement that breaks some tests.
    bug: tuple[str, str, str]

    def seed_bug(self, repo: Repo) -> None:
        file, right, wrong = self.bug
        text = (repo.root / file).read_text()
        if right not in text:
            sys.exit(f"{file} no longer holds {right!r}")
        repo.write(file, text.replace(right, wrong, 1))


def _npm(package: str, script: str, needs: str, configs: dict[str, str]) -> Callable[[Path], Path]:
    """A package's published sources, with the configs and the test script that it leaves out."""

    def fetch(folder: Path) -> Path:
        npm(folder, "pack", package)
        call(folder, "tar", "-xzf", next(folder.glob("*.tgz")))
        npm(folder, "install", "--ignore-scripts", "--prefix", folder, *needs.split())
        root = folder / "project"
        shutil.copytree(folder / "package/src", root / "src")
        manifest = json.loads((folder / "package/package.json").read_text())
        (root / "package.json").write_text(json.dumps({**manifest, "scripts": {"test": script}}))
        for name, text in configs.items():
            (root / name).write_text(text)
        return root

    return fetch


def _equip_node(repo: Repo, source: Path) -> None:
    repo.prepend_path(toolbox("node") / "node/bin")
    repo.env["npm_config_update_notifier"] = "false"
    # The folder is the copy's own, so that no two copies share the caches in it.
    (repo.root / "node_modules").mkdir()
    for package in (source.parent / "node_modules").iterdir():
        (repo.root / "node_modules" / package.name).symlink_to(package)


#: Debian's packages of cobra and of what it imports, by module.
GO_MODULES = {
    "github.com/spf13/cobra": "golang-github-spf13-cobra-dev",
    "github.com/spf13/pflag": "golang-github-spf13-pflag-dev",
    "github.com/cpuguy83/go-md2man/v2": "golang-github-cpuguy83-go-md2man-v2-dev",
    "github.com/russross/blackfriday/v2": "golang-github-russross-blackfriday-v2-dev",
    "gopkg.in/yaml.v3": "golang-gopkg-yaml.v3-dev",
}


def _fetch_cobra(folder: Path) -> Path:
    if shutil.which("apt-get") is None:
        sys.exit("cobra comes from Debian's packages: leave it out with --projects")
    call(folder, "apt-get", "download", "-qq", *GO_MODULES.values())
    for package in folder.glob("*.deb"):
        call(folder, "dpkg-deb", "--extract", package, ".")
    root, *needed = (folder / "usr/share/gocode/src" / module for module in GO_MODULES)
    manifest = "module github.com/spf13/cobra\n\ngo 1.15\n"
    for module, source in zip(list(GO_MODULES)[1:], needed, strict=True):
        version = f"v{module[-1]}.0.0" if module[-1].isdigit() else "v1.0.0"
        manifest += f"\nrequire {module} {version}\nreplace {module} => {source}\n"
        (source / "go.mod").write_text(f"module {module}\n\ngo 1.15\n")
    (root / "go.mod").write_text(manifest)
    return root


def _equip_go(repo: Repo, _: Path) -> None:
    go = toolbox("go") / "go"
    repo.prepend_path(go / "bin")
    repo.env |= {"GOCACHE": str(go / "cache/go-build"), "GOTOOLCHAIN": "local", "GOPROXY": "off"}
    repo.write(repo.scratch / "home/.config/go/telemetry/mode", "off")


VITEST_CONFIG = """
export default {
  resolve: { conditions: ["@zod/source"] },
  ssr: { resolve: { conditions: ["@zod/source"] } },
  test: { include: ["src/v4/{core,mini}/**/*.test.ts"], testTimeout: 60_000 },
};
"""
JEST_CONFIG = """
module.exports = {
  testEnvironment: "jsdom",
  testMatch: ["<rootDir>/src/**/*.test.tsx"],
  testTimeout: 60_000,
  clearMocks: true,
  moduleNameMapper: { "^@tanstack/query-core$": "<rootDir>/src" },
};
"""
BABEL_CONFIG = {
    "presets": [["@babel/preset-env", {"targets": {"node": "current"}}], "@babel/preset-typescript"]
}
JEST_NEEDS = """jest@29.7.0 jest-environment-jsdom@29.7.0 @babel/preset-env@7.26.0
    @babel/preset-typescript@7.26.0 @testing-library/react@14.3.1
    @testing-library/jest-dom@5.17.0 react@18.3.1 react-dom@18.3.1"""

PROJECTS = {
    "zod": Project(
        ("npm", "test"),
        _npm("zod@4.1.12", "vitest run", "vitest@4.1.0", {"vitest.config.mjs": VITEST_CONFIG}),
        _equip_node,
        ("src/v4/core/checks.ts", "length >= def.minimum", "length > def.minimum"),
    ),
    "query-core": Project(
        ("npm", "test"),
        _npm(
            "@tanstack/query-core@4.36.1",
            "jest",
            JEST_NEEDS,
            {"jest.config.js": JEST_CONFIG, "babel.config.json": json.dumps(BABEL_CONFIG)},
        ),
        _equip_node,
        ("src/utils.ts", "array1.filter((x) => !array2.includes(x))", "array1"),
    ),
    # Go's own cache of results would answer the bare run. The skipped test panics for the root user.
    "cobra": Project(
        ("go", "test", "-count=1", "-skip=TestFailGenFishCompletionFile", "./..."),
        _fetch_cobra,
        _equip_go,
        ("doc/md_docs.go", "Options inherited from", "Options taken from"),
    ),
}

GO_PACKAGES = "bytes compress/... regexp/syntax sort strconv strings"

#: Suites that take about 10 s on two cores.
LONG_SUITES: dict[str, Suite] = {
    "Vitest: zod": PROJECTS["zod"],
    "Jest: query-core": PROJECTS["query-core"],
    "Go: part of its own library": Suite(("go", "test", "-count=1", *GO_PACKAGES.split()), Path, _equip_go),
}
