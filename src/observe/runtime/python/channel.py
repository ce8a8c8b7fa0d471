"""Appends records to Click's log, and waits for Click to have handled them. `log.rs` has the format."""

import _thread
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def built_in(name: str) -> "Any":
    """A module of the interpreter's own, without its looking imported."""
    was_loaded, module = name in sys.modules, __import__(name)
    if not was_loaded:
        del sys.modules[name]
    return module


IS_WINDOWS = os.name == "nt"
FOLDER = os.path.dirname(os.path.dirname(__file__))
# Nothing in Click's own folders is an input.
OWN = ".click-run-"
_LOG, _HEARD, _BELL = (os.path.join(FOLDER, name) for name in ("log", "heard", "bell"))
# Out of the way of the numbers that the run's own files get.
_FIRST_DESCRIPTOR = 180
_PATIENCE_SECONDS = 120
_SWITCHES = ("segment\n", "work\n", "copy\n")
_WITH_PATHS = ("seek\n", "scratch\n", "ask\n")

# These are taken before a test can mock them, and before the probe stands in for them.
stat, status_of, working_folder, process_id = os.stat, os.fstat, os.getcwd, os.getpid
_open, _read, _write, _close, _remove, _dup2 = os.open, os.read, os.write, os.close, os.remove, os.dup2
_sleep, _now, _thread_id = built_in("time").sleep, built_in("time").time_ns, _thread.get_ident
CODEC = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()


def _open_log() -> int:
    if not IS_WINDOWS:
        return _move_aside(_open(_LOG, os.O_WRONLY | os.O_APPEND))
    # The C library only seeks to the end before it writes, which another process can get between.
    append_data, read_attributes, share_all, open_existing = 4, 0x80, 7, 3
    calls, library = map(built_in, ("_winapi", "msvcrt"))
    handle = calls.CreateFile(_LOG, append_data | read_attributes, share_all, 0, open_existing, 0, 0)
    return int(library.open_osfhandle(handle, vars(os)["O_NOINHERIT"]))


def _open_bell() -> int:
    """As a reader too, so that a ring raises no signal once Click has gone."""
    return _move_aside(_open(_BELL, os.O_RDWR | os.O_NONBLOCK))


class _OwnFile:
    """The run may close any descriptor, and open a file of its own under that number."""

    def __init__(self, open_anew: "Callable[[], int]") -> None:
        self._open_anew = open_anew
        self._renew()

    def _renew(self) -> None:
        self._number = self._open_anew()
        status = status_of(self._number)
        self._inode, self._device = status.st_ino, status.st_dev

    def descriptor(self) -> int:
        try:
            status = status_of(self._number)
            if status.st_ino == self._inode and status.st_dev == self._device:
                return self._number
        except OSError:
            pass
        self._renew()
        return self._number


class Channel:
    def __init__(self) -> None:
        self._log = _OwnFile(_open_log)
        self._bell = _OwnFile(_open_bell) if exists(_BELL) else None
        self._first_thread = _thread_id()
        self._tokens = iter(range(_now(), 1 << 62))
        self._folder = ""
        self.is_open = True
        # Click is to look at the disk and the processes just as the present test ends.
        self._must_settle = False
        self.before_switch: Callable[[], None] = lambda: None

    def forked(self) -> None:
        self._first_thread, self._folder = _thread_id(), ""

    def token(self) -> str:
        return f"{process_id()}-{next(self._tokens)}"

    def tell(self, *fields: str) -> None:
        thread = _thread_id()
        text = "\0 ".join((f"{process_id()}", f"{0 if thread == self._first_thread else thread}", *fields))
        try:
            record = f"{text}\0\n".encode(*CODEC)
        except UnicodeError:
            # The call itself fails on such a name, as it does on one with a NUL.
            return
        try:
            is_wanted = self.is_open and record.count(0) == len(fields) + 2
            if is_wanted and _write(self._log.descriptor(), record) != len(record):
                self.give_up()
        except OSError as error:
            if error.errno is None:
                # A signal's handler has raised it.
                raise
            self.give_up()

    def give_up(self) -> None:
        self.is_open = False
        # A process that has become another user can only write to what it has open.
        for say_so in (lambda: _write(self._log.descriptor(), b"lost\0\n"), lambda: _remove(_HEARD)):
            try:  # noqa: SIM105
                say_so()
            except OSError:
                pass

    def wait(self) -> bool:
        """Returns whether Click has handled all that was told."""
        self.tell("wait")
        try:
            told = status_of(self._log.descriptor()).st_size
            self._ring()
            for pause in _pauses(_PATIENCE_SECONDS) if self.is_open else ():
                if stat(_HEARD).st_size >= told:
                    return True
                _sleep(pause)
        except OSError as error:
            if error.errno is None:
                raise
        self.give_up()
        return False

    def _ring(self) -> None:
        try:
            if self._bell:
                _write(self._bell.descriptor(), b"!")
        except BlockingIOError:
            # It is full of rings.
            pass

    def act(self, *fields: str) -> bool:
        """Tells of something that must not happen before Click has looked."""
        self._must_settle = True
        self.tell(*fields)
        return self.wait()

    def reply(self, token: str) -> "list[str]":
        descriptor = _open(f"{FOLDER}/reply-{token}", os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            return _read(descriptor, status_of(descriptor).st_size).decode(*CODEC).split("\0")
        finally:
            _close(descriptor)

    def mark(self, text: str) -> bool:
        """Passes on a helper's marker."""
        if text.startswith(_WITH_PATHS):
            self._tell_folder()
        if text.startswith("ask\n"):
            return self._ask(text)
        is_switch = text.startswith(_SWITCHES)
        if is_switch:
            self.before_switch()
        if is_switch and self._must_settle:
            self._must_settle = False
            self.tell("settle")
            self.tell("mark", text)
            return self.wait()
        self.tell("mark", text)
        return self.is_open

    def _tell_folder(self) -> None:
        try:
            folder = working_folder()
        except OSError:
            folder = ""
        if folder != self._folder:
            self._folder = folder
            self.tell("folder", folder)

    def _ask(self, text: str) -> bool:
        token = self.token()
        reply = f"{FOLDER}/reply-{token}"
        self.tell("ask", token, text)
        while self.wait() and exists(reply):
            for pause in _pauses(1):
                if exists(f"{reply}.answered"):
                    return True
                _sleep(pause)
        return False


def _pauses(seconds: float) -> "Any":
    waited = 0.0
    while waited < seconds:
        pause = min(max(waited / 8, 0.00002), 0.002)
        waited += pause
        yield pause


def exists(path: str) -> bool:
    try:
        stat(path)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return False
    return True


def _move_aside(descriptor: int) -> int:
    number = _FIRST_DESCRIPTOR
    while True:
        try:
            status_of(number)
        except OSError:
            break
        number += 1
    try:
        _dup2(descriptor, number, inheritable=False)
    except OSError:
        # The limit on open files is lower.
        return descriptor
    _close(descriptor)
    return number


channel = Channel()
tell, act = channel.tell, channel.act
