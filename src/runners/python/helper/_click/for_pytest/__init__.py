"""The driver for pytest."""

import sys

from . import discovery, workers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..launch import Launch


def install(launch: "Launch", config_module: "Any") -> None:
    get_config = config_module.get_config

    def get_watched_config(*args: "Any", **keywords: "Any") -> "Any":
        __tracebackhide__ = True
        config = get_config(*args, **keywords)
        if launch.claim():
            discovery.excuse_folders(launch)
            _watch_start(launch, config)
            if launch.process is not None:
                launch.load("_click.for_pytest.driver").Driver(launch.process, config)
                launch.load("_click.for_pytest.loading").follow(launch.process.tracker)
        return config

    config_module.get_config = get_watched_config
    discovery.excuse_conftests(config_module)


def _watch_start(launch: "Launch", config: "Any") -> None:
    hook = config.pluginmanager.hook.pytest_sessionstart
    call = hook._hookexec

    def start_session(*args: "Any") -> object:
        __tracebackhide__ = True
        # These pick tests by the last run's results, wherever they were set.
        launch.report(*(f"--{name}" for name in ("lf", "stepwise") if config.getoption(name, False)))
        if launch.process is not None and "xdist.workermanage" in sys.modules:
            workers.equip(launch, sys.modules["xdist.workermanage"])
        if launch.process is not None and hasattr(config, "workerinput"):
            workers.describe_machine(launch.process.tracker)
        return call(*args)

    hook._hookexec = start_session
