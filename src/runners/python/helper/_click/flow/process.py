"""What lasts for as long as a runner's process: its tracker, its facts, and the record at its end."""

import os
import sys

from ..tracking import Tracker, places, real
from . import readers, system
from .facts import Facts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..launch import Launch
    from .plan import Plan

__builtins__ = real.BUILTINS

# These read the command line to do what the drivers know of.
_PARSERS = ("unittest", "runpy", "warnings", "django", "xdist", "execnet", "coverage")
_LAUNCHERS = ("pytest", "py.test", "django-admin")


class Process:
    def __init__(self, launch: "Launch", script: str) -> None:
        self.launch = launch
        self.tracker = Tracker("CLICK_PYTHON_FUNCTIONS" in launch.variables)
        self.facts = Facts(self.tracker)
        self.plan: Plan | None = None
        self.pid = system.pid()
        self.is_in_test = False
        self.at_exit: list[Callable[[], None]] = []
        # While this is set, the runner is only being told of results.
        self.is_reporting = False
        # Why none of this process's results may be reused.
        self.never: str | None = None
        # What an installer wrote only calls the runner.
        self._launcher = os.path.abspath(script) if os.path.basename(script) in _LAUNCHERS else None
        if script and self._launcher is None:
            # No loader announces the script.
            with self.tracker.importing(os.path.abspath(script)):
                pass
        readers.follow_command_line(self)
        readers.follow_distributions(self)
        # The first to be registered is the last to run.
        # Before Python 3.10 each copy of the module has its own list, and only the newest is run.
        at_exit = (real.built_in if sys.version_info >= (3, 10) else __import__)("atexit").register
        at_exit(self._let_go)
        at_exit(self.end)

    def depend(self, fact: str) -> None:
        """Has whatever is running depend on a fact."""
        if system.pid() == self.pid:
            self.tracker.depend(fact, self.facts.text(fact) or "")

    def depend_on_path(self, start: str, path: str) -> None:
        """What the runner looks for on its own behalf, it looks for anew in every run."""
        if places.actor(real.frame_at(1)) is not None:
            self.depend(start + places.relative(path))

    def is_reader(self, frame: "Any") -> bool:
        """Whether the code in this frame could make a result depend on how the runner was called."""
        if self.is_reporting:
            return False
        if self.is_in_test:
            return places.actor(frame) is not None
        while frame is not None and frame.f_globals.get("__name__") in ("argparse", "optparse"):
            frame = frame.f_back
        if frame is None or places.package_of(frame.f_globals) in _PARSERS:
            return False
        if self._launcher is not None and frame.f_code.co_filename == self._launcher:
            return False
        return places.actor(frame) not in (None, *_PARSERS)

    def meet_other_runner(self) -> None:
        if self.plan is not None and not self.is_in_test:
            self.never = "the process went on to a second run, which sees what the first one left"

    def _let_go(self) -> None:
        self.facts.tellers.clear()
        while self.at_exit:
            self.at_exit.pop()()
        self.tracker.end()

    def end(self) -> None:
        if self.plan is not None and system.pid() == self.pid:
            plan, self.plan = self.plan, None
            try:  # noqa: SIM105
                plan.record()
            except Exception:
                # With no record nothing of this run is reused.
                pass
