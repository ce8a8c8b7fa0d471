"""Forks pytest for each step, once it has loaded its plugins and the first conftest files.

Click writes a step to the pipe `steps` as a line of hex: its number, then its variables, each after
a NUL. The step's output goes to `NUMBER.out` and `NUMBER.err`. The pipe `news` carries `ready`,
`collected NUMBER`, `shared NUMBER MILLISECONDS` and `ended NUMBER STATUS`.
"""

import contextlib
import gc
import os
import select
import signal
import sys
import tempfile
import time
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from . import functions, marks
from .tasks import Task

# Tests mock the clock.
_clock = time.monotonic
_news = -1
_number = ""


def serve(config: Any, folder: str) -> Task:
    """Returns in each child, with its task. The parent exits when Click closes the pipe."""
    global _news, _number
    capture = getattr(config.pluginmanager.get_plugin("capturemanager"), "_global_capturing", None)
    captures = [one for one in (capture.in_, capture.out, capture.err) if one] if capture else []
    if not _is_safe(captures):
        os._exit(0)
    _news = os.open(os.path.join(folder, "news"), os.O_WRONLY)
    steps = os.open(os.path.join(folder, "steps"), os.O_RDONLY)
    # Python reseeds `random` in a child, which would undo a seed that a conftest file has set.
    random = sys.modules["random"]
    seeded = random.getstate()
    sys.stdout.flush()
    sys.stderr.flush()
    gc.freeze()
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    old_handler = signal.signal(signal.SIGCHLD, lambda *_: None)
    old_wakeup = signal.set_wakeup_fd(wake)
    _tell("ready")
    children: dict[int, str] = {}
    for _number, *variables in _steps(steps, woken, children):
        pid = functions.fork_for_group()
        if pid:
            children[pid] = _number
            continue
        marks.send("fork", _number)
        signal.set_wakeup_fd(old_wakeup)
        signal.signal(signal.SIGCHLD, old_handler)
        for descriptor in (steps, woken, wake):
            os.close(descriptor)
        random.setstate(seeded)
        _redirect(captures, os.path.join(folder, _number))
        return Task(dict(variable.split("=", 1) for variable in variables))
    os._exit(0)


def _steps(steps: int, woken: int, children: dict[int, str]) -> Iterator[list[str]]:
    """Yields each step's fields, and meanwhile reports the children that end."""
    waiting = b""
    while True:
        ready = select.select([steps, woken], [], [])[0]
        if woken in ready:
            os.read(woken, 1 << 10)
            while children and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                _tell(f"ended {children.pop(ended[0])} {os.waitstatus_to_exitcode(ended[1])}")
        if steps in ready:
            more = os.read(steps, 1 << 16)
            if not more:
                return
            *lines, waiting = (waiting + more).split(b"\n")
            for line in lines:
                yield os.fsdecode(bytes.fromhex(line.decode())).split("\0")


def _is_safe(captures: list[Any]) -> bool:
    """A child would lose a thread, and would share an open file's or a socket's position."""
    if not all(hasattr(one, "targetfd_save") for one in captures):
        return False
    known = {0, 1, 2} | {fd for one in captures for fd in (one.targetfd_save, one.tmpfile.fileno())}
    links = {int(name): f"/proc/self/fd/{name}" for name in os.listdir("/proc/self/fd")}
    opened = [fd for fd, link in links.items() if os.path.lexists(link) and os.readlink(link) != os.devnull]
    strange = [fd for fd in opened if fd not in known and not os.get_inheritable(fd)]
    return len(os.listdir("/proc/self/task")) == 1 and not strange and not _has_children()


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _redirect(captures: list[Any], stem: str) -> None:
    """Gives the child its own output, and its own files for pytest to capture into."""
    for target, ending in ((1, ".out"), (2, ".err")):
        output = os.open(stem + ending, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        os.dup2(output, target)
        for one in captures:
            if one.targetfd == target:
                os.dup2(output, one.targetfd_save, inheritable=False)
                with tempfile.TemporaryFile() as fresh:
                    os.dup2(fresh.fileno(), one.tmpfile.fileno(), inheritable=False)
        os.close(output)


def _tell(news: str) -> None:
    os.write(_news, f"{news}\n".encode())


class Timing:
    """Tells Click what this child spent on things that one process would have done only once."""

    def pytest_collection_finish(self) -> None:
        _tell(f"collected {_number}")

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, None, None]:
        start = _clock()
        yield
        if fixturedef.scope in ("session", "package"):
            # A test may have closed the pipe.
            with contextlib.suppress(OSError):
                _tell(f"shared {_number} {int((_clock() - start) * 1000)}")


@contextlib.contextmanager
def turn() -> Iterator[None]:
    """Held by one group at a time, where there is `flock`."""
    with open(__file__, "rb") as lock:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        yield
