"""Click's helper inside a Python test runner. `marker.rs` describes how it speaks to Click."""

import sys

from . import functions, imports, pytest_discovery, unittest_discovery, unittest_tasks
from .tasks import Task


def start(options: "dict[str, str]") -> None:
    if "CLICK_PYTHON_PLACES" in options:
        _report_places(options["CLICK_PYTHON_PLACES"])
    imports.excuse_listings()
    if "CLICK_PYTHON_FUNCTIONS" in options:
        functions.record(imports.machinery)
    task = Task(options)
    if options["CLICK_PYTHON_RUNNER"] == "pytest":
        imports.after_import("_pytest.config", lambda module: pytest_discovery.install(task, module))
    else:
        imports.after_import("unittest.loader", lambda module: unittest_discovery.install(task, module))
        imports.after_import("unittest", lambda module: unittest_tasks.install(task, module))


def _report_places(report: str) -> None:
    """Names the interpreter and its package folders, which a shim keeps from Click."""
    packages = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    with open(report, "a", encoding="utf-8", errors="surrogateescape") as file:
        file.write("".join(f"{path}\0" for path in [sys.executable, *packages]))
