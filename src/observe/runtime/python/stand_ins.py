"""Stands in for functions of the interpreter that raise no audit event, or too poor a one."""

import sys

from .channel import built_in, channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Function = Callable[..., Any]

_PACKAGE = __name__.rpartition(".")[0]
_BUILT_IN = type(len)
_referents = built_in("gc").get_referents
# A frozen exception refuses an assignment.
_traceback = vars(BaseException)["__traceback__"]
# By the identity of each real function.
_replaced: "dict[int, object]" = {}
_awaited: "dict[str, Function]" = {}


def safely(note: "Function", *args: object, **keywords: object) -> "Any":
    """An error of the probe's own costs the observation. One from the run's code, or a signal's, goes on."""
    try:
        return note(*args, **keywords)
    except RecursionError:
        raise
    except Exception as error:
        last = _traceback.__get__(error)
        while last.tb_next is not None:
            last = last.tb_next
        if not f"{last.tb_frame.f_globals.get('__name__')}".startswith(_PACKAGE):
            raise
        channel.tell("gap", f"Click's probe failed with {type(error).__name__} in {note.__name__}")
        return None


def leave_traceback(error: BaseException) -> None:
    """Takes the probe's frames off the top of the traceback."""
    traceback = _traceback.__get__(error)
    while traceback is not None and f"{traceback.tb_frame.f_globals.get('__name__')}".startswith(_PACKAGE):
        traceback = traceback.tb_next
    _traceback.__set__(error, traceback)


def before(note: "Function") -> "Callable[[Function], Function]":
    def make(real: "Function") -> "Function":
        def call(*args: object, **keywords: object) -> object:
            safely(note, *args, **keywords)
            return real(*args, **keywords)

        return call

    return make


def _without_frames(call: "Function") -> "Function":
    def outer(*args: object, **keywords: object) -> object:
        try:
            return call(*args, **keywords)
        except BaseException as error:
            leave_traceback(error)
            raise

    return outer


def _like(real: "Any", call: "Function") -> object:
    """It is equal to `real`, as `os.supports_fd` needs, and like it does not bind to an instance."""
    members = {
        "__slots__": ("__weakref__",),
        "__call__": staticmethod(_without_frames(call)),
        "__class__": property(lambda _: _BUILT_IN),
        "__getattr__": lambda _, name: getattr(real, name),
        "__eq__": lambda self, other: other is self or other is real,
        "__hash__": lambda _: hash(real),
        "__repr__": lambda _: repr(real),
        "__reduce_ex__": lambda *_: real.__name__,
        "__doc__": real.__doc__,
        "__module__": real.__module__,
    }
    return type(_BUILT_IN.__name__, (), members)()


def replace(module: object, name: str, make: "Callable[[Function], Function]") -> None:
    """`make` gets the real function, if this system has it."""
    real = vars(module).get(name)
    if real is not None and type(real) is _BUILT_IN:
        vars(module)[name] = _replaced[id(real)] = _like(real, make(real))


def replace_method(kind: type, name: str, make: "Callable[[Function], Function]") -> None:
    real = vars(kind)[name]
    method = _without_frames(make(real))
    method.__name__, method.__qualname__, method.__doc__ = name, real.__qualname__, real.__doc__
    try:
        setattr(kind, name, method)
    except TypeError:
        # The type is immutable. Nothing has looked the name up yet, so no cache holds the old method.
        _referents(vars(kind))[0][name] = method


def replace_copies() -> None:
    """What was imported before the probe has the real functions under names of its own."""
    for module in list(sys.modules.values()):
        if type(module) is not type(sys):
            continue
        for name, value in list(vars(module).items()):
            if id(value) in _replaced:
                vars(module)[name] = _replaced[id(value)]
            elif issubclass(type(value), type) and vars(value).get("__module__") == vars(module).get(
                "__name__"
            ):
                _replace_in_class(value)


def _replace_in_class(kind: type) -> None:
    for name, member in list(vars(kind).items()):
        function = member.__func__ if type(member) is staticmethod else member
        if id(function) in _replaced:
            setattr(kind, name, _replaced[id(function)])


def on_import(name: str, patch: "Function") -> None:
    """Has a module patched before any other can take a function from it."""
    _awaited[name] = patch
    if name in sys.modules:
        patch(sys.modules[name])


def importing(name: str) -> None:
    """To be called as an import begins. That import then finds the module loaded."""
    patch = _awaited.pop(name, None)
    if patch is not None:
        try:
            module = __import__(name)
        except ImportError:
            return
        finally:
            _awaited[name] = patch
        patch(module)
