"""State that tests share and no walk over objects shows: a seeded generator, the lists of subclasses, and
which modules are loaded."""

from . import real
from .chance import Generators, is_seeding
from .members import Members
from .units import Code, Ledger, Unit

__builtins__ = real.BUILTINS

_CHANCE, _SUBCLASSES = "the state of random", "__subclasses__"


class Unseen:
    def __init__(self, ledger: Ledger, members: Members) -> None:
        mentioned = {name for code in list(ledger.code.values()) for name in code.raw.co_names}
        # Without a seed, no test can rely on what the others drew.
        self.is_seeded = any(map(is_seeding, mentioned))
        self._classes = [one.cls for one in members.classes.values()] if _SUBCLASSES in mentioned else []
        self._generators = Generators() if self.is_seeded else None
        self._subclasses = self._all_subclasses()
        # By the name of a module that is not loaded: the keys of the code that may ask whether it is.
        self._askers: dict[str, list[str]] = {}
        for code in list(ledger.code.values()):
            for name in _modules_asked_about(code):
                self._askers.setdefault(name, []).append(code.key)
        self._loaded: set[str] = set()

    def changes(self, unit: Unit) -> "list[str]":
        """The keys of what has changed since the last call, or would have if that unit had come first."""
        found = self._loadings(unit) if self._askers else []
        if not self.is_seeded and not self._classes:
            return found
        subclasses = self._all_subclasses()
        found += [_CHANCE] if self._generators and self._generators.have_moved() else []
        found += [_SUBCLASSES] if subclasses - self._subclasses else []
        self._subclasses = subclasses
        return found

    def _loadings(self, unit: Unit) -> "list[str]":
        before, self._loaded = self._loaded, {name for name in self._askers if name in real.modules}
        imported = {name for name in self._loaded if any(name in code.raw.co_names for code in unit.code)}
        return [key for name in (before ^ self._loaded) | imported for key in self._askers[name]]

    def _all_subclasses(self) -> "set[int]":
        return set(map(real.address, real.flatten(map(real.subclasses_of, self._classes))))


def _modules_asked_about(code: Code) -> "list[str]":
    if "modules" not in code.raw.co_names or not code.is_function:
        return []
    texts = (one for one in code.raw.co_consts if type(one) is str)
    return [name for name in texts if name.replace(".", "").isidentifier() and name not in real.modules]
