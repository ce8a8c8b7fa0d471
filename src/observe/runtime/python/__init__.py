"""The probe, which tells Click what this process does. A `sitecustomize` runs this file as text.

Its modules import nothing that is not loaded already, and are in `sys.modules` only while they load.
Their code has a name in angle brackets, which coverage tools pass over.
"""

import builtins
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PACKAGE = "_click.probe"
_MODULES = ("channel", "stand_ins", "files", "programs", "sockets", "native", "startup")


def _path_of(name: str) -> str:
    return os.path.join(os.path.dirname(__file__), name)


def _compile(name: str) -> "Any":
    with open(_path_of(f"{name}.py"), "rb") as file:
        return compile(file.read(), f"<{_PACKAGE}>", "exec", dont_inherit=True)


def _code() -> "Any":
    """The run's first process keeps it for the others, since compiling doubles the time of a start."""
    marshal, magic = sys.modules["marshal"], sys.modules["_frozen_importlib_external"].MAGIC_NUMBER
    kept = _path_of(f"code-{magic.hex()}")
    if os.path.exists(kept):
        with open(kept, "rb") as file:
            return marshal.loads(file.read())
    code = {name: _compile(name) for name in _MODULES}
    try:
        with open(f"{kept}-{os.getpid()}", "wb") as staged:
            staged.write(marshal.dumps(code))
        os.replace(staged.name, kept)
    except OSError:
        pass
    return code


def _load() -> None:
    # A test may mock `len` or `open`.
    real_builtins = dict(vars(builtins))
    package = sys.modules[_PACKAGE] = type(sys)(_PACKAGE)
    try:
        for name, code in _code().items():
            module = sys.modules[f"{_PACKAGE}.{name}"] = type(sys)(f"{_PACKAGE}.{name}")
            path = _path_of(f"{name}.py")
            vars(module).update(__file__=path, __package__=_PACKAGE, __builtins__=real_builtins)
            exec(code, vars(module))
            setattr(package, name, module)
    finally:
        for name in [name for name in sys.modules if name.startswith(_PACKAGE)]:
            del sys.modules[name]
    package.startup.start()


# Only CPython raises every audit event. Where `stat` is not its own, the probe is there already.
_BUILT_IN: type = type(len)
if sys.implementation.name == "cpython" and hasattr(sys, "addaudithook") and type(os.stat) is _BUILT_IN:
    try:  # noqa: SIM105
        _load()
    except Exception:
        # A process that has not announced itself counts as unseen.
        pass
