"""Bare pytest, Click and pytest-testmon, each in a checkout of its own."""

import shutil
from dataclasses import dataclass, field

from causes import causes
from harness import Repo, Word

from runners import PYTEST, TESTMON_FLAGS, Outcomes, count_tests, differing, differing_failures

from .projects import Installed, Project

#: Full tracebacks of a mutant that fails every test would take minutes, whichever tool ran it.
SUITE = ("pytest", "-q", "--tb=line", *PYTEST.listing)
MEMORY_KB = 4_000_000
WALL_SECONDS = 1800


@dataclass
class Result:
    code: int
    ms: float
    cpu_ms: float
    outcomes: Outcomes
    #: It met a bound, or pytest itself broke.
    crashed: bool
    #: The tests that really ran, if the tool tells.
    ran: int | None = None
    causes: dict[str, int] = field(default_factory=dict)


class Bare:
    def __init__(self, repo: Repo, project: Project, installed: Installed) -> None:
        self.repo = repo
        self.suite = (*SUITE, *project.options)
        self.cpu_seconds = WALL_SECONDS
        # This is an install as `setup.py develop` makes it, in the checkout and not in the shared venv.
        folder = (repo.root / project.package).parent
        metadata = folder / f"{project.name.replace('-', '_')}.egg-info"
        metadata.mkdir(exist_ok=True)
        shutil.copy(repo.root / "PKG-INFO", metadata)
        repo.env["PYTHONPATH"] = str(folder)
        venv = installed.frameworks_venv if project.uses_frameworks else None
        repo.prepend_path((venv or installed.venv) / "bin")
        repo.commit()

    def edit(self, name: str, content: bytes | None) -> None:
        self._write(name, content)
        # Python would trust the old bytecode after an edit of the same size within one second.
        self.repo.drop_bytecode([name])

    def _write(self, name: str, content: bytes | None) -> None:
        if content is None:
            (self.repo.root / name).unlink()
        else:
            (self.repo.root / name).write_bytes(content)

    def run(self) -> Result:
        return self._bounded(*self.suite)

    def differing(self, bare: Outcomes, own: Outcomes) -> set[str]:
        return differing(bare, own)

    def _bounded(self, *argv: Word) -> Result:
        """A mutant may loop for ever. Processor time bounds that alike on a busy and a quiet machine."""
        limits = f'ulimit -c 0; ulimit -t {self.cpu_seconds}; ulimit -v {MEMORY_KB}; exec "$@"'
        done = self.repo.run("timeout", "-k5", str(WALL_SECONDS), "sh", "-c", limits, "sh", *argv, code=None)
        crashed = done.code not in (0, 1, 2, 4, 5) or "INTERNALERROR>" in done.stdout + done.stderr
        return Result(done.code, round(done.ms), round(done.cpu_ms), PYTEST.outcomes(done), crashed)


class Click(Bare):
    def edit(self, name: str, content: bytes | None) -> None:
        """Old bytecode stays, since Click has to see through it."""
        self._write(name, content)

    def run(self) -> Result:
        # In a pause every test runs, which could hide a wrong choice.
        for pause in self.repo.root.glob(".click/cache/payoff-*"):
            pause.unlink()
        result = self._bounded("click", "run", "--output", "full", "--", *self.suite)
        if not result.crashed:
            request = self.repo.newest()
            result.ran, result.causes = (request.get("tests") or {}).get("ran"), causes(request)
        return result


class Testmon(Bare):
    def __init__(self, repo: Repo, project: Project, installed: Installed) -> None:
        super().__init__(repo, project, installed)
        repo.env["PYTHONPATH"] += f":{installed.testmon}"

    def run(self) -> Result:
        result = self._bounded(*self.suite, *TESTMON_FLAGS)
        result.ran = count_tests(result.outcomes)
        return result

    def differing(self, bare: Outcomes, own: Outcomes) -> set[str]:
        return differing_failures(bare, own)
