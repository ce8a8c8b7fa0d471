"""Loads Click's helper into pytest or unittest as the interpreter starts, and leaves no trace.

A launcher that is itself Python, such as Poetry, only passes the variables on. Nothing here or in
`_click` imports a module that is not loaded already, since the project may shadow it.
"""

import os
import sys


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
    if not others:
        del os.environ["PYTHONPATH"]
    return own


def _start() -> None:
    here = os.path.dirname(__file__)
    try:
        if _runs_tests():
            options = _restore_variables()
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
