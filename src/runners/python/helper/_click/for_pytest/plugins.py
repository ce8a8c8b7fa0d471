"""What the plugins and the project's hooks allow: which of them must see tests run."""

from ..tracking import objects, places, real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

# These are called only for a test that really runs.
LIVE_HOOKS = ("pytest_runtest_protocol", "pytest_runtest_setup", "pytest_runtest_call", "pytest_pyfunc_call",
              "pytest_runtest_teardown", "pytest_runtest_makereport", "pytest_fixture_setup",
              "pytest_fixture_post_finalizer", "pytest_assertrepr_compare", "pytest_assertion_pass",
              "pytest_exception_interact")  # fmt: skip
# These are called before any test, and can set up anything.
PREPARING_HOOKS = ("pytest_addoption", "pytest_cmdline_main", "pytest_configure", "pytest_sessionstart",
                   "pytest_collection", "pytest_itemcollected",
                   "pytest_collection_modifyitems", "pytest_collection_finish")  # fmt: skip
_LOG_HOOKS = ("pytest_runtest_logstart", "pytest_runtest_logreport", "pytest_runtest_logfinish")
_FINAL_HOOKS = ("pytest_sessionfinish", "pytest_terminal_summary", "pytest_runtestloop")
# What they print or decide at the end comes from the reports alone, or a driver sees to it.
_KNOWN = frozenset(
    ("_pytest", "xdist", "pytest_cov", "_hypothesis_pytestplugin", "pytest_django",
     "pytest_asyncio", "anyio", "pytest_timeout", "pytest_randomly", "pytest_rerunfailures", "pytest_mock",
     "pytest_subtests", "pytest_sugar", "pytest_instafail", "pytest_metadata", "pytest_reportlog")
)  # fmt: skip
_CONTAINERS = (list, set, dict)


def function_of(hook: "Any") -> "Any":
    function = getattr(hook.function, "__wrapped__", hook.function)
    return getattr(function, "__func__", function)


def package_of(function: object) -> str:
    """Empty for the project's own."""
    variables = getattr(function, "__globals__", None) or objects.home(type(function))
    return places.package_of(variables or {"__name__": type(function).__module__})


class Plugins:
    def __init__(self, session: "Any") -> None:
        self._session = session
        self._manager = session.config.pluginmanager
        watching = tuple(name for name in LIVE_HOOKS if name != "pytest_assertrepr_compare")
        live, final, logging = (self._strangers(names) for names in (watching, _FINAL_HOOKS, _LOG_HOOKS))
        # The packages that have something to say at the end.
        self.judges = set(final) - {""}
        self.own_final = [*final.get("", ()), *self._strangers(("pytest_unconfigure",)).get("", ())]
        self.has_own_logging = "" in logging
        self.read_reports = bool(final or logging)
        owners = self._strangers(("pytest_runtest_protocol",), wrappers=False)
        self.allow_withholding = not self.has_own_logging and not owners
        self.need_every_test: str | None = None
        for package in sorted(self.judges & live.keys()):
            self.need_every_test = f"the plugin {package} watches tests run and reports on them"
        if "" in live and any("items" in getattr(it, "__code__", _NO_CODE).co_names for it in self.own_final):
            self.need_every_test = "a hook of the project's may look at the tests once they have run"
        self._watch()

    def _strangers(self, names: "tuple[str, ...]", wrappers: bool = True) -> "dict[str, list[Any]]":
        found: dict[str, list[Any]] = {}
        for name in names:
            for hook in getattr(self._manager.hook, name).get_hookimpls():
                package = package_of(function_of(hook))
                is_wrapper = hook.hookwrapper or getattr(hook, "wrapper", False)
                if package not in _KNOWN and package != places.HELPER and (wrappers or not is_wrapper):
                    found.setdefault(package, []).append(function_of(hook))
        return found

    def setting(self) -> "list[str]":
        listed = self._manager.list_plugin_distinfo()
        return sorted(
            {f"plugin {getattr(plugin, '__name__', type(plugin).__name__)}" for plugin, _ in listed}
        )

    def _watch(self) -> None:
        session, config = self._session, self._session.config
        self._holders = [vars(config), vars(session), config.stash._storage, session.stash._storage]
        self._pytests_own: set[object] = {
            "testsfailed",
            "testscollected",
            "shouldfail",
            "shouldstop",
            "exitstatus",
            "args",
            "items",
        }
        for cls in (*type(config).__mro__, *type(session).__mro__):
            self._pytests_own.update(getattr(vars(cls).get("__init__"), "__code__", _NO_CODE).co_names)
        for plugin in self._manager.get_plugins():
            variables = objects.module_variables(plugin)
            if variables is not None and places.package_of(variables):
                self._pytests_own.update(
                    key for key in variables.values() if type(key).__name__ == "StashKey"
                )
            elif variables is None and not objects.is_class(plugin) and not package_of(plugin):
                self._holders.append(getattr(plugin, "__dict__", {}))
        self._seen = self._view()

    def _view(self) -> "list[object]":
        view: list[object] = []
        for holder in self._holders:
            for key in holder.keys() - self._pytests_own:
                _outline(holder[key], 3, view)
        return view

    def have_noted(self) -> bool:
        """Whether anything was put on the configuration, the session or a plugin since the last call."""
        seen, self._seen = self._seen, self._view()
        return seen != self._seen


_NO_CODE = (lambda: None).__code__
_MOST_MEMBERS = 50
_OWNERS: "dict[type, str]" = {}


def _is_projects(kind: type) -> bool:
    if kind not in _OWNERS:
        _OWNERS[kind] = places.package_of(objects.home(kind))
    return not _OWNERS[kind]


def _outline(value: "Any", depth: int, view: "list[object]") -> None:
    kind = type(value)
    if real.address(kind) in objects.ATOMS:
        view.append(value)
        return
    view.append(real.address(value))
    members: Any = ()
    if issubclass(kind, _CONTAINERS):
        base: Any = list if issubclass(kind, list) else dict if issubclass(kind, dict) else set
        view.append(base.__len__(value))
        members = real.referents(value)[:_MOST_MEMBERS] if depth else ()
    elif depth and not callable(value) and _is_projects(kind):
        members = (objects.own_variables(value, objects.shape_of(value)) or {}).values()
    for member in members:
        _outline(member, depth - 1, view)
