"""Guesses from the code what a test patches, for the caches whose filling is not seen as it happens."""

from . import bytecode, monitoring, real
from .units import Code, Ledger, Module, Test, Unit, names_in

__builtins__ = real.BUILTINS

_OF_NAMES = frozenset(
    ("patch", "setattr", "delattr", "setitem", "delitem", "override_settings", "freeze_time")
)
# These raise no audit event.
_OF_FILES = frozenset(
    ("exists", "lexists", "isfile", "isdir", "islink", "is_file", "is_dir", "is_symlink", "stat", "lstat",
     "access", "getsize", "getmtime", "which", "readlink", "realpath", "find_spec")
)  # fmt: skip
_NESTED = 0x10
_FOLDER = "the working folder"


class Patching:
    def __init__(self, ledger: Ledger, has_functions: bool) -> None:
        self._ledger = ledger
        self._has_functions = has_functions
        self._by_module: dict[Module, frozenset[str]] = {}
        self._wholes: dict[Module, Unit] = {}
        self._by_code: dict[Code, frozenset[str]] = {}
        self._read: dict[Unit, tuple[object, set[str]]] = {}

    def patched(self, test: Test) -> "set[str]":
        """The names that the test's own files may set, and `$NAME` for each variable that it set."""
        found: set[str] = set()
        for unit in (test, *test.shared):
            for name in self._ledger.variables_set.get(unit, ()):
                found.update((f"${name}", "$*"))
        homes = test.homes
        for home in () if self._has_functions else homes:
            if home not in self._by_module:
                self._by_module[home] = self._set_in(home)
            found |= self._by_module[home]
        for code in (*test.code, *(one for shared in test.shared for one in shared.code)):
            if code.module in homes and code.is_function:
                found |= self._set_by(code)
        return found

    def _set_in(self, home: Module) -> "frozenset[str]":
        """By its own code, and by the functions that it names, which may set their globals."""
        named = self._mentioned_by(self.whole(home))
        setters = [code for code in list(self._ledger.code.values()) if code.raw.co_name in named]
        rebound = (bytecode.stored_globals(code.raw) for code in setters)
        return frozenset().union(*map(self._set_by, home.all_code), *rebound)

    def is_read_in(self, test: Test) -> bool:
        """Whether anything outside the test's own files can have seen what it patched."""
        names, others = self.patched(test), Unit()
        others.variables, others.segments = test.variables, test.segments
        others.code = frozenset(code for code in test.code if names and code.module not in test.homes)
        return bool(names) and (not self._has_functions or self.is_read_by(others, names))

    def is_read_by(self, kept: Unit, names: "set[str]") -> bool:
        if any(f"${name}" in names for name in kept.variables) or (_FOLDER in names and kept.segments):
            return True
        return not names.isdisjoint(self._mentioned_by(kept))

    def whole(self, module: Module) -> Unit:
        """Without a recorder, all of a cache's module stands for what went into it."""
        if module not in self._wholes:
            unit = self._wholes[module] = Unit()
            unit.code = frozenset(module.all_code)
            unit.variables = ("*",) if {"environ", "getenv"} & self._mentioned_by(unit) else ()
        return self._wholes[module]

    def asks_about_files(self, kept: Unit) -> bool:
        return not _OF_FILES.isdisjoint(self._mentioned_by(kept))

    def _mentioned_by(self, kept: Unit) -> "set[str]":
        if self._read.get(kept, (None,))[0] is not kept.code:
            self._read[kept] = (kept.code, {name for code in kept.code for name in code.mentions})
        return self._read[kept][1]

    def _set_by(self, code: Code) -> "frozenset[str]":
        if code not in self._by_code:
            found: set[str] = set()
            for one in (code, *_decorating(code)):
                names = one.raw.co_names
                spelled = one.spelled() if one is code else _dotted_in(one)
                found.update(() if _OF_NAMES.isdisjoint(names) else spelled)
                found.update([_FOLDER] if "chdir" in names else ())
            if monitoring.IS_THERE and code.raw.co_name != "__init__":
                steps = bytecode.decode(code.raw)
                for at, step in enumerate(steps):
                    if step.kind == "STORE_ATTR" and _may_be_shared(code, steps, at, 0):
                        found.add(step.argument)
                    elif step.kind == "STORE_SUBSCR" and _may_be_shared(code, steps, at, 1):
                        found.update(code.spelled())
            self._by_code[code] = frozenset(found)
        return self._by_code[code]


def _may_be_shared(code: Code, steps: "list[bytecode.Step]", at: int, depth: int) -> bool:
    """Whether a step stores into a global, a fixture or an import, and not the test's own object."""
    kind, root, _ = bytecode.operand(steps, at, depth)[0] or ("unknown", "", ())
    if kind != "local":
        return True
    is_fixture = root in code.raw.co_varnames[: code.raw.co_argcount] and not code.raw.co_flags & _NESTED
    return is_fixture or any(step.kind == "IMPORT_NAME" for step in steps)


def _dotted_in(code: Code) -> "list[str]":
    """What a decorator's patch can name. `patch.object` takes a plain name."""
    texts = [one for one in code.raw.co_consts if type(one) is str]
    is_by_object = not {"object", "dict", "multiple"}.isdisjoint(code.raw.co_names)
    return code.spelled() if is_by_object else [name for it in texts if "." in it for name in names_in(it)]


def _decorating(code: Code) -> "list[Code]":
    """The code that applies its decorators and its class's, where one of them may be a patch."""
    around = [one for one in code.module.all_code if not one.is_function]
    outer = code.name.partition(".")[0]
    return [one for one in around if (not one.is_body or one.name == outer) and "patch" in one.raw.co_names]
