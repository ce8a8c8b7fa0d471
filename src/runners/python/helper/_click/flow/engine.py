"""Puts questions to Click's engine."""

import os

from .. import marks
from ..launch import FOLDER
from ..tracking import real
from . import codec, system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS


class NoAnswer(Exception):
    pass


def ask(name: str, **fields: object) -> "dict[str, Any]":
    path = f"{FOLDER}/question-{system.pid()}"
    try:
        descriptor = system.open_file(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
        try:
            system.write_all(descriptor, codec.encode({name: fields}))
            is_heard = marks.send("ask", path)
            answer: dict[str, Any] = (
                codec.decode(system.read_file(path)) if is_heard else {"error": "unheard"}
            )
        finally:
            system.close(descriptor)
            system.remove(path)
    except (OSError, ValueError) as error:
        raise NoAnswer(error) from None
    if "error" in answer:
        raise NoAnswer(answer["error"])
    return answer
