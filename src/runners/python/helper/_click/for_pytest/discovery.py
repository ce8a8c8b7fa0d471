"""Excuses pytest's search for test files, in which it lists folders and stats every entry."""

import sys

from .. import marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..launch import Launch

_HOOKS = (
    "pytest_collect_file",
    "pytest_collect_directory",
    "pytest_ignore_collect",
    "pytest_pycollect_makemodule",
)


def excuse_conftests(config_module: "Any") -> None:
    manager = config_module.PytestPluginManager
    for owner, name, scope in (
        (manager, "_importconftest", ("strict",)),
        (manager, "_loadconftestmodules", ("discover", "nconftest.py")),
        (manager, "_set_initial_conftests", ("discover", "ntest*/")),
        # It asks whether a path that the walk has just met is a file or a folder.
        (config_module, "_get_directory", ("discover",)),
        # It only makes sure that a report's path is no folder, before the report is written there.
        (config_module, "filename_arg", ("discover",)),
    ):
        if hasattr(owner, name):
            setattr(owner, name, marks.within(scope, getattr(owner, name)))


def excuse_folders(launch: "Launch") -> None:
    # Before pytest 8 there is no `Dir`, and every listing stays strict.
    if hasattr(sys.modules["_pytest.main"], "Dir"):
        for folder in (sys.modules["_pytest.main"].Dir, sys.modules["_pytest.python"].Package):
            folder.collect = _excused(launch, folder.collect)
        main = sys.modules["_pytest.main"]
        # Whether a folder is a virtual environment hangs on names that no pattern has.
        vars(main)["_in_venv"] = marks.strictly(main._in_venv)


def _excused(launch: "Launch", collect: "Callable[[Any], Any]") -> "Callable[[Any], Any]":
    def excused(folder: "Any") -> "Any":
        __tracebackhide__ = True
        try:
            scope = None if launch.is_in_test else _scope(folder)
        except (AttributeError, TypeError, ValueError):
            # A pytest whose internals differ goes unexcused, which costs only reuse.
            scope = None
        return collect(folder) if scope is None else marks.within(scope, list)(collect(folder))

    return excused


def _scope(folder: "Any") -> "tuple[str, ...] | None":
    """The names that matter in a folder, or `None` if nothing can be excused."""
    config = folder.config
    collects_anything = enters_anything = False
    for name in _HOOKS:
        # Before pytest 9.1 `config.hook` is a proxy, which hides these.
        for hook in getattr(config.pluginmanager.hook, name).get_hookimpls():
            if getattr(hook.function, "__module__", "").startswith("_pytest."):
                continue
            if hook.wrapper or hook.hookwrapper:
                return None
            if getattr(hook.function, "__module__", "") != marks.__name__:
                hook.function = marks.strictly(hook.function)
            collects_anything |= name in ("pytest_collect_file", "pytest_collect_directory")
            enters_anything |= name == "pytest_ignore_collect"

    arguments = folder.session._initialpaths
    if not any(path in arguments for path in (folder.path, *folder.path.parents)):
        # It is only on the way to the files that were named.
        return ("discover", "n__init__.py")
    wanted = list(config.getini("python_files"))
    wanted += ["conftest.py", *(config.getoption("doctestglob", None) or ["test*.txt"])]
    if config.getoption("doctestmodules", False):
        wanted.append("*.py")
    if collects_anything:
        wanted.append("*")
    wanted = [pattern.rpartition("/")[2] for pattern in wanted]
    pruned = [
        pattern for pattern in config.getini("norecursedirs") if "/" not in pattern and not enters_anything
    ]
    names = [kind + pattern for pattern in wanted for kind in "nb"]
    return ("discover", "n__init__.py", *names, *("p" + pattern for pattern in pruned))
