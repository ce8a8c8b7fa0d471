"""What the project's code sets in libraries, where no patch shows: their settings and their registries.

Each is read only after a test that mentions a way to set it.
"""

import os

from . import objects, places, real
from .units import Ledger
from .values import atom_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Variables = dict[str, Any]
    Reader = Callable[[Variables], dict[str, object]]

__builtins__ = real.BUILTINS

# A change under such a name is told in full by its text.
SETTING = "the setting "
_VERBS = ("register", "unregister", "add", "set", "install", "remove")
_TABLES = (dict, list, set)
_LARGE = 50
# `process.py` follows the state of these.
_FOLLOWED = ("sys", "os", "warnings", "builtins", "__main__", *places.RUNNERS)
_umask = os.umask


def _own(value: object) -> "Variables":
    return objects.own_variables(value, objects.shape_of(value)) or {}


def _shown(value: "Any", depth: int = 2) -> str:
    if objects.is_atom(value):
        return atom_text(value)
    if objects.is_class(value):
        return objects.class_name(value)
    if objects.is_function(value):
        return f"{value.__module__}.{value.__qualname__}"
    shape = objects.shape_of(value)
    if shape.kind == "built-in":
        return f"{value.__name__}"
    is_table = depth and shape.kind in ("sequence", "set", "mapping")
    inner = [_shown(part, depth - 1) for _, part in objects.parts(value, shape)] if is_table else []
    return f"{shape.name}{sorted(inner) if shape.kind == 'set' else inner}"


def _loggers(logging: "Variables") -> "dict[str, object]":
    found: dict[str, object] = {}
    named = _own(objects.class_attribute(logging["Logger"], "manager"))["loggerDict"]
    for name, logger in [("root", logging["root"]), *named.items()]:
        own = _own(logger)
        handlers = [
            (_shown(one), _own(one).get("level"), _own(_own(one).get("formatter")).get("_fmt"))
            for one in own.get("handlers", ())
            if _shown(one).partition(".")[0] not in places.RUNNERS
        ]
        level = own.get("level") if name != "root" else 0
        state = (level, own.get("disabled"), not own.get("propagate", True), handlers, own.get("filters"))
        if any(state):
            found[f"logger {name}"] = f"{state[:-1]} {_shown(state[-1])}"
    return found


def _event_loop(events: "Variables") -> "dict[str, object]":
    policy = events.get("_event_loop_policy")
    local = _own(policy).get("_local")
    if not getattr(local, "_set_called", False):
        return {}
    loop = getattr(local, "_loop", None)
    return {"event loop": (_shown(policy), _shown(loop), _own(loop).get("_closed"))}


def _decimal(decimal: "Variables") -> "dict[str, object]":
    context = decimal["getcontext"]()
    traps = sorted(signal.__name__ for signal, is_on in context.traps.items() if is_on)
    return {"context": (context.prec, context.rounding, context.Emin, context.Emax, traps)}


def _mask(_os: "Variables") -> "dict[str, object]":
    mask = _umask(0o022)
    _umask(mask)
    return {"umask": mask}


def _signals(signal: "Variables") -> "dict[str, object]":
    return {f"signal {number}": signal["getsignal"](number) for number in range(1, min(signal["NSIG"], 32))}


def _streams(system: "Variables") -> "dict[str, object]":
    kinds = {name: objects.shape_of(system.get(name)).name for name in ("stdin", "stdout", "stderr")}
    usual = ("_io.TextIOWrapper", *(f"{runner}." for runner in places.RUNNERS))
    closed = {name: "closed" for name, kind in kinds.items() if kind == usual[0] and system[name].closed}
    return {**{name: kind for name, kind in kinds.items() if not kind.startswith(usual)}, **closed}


def _types(mimetypes: "Variables") -> "dict[str, object]":
    return {"types": real.digest(f"{_own(mimetypes['_db']).get('types_map')}")}


def _calling(*getters: str) -> "Reader":
    return lambda variables: {name: variables[name]() for name in getters if name in variables}


def _reading(*names: str) -> "Reader":
    return lambda variables: {name: variables.get(name) for name in names}


_LOGGING = "setLevel level propagate disabled handlers addHandler removeHandler addFilter removeFilter"
# The module, the words with which code sets it, and how it is read.
_STANDARD: "list[tuple[str, str, Reader]]" = [
    ("logging", f"{_LOGGING} setFormatter basicConfig dictConfig fileConfig", _loggers),
    ("asyncio.events", "run Runner set_event_loop get_event_loop IsolatedAsyncioTestCase", _event_loop),
    ("decimal", "getcontext setcontext", _decimal),
    ("os", "umask", _mask),
    ("_signal", "signal", _signals),
    ("mimetypes", "add_type", _types),
    ("_csv", "field_size_limit", _calling("field_size_limit")),
    ("_csv", "register_dialect unregister_dialect", _calling("list_dialects")),
    ("_socket", "setdefaulttimeout", _calling("getdefaulttimeout")),
    ("gc", "disable enable set_threshold", _calling("isenabled", "get_threshold")),
    ("calendar", "setfirstweekday", _calling("firstweekday")),
    ("sys", "set_int_max_str_digits", _calling("get_int_max_str_digits")),
    ("sys", "argv", lambda it: {"argv": list.copy(it["argv"])}),
    ("sys", "excepthook displayhook", _reading("excepthook", "displayhook")),
    ("sys", "stdin stdout stderr", _streams),
    ("threading", "Thread Timer", lambda it: {"threads": len(it["_active"])}),
    ("builtins", "builtins install", _reading("_")),
    ("tempfile", "tempdir", _reading("tempdir")),
    ("time", "tzset", _reading("tzname", "timezone")),
    ("multiprocessing.context", "set_start_method", lambda it: _own(it["_default_context"]).copy()),
]  # fmt: skip


class _Watch:
    def __init__(self, prefix: str, module: str, read: "Reader") -> None:
        self._prefix, self._module, self._read = prefix, module, read
        self._seen: dict[str, str] = {}
        self._large: dict[str, tuple[list[object], str]] = {}

    def changes(self) -> "dict[str, str]":
        variables = objects.module_variables(real.modules.get(self._module))
        try:
            read = {} if variables is None else self._read(variables)
        except Exception:
            # A test has a mock in its place.
            read = {"state": None}
        before, now = self._seen, {name: self._text(name, value) for name, value in read.items()}
        self._seen = now
        names = [name for name in before.keys() | now.keys() if before.get(name) != now.get(name)]
        return {
            f"{self._prefix}{name} of {self._module}": places.portable(now.get(name, "")) for name in names
        }

    def _text(self, name: str, value: "Any") -> str:
        """A large table is described again only when its own entries differ."""
        if type(value) not in _TABLES or len(value) < _LARGE:
            return _shown(value, 3)
        entries = [*value, *real.referents(value)]
        if name not in self._large or not real.are_same(entries, self._large[name][0]):
            self._large[name] = (entries, _shown(value, 3))
        return self._large[name][1]


class Settings:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._watches: dict[str, list[_Watch]] = {}
        self._standard = [(words.split(), _Watch(SETTING, name, read)) for name, words, read in _STANDARD]
        self._standard.append((["register"], _Watch("", "abc", _calling("get_cache_token"))))
        self._standard.append((["pickle"], _Watch("", "copyreg", _reading("dispatch_table"))))
        self._studied: set[tuple[str, str]] = set()
        self._code_known = self._modules_known = 0
        self._modules: set[str] = set()
        # All that the project's code mentions, and the words among them that set something.
        self._mentioned: set[str] = set()
        self._words: set[str] = set()

    def words(self) -> "set[str]":
        if (self._code_known, self._modules_known) != (len(self._ledger.code), len(real.modules)):
            self._catch_up()
        return self._words

    def changes(self, words: "set[str]") -> "dict[str, str]":
        """What these words can set, where it differs from when it was last read."""
        watches = {watch for word in words for watch in self._watches[word]}
        return {what: text for watch in watches for what, text in watch.changes().items()}

    def _catch_up(self) -> None:
        fresh = list(self._ledger.code.values())[self._code_known :]
        self._code_known, self._modules_known = self._code_known + len(fresh), len(real.modules)
        known = len(self._mentioned)
        self._mentioned.update(*(code.raw.co_names for code in fresh))
        has_new_words = len(self._mentioned) > known
        for words, watch in self._standard:
            for word in self._mentioned.intersection(words):
                if watch not in self._watches.setdefault(word, []):
                    self._watches[word].append(watch)
        for name in real.modules.keys() - (set() if has_new_words else self._modules):
            self._modules.add(name)
            is_named = type(name) is str and not self._mentioned.isdisjoint((name, name.rpartition(".")[2]))
            if is_named and name not in _FOLLOWED:
                self._study(name, objects.module_variables(real.modules.get(name)) or {})
        self._words = set(self._watches)

    def _study(self, name: str, variables: "Variables") -> None:
        """A library's table is set directly, or by a function with a name such as `register`."""
        if name.partition(".")[0] in places.RUNNERS or not places.package_of(variables):
            return
        for word in variables.keys() & self._mentioned:
            if (name, word) not in self._studied:
                self._studied.add((name, word))
                home, names = _reached_by(word, variables)
                names = [one for one in names if "cache" not in one.lower() and not one.startswith("__")]
                if names:
                    self._watches.setdefault(word, []).append(_Watch("", home or name, _reading(*names)))


def _reached_by(word: str, variables: "Variables") -> "tuple[str | None, list[str]]":
    """The module, if it is another, and the names in it of what can change through that word."""
    value = variables[word]
    if type(value) in _TABLES:
        return None, [word]
    if objects.is_function(value) and word.startswith(_VERBS):
        home = value.__globals__
        names = [one for one in objects.code_of(value).co_names if one in home]
        return home.get("__name__"), [one for one in names if one[0] == "_" or type(home[one]) in _TABLES]
    if objects.shape_of(value).kind == "built-in" and word.startswith("register"):
        return None, [one for one, table in list(variables.items()) if type(table) is dict]
    return None, []
