"""What Click passed to this process, and which runner has turned up in it."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .flow.process import Process

FOLDER = os.path.dirname(os.path.dirname(__file__))
# Says that `PYTHONHASHSEED` was drawn by chance, which is as good as its being unset.
RANDOM_SEED = "CLICK_PYTHON_RANDOM_SEED"


class Launch:
    def __init__(self, load: "Callable[[str], Any]") -> None:
        self.load = load
        self.variables = {name: text for name, text in os.environ.items() if name.startswith("CLICK_PYTHON_")}
        self.packages = [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
        self.environment = {name: text for name, text in os.environ.items() if name not in self.variables}
        self._restore_path(self.environment)
        if RANDOM_SEED in self.variables:
            self.environment.pop("PYTHONHASHSEED", None)
        # It is there only if an engine listens.
        self.process: Process | None = None
        self._is_claimed = False
        self._is_hidden = False
        self._pid = os.getpid()
        self._report = self.variables.get("CLICK_PYTHON_REPORT")

    @property
    def is_in_test(self) -> bool:
        """No listing is excused there, since only a strict one counts for a single test."""
        return self.process is not None and self.process.is_in_test

    def claim(self) -> bool:
        """Whether the caller is this process's first runner. Any other is a test's own business."""
        if self._is_claimed or os.getpid() != self._pid:
            if self.process is not None:
                self.process.meet_other_runner()
            return False
        self._is_claimed = True
        self.hide_variables()
        return True

    def hide_variables(self) -> None:
        if not self._is_hidden:
            self._is_hidden = True
            for name in self.variables:
                os.environ.pop(name, None)
            self._restore_path(os.environ)

    def worker_variables(self) -> "dict[str, str]":
        """What brings the helper into a worker that the runner starts."""
        own = os.environ.get("PYTHONPATH")
        variables = {name: text for name, text in self.variables.items() if name != "CLICK_PYTHON_HAD_PATH"}
        variables.update(CLICK_PYTHON_WORKER="1", PYTHONPATH=os.pathsep.join(filter(None, (FOLDER, own))))
        return variables if own is None else {**variables, "CLICK_PYTHON_HAD_PATH": "1"}

    def _restore_path(self, environment: "Any") -> None:
        paths = environment.get("PYTHONPATH", "").split(os.pathsep)
        others = [path for path in paths if path != FOLDER]
        if others != paths:
            environment["PYTHONPATH"] = os.pathsep.join(others)
            if "CLICK_PYTHON_HAD_PATH" not in self.variables and not others:
                del environment["PYTHONPATH"]

    def report(self, *facts: str) -> None:
        """Tells Click, with or without an observer, what `RunnerReport` holds of a whole run."""
        if not self._report:
            return
        try:
            with open(self._report, "a", encoding="utf-8", errors="surrogateescape") as file:
                file.write("".join(f"{fact}\0" for fact in facts))
        except OSError:
            # Click trusts no part of a report that it cannot have whole.
            if os.path.exists(self._report):
                os.remove(self._report)
            self._report = None
