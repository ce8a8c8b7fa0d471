"""The system's functions, taken before a test can mock them."""

import os
import sys

from ..launch import FOLDER
from ..tracking import real

__builtins__ = real.BUILTINS

close, remove, status_of = os.close, os.remove, os.fstat
read, dup2, pipe, seek, truncate = os.read, os.dup2, os.pipe, os.lseek, os.ftruncate
pid, kill, wait_for, end = os.getpid, os.kill, os.waitpid, os._exit
list_folder = os.listdir
clock, now = real.clock, real.built_in("time").time
signals = real.built_in("_signal")
_open, _write, _read_at = os.open, os.write, vars(os).get("pread")
_BINARY, _TEMPORARY = (vars(os).get(flag, 0) for flag in ("O_BINARY", "O_TEMPORARY"))
_FIRST_OWN_DESCRIPTOR = 200
_numbers = real.built_in("itertools").count()


def open_file(path: str, flags: int, mode: int = 0o777) -> int:
    return _open(path, flags | _BINARY, mode)


def read_at(descriptor: int, length: int, offset: int) -> bytes:
    if _read_at is not None:
        part: bytes = _read_at(descriptor, length, offset)
        return part
    seek(descriptor, offset, os.SEEK_SET)
    return read(descriptor, length)


def write_all(descriptor: int, data: bytes) -> None:
    view = memoryview(data)
    while view:
        view = view[_write(descriptor, view) :]


def read_from(descriptor: int, offset: int = 0) -> bytes:
    parts = []
    while part := read_at(descriptor, 1 << 20, offset):
        parts.append(part)
        offset += len(part)
    return b"".join(parts)


def read_file(path: str) -> bytes:
    descriptor = open_file(path, os.O_RDONLY)
    try:
        return read_from(descriptor)
    finally:
        close(descriptor)


def copy_aside(descriptor: int) -> int:
    """A copy with a high number, so that the tests' own files get the numbers that they do bare."""
    number = _FIRST_OWN_DESCRIPTOR
    while True:
        try:
            status_of(number)
        except OSError:
            return dup2(descriptor, number, inheritable=False)
        number += 1


def move_aside(descriptor: int) -> int:
    try:
        return copy_aside(descriptor)
    finally:
        close(descriptor)


def nameless_file() -> int:
    path = f"{FOLDER}/scratch-{pid()}-{next(_numbers)}"
    descriptor = open_file(path, os.O_RDWR | os.O_CREAT | os.O_EXCL | _TEMPORARY, 0o600)
    if not _TEMPORARY:
        remove(path)
    return move_aside(descriptor)


def flush_streams() -> None:
    for stream in (sys.__stdout__, sys.__stderr__):
        try:
            if stream is not None:
                stream.flush()
        except (OSError, ValueError):
            pass
