"""Which tests can see line numbers, and a text for the lines of a function."""

from . import objects, real, sites
from .units import Code

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

# Among a unit's mentions: it read a line number, or logged one that only the runner's handlers show.
SEES_LINES, LOGGED = " lines", " logged"
# The interpreter and the runner put line numbers into what these give.
_WITH_LINES = frozenset(
    (
        "warns",
        "catch_warnings",
        "recwarn",
        "assertWarns",
        "assertWarnsRegex",
        "showwarning",
        "traceback",
        LOGGED,
    ),
)
_SHOWING_LINES = frozenset(("getrepr", "faulthandler", "__excepthook__", "__firstlineno__", SEES_LINES))
WORDS = _WITH_LINES | _SHOWING_LINES | {"lineno", "caplog"}
_PLAIN_HANDLERS = ("StreamHandler", "FileHandler", "NullHandler", "_StderrHandler")


def sees_lines(words: "frozenset[str]") -> bool:
    if "lineno" in words and not _WITH_LINES.isdisjoint(words):
        return True
    return not _SHOWING_LINES.isdisjoint(words) or {"caplog", LOGGED} <= words


def shows_lines(frame: "Any") -> bool:
    """Whether anything but the runner may read the line of the record that `findCaller` serves."""
    logger = sites.value_of(("local", "self", ()), frame, frame.f_code)
    while logger is not None:
        variables = _variables(logger)
        if not objects.shape_of(logger).name.startswith("logging.") or variables.get("filters"):
            return True
        if not all(map(_hides_lines, variables.get("handlers", ()))):
            return True
        logger = variables.get("parent")
    return False


def _hides_lines(handler: object) -> bool:
    module, _, name = objects.shape_of(handler).name.rpartition(".")
    variables = _variables(handler)
    if module in ("_pytest.logging", "unittest._log"):
        return True
    formatter = variables.get("formatter")
    is_plain = objects.shape_of(formatter).name == "logging.Formatter"
    if formatter is not None and (not is_plain or "lineno" in f"{_variables(formatter).get('_fmt')}"):
        return False
    return module == "logging" and name in _PLAIN_HANDLERS and not variables.get("filters")


def _variables(value: object) -> "dict[str, Any]":
    return objects.own_variables(value, objects.shape_of(value)) or {}


def lines_text(code: Code) -> str:
    raw: Any = code.raw
    return f"{raw.co_firstlineno} {real.digest(getattr(raw, 'co_linetable', None) or raw.co_lnotab)}"
