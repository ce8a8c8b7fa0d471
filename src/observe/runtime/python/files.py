"""Tells of the calls that take a path."""

import os
import sys

from . import stand_ins
from .channel import CODEC, IS_WINDOWS, OWN, act, channel, stat, status_of, tell, working_folder
from .stand_ins import before, replace, replace_method, safely

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Function = Callable[..., Any]

system: "Any" = sys.modules[os.name]
_MARKER = b"/dev/null/click\n"
_FLAGS = [
    (getattr(os, f"O_{name}", 0), letter)
    for name, letter in {"CREAT": "c", "EXCL": "x", "TRUNC": "t", "DIRECTORY": "d", "NOFOLLOW": "n"}.items()
]
_READ_ONLY, _WRITE_ONLY, _WAYS = os.O_RDONLY, os.O_WRONLY, os.O_WRONLY | os.O_RDWR
_NAMELESS, _TEMPORARY = getattr(os, "O_TMPFILE", -1), getattr(os, "O_TEMPORARY", 0)
_BYTECODE = f"{os.sep}__pycache__{os.sep}"
_DEVICES = ("/dev/null", "/dev/tty", "/dev/pts/")
_path_text, _link_stat, _is_link = os.fspath, os.lstat, os.DirEntry.is_symlink
# The folders that were opened as descriptors, by their device and inode.
_folders: "dict[tuple[int, int], str]" = {}


def absolute(path: "Any", folder: "int | None" = None) -> "str | None":
    """`None` for a descriptor, for what is no path, and for Click's own files."""
    if type(path) is not str:
        if not hasattr(type(path), "__fspath__") and not isinstance(path, (str, bytes)):
            return None
        path = _path_text(path)
        path = bytes.decode(path, *CODEC) if isinstance(path, bytes) else str.__str__(path)
    if not path or "\0" in path:
        return None
    if IS_WINDOWS:
        path = _on_windows(path)
    elif path[0] != "/":
        start = _folder_of(folder) if type(folder) is int and folder >= 0 else _working_folder()
        path = start and f"{start}/{path}"
    return path if path and OWN not in path else None


def _on_windows(path: str) -> "str | None":
    full: str = system._getfullpathname(path)
    if full.lower().startswith(("\\\\.\\pipe\\", "\\\\?\\pipe\\")):
        tell("connect-name", "-1", full[4:].lower())
        return None
    return None if full.startswith("\\\\.\\") else full


def _working_folder() -> "str | None":
    try:
        return working_folder()
    except OSError:
        return None


def _folder_of(descriptor: int) -> "str | None":
    try:
        status = status_of(descriptor)
        path = _folders.get((status.st_dev, status.st_ino))
        if path is not None and stat(path).st_ino == status.st_ino:
            return path if OWN not in path else None
    except OSError:
        pass
    tell("gap", "it used a folder by a descriptor that Click does not know")
    return None


def look(verb: str, path: object, folder: "int | None" = None) -> None:
    full = absolute(path, folder)
    if full is not None:
        tell(verb, full)


def change(verb: str, path: object, folder: "int | None" = None, *more: str) -> None:
    full = absolute(path, folder)
    if full is not None and not (_BYTECODE in full and ".pyc" in full):
        (tell if full.startswith(_DEVICES) else act)(verb, full, *more)


def _change_two(verb: str, source: object, target: object, folders: "tuple[int, int]" = (-1, -1)) -> None:
    full = absolute(source, folders[0])
    if full is None or (_BYTECODE in full and ".pyc" in full):
        change("open", target, folders[1], "wct", "0")
    elif (other := absolute(target, folders[1])) is not None:
        act(verb, full, other)


def opening(path: object, flags: int, permissions: int = 0o666, folder: "int | None" = None) -> None:
    if flags & _NAMELESS == _NAMELESS:
        return look("kind", path, folder)
    way = flags & _WAYS
    how = "r" if way == _READ_ONLY else "w" if way == _WRITE_ONLY else "rw"
    how += "".join([letter for flag, letter in _FLAGS if flags & flag])
    if how.strip("rdn"):
        change("open", path, folder, how, f"{permissions}")
    elif (full := absolute(path, folder)) is not None:
        tell("open", full, how, "0")
    if flags & _TEMPORARY:
        change("remove", path)


def _opened(path: object, mode: "str | None", flags: int) -> None:
    """With no mode it comes from `os.open`, and with no flags from the C library's `fopen`."""
    if mode is not None:
        opening(path, flags or (_READ_ONLY if mode in ("r", "rb") else os.O_RDWR | os.O_CREAT))


def _open(real: "Function") -> "Function":
    def note(path: object, flags: int, mode: int = 0o777, *, dir_fd: "int | None" = None) -> "str | None":
        opening(path, flags, mode, dir_fd)
        return None if flags & _WAYS or IS_WINDOWS else absolute(path, dir_fd)

    def call(*args: object, **keywords: object) -> int:
        path = safely(note, *args, **keywords)
        descriptor: int = real(*args, **keywords)
        if path is not None and (status := status_of(descriptor)).st_mode & 0o170000 == 0o040000:
            _folders[status.st_dev, status.st_ino] = path
        return descriptor

    return call


def _list(path: object) -> None:
    look("list", *((".", path) if type(path) is int else ("." if path is None else path, None)))


def _stat(path: object, *, dir_fd: "int | None" = None, follow_symlinks: bool = True) -> None:
    look("stat" if follow_symlinks else "lstat", path, dir_fd)


def _access(real: "Function") -> "Function":
    def note(path: object, mode: int, *, dir_fd: "int | None" = None, **_ways: object) -> None:
        look("access" if mode else "exists", path, dir_fd)

    def call(*args: "Any", **keywords: object) -> object:
        if args and type(args[0]) is bytes and args[0].startswith(_MARKER):
            return channel.mark(args[0][len(_MARKER) :].decode(*CODEC))
        safely(note, *args, **keywords)
        return real(*args, **keywords)

    return call


def _entry(verb: str, entry: "os.DirEntry[Any]") -> None:
    if entry.path != entry.name:
        return look(verb, entry.path)
    # Its folder was listed by a descriptor, of which the entry tells nothing.
    for folder in reversed(list(_folders.values())):
        try:
            if _link_stat(f"{folder}/{entry.name}").st_ino == entry.inode():
                return look(verb, f"{folder}/{entry.name}")
        except OSError:
            pass
    tell("gap", "it used an entry of a folder that Click does not know")


def _entry_stat(entry: "os.DirEntry[Any]", *, follow_symlinks: bool = True) -> None:
    _entry("stat" if follow_symlinks else "lstat", entry)


def _entry_kind(entry: "os.DirEntry[Any]", *, follow_symlinks: bool = True) -> None:
    if follow_symlinks and _is_link(entry):
        _entry("kind", entry)


def _first(verb: str, note: "Function" = look) -> "Function":
    """For a function whose first argument is a path, under whatever name."""

    def first(*args: object, dir_fd: "int | None" = None, **keywords: object) -> None:
        note(verb, args[0] if args else keywords.get("path", keywords.get("s")), dir_fd)

    return first


def reads_arguments(*args: object, **keywords: object) -> None:
    for path in (*args, *keywords.values()):
        look("read", path)


def _patch_ssl(module: "Any") -> None:
    def certificates(_: object, cafile: object = None, capath: object = None, cadata: object = None) -> None:
        look("read", cafile)
        if capath is not None and not f"{capath}".startswith(("/etc/", "/usr/")):
            tell("blind", "OpenSSL reads a folder of certificates")

    def chain(_: object, certfile: object, keyfile: object = None, password: object = None) -> None:
        reads_arguments(certfile, keyfile)

    def defaults(_: object) -> None:
        name, usual = module.get_default_verify_paths()[:2]
        look("read", vars(os.environ)["_data"].get(name if IS_WINDOWS else name.encode(), usual))

    replace_method(module._SSLContext, "load_verify_locations", before(certificates))
    replace_method(module._SSLContext, "load_cert_chain", before(chain))
    replace_method(module._SSLContext, "set_default_verify_paths", before(defaults))


def _patch_readline(module: object) -> None:
    for name in ("read_init_file", "read_history_file"):
        replace(module, name, before(reads_arguments))


def patch_winapi(module: object) -> None:
    def copy(source: object, target: object, *_rest: object) -> None:
        look("read", source)
        change("open", target, None, "wct", "0")

    def serve(name: str, *_rest: object) -> None:
        tell("bind-name", name[4:].lower())

    replace(module, "CopyFile2", before(copy))
    replace(module, "CreateNamedPipe", before(serve))


def _create_file(path: str, access: int, _sharing: int, creation: int, _flags: int) -> None:
    generic_write, open_existing = 0x40000000, 3
    is_plain = not access & generic_write and creation == open_existing
    opening(path, _READ_ONLY if is_plain else os.O_RDWR | os.O_CREAT)


def _database(name: "Any") -> None:
    tell("database")
    text = name if type(name) is str else absolute(name) or ""
    if text.startswith("file:"):
        text, _, options = text[len("file:") :].partition("?")
        text = "" if "mode=memory" in options else text.replace("///", "" if IS_WINDOWS else "/", 1)
        if "%" in text or text.startswith("//"):
            return tell("blind", "it opened a database by an address that Click cannot follow")
    if text not in ("", ":memory:"):
        for ending in ("", "-journal", "-wal", "-shm"):
            change("open", text + ending, None, "rwc", "0")


HANDLERS: "dict[str, Function]" = {
    "open": _opened,
    "os.listdir": _list,
    "os.scandir": _list,
    "os.chdir": lambda path: look("access", path),
    "os.mkdir": lambda path, mode, folder: change("make", path, folder, f"{mode}"),
    "os.symlink": lambda _, path, folder: change("make", path, folder, "511"),
    "os.remove": lambda path, folder: change("remove", path, folder),
    "os.rmdir": lambda path, folder: change("remove", path, folder),
    "os.rename": lambda source, target, *folders: _change_two("rename", source, target, folders),
    "os.link": lambda source, target, *folders: _change_two("link", source, target, folders),
    "os.chmod": lambda path, _, folder: change("alter", path, folder),
    "os.chown": lambda path, _user, _group, folder: change("alter", path, folder),
    "os.utime": lambda path, _times, _exact, folder: change("retime", path, folder),
    **dict.fromkeys(
        ("os.truncate", "os.chflags", "os.setxattr", "os.removexattr"), lambda path, *_: change("alter", path)
    ),
    **dict.fromkeys(("os.getxattr", "os.listxattr"), lambda path, *_: look("attributes", path)),
    "_winapi.CreateFile": _create_file,
    "_winapi.CreateJunction": lambda _, path: change("make", path, None, "511"),
    "sqlite3.connect": _database,
}


def install() -> None:
    replace(system, "open", _open)
    replace(system, "access", _access)
    replace(system, "stat", before(_stat))
    replace(system, "lstat", before(_first("lstat")))
    replace(system, "readlink", before(_first("readlink")))
    for name in ("statvfs", "pathconf", "_getfinalpathname", "_getdiskusage", "_findfirstfile"):
        replace(system, name, before(_first("kind")))
    for name in ("exists", "isdir", "isfile"):
        replace(system, f"_path_{name}", before(_first("kind")))
    for name in ("lexists", "islink", "isjunction"):
        replace(system, f"_path_{name}", before(_first("readlink")))
    for name in ("mkfifo", "mknod"):
        replace(system, name, before(_first("make", lambda *args: change(*args, "438"))))
    replace(system, "chroot", before(lambda *_, **__: tell("blind", "it called chroot")))
    replace_method(os.DirEntry, "stat", before(_entry_stat))
    for name in ("is_dir", "is_file"):
        replace_method(os.DirEntry, name, before(_entry_kind))
    stand_ins.on_import("_ssl", _patch_ssl)
    stand_ins.on_import("readline", _patch_readline)
