"""The projects under study, and the environment in which their suites run."""

import fcntl
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from harness import PROJECT, Word, once, toolbox

REQUIREMENTS = PROJECT / "tests/toolbox/pip/python-sdists.txt"
FRAMEWORKS = Path(__file__).with_name("frameworks.txt")
TESTMON = ("pytest-testmon==2.4.2", "coverage==7.18.0")


@dataclass(frozen=True)
class Project:
    name: str
    version: str
    #: The folder of its package, from the root of the source distribution.
    package: str
    #: Its part of the full study. The slower a suite, the fewer it gets.
    mutants: int
    options: tuple[str, ...] = ()
    uses_frameworks: bool = False


PROJECTS = {
    project.name: project
    for project in (
        Project("jinja2", "3.1.6", "src/jinja2", 40),
        Project("click", "8.5.1", "src/click", 20),
        # That test has the time in its ids, so no two runs have the same.
        Project(
            "marshmallow", "4.4.0", "src/marshmallow", 80, ("-k", "not invalid_datetime_deserialization")
        ),
        # That file asserts on wall time, so it has no verdict to compare on a busy machine.
        Project("sqlparse", "0.6.1", "sqlparse", 80, ("--ignore=tests/test_dos_prevention.py",)),
        Project("toolz", "1.2.0", "toolz", 200),
        Project("django-filter", "26.2", "django_filters", 60, ("--ds=tests.settings",), True),
        # The other files need the clients of cloud services, or tools for the documentation.
        Project(
            "pydantic-settings",
            "2.16.4",
            "pydantic_settings",
            40,
            ("tests/test_settings.py", "tests/test_precedence_and_merging.py", "tests/test_utils.py"),
            True,
        ),
        Project("marshmallow-sqlalchemy", "1.6.0", "src/marshmallow_sqlalchemy", 80, (), True),
    )
}


@dataclass(frozen=True)
class Installed:
    venv: Path
    #: The same with Django, pydantic and SQLAlchemy, if a project needs them.
    frameworks_venv: Path | None
    #: A folder for `PYTHONPATH`, so that the other tools' pytest does not load testmon.
    testmon: Path
    sources: dict[str, Path]


def install(projects: list[Project]) -> Installed:
    """Downloads what is missing into the toolbox."""
    tools = toolbox("python313")
    python, folder = tools / "python313/bin/python", tools / "mutation"
    folder.mkdir(exist_ok=True)

    def pip(*args: Word, into: Path = python) -> None:
        options: list[Word] = ["--python", into, "--quiet", "--disable-pip-version-check"]
        subprocess.run([python, "-m", "pip", *options, *args, "--no-deps"], check=True, stdout=sys.stderr)

    def venv(name: str, *requirements: Path) -> Path:
        def make(path: Path) -> None:
            subprocess.run([python, "-m", "venv", "--without-pip", path], check=True)
            for file in requirements:
                pip("install", "--root-user-action=ignore", "--requirement", file, into=path / "bin/python")

        return once(folder / name, "".join(file.read_text() for file in requirements), make)

    def make_testmon(path: Path) -> None:
        pip("install", "--root-user-action=ignore", "--target", path, *TESTMON)

    def source_of(project: Project) -> Path:
        pin = f"{project.name}=={project.version}"

        def download(path: Path) -> None:
            pip("download", "--no-binary", project.name, "--dest", path, pin)
            subprocess.run(["tar", "-xzf", *path.glob("*.tar.gz"), "--no-same-owner", "-C", path], check=True)

        return next(path for path in once(folder / project.name, pin, download).iterdir() if path.is_dir())

    needs_frameworks = any(project.uses_frameworks for project in projects)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return Installed(
            venv("venv", REQUIREMENTS),
            venv("frameworks", REQUIREMENTS, FRAMEWORKS) if needs_frameworks else None,
            once(folder / "testmon", " ".join(TESTMON), make_testmon),
            {project.name: source_of(project) for project in projects},
        )
