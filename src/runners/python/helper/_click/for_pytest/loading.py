"""Tells the tracker of what pytest loads by itself: rewritten modules, its configuration and plugins."""

from .. import marks
from ..tracking import real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from ..tracking import Tracker

__builtins__ = real.BUILTINS


def _inside(scope: "Callable[..., Any]", function: "Callable[..., Any]") -> "Callable[..., Any]":
    """`function`, inside the context that `scope` makes of its arguments."""

    @real.as_import_machinery
    def scoped(*args: "Any", **keywords: "Any") -> "Any":
        __tracebackhide__ = True
        with scope(*args):
            try:
                return function(*args, **keywords)
            except BaseException as error:
                marks.leave_traceback(error)
                raise

    return scoped


def follow(tracker: "Tracker") -> None:
    try:
        _follow_rewriter(tracker, real.modules["_pytest.assertion.rewrite"])
        _set_configuration_aside(tracker, real.modules["_pytest.config"])
        _set_search_aside(tracker)
        # To quote one source it looks at every module's. What a report quotes counts as a fact.
        code = real.modules["_pytest._code.code"]
        code.findsource = _inside(lambda *_: tracker.aside(), code.findsource)
    except (AttributeError, KeyError):
        # With a pytest whose internals differ, whole files count.
        pass


def _follow_rewriter(tracker: "Tracker", rewrite: "Any") -> None:
    hook = rewrite.AssertionRewritingHook
    for name in ("_read_pyc", "_rewrite_test"):
        setattr(rewrite, name, _inside(lambda path, *_: tracker.loading(path), getattr(rewrite, name)))
    find = real.as_import_machinery(marks.within(("import",), hook.find_spec))
    is_passed_over, key = hook._early_rewrite_bailout, rewrite.assertstate_key

    @real.as_import_machinery
    def find_spec(self: "Any", name: str, *args: object, **keywords: object) -> object:
        """Most modules are turned away by their names alone, which needs no marker."""
        state = getattr(self.config, "stash", {}).get(key, None)
        if state is not None and not self._writing_pyc and is_passed_over(self, name, state):
            return None
        return find(self, name, *args, **keywords)

    hook.find_spec = find_spec
    hook.exec_module = _inside(lambda _, module: tracker.importing(module.__spec__.origin), hook.exec_module)


def _set_search_aside(tracker: "Tracker") -> None:
    """Before pytest 8 its listings cannot be excused, but every run makes them anew."""

    def visit(*args: object, **keywords: object) -> "Iterator[object]":
        entries = search(*args, **keywords)
        while True:
            with tracker.aside():
                entry = next(entries, None)
            if entry is None:
                return
            yield entry

    main = real.modules["_pytest.main"]
    if not hasattr(main, "Dir"):
        search = main.visit
        main.visit = real.modules["_pytest.python"].visit = visit


def _set_configuration_aside(tracker: "Tracker", config_module: "Any") -> None:
    """What the configuration says counts by its values, and the distributions by the plugins they bring."""
    config_module.determine_setup = _inside(lambda *_: tracker.aside(), config_module.determine_setup)
    config = config_module.Config
    config._mark_plugins_for_rewrite = _inside(lambda *_: tracker.aside(), config._mark_plugins_for_rewrite)
    manager = config_module.PytestPluginManager
    load = manager.load_setuptools_entrypoints

    def load_plugins(self: "Any", group: str, *args: "Any", **keywords: "Any") -> "Any":
        __tracebackhide__ = True
        metadata = real.modules.get("importlib.metadata")
        if metadata is None or metadata.distributions.__module__ != "importlib.metadata":
            return load(self, group, *args, **keywords)
        distributions = metadata.distributions

        def with_plugins() -> "list[Any]":
            metadata.distributions = distributions
            with tracker.aside():
                return [one for one in distributions() if any(it.group == group for it in one.entry_points)]

        metadata.distributions = with_plugins
        try:
            return load(self, group, *args, **keywords)
        finally:
            metadata.distributions = distributions

    manager.load_setuptools_entrypoints = load_plugins
