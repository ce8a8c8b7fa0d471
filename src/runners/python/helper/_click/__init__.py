"""Click's helper inside a Python test runner. `marker.rs` describes how it speaks to Click."""

import sys

from . import functions, imports, pytest_discovery, unittest_discovery, unittest_tasks
from .tasks import Task


def start(options: "dict[str, str]") -> None:
    task = Task(options)
    # A shim keeps these from Click.
    packages = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    task.report(sys.executable, *packages)
    imports.excuse_listings()
    if "CLICK_PYTHON_FUNCTIONS" in options:
        functions.record(imports.machinery)
    if options["CLICK_PYTHON_RUNNER"] == "pytest":
        imports.after_import("_pytest.config", lambda module: pytest_discovery.install(task, module))
    else:
        imports.after_import("unittest.loader", lambda module: unittest_discovery.install(task, module))
        imports.after_import("unittest", lambda module: unittest_tasks.install(task, module))
