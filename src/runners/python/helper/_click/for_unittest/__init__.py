"""The driver for unittest, and for the runners that are built on it, such as Django's."""

from .. import marks
from . import discovery

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..launch import Launch

__unittest = True


def install(launch: "Launch", unittest: "Any") -> None:
    discovery.excuse(launch, unittest.loader)
    run = unittest.TestSuite.run

    def run_watched(suite: "Any", result: "Any", debug: bool = False) -> "Any":
        __tracebackhide__ = True
        driver = None
        if not debug and not getattr(result, "_testRunEntered", False) and launch.claim() and launch.process:
            driver = launch.load("_click.for_unittest.driver").begin(
                launch.process, suite, result, run_watched
            )
        try:
            return run(suite, result, debug) if driver is None else driver.run()
        except BaseException as error:
            marks.leave_traceback(error)
            raise

    run_watched.__name__, run_watched.__qualname__ = run.__name__, run.__qualname__
    unittest.TestSuite.run = run_watched
