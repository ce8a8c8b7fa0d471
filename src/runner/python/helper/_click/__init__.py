"""Click's helper inside a Python test runner. `marker.rs` describes how it speaks to Click."""

import sys

from . import imports, marks, pytest_discovery, unittest_discovery


def start(options: "dict[str, str]") -> None:
    if "CLICK_PYTHON_PLACES" in options:
        _report_places(options["CLICK_PYTHON_PLACES"])
    if not marks.send("hello"):
        return
    imports.excuse_listings()
    imports.after_import("_pytest.config", pytest_discovery.install)
    imports.after_import("unittest.loader", unittest_discovery.install)


def _report_places(report: str) -> None:
    """Names the interpreter and its package folders, which a shim keeps from Click."""
    packages = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    with open(report, "a", encoding="utf-8", errors="surrogateescape") as file:
        file.write("".join(f"{path}\0" for path in [sys.executable, *packages]))
