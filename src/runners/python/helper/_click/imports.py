"""Excuses the listings that the import system makes: only the names that it looks up matter."""

import sys

from . import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

machinery: "Any" = sys.modules["_frozen_importlib_external"]
_waiting: "dict[str, list[Callable[[Any], None]]]" = {}
_METADATA = ("discover", "n*.dist-info", "n*.egg-info", "n*.egg", "nEGG-INFO")


def after_import(name: str, patch: "Callable[[Any], None]") -> None:
    if name in sys.modules:
        patch(sys.modules[name])
    else:
        _waiting.setdefault(name, []).append(patch)


def excuse_listings() -> None:
    finder = machinery.FileFinder
    find_spec = finder.find_spec
    sought: set[tuple[str, str]] = set()

    def seeking(self: "Any", fullname: str, target: "Any" = None) -> "Any":
        lookup = (self.path, fullname.rpartition(".")[2])
        if lookup not in sought or not (lookup[0][:1] == "/" or lookup[0][1:3] == ":\\"):
            sought.add(lookup)
            marks.send("seek", lookup[0], "m" + lookup[1])
        spec = find_spec(self, fullname, target)
        if fullname in _waiting and spec is not None and spec.loader is not None:
            _patch_once_loaded(spec.loader, fullname)
        return spec

    finder.find_spec = seeking
    finder._fill_cache = marks.within(("discover",), finder._fill_cache)
    loaded = {part for name in sys.modules for part in name.split(".")}
    marks.send("started", "n*.pth", "n*.start", "musercustomize", *("m" + name for name in loaded))
    for name in ("importlib.metadata", "importlib_metadata"):
        after_import(name, _excuse_metadata)


def _patch_once_loaded(loader: "Any", name: str) -> None:
    """A module can be found without being loaded, so the patches wait for the latter."""

    def exec_module(module: "Any") -> None:
        del loader.exec_module
        try:
            loader.exec_module(module)
        except BaseException as error:
            marks.leave_traceback(error)
            raise
        for patch in _waiting.pop(name, []):
            # A runner whose internals differ goes without the patch, which costs only reuse.
            try:  # noqa: SIM105
                patch(module)
            except AttributeError:
                pass

    # A warning's stack level passes over importlib's frames.
    exec_module.__code__ = exec_module.__code__.replace(co_filename="<frozen importlib._bootstrap>")
    loader.exec_module = exec_module


def _excuse_metadata(metadata: "Any") -> None:
    metadata.FastPath.children = marks.within(_METADATA, metadata.FastPath.children)


def list_metadata(list_folder: "Callable[[str], list[str]]", folder: str) -> "list[str]":
    try:
        names = marks.within(_METADATA, list_folder)(folder)
    except (OSError, ValueError):
        return []
    return [name for name in names if name.lower().endswith((".dist-info", ".egg-info"))]
