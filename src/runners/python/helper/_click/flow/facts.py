"""The drivers' facts: things that a result depends on, and that each run looks at anew."""

import os

from ..tracking import places, real
from . import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from ..tracking import Tracker

__builtins__ = real.BUILTINS

_TEXT, _LINE = "the text of ", "the position of line "


class Facts:
    def __init__(self, tracker: "Tracker") -> None:
        self._tracker = tracker
        self._digests: dict[str, str] = {}
        self.texts: dict[str, str | None] = {}
        # By the start of a name. Each gets the rest of it.
        self.tellers: dict[str, Callable[[str], str | None]] = {_TEXT: self._text_of, _LINE: self._line_of}
        self._files: dict[str, bytes] = {}

    def text(self, name: str) -> "str | None":
        if name in self.texts:
            return self.texts[name]
        for start, tell in self.tellers.items():
            if name.startswith(start):
                return tell(name[len(start) :])
        return None

    def tell_of_paths(self, start: str, tell: "Callable[[str], str | None]") -> None:
        """For the facts whose names go on with a path, as `places.relative` gives it."""

        def tell_aside(label: str) -> "str | None":
            with self._tracker.aside():
                return tell(places.absolute(label))

        self.tellers[start] = tell_aside

    def named(self, names: "Iterable[str]") -> "dict[str, str]":
        return {name: self.text(name) or "" for name in names}

    def _content(self, label: str) -> bytes:
        if label not in self._files:
            try:
                with self._tracker.aside():
                    self._files[label] = system.read_file(places.absolute(label))
            except (OSError, ValueError):
                self._files[label] = b""
        return self._files[label]

    def _text_of(self, label: str) -> str:
        if label not in self._digests:
            self._digests[label] = real.digest(self._content(label))
        return self._digests[label]

    def _line_of(self, place: str) -> str:
        number, _, label = place.partition(" of ")
        return real.digest(b"".join(self._content(label).splitlines()[int(number) - 1 : int(number) + 1]))


def quoted(path: object, line: object = None) -> "list[str]":
    """The facts behind a report that quotes a file of the project's, or one line of it."""
    if type(path) is not str or path[:1] in ("", "<"):
        return []
    path = path if places.is_absolute(path) else os.path.normpath(places.ROOT + path)
    if not places.is_project_data(path):
        return []
    label = places.relative(path)
    return [f"{_LINE}{line} of {label}" if type(line) is int else _TEXT + label]


def quoted_in(text: str) -> "list[str]":
    """The same for the sources that a traceback or a warning names by their full paths."""
    ends = (part.partition(".py") for part in text.split(places.ROOT)[1:])
    paths = {f"{places.ROOT}{stem}.py" for stem, ending, _ in ends if ending and "\n" not in stem}
    return [name for path in paths for name in quoted(path)]
