"""Whose a file or a frame is, and names for files that hold in any checkout."""

import os
import sys

from . import real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

SEPARATOR = os.sep
ROOT = real.working_folder().rstrip(SEPARATOR) + SEPARATOR
HELPER = __name__.partition(".")[0]
RUNNERS = frozenset((HELPER, "_pytest", "pytest", "pluggy", "xdist", "execnet", "coverage", "pytest_cov"))
PATCHERS = ("unittest.mock", "_pytest.monkeypatch")
_TEMP = os.environ.get("TMPDIR") or (real.IS_WINDOWS and os.environ.get("TEMP")) or "/tmp"
TEMPORARY: "tuple[str, ...]" = ("/tmp/", "/var/tmp/", "/dev/shm/", _TEMP.rstrip(SEPARATOR) + SEPARATOR)
# On macOS these are links into another folder.
TEMPORARY += tuple(f"/private{folder}" for folder in TEMPORARY if sys.platform == "darwin")
# The second is what they are called when the helper is loaded as generated code.
HELPER_FILES = (os.path.dirname(os.path.dirname(__file__)) + SEPARATOR, f"<{HELPER}")
_STANDARD = os.path.dirname(os.__file__) + SEPARATOR
_OWN = os.path.dirname(os.path.dirname(__file__)) + SEPARATOR
_LIBRARIES = ("\\Lib", "\\DLLs") if real.IS_WINDOWS else ("/lib",)
_INSTALLED = (*(top + it for top in (sys.base_prefix, sys.prefix) for it in _LIBRARIES), _STANDARD, _OWN)
_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/", "/run/")

# By a module's name: its file, its package, and whether it only acts for its caller.
_modules: "dict[str, tuple[object, str, bool]]" = {}
_NAMELESS = (None, "", False)


def is_absolute(path: str) -> bool:
    return path[:1] == SEPARATOR or (real.IS_WINDOWS and path[1:2] == ":")


def absolute(label: str) -> str:
    """The path that `relative` made this of."""
    return label if is_absolute(label) else ROOT + label.replace("/", SEPARATOR)


def is_project(path: str) -> bool:
    return not path.startswith(_INSTALLED) and "site-packages" not in path and "dist-packages" not in path


def is_project_data(path: str) -> bool:
    return is_project(path) and (path.startswith(ROOT) or not path.startswith(TEMPORARY + _SYSTEM))


def is_temporary(path: str) -> bool:
    return (
        path.startswith(TEMPORARY) and not (path + SEPARATOR).startswith(ROOT) and not ROOT.startswith(path)
    )


def relative(path: str) -> str:
    folder, way_up = ROOT, ""
    while not path.startswith(folder) and folder.count(SEPARATOR) > 1:
        folder, way_up = folder[: folder.rindex(SEPARATOR, 0, -1) + 1], way_up + "../"
    return path if folder.count(SEPARATOR) == 1 else way_up + path[len(folder) :].replace(SEPARATOR, "/")


def portable(text: str) -> str:
    return text.replace(ROOT[:-1], "<workspace>") if ROOT != "/" else text


def package_of(variables: "dict[str, Any]") -> str:
    """The installed package to which these globals belong; empty for the project's own."""
    return _module(variables)[1]


def _module(variables: "dict[str, Any]") -> "tuple[object, str, bool]":
    name, path = variables.get("__name__"), variables.get("__file__")
    if type(name) is not str:
        return _NAMELESS
    known = _modules.get(name)
    if known is None or known[0] is not path:
        if name.startswith(("_frozen_importlib", "importlib._bootstrap")):
            package = "importlib"
        elif name == "__channelexec__":
            # A worker gets its own part of xdist as text.
            package = "xdist"
        else:
            package = name.partition(".")[0] if type(path) is str and not is_project(path) else ""
        file = path if type(path) is str and path else _STANDARD
        # The helper's wrappers stand between a caller and what it called.
        is_agent = package == HELPER or (file.startswith(_STANDARD) and f"-packages{SEPARATOR}" not in file)
        known = _modules[name] = (path, package, bool(package) and is_agent)
    return known


def is_patching(frame: "Any") -> bool:
    """Whether this frame serves a patch that the runner applies for a test, as for a decorator."""
    while frame is not None:
        if frame.f_globals.get("__name__") in PATCHERS:
            return True
        frame = frame.f_back if _module(frame.f_globals)[2] else None
    return False


def actor(frame: "Any") -> "str | None":
    """The package for which the standard library acts in this frame: empty for the project, and
    `None` for the runner."""
    while frame is not None:
        _, package, is_agent = _module(frame.f_globals)
        if not is_agent:
            return None if package in RUNNERS else package
        frame = frame.f_back
    return None
