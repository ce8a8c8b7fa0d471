"""Carries out a task inside pytest. It is imported only once pytest has been."""

import os
import shlex
import sys
from collections.abc import Generator
from typing import Any

import pytest

from . import forks, functions
from .tasks import Task, end_with_list, write_tally

_CONFIGURATIONS = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
    "setup.py",
)

# Each decides the verdict test by test, or only in a case that is looked for apart.
_UNDERSTOOD = ("_pytest", "_click", "pytest_rerunfailures", "syrupy")


class Start:
    def __init__(self, task: Task) -> None:
        self.task = task

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: Any) -> Generator[None, None, None]:
        task = self.task
        if task.name == "serve":
            task = forks.serve(config, task.channels)
            config.pluginmanager.register(forks.Timing())
            if task.name == "run":
                config.args = config.option.file_or_dir = [os.path.relpath(file) for file in task.files]
        if task.coloured and config.option.color == "auto":
            config.option.color = "yes"
        if task.name == "list":
            config.pluginmanager.register(Lister())
        else:
            config.pluginmanager.register(SharedCache(task))
        if task.name == "collected":
            config.pluginmanager.register(Selector(task))
        yield


class Lister:
    """Lets pytest walk the folders, and stops it at each file."""

    def __init__(self) -> None:
        self.files: dict[Any, None] = {}
        self.obstacle = ""

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: Any) -> Any:
        if not isinstance(collector, pytest.File):
            return None
        self.files[collector.path] = None
        return pytest.CollectReport(collector.nodeid, "passed", None, [])

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self.obstacle = f"{report.nodeid or 'a folder'} was {report.outcome} as a whole"

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, session: Any, config: Any) -> None:
        options = [*config.getini("addopts"), *shlex.split(os.environ.get("PYTEST_ADDOPTS", ""))]
        obstacle = self.obstacle or self._needs_one_process(config) or self._clash(config)
        sys.stdout.flush()
        end_with_list(obstacle, options, [str(path) for path in self.files])

    def _needs_one_process(self, config: Any) -> str:
        if not hasattr(pytest, "Dir"):
            return "it needs pytest 8 or later"
        if config.option.maxfail or config.option.capture == "no" or getattr(config.option, "cov_source", 0):
            return "its configuration needs one process"
        for _, distribution in config.pluginmanager.list_plugin_distinfo():
            if distribution.project_name in ("pytest-dependency", "pytest-depends", "pytest-order"):
                return f"{distribution.project_name} relates tests across files"
        # Such a hook sees all tests or all results, and may decide the verdict by them.
        for name in ("pytest_sessionfinish", "pytest_runtestloop"):
            for hook in getattr(config.hook, name).get_hookimpls():
                if _may_decide_verdict(hook.function):
                    return f"{os.path.basename(hook.plugin_name)} has {name}"
        return self._orphaned_snapshot() if "syrupy" in sys.modules else ""

    def _orphaned_snapshot(self) -> str:
        """syrupy fails a whole run for a snapshot whose test file is gone, and no run of other files."""
        owners = {path.parent / "__snapshots__" / path.stem for path in self.files}
        for folder in sorted(filter(os.path.isdir, {owner.parent for owner in owners})):
            for name in sorted(os.listdir(folder)):
                if folder / os.path.splitext(name)[0] not in owners:
                    return f"the snapshot {name} has no test file"
        return ""

    def _clash(self, config: Any) -> str:
        """What would make a file behave otherwise when it is named than when it is found."""
        top = config.rootpath
        for folder in {parent for path in self.files for parent in path.parents if top in parent.parents}:
            if any((folder / name).exists() for name in _CONFIGURATIONS):
                return f"{folder.relative_to(top)} has a configuration of its own"
        modules: dict[tuple[str, ...], Any] = {}
        for path in self.files if config.option.importmode != "importlib" else ():
            package = sys.modules["_pytest.pathlib"].resolve_package_path(path)
            name = path.relative_to((package or path).parent).parts
            if modules.setdefault(name, path) != path:
                return f"two test files are both the module {path.stem}"
        return ""


def _may_decide_verdict(hook: Any) -> bool:
    """Any hook of the project's own may, and so may a plugin's that names the session's status."""
    code = getattr(hook, "__code__", None)
    if code is None or hook.__module__.partition(".")[0] in _UNDERSTOOD:
        return code is None
    return functions.is_project(code.co_filename) or bool({"exitstatus", "testsfailed"} & {*code.co_names})


class Selector:
    """Drops every other file's tests, and what collecting them added to the report."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.outcomes: dict[str, str] = {}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> Generator[None, None, None]:
        files = set(self.task.files)
        others = {str(item.path) for item in items} - files
        named = {line[:end] for line in self.task.tests for end in _possible_ends(line)}
        items[:] = [
            item
            for item in items
            if str(item.path) in files and (not named or config.cwd_relative_nodeid(item.nodeid) in named)
        ]
        reporter = config.pluginmanager.get_plugin("terminalreporter")
        reporter._numcollected = len(items)
        kept = {
            "skipped": lambda report: str(config.rootpath / report.fspath) in files,
            "warnings": lambda warning: not warning.fslocation or warning.fslocation[0] not in others,
        }
        for name, keep in kept.items():
            if reports := list(filter(keep, reporter.stats.pop(name, []))):
                reporter.stats[name] = reports
        yield

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        self.outcomes.setdefault(item.nodeid, "passed")
        if report.failed:
            plain = call.excinfo is None or call.excinfo.errisinstance(
                (AssertionError, pytest.fail.Exception)
            )
            self.outcomes[item.nodeid] = "assertion" if plain and call.when == "call" else "error"

    def pytest_unconfigure(self) -> None:
        outcomes = list(self.outcomes.values())
        write_tally(*map(outcomes.count, ("passed", "assertion", "error")))


def _possible_ends(line: str) -> list[int]:
    """A test's id is followed by ` - ` and a message, and may itself hold that."""
    return [at for at in range(len(line)) if line.startswith(" - ", at)] + [len(line)]


class SharedCache:
    """Keeps the other groups' failures in the cache, for a later `--lf`."""

    def __init__(self, task: Task) -> None:
        self.files = set(task.files)

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: Any) -> Generator[None, None, None]:
        config = session.config
        plugin = config.pluginmanager.get_plugin("lfplugin")
        with forks.turn():
            if plugin is not None:
                saved = config.cache.get("cache/lastfailed", {})
                own = {test: True for test in plugin.lastfailed if self._is_own(config, test)}
            yield
            if plugin is not None:
                rest = {test: True for test in saved if not self._is_own(config, test)}
                merged = {**rest, **{str(test): True for test in own}}
                if merged != config.cache.get("cache/lastfailed", {}):
                    config.cache.set("cache/lastfailed", merged)

    def _is_own(self, config: Any, test: object) -> bool:
        return str(config.rootpath / str(test).partition("::")[0]) in self.files
