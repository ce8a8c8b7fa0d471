"""Brings the helper into xdist's workers, each of which is a runner of its own."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..launch import Launch
    from ..tracking import Tracker


def equip(launch: "Launch", management: "Any") -> None:
    set_up = management.NodeManager.setup_nodes

    def setup_nodes(manager: "Any", *args: object, **keywords: object) -> object:
        __tracebackhide__ = True
        is_local = all(spec.popen and not spec.python for spec in manager.specs)
        variables = launch.worker_variables() if is_local else {}
        # Children inherit these, while `os.environ` stays as it is.
        for name, text in variables.items():
            os.putenv(name, text)
        try:
            return set_up(manager, *args, **keywords)
        finally:
            for name in variables:
                if name in os.environ:
                    os.putenv(name, os.environ[name])
                else:
                    os.unsetenv(name)

    management.NodeManager.setup_nodes = setup_nodes


def describe_machine(tracker: "Tracker") -> None:
    """xdist is about to ask for this. It starts a program the first time, which is no test's doing."""
    if "platform" in sys.modules:
        with tracker.aside():
            sys.modules["platform"].platform()
