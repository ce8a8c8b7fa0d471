"""Keeps what tests print, so that it can be printed again with their results."""

import os
import sys

from .. import marks
from ..tracking import real
from . import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__builtins__ = real.BUILTINS


class Output:
    """`is_captured` says whether the runner is capturing the descriptors just now. It is `None` for a
    runner that never does."""

    def __init__(self, is_captured: "Callable[[], bool] | None") -> None:
        self._is_captured = is_captured
        self._pid = system.pid()
        self._is_listening = False
        self._is_withheld = False
        # How many times it has heard something.
        self.count = 0
        self._heard: list[tuple[int, bytes]] = []
        self._files: dict[int, int] = {}
        self._saved: dict[int, int] = {}
        self._raw: dict[int, Any] = {}
        for number, stream in ((1, sys.__stdout__), (2, sys.__stderr__)):
            buffer = getattr(stream, "buffer", None)
            if buffer is not None:
                raw = self._raw[number] = getattr(buffer, "raw", buffer)
                raw.write = self._tee(number, raw.write)

    def end(self) -> None:
        """The streams outlast the modules, and must not keep the runner's objects alive."""
        self._is_captured = None

    def _tee(self, number: int, write: "Callable[[Any], int | None]") -> "Callable[[Any], int | None]":
        def tee(data: "Any") -> "int | None":
            is_kept = self._is_listening and not self._saved and system.pid() == self._pid
            is_kept = is_kept and not (self._is_captured is not None and self._is_captured())
            try:
                count = len(data) if is_kept and self._is_withheld else write(data)
            except BaseException as error:
                marks.leave_traceback(error)
                raise
            if is_kept and count:
                self._heard.append((number, bytes(data)[:count]))
            return count

        return tee

    @property
    def misses_children(self) -> bool:
        """Whether what a child process prints goes past."""
        return self._is_captured is None and not self._saved

    def listen(self) -> None:
        system.flush_streams()
        self._is_listening, self._pid = True, system.pid()

    def take(self) -> "list[tuple[int, str]]":
        """Stops listening, and returns what was printed to each descriptor."""
        system.flush_streams()
        self._is_listening = False
        if self._saved:
            self._empty_files()
        if not self._heard:
            return []
        heard, self._heard = self._heard, []
        self.count += 1
        return [(number, data.decode("utf-8", "surrogateescape")) for number, data in heard]

    def _empty_files(self) -> None:
        for number, file in self._files.items():
            try:
                data = system.read_from(file)
                if data:
                    self._heard.append((number, data))
                    system.truncate(file, 0)
                    system.seek(file, 0, os.SEEK_SET)
            except OSError:
                # A test may close any descriptor.
                pass

    def show(self, number: int, text: str) -> None:
        system.flush_streams()
        system.write_all(number, text.encode("utf-8", "surrogateescape"))

    def prepare(self) -> None:
        """Makes the files that withhold output. A copy that is forked later can read them."""
        if self._is_captured is None:
            for file in self._files.values():
                system.close(file)
            self._files = {number: system.nameless_file() for number in (1, 2)}

    def show_rest(self) -> None:
        """Prints what a process left in those files as it died."""
        for number, file in self._files.items():
            system.write_all(number, system.read_from(file))

    def is_diverted(self) -> bool:
        """Whether a test has closed or replaced a descriptor whose output is being withheld."""
        try:
            pairs = [
                (system.status_of(number), system.status_of(file)) for number, file in self._files.items()
            ]
        except OSError:
            return True
        return any(this.st_ino != that.st_ino for this, that in pairs)

    def withheld(self) -> "Output":
        return self

    def __enter__(self) -> None:
        system.flush_streams()
        self._is_withheld = True
        for number, file in self._files.items():
            if number in self._raw and os.isatty(number):
                self._raw[number].isatty = lambda: True
            self._saved[number] = system.copy_aside(number)
            system.dup2(file, number)

    def __exit__(self, *_error: object) -> None:
        self.take()
        self._is_withheld = False
        while self._saved:
            number, saved = self._saved.popitem()
            if number in self._raw:
                vars(self._raw[number]).pop("isatty", None)
            system.dup2(saved, number)
            system.close(saved)
