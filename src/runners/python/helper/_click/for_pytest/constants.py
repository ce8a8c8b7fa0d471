"""Hypothesis reads every source for constants to try. That counts for its tests, and for no others."""

from .. import marks
from ..tracking import real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..flow.process import Process

__builtins__ = real.BUILTINS


def follow(process: "Process", config: "Any") -> None:
    """Its plugin reads them in this hook. pytest loads its modules itself, so their import goes unheard."""
    hook = config.pluginmanager.hook.pytest_collection_modifyitems
    call = hook._hookexec

    def modify_items(*args: "Any") -> object:
        __tracebackhide__ = True
        hook._hookexec = call
        providers = real.modules.get("hypothesis.internal.conjecture.providers")
        if hasattr(providers, "_get_local_constants"):
            _follow_gathering(process, providers)
        try:
            return call(*args)
        except BaseException as error:
            marks.leave_traceback(error)
            raise

    hook._hookexec = modify_items


def _follow_gathering(process: "Process", providers: "Any") -> None:
    gather = providers._get_local_constants

    def gather_constants() -> object:
        if process.is_in_test:
            # Each example asks again, although only the first call reads.
            process.tracker.depend_on_every_source()
            return gather()
        with process.tracker.aside():
            return gather()

    providers._get_local_constants = gather_constants
