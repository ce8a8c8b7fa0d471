"""Tells of the programs that this process starts, and gives them the variables that Click names."""

import _thread
import os
import sys

from . import files, stand_ins
from .channel import CODEC, IS_WINDOWS, act, channel, tell, working_folder
from .stand_ins import replace, safely

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Function = Callable[..., Any]
    Variables = dict[str, str]

_TOKEN = "CLICK_PROBE"
_PASSED_ON = ("PATH", "PYTHONPATH", "NODE_OPTIONS", "BASH_ENV")
_set, _unset, _path_text, _frame_at = os.putenv, os.unsetenv, os.fspath, sys._getframe
# What a child inherits, which `os.putenv` changes behind the back of `os.environ`.
_inherited: "Variables" = {}


class _State:
    # While it is held, the process's own variables are those of one child.
    lock = _thread.RLock()
    fork = ""


def take_token() -> str:
    """Leaves the variables as the process would have found them without the probe."""
    for name in _PASSED_ON:
        undoing = os.environ.pop(f"{_TOKEN}_{name}", None)
        if undoing and os.environ.get(name, "").startswith(undoing[1:]):
            os.environ[name] = os.environ[name][len(undoing) - 1 :]
            if undoing[0] == "0" and not os.environ[name]:
                del os.environ[name]
    token = os.environ.pop(_TOKEN, "")
    _inherited.update(os.environ)
    return token


def _text(value: "Any") -> str:
    value = _path_text(value)
    return value.decode(*CODEC) if isinstance(value, bytes) else f"{value}"


def _name(value: object) -> str:
    return _text(value).upper() if IS_WINDOWS else _text(value)


def _announce(token: str, way: str, words: "list[Any]", given: "Any", folder: object = None) -> "Variables":
    """`words` are the program and its arguments. Returns the variables to add."""
    variables = _inherited if given is None else {_name(name): given[name] for name in given}
    values = [f"={_text(variables[name])}" if name in variables else "" for name in _PASSED_ON]
    if folder is not None:
        files.look("access", folder)
    start = working_folder() if folder is None else files.absolute(folder) or working_folder()
    texts = [_text(word) for word in words]
    if "\0" in "".join((*values, *texts)) or not act("spawn", token, way, start, *values, *texts):
        return {}
    reply = channel.reply(token)
    return dict(zip(reply[::2], reply[1::2]))


def _with(given: "Any", added: "Variables") -> "Any":
    if given is None or not added:
        return given
    return {**{name: given[name] for name in given if _name(name) not in added}, **added}


def _start(token: str, lent: "Variables", call: "Callable[[], Any]", id_of: "Function" = int) -> object:
    """Makes the call while the process's own variables have those that are lent to the child."""
    process = 0
    with _State.lock:
        own = {name: _inherited.get(name) for name in lent}
        try:
            for name, value in lent.items():
                _set(name, value)
            result = call()
            process = id_of(result)
            return result
        finally:
            for name, was in own.items():
                _unset(name) if was is None else _set(name, was)
            tell("spawned", token, f"{process}")


def _fork_exec(real: "Function") -> "Function":
    def announce(token: str, args: "Any", candidates: "Any", folder: object, given: "Any") -> "Variables":
        # The candidates are the program in each folder on the child's `PATH`.
        program = candidates[0] if len(candidates) == 1 else candidates[0].rpartition(b"/")[2]
        return _announce(token, "", [program, *list(args)[1:]], given, folder)

    def call(args: "Any", candidates: "Any", *rest: "Any") -> object:
        token, (close, kept, folder, pairs, *others) = channel.token(), rest
        given = None if pairs is None else dict(pair.partition(b"=")[::2] for pair in pairs)
        added = safely(announce, token, args, candidates, folder, given) or {}
        if given is not None and added:
            changed = _with(given, added).items()
            pairs = [f"{_text(name)}={_text(value)}".encode(*CODEC) for name, value in changed]
        lent = added if given is None else {}
        return _start(token, lent, lambda: real(args, candidates, close, kept, folder, pairs, *others))

    return call


def _create_process(real: "Function") -> "Function":
    def call(program: "str | None", line: "str | None", *rest: "Any") -> object:
        token, (*settings, given, folder, startup) = channel.token(), rest
        added = safely(_announce, token, "line", [program or "", line or f'"{program}"'], given, folder) or {}
        args = (program, line, *settings, _with(given, added), folder, startup)
        return _start(token, added if given is None else {}, lambda: real(*args), lambda made: made[2])

    return call


def _spawn(real: "Function") -> "Function":
    """For `posix_spawn` and `execve`, and their like."""

    def announce(token: str, path: object, argv: "Any", given: object, actions: "Any") -> "Variables":
        for action in actions or ():
            if action[0] == os.POSIX_SPAWN_OPEN:
                files.opening(*action[2:])
        has_search = real.__name__.endswith("p") or os.sep in _text(path)
        return _announce(token, "", [path if has_search else f"./{_text(path)}", *argv[1:]], given)

    def call(path: object, argv: object, *rest: object, **keywords: object) -> object:
        # A runner's helper becomes a program that only waits.
        if f"{_frame_at(2).f_globals.get('__name__')}".startswith("_click."):
            return real(path, argv, *rest, **keywords)
        rest += (keywords.pop("env"),) if "env" in keywords else ()
        token, given = channel.token(), rest[0] if rest else None
        added = safely(announce, token, path, argv, given, keywords.get("file_actions")) or {}
        args = (path, argv, *([_with(given, added)] if rest else ()), *rest[1:])
        return _start(token, added if given is None else {}, lambda: real(*args, **keywords))

    return call


def _forking() -> None:
    _State.fork = channel.token()
    act("fork", _State.fork)


def _forked() -> None:
    _State.lock = _thread.RLock()
    channel.forked()
    tell("forked", _State.fork)


def _patch_winapi(module: object) -> None:
    replace(module, "CreateProcess", _create_process)
    files.patch_winapi(module)


def _unseen(what: str) -> "Function":
    return lambda *_: act("gap", f"it called {what}, which Click cannot see into")


HANDLERS: "dict[str, Function]" = {
    "os.putenv": lambda name, value: _inherited.update({_name(name): _text(value)}),
    "os.unsetenv": lambda name: _inherited.pop(_name(name), None),
    **{name: _unseen(name) for name in ("os.system", "os.spawn", "os.startfile")},
}


def install() -> None:
    for name in ("posix_spawn", "posix_spawnp", "execv", "execve"):
        replace(files.system, name, _spawn)
    if IS_WINDOWS:
        stand_ins.on_import("_winapi", _patch_winapi)
    else:
        stand_ins.on_import("_posixsubprocess", lambda module: replace(module, "fork_exec", _fork_exec))
        os.register_at_fork(before=_forking, after_in_child=_forked)
