"""The probe, which tells Click what this process does. A `sitecustomize` runs this file as text.

Its modules import nothing that is not loaded already, and are in `sys.modules` only while they load.
Their code has a name in angle brackets, which coverage tools pass over.
"""

import builtins
import os
import sys

_PACKAGE = "_click.probe"
_MODULES = ("channel", "stand_ins", "files", "programs", "sockets", "native", "startup")


def _load() -> None:
    # A test may mock `len` or `open`.
    real_builtins = dict(vars(builtins))
    package = sys.modules[_PACKAGE] = type(sys)(_PACKAGE)
    try:
        for name in _MODULES:
            module = sys.modules[f"{_PACKAGE}.{name}"] = type(sys)(f"{_PACKAGE}.{name}")
            path = os.path.join(os.path.dirname(__file__), f"{name}.py")
            vars(module).update(__file__=path, __package__=_PACKAGE, __builtins__=real_builtins)
            with open(path, "rb") as file:
                exec(compile(file.read(), f"<{_PACKAGE}>", "exec", dont_inherit=True), vars(module))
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
