"""Announces the process, tells what the interpreter read before the probe was there, and installs it."""

import os
import sys

from . import files, native, programs, sockets, stand_ins
from .channel import channel, tell
from .files import look
from .stand_ins import safely

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PARTS = (files, programs, sockets, native)


def start() -> None:
    token, script = programs.take_token(), sys.argv[0] if getattr(sys, "argv", None) else ""
    name = os.path.basename(sys.executable if script[:1] in ("", "-") else script)
    tell("start", token, "python", os.path.abspath(sys.executable), name.replace(".exe", ""))
    try:
        _tell_of_interpreter()
        _tell_of_modules()
        for part in _PARTS:
            part.install()
        stand_ins.replace_copies()
        _listen()
    except BaseException:
        channel.give_up()
        raise


def _tell_of_interpreter() -> None:
    site: Any = sys.modules["site"]
    folder = os.path.dirname(os.path.abspath(sys.executable))
    for above in (folder, os.path.dirname(folder)):
        look("loaded", os.path.join(above, "pyvenv.cfg"))
    look("loaded", getattr(sys, "_base_executable", None))
    packages = [*site.getsitepackages(), *([site.USER_SITE] if site.ENABLE_USER_SITE else ())]
    for path in (*sys.path, *packages):
        look("kind", path)
    for path in {*packages, *(path for path, finder in sys.path_importer_cache.items() if finder)}:
        look("list", path)
    for path in filter(os.path.isdir, packages):
        for name in os.listdir(path):
            if name.endswith((".pth", ".start")):
                _tell_of_path_file(path, name)


def _tell_of_path_file(folder: str, name: str) -> None:
    look("loaded", os.path.join(folder, name))
    try:
        with open(os.path.join(folder, name), "rb") as file:
            lines = os.fsdecode(file.read()).splitlines()
    except (OSError, ValueError):
        return
    for line in lines:
        if line.strip() and not line.startswith(("#", "import ", "import\t")):
            look("kind", os.path.join(folder, line.rstrip()))


def _tell_of_modules() -> None:
    for name, module in list(sys.modules.items()):
        variables = vars(module) if type(module) is type(sys) else {}
        path = variables.get("__file__")
        native.note_import(name)
        if type(path) is str and path.endswith((".so", ".pyd")):
            native.note_module(name, path)
        elif type(path) is str:
            look("loaded", getattr(variables.get("__loader__"), "archive", path))


def _listen() -> None:
    handlers = {event: handler for part in _PARTS for event, handler in part.HANDLERS.items()}

    def hear(event: str, args: "tuple[object, ...]") -> None:
        if event in handlers:
            safely(handlers[event], *args)

    sys.addaudithook(hear)
