"""Units, which gather dependencies, and the ledger that says which of them is at work."""

from .. import marks
from . import places, real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType
    from typing import Any

__builtins__ = real.BUILTINS

_LONGEST_NAME = 200
_NOTHING: "frozenset[Any]" = frozenset()
# Every character that cannot be part of a name becomes a space.
_SEPARATORS = {code: " " for code in range(128) if not chr(code).isalnum() and chr(code) != "_"}


class Unit:
    __slots__ = ("code", "facts", "files", "is_blind", "label", "mentions", "needs", "segments", "variables")

    def __init__(self, label: str = "", needs: "Iterable[Unit]" = ()) -> None:
        self.label = label
        self.needs = set(needs)
        self.code: frozenset[Code] = _NOTHING
        # The names that it reached by reflection, and the words of `reflection.py` for whole kinds of them.
        self.mentions: frozenset[str] = _NOTHING
        self.segments: tuple[int, ...] = ()
        self.files: tuple[str, ...] = ()
        self.variables: tuple[str, ...] = ()
        # A text of `None` stands for the one that the tracker itself has for that name.
        self.facts: dict[str, str | None] = {}
        # It may have run any code unseen.
        self.is_blind = False

    def mention(self, name: str) -> None:
        if name not in self.mentions:
            self.mentions |= {name}

    def read_variable(self, name: str) -> None:
        if name not in self.variables and "*" not in self.variables:
            self.variables += (name,)


class Module(Unit):
    """A file of the project, and all that happened while it was imported."""

    __slots__ = (
        *(
            "all_code",
            "has_scope",
            "is_compiled",
            "is_source",
            "is_taken_by_library",
            "name",
            "namespaces",
            "outward_lines",
            "path",
        ),
        *("outline", "rank", "work"),
    )

    def __init__(self, path: str) -> None:
        super().__init__(places.relative(path))
        self.path = path
        self.name = ""
        # Whether a loader that runs it as written declared it. Otherwise it is a file like any other.
        self.is_source = False
        self.is_compiled = False
        self.is_taken_by_library = False
        self.all_code: list[Code] = []
        self.namespaces: list[dict[str, Any]] = []
        # Its place in the order in which imports ended.
        self.rank = 0
        # Whether it is compared by its members after collection, and not by its outline.
        self.has_scope = False
        # The lines whose statements called a function that uses a library.
        self.outward_lines: set[int] = set()
        # Stands for the functions that its import ran. With a scope, they count only where this is needed.
        self.work = Unit(self.label, [self])
        # Stands for all of it outside its functions, and all that its import ran and mentioned.
        self.outline = Outline(self)

    @property
    def key(self) -> str:
        """What all of its code is taken to mention."""
        return self.label


class Outline(Unit):
    __slots__ = ("module",)

    def __init__(self, module: Module) -> None:
        super().__init__(module.label, [module.work])
        self.module = module


class Shared(Unit):
    """A fixture wider than a test."""

    __slots__ = ("key",)

    def __init__(self, key: str, label: str) -> None:
        super().__init__(label)
        self.key = f"the fixture {places.portable(key)}"
        self.facts[self.key] = None


class Test(Unit):
    __slots__ = (
        "acts",
        "fixtures_run",
        "homes",
        "is_changed",
        "is_new",
        "keys",
        "labels",
        "never",
        "position",
        "shared",
        "within",
    )

    def __init__(self, position: int, label: str) -> None:
        super().__init__(label)
        self.position = position
        self.shared: tuple[Shared, ...] = ()
        # The imports, set-ups and teardowns that happened during it.
        self.within: tuple[Unit, ...] = ()
        # The fixtures among those that were set up, or whose teardown ran code of the project's.
        self.fixtures_run: tuple[Shared, ...] = ()
        # The keys of the watched state that its parameters are part of.
        self.keys: tuple[str, ...] = ()
        self.never: str | None = None
        # The files that hold it, its fixtures and its hooks.
        self.homes: tuple[Module, ...] = ()
        # Facts that name it alone, and not the tests that depend on it.
        self.labels: tuple[str, ...] = ()
        # It changed something outside the process, or started a thread.
        self.acts = False
        # No earlier run has it.
        self.is_new = False
        # Otherwise its result held, and it runs for another test's sake.
        self.is_changed = True


class Code:
    """A code object of the project."""

    __slots__ = (
        *("_mentions", "fills", "is_body", "is_in_function", "is_keyed_by_arguments", "is_new"),
        *("kept", "line", "module", "name", "raw"),
    )

    def __init__(self, module: Module, raw: "CodeType", name: str, is_in_function: bool) -> None:
        self.module = module
        # Its qualified name, numbered from the end of the file where several have the same.
        self.name = name
        # Whether a `def` holds it, or it is one.
        self.is_in_function = is_in_function
        self.is_new = True
        self.raw = raw
        self.line = raw.co_firstlineno
        # The others start on a function's first line and hold nothing of its body.
        self.is_body = not raw.co_name.startswith(("<module>", "<generic parameters of "))
        # For a cached function, all that went into its results.
        self.kept: Unit | None = None
        self.is_keyed_by_arguments = False
        # The attributes of `self` that it computes on first use.
        self.fills: tuple[str, ...] = ()
        self._mentions: frozenset[str] | None = None

    @property
    def key(self) -> str:
        """What only this function is taken to mention, for the state in its closure and defaults."""
        return f"{self.raw.co_name} of {self.module.label}"

    @property
    def is_function(self) -> bool:
        return bool(self.raw.co_flags & 1)

    @property
    def is_expression(self) -> bool:
        """A lambda or a generator expression outside any `def`."""
        return self.is_function and self.is_body and not self.is_in_function

    @property
    def mentions(self) -> "frozenset[str]":
        if self._mentions is None:
            self._mentions = frozenset((*self.raw.co_names, self.key, self.module.key, *self.spelled()))
        return self._mentions

    def spelled(self) -> "list[str]":
        """What its strings can name."""
        found = []
        waiting = list(self.raw.co_consts)
        for constant in waiting:
            if type(constant) in (tuple, frozenset):
                waiting.extend(constant)
            elif type(constant) is str:
                found += names_in(constant)
        return found


def is_named_like_cache(name: str) -> bool:
    return "cache" in name.lower() or "memo" in name.lower()


def words_of(text: str) -> "list[str]":
    return text.translate(_SEPARATORS).split()


def names_in(text: str) -> "list[str]":
    """What a string can name: by being a dotted name, or in a format's fields."""
    if len(text) < _LONGEST_NAME and " " not in text:
        return [text] if text.isidentifier() else words_of(text)
    fields = [piece.partition("}")[0] for piece in text.split("{")[1:]]
    return [word for field in fields if "." in field for word in words_of(field)]


class Ledger:
    def __init__(self) -> None:
        self.common = self.current = Unit("the runner")
        self.common.segments = (0,)
        self.modules: dict[str, Module] = {}
        self.shared: dict[str, Shared] = {}
        self.tests: list[Test] = []
        self.test: Test | None = None
        self.code: dict[int, Code] = {}
        self.on_switch: Callable[[Unit], None] = lambda following: None
        # Why no result of this process may be reused.
        self.fault: str | None = None
        self.is_forked_child = False
        self.active = [self.common]
        self.importing = False
        # The variables of the environment that each test or fixture has set or removed.
        self.variables_set: dict[Unit, set[str]] = {}
        self._verb, self._last_segment = "segment", 0

    def module(self, path: str) -> Module:
        if path not in self.modules:
            self.modules[path] = Module(path)
        return self.modules[path]

    def module_of(self, variables: "dict[str, Any]") -> "Module | None":
        path = variables.get("__file__")
        return self.modules.get(path) if type(path) is str else None

    def enter(self, unit: Unit) -> None:
        if not unit.segments:
            self._last_segment += 1
            unit.segments = (self._last_segment,)
        if self.test is not None and unit is not self.test and unit not in self.test.within:
            self.test.within += (unit,)
        self.active.append(unit)
        self._switch()

    def leave(self, unit: Unit) -> None:
        if self.active[-1] is unit:
            self.active.pop()
        elif unit in self.active:
            # Two threads were at work, so what one did may have been put down to the other.
            index = self.active.index(unit)
            unit.needs.update(self.active[index:])
            for later in self.active[index:]:
                later.needs.add(unit)
            del self.active[index]
        self._switch()

    def _switch(self) -> None:
        if self.active[-1] is not self.current:
            self.on_switch(self.active[-1])
            self.current = self.active[-1]
            self.importing = type(self.current) is Module
            self.speak(self.current.segments[0])

    def speak(self, segment: int) -> None:
        """Has the observer count the next calls for that segment."""
        if not self.is_forked_child and not marks.send(self._verb, f"{segment}"):
            self.fault = self.fault or "a marker went unheard"

    def become_worker(self, first_segment: int) -> None:
        self._verb, self._last_segment = "copy", first_segment

    def forget(self) -> None:
        for module in self.modules.values():
            module.namespaces.clear()

    def fail(self, error: BaseException) -> None:
        trace = error.__traceback__
        while trace is not None and trace.tb_next is not None:
            trace = trace.tb_next
        place = f" in {trace.tb_frame.f_code.co_name}" if trace else ""
        why = f"Click's tracker failed with {type(error).__name__}{place}"
        # A test may exhaust the stack on purpose, which says nothing of the others.
        if type(error) is RecursionError and self.test is not None:
            self.test.never = why
            self.current.is_blind = True
        else:
            self.fault = self.fault or why


def closure(units: "Iterable[Unit]") -> "set[Unit]":
    found = set(units)
    waiting = list(found)
    while waiting:
        fresh = waiting.pop().needs - found
        found |= fresh
        waiting.extend(fresh)
    return found
