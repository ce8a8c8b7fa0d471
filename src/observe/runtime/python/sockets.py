"""Tells of the addresses that this process binds, contacts and looks up."""

from . import files, stand_ins
from .channel import CODEC, IS_WINDOWS, act, channel, status_of, tell
from .stand_ins import before, replace, replace_method, safely

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Function = Callable[..., Any]

# The inode of each socket that has been connected, by its descriptor.
_connections: "dict[int, int]" = {}
_constants: "dict[str, Any]" = {}


def _text(value: object) -> str:
    return bytes(value).decode(*CODEC) if isinstance(value, (bytes, bytearray)) else f"{value}"


def _is_internet(socket: "Any") -> bool:
    return socket.family in (_constants["AF_INET"], _constants["AF_INET6"])


def _name_of(socket: "Any", address: object) -> "str | None":
    """`None` for a path."""
    if socket.family != _constants.get("AF_UNIX"):
        return f"a socket of family {int(socket.family)}"
    return _text(address).replace("\0", "@") if _text(address).startswith("\0") else None


def _bind(socket: "Any", address: "Any") -> None:
    if _is_internet(socket):
        reuses = socket.getsockopt(_constants["SOL_SOCKET"], _constants["SO_REUSEADDR"])
        how = "d" * (socket.type == _constants["SOCK_DGRAM"]) + "r" * bool(reuses)
        if 0 <= int(address[1]) < 1 << 16:
            (act if address[1] else tell)("bind", _text(address[0]), f"{int(address[1])}", how)
    elif (name := _name_of(socket, address)) is not None:
        tell("bind-name", name)
    else:
        files.change("bind-file", address)


def _then_port(real: "Function") -> "Function":
    def note(socket: "Any") -> None:
        if _is_internet(socket):
            tell("bound", f"{socket.getsockname()[1]}")

    def bind(socket: object, *args: object) -> None:
        real(socket, *args)
        safely(note, socket)

    return bind


def _contact(descriptor: int, address: "Any") -> None:
    tell("connect", f"{descriptor}", _text(address[0]), f"{int(address[1]) & 0xFFFF}")


def _connect(socket: "Any", address: "Any") -> None:
    descriptor = socket.fileno()
    if address is None or descriptor < 0:
        return
    if not IS_WINDOWS:
        _connections[descriptor] = status_of(descriptor).st_ino
    if _is_internet(socket):
        _contact(descriptor, address)
    elif (name := _name_of(socket, address)) is not None:
        tell("connect-name", f"{descriptor}", name)
    elif (path := files.absolute(address)) is not None:
        act("connect-file", f"{descriptor}", path)


def _tell_closed() -> None:
    """A connection that is still open can answer the next test without any call that shows."""
    for descriptor, inode in list(_connections.items()):
        try:
            is_open = status_of(descriptor).st_ino == inode
        except OSError:
            is_open = False
        if not is_open and _connections.pop(descriptor, None) is not None:
            tell("closed", f"{descriptor}")


def _look_up(host: object, *_rest: object) -> None:
    if host is not None and _text(host) != _constants["gethostname"]():
        tell("lookup", _text(host))


def _patch(module: "Any") -> None:
    _constants.update(vars(module))
    if type(vars(module.socket)["bind"]) is not type(_patch):
        replace_method(module.socket, "bind", _then_port)


def _patch_overlapped(module: "Any") -> None:
    """On Windows, asyncio connects through these, which raise no audit event."""
    replace(module, "WSAConnect", before(_contact))
    replace(module, "ConnectPipe", before(files.absolute))
    for name in vars(module.Overlapped).keys() & {"ConnectEx", "WSASendTo"}:
        replace_method(module.Overlapped, name, before(lambda _, socket, *rest: _contact(socket, rest[-1])))


HANDLERS: "dict[str, Function]" = {
    "socket.bind": _bind,
    **{f"socket.{call}": _connect for call in ("connect", "sendto", "sendmsg")},
    **{f"socket.{call}": _look_up for call in ("getaddrinfo", "gethostbyname", "gethostbyaddr")},
}


def install() -> None:
    stand_ins.on_import("_socket", _patch)
    stand_ins.on_import("_overlapped", _patch_overlapped)
    channel.before_switch = _tell_closed
