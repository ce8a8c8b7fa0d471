"""Sets the helper up in a process that is a test runner, or may become one."""

import sys

from . import globs, imports, marks
from .launch import Launch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def start(runner: str, script: str, load: "Callable[[str], Any]") -> None:
    """`runner` is `any` if it cannot be told yet. `load` imports one of the helper's modules."""
    launch = Launch(load)
    if runner != "any":
        launch.hide_variables()
    # A shim keeps these from Click.
    launch.report(sys.executable, *launch.packages)
    imports.excuse_listings()
    if "CLICK_PYTHON_TESTS" in launch.variables and marks.send("hello"):
        launch.process = load("_click.flow.process").Process(launch, script)
    globs.excuse(launch)
    if runner != "unittest":
        imports.after_import(
            "_pytest.config", lambda config: load("_click.for_pytest").install(launch, config)
        )
    if runner != "pytest":
        imports.after_import(
            "unittest", lambda unittest: load("_click.for_unittest").install(launch, unittest)
        )
