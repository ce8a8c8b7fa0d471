"""Loads Click's helper into pytest or unittest as the interpreter starts, and leaves no trace.

A launcher that is itself Python, such as Poetry, only passes the variables on. Nothing here or in
`_click` imports a module that is not loaded already, since the project may shadow it.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _runs_tests() -> bool:
    command = getattr(sys, "orig_argv", None) or sys.argv
    names = [os.path.splitext(os.path.basename(word))[0] for word in command]
    if any(name in ("poetry", "pdm", "pipenv") for name in names[:3]):
        return False
    wanted = ("pytest", "py", "unittest", "-mpytest", "-munittest", "-m")
    return any(name in wanted for name in names)


def _restore_variables() -> "dict[str, str]":
    """Takes Click's variables out of the environment, and returns them."""
    own = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("CLICK_PYTHON_")}
    here = os.path.dirname(__file__)
    others = [path for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path != here]
    os.environ["PYTHONPATH"] = os.pathsep.join(others)
    if "CLICK_PYTHON_HAD_PATH" not in own and not others:
        del os.environ["PYTHONPATH"]
    return own


def _load_as_generated(folder: str) -> None:
    """Gives the code in this folder names in angle brackets, which coverage tools pass over."""
    machinery: Any = sys.modules["_frozen_importlib_external"]

    def get_code(self: "Any", name: str) -> "Any":
        return compile(self.get_data(self.path), f"<{name}>", "exec", dont_inherit=True)

    loader = type("Loader", (machinery.SourceFileLoader,), {"get_code": get_code})
    sys.path_importer_cache[folder] = machinery.FileFinder(folder, (loader, [".py"]))


def _remove_own_bytecode() -> None:
    """Under a cache prefix it would be left behind, in a new folder for each run."""
    if getattr(sys, "pycache_prefix", None):
        compiled = sys.modules["_frozen_importlib_external"].cache_from_source(__file__)
        try:
            os.remove(compiled)
            os.rmdir(os.path.dirname(compiled))
        except OSError:
            pass


def _start() -> None:
    here = os.path.dirname(__file__)
    _remove_own_bytecode()
    try:
        if _runs_tests():
            options = _restore_variables()
            _load_as_generated(here)
            _load_as_generated(os.path.join(here, "_click"))
            import _click

            _click.start(options)
    finally:
        sys.path[:] = [path for path in sys.path if path != here]
        sys.path_importer_cache.pop(here, None)
    # The interpreter's own sitecustomize, if it has one, takes this one's place.
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


_start()
