"""The real functions, taken before a test can mock them.

A module that sets its `__builtins__` to `BUILTINS` is out of reach of a mocked `len` or `open`.
"""

import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    Function = TypeVar("Function", bound=Callable[..., Any])

BUILTINS: "Any" = dict(vars(builtins))
__builtins__ = BUILTINS


def built_in(name: str) -> "Any":
    """A module of the interpreter's own, without its looking imported."""
    before = set(sys.modules)
    module = __import__(name)
    for loaded in sys.modules.keys() - before:
        del sys.modules[loaded]
    return module


_imp, _thread = built_in("_imp"), built_in("_thread")
_keyed_hash = _imp.source_hash
is_frozen = _imp.is_frozen
count_threads, thread_id = _thread._count, _thread.get_ident
_gc = built_in("gc")
referents, on_collection = _gc.get_referents, _gc.callbacks
is_collecting, stop_collecting, start_collecting = _gc.isenabled, _gc.disable, _gc.enable
_itertools = built_in("itertools")
flatten, first_of = _itertools.chain.from_iterable, _itertools.islice
is_same = built_in("_operator").is_
# Unique among living objects, as `id` is, but without an audit event for each call.
address: "Callable[[Any], int]" = object.__hash__
clock, processor_time = built_in("time").perf_counter, built_in("time").process_time
frame_at, frames_of_threads = sys._getframe, sys._current_frames
working_folder, path_text = os.getcwd, os.fspath
subclasses_of = vars(type)["__subclasses__"]
STANDARD_MODULES = getattr(sys, "stdlib_module_names", ())
IS_WINDOWS = os.name == "nt"
# Its names and values are bytes, but on Windows texts.
environment: "dict[Any, Any]" = vars(os.environ)["_data"]
modules: "dict[str, Any]" = sys.modules
bootstrap: "Any" = modules["_frozen_importlib"]
machinery: "Any" = modules["_frozen_importlib_external"]


def variable_key(name: str) -> "str | bytes":
    return name.upper() if IS_WINDOWS else name.encode()


def variable_name(key: "str | bytes") -> str:
    return key.upper() if isinstance(key, str) else key.decode("utf-8", "replace")


def digest(content: "str | bytes") -> str:
    data = content.encode("utf-8", "backslashreplace") if isinstance(content, str) else content
    text: str = _keyed_hash(1, data).hex()
    return text


def are_same(these: "Any", those: "Any") -> bool:
    """Compares two sequences by identity, since `==` could run the project's code."""
    return len(these) == len(those) and all(map(is_same, these, those))


def as_import_machinery(function: "Function") -> "Function":
    """Has tracebacks and warnings' stack levels pass over the function, as they do over importlib's."""
    function.__code__ = function.__code__.replace(co_filename="<frozen importlib._bootstrap>")
    return function
