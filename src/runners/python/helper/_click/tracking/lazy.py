"""Private attributes and globals that a function computes on first use, and keeps."""

from . import bytecode, monitoring, real
from .units import Code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

__builtins__ = real.BUILTINS

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__", "__setstate__")


class LazyAttributes:
    def __init__(self, users_of: "Callable[[str], list[Code]]", on_cached: "Callable[[Code], None]") -> None:
        self._users_of = users_of
        self._on_cached = on_cached
        # By name: the methods that fill it, and all that read it.
        self._known: dict[str, tuple[list[Code], list[Code]]] = {}
        self._set_later: dict[tuple[str, str], bool] = {}

    def is_lazy(self, name: "str | None") -> bool:
        if name is None or name[0] != "_" or not monitoring.IS_THERE:
            return False
        if name not in self._known:
            self._known[name] = self._study(name)
            for code in self._known[name][0]:
                code.fills += (name,)
                self._on_cached(code)
        return bool(self._known[name][0])

    def follow(self, name: str, cached_property: "Code | None") -> None:
        if cached_property is None:
            self.is_lazy(name)
        elif cached_property.key not in self._known:
            self._known[cached_property.key] = ([cached_property], self._users_of(name))
            self._on_cached(cached_property)

    def is_set_later(self, name: str, owner: str) -> bool:
        """Whether a method of that class or a test sets it, in a way that is not followed as a cache is."""
        if (name, owner) not in self._set_later:
            users = [] if self.is_lazy(name) or not monitoring.IS_THERE else self._users_of(name)
            self._set_later[name, owner] = any(_sets(code, name, owner) for code in users)
        return self._set_later[name, owner]

    def is_lazy_global(self, name: str) -> bool:
        """Only one function uses it, and that takes no argument and returns it."""
        key = f"global {name}"
        if key not in self._known:
            users = self._users_of(name) if monitoring.IS_THERE else []
            fillers = [code for code in users if len(users) == 1 and _returns_global(code, name)]
            self._known[key] = (fillers, fillers)
            for code in fillers:
                self._on_cached(code)
        return bool(self._known[key][0])

    def _study(self, name: str) -> "tuple[list[Code], list[Code]]":
        fillers, readers = [], []
        for code in self._users_of(name):
            steps = bytecode.decode(code.raw)
            uses = {step.kind for step in steps if step.argument == name}
            stores = [
                at for at, step in enumerate(steps) if (step.kind, step.argument) == ("STORE_ATTR", name)
            ]
            own = [at for at in stores if bytecode.operand(steps, at)[0] == ("local", "self", ())]
            # Emptying it, or copying it to another object, computes nothing.
            filled = [at for at in own if bytecode.operand(steps, at, 1)[0] != ("constant", None, ())]
            readers += [code] if "attribute" in uses else []
            if filled and code.raw.co_name not in _CONSTRUCTORS:
                if "attribute" not in uses:
                    return [], []
                fillers.append(code)
        return fillers, readers

    def keys_of_readers(self, name: str) -> "dict[str, str]":
        """None if its value follows from its object alone, and not from who asked first."""
        fillers, readers = self._known[name]
        is_own = all(code.raw.co_argcount + code.raw.co_kwonlyargcount == 1 for code in fillers)
        return {} if is_own else {code.key: f"the attribute {name}" for code in readers}

    def caches(self) -> "list[tuple[Code, dict[str, str]]]":
        found = self._known.values()
        return [
            (code, {one.key: one.key for one in readers}) for fillers, readers in found for code in fillers
        ]


def _sets(code: Code, name: str, owner: str) -> bool:
    is_method = code.name.startswith(f"{owner}.") and code.raw.co_name not in _CONSTRUCTORS
    if not is_method and not code.raw.co_name.startswith("test"):
        return False
    steps = bytecode.decode(code.raw)
    stores = [at for at, step in enumerate(steps) if (step.kind, step.argument) == ("STORE_ATTR", name)]
    own = ("local", *code.raw.co_varnames[:1], ())
    return any(not is_method or bytecode.operand(steps, at)[0] == own for at in stores)


def _returns_global(code: Code, name: str) -> bool:
    steps = bytecode.decode(code.raw)
    returned = [steps[at - 1] for at, step in enumerate(steps) if step.kind == "RETURN_VALUE"]
    takes_nothing = not code.raw.co_argcount + code.raw.co_kwonlyargcount and not code.raw.co_flags & 12
    return takes_nothing and {(step.kind, step.argument) for step in returned} == {("global", name)}
