"""Sees patches to installed modules and their classes, and stand-ins in `sys.modules`."""

import sys

from . import objects, places, real
from .members import Members
from .units import Ledger, Unit
from .values import atom_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

_ABSENT = object()
# The runner sets these for its own ends, or the library does on first use.
_UNFOLLOWED = frozenset(
    ("sys.stdin", "sys.stdout", "sys.stderr", "sys.argv", "sys.path", "sys.last_type", "sys.last_value",
     "sys.last_traceback", "sys.last_exc", "sys.excepthook", "sys.unraisablehook", "sys.displayhook",
     "sys.dont_write_bytecode", "threading.excepthook", "warnings.filters", "warnings.showwarning",
     "tempfile.tempdir", "builtins._", "mimetypes.inited", "mimetypes.types_map", "mimetypes.suffix_map",
     "mimetypes.encodings_map", "mimetypes.common_types", "os.environ", "pdb.set_trace",
     "linecache.getlines", "doctest.master", "time.tzname", "time.timezone", "time.daylight", "time.altzone",
     "django.core.mail.outbox", "django.test.utils._TestState.saved_data",
     "django.contrib.sites.models.SITE_CACHE", "hypothesis.core.running_under_pytest",
     "django.db.backends.base.base.BaseDatabaseWrapper.ensure_connection")
)  # fmt: skip


class Library:
    """The variables of a module and of its classes, as they were when last seen."""

    def __init__(self, name: str, variables: "dict[str, Any]") -> None:
        self.titles, self.live = [name], [variables]
        for value in list(variables.values()):
            if objects.is_class(value) and objects.is_mutable(value) and objects.class_module(value) == name:
                self.titles.append(objects.class_name(value))
                self.live.append(objects.class_variables(value))
        self._settle()

    def _settle(self) -> None:
        """Each collection goes over what is kept here, but for tuples of numbers and texts."""
        copies = [*map(dict.copy, self.live)]
        self._sizes, self._names = tuple(map(len, copies)), tuple(real.flatten(copies))
        self._values = list(real.flatten(map(dict.values, copies)))

    def _tables(self) -> "list[dict[str, Any]]":
        entries = zip(self._names, self._values)
        return [dict(real.first_of(entries, size)) for size in self._sizes]

    def changes(self) -> "list[tuple[str, str, Any, Any]]":
        # The collector's view is the quickest, and passes over keys that are strings.
        if real.are_same(real.referents(*self.live), self._values):
            return []
        found = []
        earlier = self._tables()
        self._settle()
        for title, before, now in zip(self.titles, earlier, self._tables()):
            for name in before.keys() | now.keys():
                old, new = before.get(name, _ABSENT), now.get(name, _ABSENT)
                if old is not new and not objects.is_bookkeeping(name):
                    found.append((title, name, old, new))
        return found


class Libraries:
    def __init__(self, ledger: Ledger, members: Members) -> None:
        self._ledger = ledger
        self._members = members
        self._libraries: dict[str, Library] = {}
        self._entries: dict[str, Any] = {}
        self._seen: list[Any] = []
        # The modules whose objects were put into libraries.
        self.refers: set[Unit] = set()
        for name, module in list(real.modules.items()):
            self.add(name, module)

    def add(self, name: str, module: object) -> None:
        """Called when the module's import has ended, whatever it left under its name."""
        self._entries[name] = module
        variables = objects.module_variables(module)
        if variables is not None and name.partition(".")[0] not in (*places.RUNNERS, "__main__"):
            self._libraries[name] = Library(name, variables)

    def forget_unloaded(self) -> None:
        for name in self._libraries.keys() - real.modules.keys():
            del self._libraries[name]

    def changes(self) -> "dict[str, str]":
        """What was patched since the last call, with a text for what is there now."""
        found = self._stand_ins()
        for library in list(self._libraries.values()):
            for title, name, old, new in library.changes():
                if f"{title}.{name}" not in _UNFOLLOWED and self._is_patch(name, old, new):
                    found[f"{title}.{name}"] = self._text(new)
        return found

    def _is_patch(self, name: str, old: object, new: object) -> bool:
        variables = _origin(new)
        if places.package_of(variables) in places.RUNNERS or _is_made_anew(old, new):
            return False
        if self._ledger.module_of(variables) or variables.get("__name__") == "unittest.mock":
            return True
        if _is_constant(old) and _is_constant(new) and atom_text(old) == atom_text(new):
            return False
        # A library keeps its own books under private names, and adds names as they are asked for.
        is_private = name.endswith("_counter") and type(new) is int
        is_private |= name.startswith("_") and not name.endswith("__")
        return not is_private and (old is not _ABSENT or objects.is_atom(new))

    def _text(self, value: object) -> str:
        if value is _ABSENT:
            return "nothing"
        text, member = self._members.text_of(value)
        self.refers.update(edge.module for edge in member.edges if edge.module)
        return text

    def _stand_ins(self) -> "dict[str, str]":
        now = real.modules.copy()
        if real.are_same(now.values(), self._seen):
            return {}
        found = {}
        for name in now.keys() | self._entries.keys():
            old, new = self._entries.get(name, _ABSENT), now.get(name, _ABSENT)
            if old is not new and type(name) is str and self._is_stand_in(name, old, new):
                found[f"sys.modules[{name!r}]"] = self._text(new)
        self._entries, self._seen = now, list(now.values())
        return found

    def _is_stand_in(self, name: str, old: object, new: object) -> bool:
        package = name.partition(".")[0]
        if package in (*places.RUNNERS, "__main__", "__mp_main__", "sitecustomize"):
            return False
        variables = objects.module_variables(new)
        if variables is None:
            if new is _ABSENT:
                # The next import of one of the project's modules starts its state afresh.
                return self._ledger.module_of(objects.module_variables(old) or {}) is not None
            return old is not _ABSENT or package not in self._libraries or not _origin(new).get("__spec__")
        if self._ledger.module_of(variables) is not None:
            own = variables.get("__name__")
            is_shadow = name in getattr(sys, "stdlib_module_names", ())
            return old is not _ABSENT or is_shadow or type(own) is not str or own != name
        # Libraries make up modules under their own names, and give others a second name.
        is_made_up = variables.get("__spec__") is None and "__file__" not in variables
        return old is not _ABSENT or (is_made_up and package not in self._libraries and name[:1] != "_")


def _is_made_anew(old: "Any", new: "Any") -> bool:
    """A patch that is applied again, as when Django readies its apps, gives a function that does the same."""
    if not objects.is_function(old) or not objects.is_function(new):
        return False
    is_plain = not any((new.__closure__, new.__defaults__, new.__kwdefaults__, new.__dict__, old.__dict__))
    return is_plain and objects.code_of(old) is objects.code_of(new) and old.__globals__ is new.__globals__


def _is_constant(value: "Any") -> bool:
    return objects.is_atom(value) or (type(value) is tuple and all(map(objects.is_atom, value)))


def _origin(value: "Any") -> "dict[str, Any]":
    """The globals of the module that defines a function, a class or an object's class."""
    if objects.shape_of(value).name in ("builtins.method", "builtins.property", "builtins.classmethod"):
        value = next((one for one in real.referents(value) if type(one) is objects.Function), value)
    if type(value) is objects.Function:
        variables: dict[str, Any] = value.__globals__
        return variables
    return objects.home(value if objects.is_class(value) else type(value))
