"""Carries the helper through tox, which starts its commands with few of its own variables."""

import os
import sys

from .launch import FOLDER, RANDOM_SEED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_CONFIGURATIONS = ("tox.ini", "tox.toml", "pyproject.toml", "setup.cfg")
# The seed itself, a file of variables, or another configuration.
_SIGNS_OF_A_SEED = ("HASHSEED", "FILE|", "FILE =", "FILE=", "\n-C\n", "\n--CONF")


def carry(is_runner: "Callable[[list[str]], bool]", read: "Callable[[str], str]") -> None:
    """Only a runner gets the variables, since only there the helper takes them away again."""
    own = {name: text for name, text in os.environ.items() if name.startswith("CLICK_PYTHON_")}
    own.pop("CLICK_PYTHON_HAD_PATH", None)

    def with_helper(given: "dict[str, str]") -> "dict[str, str]":
        paths = [path for path in given.get("PYTHONPATH", "").split(os.pathsep) if path and path != FOLDER]
        variables = {**given, **own, "PYTHONPATH": os.pathsep.join([FOLDER, *paths])}
        variables.update({"CLICK_PYTHON_HAD_PATH": "1"} if paths else {})
        # Unless someone has named a seed, tox draws one for each run, as Python would.
        configuration = "".join(map(read, _CONFIGURATIONS))
        spoken = "\n".join([*sys.argv, *os.environ, configuration]).upper()
        is_elsewhere = not read("tox.toml") and not any(it in configuration for it in ("tox]", "[testenv"))
        may_be_named = is_elsewhere or any(sign in spoken for sign in _SIGNS_OF_A_SEED)
        return variables if may_be_named else {**variables, RANDOM_SEED: "1"}

    subprocess: Any = __import__("subprocess")
    start = subprocess.Popen.__init__

    def __init__(self: object, args: "Any", *others: object, **keywords: "Any") -> None:
        if keywords.get("env") and type(args) is list and is_runner([*map(os.fspath, args)]):
            keywords["env"] = with_helper(keywords["env"])
        start(self, args, *others, **keywords)

    subprocess.Popen.__init__ = __init__
