"""Markers: `access` calls that Click's observer answers, in the kernel's place or in that of `os.access`."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Tests mock `os`, so the real functions are taken now.
_access = os.access
_encode = os.fsencode
# A frozen exception refuses an assignment.
_traceback = vars(BaseException)["__traceback__"]


def send(*fields: str) -> bool:
    """Returns whether an observer heard it."""
    try:
        return _access(b"/dev/null/click\n" + _encode("\n".join(fields)), 0)
    except ValueError:
        # No file has a name with a NUL or a lone surrogate, so there is nothing to excuse.
        return False


def leave_traceback(error: BaseException) -> None:
    """Takes the caller's frame out of the traceback. From Python 3.11 a bare `raise` leaves it out."""
    traceback = _traceback.__get__(error)
    _traceback.__set__(error, traceback and traceback.tb_next)


def within(scope: "tuple[str, ...]", function: "Callable[..., Any]") -> "Callable[..., Any]":
    """`function`, with its calls inside a scope."""

    def scoped(*args: "Any", **keywords: "Any") -> "Any":
        __tracebackhide__ = True
        begun = send(*scope)
        try:
            return function(*args, **keywords)
        except BaseException as error:
            leave_traceback(error)
            raise
        finally:
            if begun:
                send("end")

    return scoped


def strictly(function: "Callable[..., Any]") -> "Callable[..., Any]":
    """For the project's own code, where a runner calls it during discovery."""
    return within(("strict",), function)
