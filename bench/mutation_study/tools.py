"""Bare pytest, Click and pytest-testmon, each in a checkout of its own."""

import re
import resource
import shutil
from collections import Counter
from dataclasses import dataclass, field
from xml.etree import ElementTree

from harness import Done, Repo, Word

from .projects import Installed, Project

#: Full tracebacks of a mutant that fails every test would take minutes, whichever tool ran it.
SUITE = ("pytest", "-q", "--tb=line")
#: Stands among the failing files for a failure that pytest puts down to no file.
WHOLE_SUITE = "(the suite)"
MEMORY_KB = 4_000_000
WALL_SECONDS = 1800


@dataclass
class Result:
    code: int
    ms: float
    cpu_ms: float
    failing: list[str]
    #: It met a bound, or pytest itself broke.
    crashed: bool
    #: The test files that were answered for without running any of their tests.
    reused: list[str] = field(default_factory=list)
    #: The share of the unmutated suite's test time that did not have to be spent.
    avoided: float = 0
    #: For each reason that Click gave for running, how many files it ran.
    reasons: dict[str, int] = field(default_factory=dict)
    confirmations: int = 0


#: The seconds that each test takes, by its file and its name.
Times = dict[tuple[str, str], float]


class Bare:
    def __init__(self, repo: Repo, project: Project, installed: Installed) -> None:
        self.repo = repo
        self.suite = (*SUITE, *project.options)
        self.times: Times = {}
        self.cpu_seconds = WALL_SECONDS
        self._report = repo.scratch / "report.xml"
        # This is an install as `setup.py develop` makes it, in the checkout and not in the shared venv.
        folder = (repo.root / project.package).parent
        (folder / f"{project.name}.egg-info").mkdir(exist_ok=True)
        shutil.copy(repo.root / "PKG-INFO", folder / f"{project.name}.egg-info")
        repo.env["PYTHONPATH"] = str(folder)
        repo.prepend_path(installed.venv / "bin")
        repo.commit()

    def edit(self, name: str, content: bytes | None) -> None:
        self._write(name, content)
        # Python would trust the old bytecode after an edit of the same size within one second.
        path = self.repo.root / name
        for compiled in path.parent.glob(f"__pycache__/{path.stem}.*.pyc"):
            compiled.unlink()

    def _write(self, name: str, content: bytes | None) -> None:
        if content is None:
            (self.repo.root / name).unlink()
        else:
            (self.repo.root / name).write_bytes(content)

    def run(self) -> Result:
        return self._bounded(*self.suite)

    def measure(self) -> tuple[Result, Times]:
        return self._reporting(*self.suite)

    def _bounded(self, *argv: Word) -> Result:
        """A mutant may loop for ever. Processor time bounds that alike on a busy and a quiet machine."""
        limits = f'ulimit -c 0; ulimit -t {self.cpu_seconds}; ulimit -v {MEMORY_KB}; exec "$@"'
        before = _cpu_ms()
        done = self.repo.run("timeout", "-k5", str(WALL_SECONDS), "sh", "-c", limits, "sh", *argv, code=None)
        crashed = done.code not in (0, 1, 2, 4, 5) or "INTERNALERROR>" in done.stdout + done.stderr
        return Result(done.code, round(done.ms), round(_cpu_ms() - before), _failing(done), crashed)

    def _reporting(self, *argv: Word) -> tuple[Result, Times]:
        self._report.unlink(missing_ok=True)
        result = self._bounded(*argv, f"--junitxml={self._report}")
        cases = ElementTree.parse(self._report).iter("testcase") if self._report.exists() else ()
        times: Times = {}
        for case in cases:
            name = f"{case.get('classname')}.{case.get('name')}".lstrip(".")
            times[self._file_of(name), name] = float(case.get("time", 0))
        return result, times

    def _file_of(self, test: str) -> str:
        parts = test.split("[")[0].split(".")
        files = ("/".join(parts[:end]) + ".py" for end in range(1, len(parts) + 1))
        return next((file for file in files if (self.repo.root / file).is_file()), WHOLE_SUITE)

    def files(self) -> set[str]:
        return {file for file, _ in self.times}

    def _share(self, tests: list[tuple[str, str]]) -> float:
        return round(sum(self.times[test] for test in tests) / sum(self.times.values()), 4)


class Click(Bare):
    def __init__(self, repo: Repo, project: Project, installed: Installed) -> None:
        super().__init__(repo, project, installed)
        repo.run("click", "config", "set", "function_level", "true")

    def edit(self, name: str, content: bytes | None) -> None:
        """Old bytecode stays, since Click has to see through it."""
        self._write(name, content)

    def run(self) -> Result:
        result = self._bounded("click", "run", "--output", "full", "--", *self.suite)
        request = self.repo.newest()
        if request["exit_code"] != result.code:
            return result
        reused, reasons = set(self.files()), Counter[str]()
        for group in request["groups"]:
            files = group["files"] or self.files()
            if group["decision"] == "ran":
                reused -= set(files)
                reasons[f"{'' if request['split'] else 'whole: '}{group['reason']}: {group['detail']}"] += (
                    len(files)
                )
        result.reused, result.reasons = sorted(reused), dict(reasons)
        result.avoided = self._share([test for test in self.times if test[0] in reused])
        result.confirmations = request["confirmations"]
        return result


class Testmon(Bare):
    def __init__(self, repo: Repo, project: Project, installed: Installed) -> None:
        super().__init__(repo, project, installed)
        repo.env["PYTHONPATH"] += f":{installed.testmon}"

    def run(self) -> Result:
        # Without the second option it selects nothing where a project's own options have `-m`.
        result, ran = self._reporting(*self.suite, "--testmon", "--testmon-forceselect")
        if not result.crashed and result.code in (0, 1, 5):
            result.reused = sorted(self.files() - {file for file, _ in ran})
            result.avoided = self._share([test for test in self.times if test not in ran])
        return result


def _cpu_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def _failing(done: Done) -> list[str]:
    summary = done.stdout.rpartition(" short test summary info ")[2]
    files = set(re.findall(r"^(?:FAILED|ERROR) (\S+?\.py)(?:::| |$)", summary, re.MULTILINE))
    return sorted(files or ([] if done.code in (0, 5) else [WHOLE_SUITE]))
