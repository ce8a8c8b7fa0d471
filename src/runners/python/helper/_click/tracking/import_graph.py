"""Hooks the import system: declares sources, gives each module's import its own unit, and notes who
imports whom."""

import builtins
import sys

from .. import marks
from . import bytecode, objects, places, real
from .real import address
from .recorder import Recorder
from .units import Ledger, Module, Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__builtins__ = real.BUILTINS

RESOLUTION = "where Python finds "
PRESENCE = "the presence of the module "


class ImportGraph:
    def __init__(self, ledger: Ledger, recorder: Recorder) -> None:
        self._ledger = ledger
        self._recorder = recorder
        self._imports_ended = 0
        self.library_depth = 0
        self._pending: list[tuple[Unit, str, Any, dict[str, Any]]] = []
        # The objects that the project imported from libraries, by address.
        self.borrowed: dict[int, object] = {}
        # What each import came to, until the next module is loaded. It keeps the members' address theirs.
        self._found: dict[tuple[str, int, bool], tuple[int, object, list[Module]]] = {}
        self.on_library: Callable[[str, Any], None] = lambda name, module: None
        self.on_module: Callable[[Module], None] = lambda module: None
        self._scope_loader()
        self._scope_finder()
        self._follow_loading()
        self._follow_statements()

    def end_following(self) -> None:
        self.on_library, self.on_module = lambda name, module: None, lambda module: None
        for held in (self.borrowed, self._found, self._pending):
            held.clear()

    def declare(self, path: str) -> bool:
        is_source = places.is_project(path) and places.is_absolute(path) and "\n" not in path
        if is_source:
            self._ledger.module(path).is_source = True
        return is_source

    def begin(self, path: str) -> Module:
        module = self._ledger.module(path)
        if self._ledger.test is not None and places.actor(real.frame_at(1)):
            module.is_taken_by_library = True
        self._ledger.enter(module)
        return module

    def end(self, module: Module, loaded: object = None) -> None:
        self._ledger.leave(module)
        self._found.clear()
        variables = objects.module_variables(loaded)
        if variables is not None and not any(variables is known for known in module.namespaces):
            self._imports_ended += 1
            module.namespaces.append(variables)
            module.rank = module.rank or self._imports_ended
            name = variables.get("__name__")
            module.name = name if type(name) is str else ""
            module.needs.update(self._modules_along(module.name.rpartition(".")[0]))
            self.on_module(module)

    def find_unseen(self) -> None:
        """Takes in the modules that a runner executed without the import system."""
        for loaded in list(real.modules.values()):
            module = self._ledger.module_of(objects.module_variables(loaded) or {})
            if module is not None and not module.namespaces and module not in self._ledger.active:
                self.end(module, loaded)

    def _modules_along(self, name: str) -> "list[Module]":
        found = []
        while name:
            module = self._ledger.module_of(objects.module_variables(real.modules.get(name)) or {})
            if module is not None:
                found.append(module)
            name = name.rpartition(".")[0]
        return found

    def settle(self) -> None:
        """Notes the import statements that were seen only before they ran."""
        pending, self._pending = self._pending, []
        for user, name, members, variables in pending:
            self._note(user, name, members, self._ledger.module_of(variables))

    def _note(self, current: Unit, name: str, members: "Any", importer: "Module | None") -> None:
        found = self._modules_of(name, members, importer is not None)
        if importer is not None and type(members) is tuple:
            self._note_names(current, name, members, found)
        if importer is current and not found and name.partition(".")[0] not in real.STANDARD_MODULES:
            # An import that looks unused may be there for what loading a library does.
            inner = [f"{name}.{member}" for member in members] if type(members) is tuple else []
            current.facts.update({PRESENCE + one: None for one in (name, *inner) if one in real.modules})
        if not found and importer is None:
            return
        users = [current, *self._recorder.keepers]
        if importer is not None and self._recorder.lack is not None:
            users.append(importer)
        for user in users:
            user.needs.update(found)
            user.facts[RESOLUTION + name.partition(".")[0]] = None

    def _modules_of(self, name: str, members: "Any", is_for_project: bool) -> "list[Module]":
        """An import within a function is made again at each call."""
        loaded, key = real.modules.get(name), (name, address(members), is_for_project)
        known = self._found.get(key)
        if known is not None and known[0] == address(loaded):
            return known[2]
        found = self._modules_along(name)
        variables = objects.module_variables(loaded) or {}
        has_members = "__path__" in variables and type(members) in (tuple, list)
        if has_members and (found or is_for_project):
            listed = variables.get("__all__") if "*" in members else members
            for member in listed if isinstance(listed, (tuple, list)) else ():
                found += self._modules_along(f"{name}.{member}")[:1]
        elif members is None or type(members) is tuple:
            self._found[key] = (address(loaded), members, found)
        return found

    def _note_names(
        self, current: Unit, name: str, members: "tuple[Any, ...]", found: "list[Module]"
    ) -> None:
        variables = objects.module_variables(real.modules.get(name)) or {}
        if self._ledger.module_of(variables) is None:
            values = variables.values() if "*" in members else map(variables.get, members)
            self.borrowed.update({address(value): value for value in values})
        elif "*" in members:
            current.mention(f"*{found[0].path}")

    def _follow_statements(self) -> None:
        """A module that is loaded already gets no further than these two functions."""
        ledger = self._ledger
        import_statement, import_by_name = builtins.__import__, real.bootstrap._gcd_import

        def note(name: "Any", package: "Any", level: "Any", members: "Any", caller: "Any") -> None:
            if type(name) is not str or type(level) is not int or caller is None:
                return
            while caller.f_back is not None and caller.f_globals.get("__name__") == "importlib":
                caller = caller.f_back
            importer = ledger.module_of(caller.f_globals)
            name = _absolute(name, package, level)
            if importer is None and not self._modules_of(name, members, is_for_project=False):
                return
            # That the runner collects a file makes no other test depend on it.
            if importer is not None or ledger.current is not ledger.common or not _is_collecting(caller):
                self._note(ledger.current, name, members, importer)

        @real.as_import_machinery
        def __import__(
            name: "Any", globals: "Any" = None, locals: "Any" = None, fromlist: "Any" = (), level: "Any" = 0
        ) -> "Any":
            try:
                return import_statement(name, globals, locals, fromlist, level)
            except BaseException as error:
                # A project may tell whose import failed by the length of the traceback.
                marks.leave_traceback(error)
                raise
            finally:
                try:
                    package = globals.get("__package__") if level and type(globals) is dict else None
                    note(name, package, level, fromlist, real.frame_at().f_back)
                except RecursionError:
                    ledger.current.is_blind = True
                except Exception as error:
                    ledger.fail(error)

        @real.as_import_machinery
        def _gcd_import(name: "Any", package: "Any" = None, level: "Any" = 0) -> "Any":
            try:
                return import_by_name(name, package, level)
            finally:
                try:
                    note(name, package, level, (), real.frame_at().f_back)
                except Exception as error:
                    ledger.fail(error)

        __import__.__module__, __import__.__qualname__ = "builtins", "__import__"
        __import__.__doc__ = import_statement.__doc__

        def choose(_hook: object) -> "Any":
            try:
                caller: Any = real.frame_at().f_back
                statement = caller and bytecode.import_at(caller.f_code, caller.f_lasti)
                if not statement:
                    return __import__
                name, level, members = statement
                package = caller.f_globals.get("__package__")
                self._pending.append(
                    (ledger.current, _absolute(name, package, level), members, caller.f_globals)
                )
            except RecursionError:
                ledger.current.is_blind = True
            return import_statement

        # Before Python 3.11 a frame cannot leave a traceback, so a statement gets the real function.
        hook = type(
            "builtin_function_or_method", (), {"__call__": property(choose), "__name__": "__import__"}
        )
        vars(builtins)["__import__"] = __import__ if sys.version_info >= (3, 11) else hook()
        real.bootstrap._gcd_import = _gcd_import

    def _follow_loading(self) -> None:
        ledger, loader = self._ledger, real.machinery.SourceFileLoader
        load, execute = real.bootstrap._load_unlocked, loader.exec_module

        def begin(path: object) -> "Module | None":
            try:
                if type(path) is str and places.is_absolute(path) and places.is_project(path):
                    return self.begin(path)
            except Exception as error:
                ledger.fail(error)
            return None

        def end(module: "Module | None", name: str, loaded: object) -> None:
            try:
                self._found.clear()
                if module is None:
                    self.on_library(name, loaded)
                else:
                    self.end(module, loaded)
            except Exception as error:
                ledger.fail(error)

        @real.as_import_machinery
        def _load_unlocked(spec: "Any") -> "Any":
            module, loaded = begin(getattr(spec, "origin", None)), None
            self.library_depth += module is None
            try:
                loaded = load(spec)
                return loaded
            finally:
                self.library_depth -= module is None
                end(module, spec.name, loaded)

        # A reload, or a module made by hand from its file, comes only this way.
        @real.as_import_machinery
        def exec_module(source_loader: "Any", module: "Any") -> None:
            user, unit = ledger.current, begin(getattr(source_loader, "path", None))
            try:
                execute(source_loader, module)
            finally:
                if unit is not None:
                    end(unit, "", module)
                    if user is not ledger.common or not _is_collecting(real.frame_at().f_back):
                        user.needs.add(unit)

        real.bootstrap._load_unlocked = _load_unlocked
        loader.exec_module = exec_module

    def _scope_loader(self) -> None:
        """Marks the loader's stat and read of a module that is about to be executed as it is written."""
        loader = real.machinery.SourceFileLoader
        get_code, exec_module = loader.get_code.__code__, loader.exec_module.__code__
        source_to_code = loader.source_to_code

        def is_plain_import(source_loader: "Any", caller: "Any") -> bool:
            return (
                type(source_loader) is loader
                and caller.f_code is get_code
                and getattr(caller.f_back, "f_code", None) is exec_module
                and getattr(source_loader.source_to_code, "__func__", None) is source_to_code
                and type(source_loader.path) is str
                and self.declare(source_loader.path)
            )

        def scoped(access: "Callable[..., object]") -> "Callable[..., object]":
            as_import = marks.within(("import",), access)

            @real.as_import_machinery
            def choose(source_loader: "Any", *args: object, **keywords: object) -> object:
                chosen = as_import if is_plain_import(source_loader, real.frame_at(1)) else access
                return chosen(source_loader, *args, **keywords)

            return choose

        # The last stats the source again, to give the bytecode its mode.
        for name in ("path_stats", "get_data", "_cache_bytecode"):
            setattr(loader, name, scoped(getattr(loader, name)))

    def _scope_finder(self) -> None:
        """A finder stats a file only if its listing has the name, which most lookups are spared."""
        is_file = real.machinery._path_isfile
        as_import = marks.within(("import",), is_file)

        @real.as_import_machinery
        def _path_isfile(path: str) -> object:
            return (as_import if places.is_project(path) else is_file)(path)

        real.machinery._path_isfile = _path_isfile


def _absolute(name: str, package: object, level: int) -> str:
    if level > 0 and type(package) is str:
        return f"{package.rsplit('.', level - 1)[0]}.{name}".rstrip(".")
    return name


def _is_collecting(frame: "Any") -> bool:
    while frame is not None and places.package_of(frame.f_globals) in ("importlib", places.HELPER):
        frame = frame.f_back
    return frame is None or places.package_of(frame.f_globals) in ("_pytest", "unittest")
