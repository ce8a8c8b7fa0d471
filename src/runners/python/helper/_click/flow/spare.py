"""A copy of the runner as it was before any test ran, which sleeps until it is needed."""

import os
import sys

from .. import marks
from ..tracking import real
from . import codec, forking, system

__builtins__ = real.BUILTINS

# It stands in for the first process: it passes signals on, and ends as the spare does. What the
# terminal sends has no sender, and reaches the spare by itself.
_WAITER = """
import _signal, posix, sys
spare, orders = int(sys.argv[1]), int(sys.argv[2])
posix.close(orders)
wanted = _signal.valid_signals() - {_signal.SIGTSTP, _signal.SIGTTIN, _signal.SIGTTOU}
_signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
_signal.pthread_sigmask(_signal.SIG_SETMASK, wanted)
while True:
    ended, status = posix.waitpid(spare, posix.WNOHANG)
    if ended:
        break
    heard = _signal.sigwaitinfo(wanted)
    if heard.si_signo != _signal.SIGCHLD and heard.si_pid not in (0, spare):
        posix.kill(spare, heard.si_signo)
if posix.WIFSIGNALED(status):
    if posix.WTERMSIG(status) != _signal.SIGKILL:
        _signal.signal(posix.WTERMSIG(status), _signal.SIG_DFL)
    posix.kill(posix.getpid(), posix.WTERMSIG(status))
    _signal.pthread_sigmask(_signal.SIG_SETMASK, ())
posix._exit(posix.WEXITSTATUS(status))
"""
_execute, _set_inheritable, _interpreter = os.execve, os.set_inheritable, sys.executable


class Spare:
    def __init__(self, copy: forking.Copy, orders: int) -> None:
        self._copy = copy
        self._orders = orders
        self.is_this_process = copy.pid == 0

    def sleep(self) -> "list[int] | None":
        """Returns the held tests that it is to run too, or `None` if the first process has died."""
        order = b""
        while part := system.read(self._orders, 1 << 16):
            order += part
        system.close(self._orders)
        if not order:
            # The pipe also ends when a test closes it.
            if not self._copy.is_orphan():
                system.end(0)
            return None
        self._copy.wake()
        wanted: list[int] = codec.decode(order)
        return wanted

    def take_over(self, wanted: "list[int]") -> None:
        """Returns only if the spare is gone."""
        mask = system.signals.pthread_sigmask(system.signals.SIG_BLOCK, system.signals.valid_signals())
        try:
            system.write_all(self._orders, codec.encode(wanted))
            _set_inheritable(self._orders, True)
            # A new program lets go of the attempt's threads, ports, locks and memory.
            arguments = [_interpreter, "-ISBc", _WAITER, f"{self._copy.pid}", f"{self._orders}"]
            _execute(_interpreter, arguments, self._copy.environment)
        except OSError:
            system.signals.pthread_sigmask(system.signals.SIG_SETMASK, mask)

    def dismiss(self) -> None:
        self._copy.kill()
        try:  # noqa: SIM105
            system.close(self._orders)
        except OSError:
            pass


class NewRun:
    """Stands in for a spare on a system that can make none: Click starts the command again."""

    is_this_process = False

    def sleep(self) -> None:
        pass

    def take_over(self, _wanted: "list[int]") -> None:
        if marks.send("disturbed", "whole", "a test may need one that was left out"):
            system.end(1)

    def dismiss(self) -> None:
        pass


def fork() -> "Spare | NewRun":
    """Raises `OSError` where this process cannot be truly copied."""
    if not forking.IS_POSSIBLE:
        return NewRun()
    forking.check()
    reading, writing = map(system.move_aside, system.pipe())
    try:
        copy = forking.Copy()
    except OSError:
        system.close(reading)
        system.close(writing)
        raise
    system.close(reading if copy.pid else writing)
    return Spare(copy, writing if copy.pid else reading)
