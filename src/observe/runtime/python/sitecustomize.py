"""Loads the probe as the interpreter starts, and leaves no trace."""

import os
import sys


def _start() -> None:
    here = os.path.dirname(__file__)
    if sys.pycache_prefix:
        # It would be left behind there, in a new folder for each run.
        compiled = sys.modules["_frozen_importlib_external"].cache_from_source(__file__)
        try:
            os.remove(compiled)
            os.rmdir(os.path.dirname(compiled))
        except OSError:
            pass
    sys.path[:] = [path for path in sys.path if path != here]
    sys.path_importer_cache.pop(here, None)
    entry = os.path.join(here, "__init__.py")
    with open(entry, "rb") as file:
        exec(compile(file.read(), "<_click.probe>", "exec"), {"__file__": entry})
    # The next one on the path takes this one's place. If there is none, `site` passes over the error.
    del sys.modules["sitecustomize"]
    __import__("sitecustomize")


_start()
