"""Copies the runner's process, where the copy can do all that the original could."""

import os
import sys

from ..launch import FOLDER
from ..tracking import real
from . import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

_signals, _parent = system.signals, os.getppid
_fork: "Any" = vars(os).get("fork")
# Only Linux shows whether a process has a thread or a file that a copy would lose.
IS_POSSIBLE = _fork is not None and os.path.isdir("/proc/self/fdinfo")
_sleep = real.built_in("time").sleep
_SECONDS_TO_DIE = 0.5


def _identity_of(path: str) -> "tuple[int, int] | None":
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino


# Every process writes to these, under the runtime observer.
_SHARED = [_identity_of(f"{FOLDER}/probe/{name}") for name in ("log", "bell")]


def check() -> None:
    """Raises `OSError` if a copy would lose a thread or a child, or share a connection or a file."""
    if real.count_threads() or any(_signals.getitimer(_signals.ITIMER_REAL)):
        raise OSError("a thread or a timer is running")
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        pass
    else:
        raise OSError("a child is running")
    descriptors = _descriptors()
    inherited = {status.st_ino for number, status in descriptors.items() if os.get_inheritable(number)}
    for number, status in descriptors.items():
        is_device, is_file = (status.st_mode & 0o170000 == kind for kind in (0o020000, 0o100000))
        if status.st_ino in inherited or is_device or (is_file and not status.st_nlink):
            continue
        flags = int(system.read_file(f"/proc/self/fdinfo/{number}").split()[3], 8)
        if not is_file or (flags & os.O_ACCMODE != os.O_RDONLY and not flags & os.O_APPEND):
            raise OSError("a connection or a file is open")


def _descriptors() -> "dict[int, os.stat_result]":
    found = {}
    for number in map(int, system.list_folder("/proc/self/fd")):
        try:  # noqa: SIM105
            found[number] = system.status_of(number)
        except OSError:
            # It was the listing's own.
            pass
    return {number: it for number, it in found.items() if (it.st_dev, it.st_ino) not in _SHARED}


class Copy:
    """`pid` is 0 in the copy, which takes no signal until it wakes."""

    def __init__(self) -> None:
        self.environment = dict(real.environment)
        self._parent = system.pid()
        self._offsets = {
            number: system.seek(number, 0, os.SEEK_CUR)
            for number, status in _descriptors().items()
            if status.st_mode & 0o170000 == 0o100000 and status.st_nlink and not os.get_inheritable(number)
        }
        # Python seeds `random` anew in a child, which would undo the project's seed.
        self._random: Any = getattr(sys.modules.get("random"), "_inst", None)
        self._seeded = self._random and self._random.getstate()
        system.flush_streams()
        self._mask = _signals.pthread_sigmask(_signals.SIG_BLOCK, _signals.valid_signals())
        try:
            self.pid = _fork_quietly()
        except (OSError, RuntimeError) as error:
            _signals.pthread_sigmask(_signals.SIG_SETMASK, self._mask)
            raise OSError(error) from None
        if self.pid:
            # A library that can stand a fork, such as OpenBLAS, has ended its threads for it.
            has_threads = len(system.list_folder("/proc/self/task")) > 1
            if has_threads:
                self.kill()
            _signals.pthread_sigmask(_signals.SIG_SETMASK, self._mask)
            if has_threads:
                raise OSError("a native thread is running")

    def wake(self) -> None:
        for number, offset in self._offsets.items():
            system.seek(number, offset, os.SEEK_SET)
        if self._random:
            self._random.setstate(self._seeded)
        # The original has dealt with those that were sent to the whole group.
        while _signals.sigtimedwait(_signals.sigpending() - self._mask, 0):
            pass
        _signals.pthread_sigmask(_signals.SIG_SETMASK, self._mask)

    def part(self, kept: int) -> None:
        """For a copy that runs beside the original: gives it capture files of its own, and wakes it."""
        if self._offsets:
            raise OSError("an open file's position is shared")
        fresh: dict[int, int] = {}
        for number, status in _descriptors().items():
            if status.st_mode & 0o170000 == 0o100000 and not status.st_nlink and number != kept:
                if status.st_ino not in fresh:
                    fresh[status.st_ino] = system.nameless_file()
                system.dup2(fresh[status.st_ino], number, inheritable=os.get_inheritable(number))
        self.wake()

    def has_lost_parent(self) -> bool:
        return _parent() != self._parent

    def is_orphan(self) -> bool:
        """A dying process closes its files a moment before it gives up its children."""
        limit = system.clock() + _SECONDS_TO_DIE
        while not self.has_lost_parent() and system.clock() < limit:
            _sleep(0.001)
        return self.has_lost_parent()

    def kill(self) -> None:
        try:
            # A test may have reaped it, and then its id is no longer this process's to use.
            if system.wait_for(self.pid, os.WNOHANG)[0] == 0:
                system.kill(self.pid, _signals.SIGKILL)
                system.wait_for(self.pid, 0)
        except OSError:
            pass


def _fork_quietly() -> int:
    warnings = sys.modules.get("warnings")
    if warnings is None or len(system.list_folder("/proc/self/task")) == 1:
        return int(_fork())
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return int(_fork())
