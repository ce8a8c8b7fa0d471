"""Loads Click's helper into a test runner as the interpreter starts, and leaves no trace.

Any other Python process, such as Poetry's, only passes the variables on. Nothing here or in
`_click` imports a module that is not loaded already, since the project may shadow it.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(__file__)
_SIGNS = ("pytest", "unittest", "django.test")
_XDIST_WORKER = "import sys;exec(eval(sys.stdin.readline()))"


def _read(path: str) -> str:
    try:
        # Reading a pipe would take the script away from the interpreter.
        if os.path.isfile(path):
            with open(path, "rb") as file:
                return os.fsdecode(file.read(1 << 20))
    except OSError:
        pass
    return ""


def _program(words: "list[str]", with_value: "tuple[str, ...]") -> "tuple[str, str, list[str]]":
    """What an interpreter's arguments run: `-m`, `-c` or nothing, its name or text, and its arguments."""
    rest = iter(words)
    for word in rest:
        letters = "" if word.startswith("--") else word[1:].lstrip("abBdEiIOpPqRsSuvxL")
        if not word.startswith("-"):
            return "", word, list(rest)
        if word == "--module" or letters[:1] in ("m", "c"):
            return "-c" if letters[:1] == "c" else "-m", letters[1:] or next(rest, ""), list(rest)
        if word in with_value or f"-{letters}" in with_value:
            next(rest, "")
    return "-c", "", []


def _guess(command: "list[str]") -> "tuple[str, str] | None":
    """The runner that an interpreter is, `tox`, or `any` if one may turn up; and its script."""
    if not command:
        return os.environ["CLICK_PYTHON_RUNNER"], ""
    way, program, words = _program(command[1:], ("-W", "-X", "--check-hash-based-pycs"))
    if os.path.basename(program).startswith("coverage") and words[:1] == ["run"]:
        with_value = (
            "--source",
            "--include",
            "--omit",
            "--rcfile",
            "--data-file",
            "--context",
            "--concurrency",
        )
        way, program, words = _program(words[1:], with_value)
    if way == "-c":
        if program == _XDIST_WORKER and "CLICK_PYTHON_WORKER" in os.environ:
            return "pytest", ""
        return ("any", "") if any(sign in program for sign in _SIGNS) else None
    name, script = os.path.basename(program), "" if way else program
    if name in ("pytest", "py.test"):
        return "pytest", script
    if name == "tox":
        return "tox", script
    if name == "unittest" or (name in ("manage.py", "django-admin", "django") and words[:1] == ["test"]):
        return "unittest", script
    if "test" in name or words[:1] == ["test"] or (script and any(map(_read(script).__contains__, _SIGNS))):
        return "any", script
    return None


def _is_runner(command: "list[str]") -> bool:
    """For a command line, which may name a script in place of its interpreter."""
    is_python = os.path.basename(command[0]).startswith("python")
    guess = _guess(command if is_python else ["python", *command])
    return guess is not None and guess[0] in ("pytest", "unittest")


def _without_file(code: "Any") -> "Any":
    inner = tuple(_without_file(one) if type(one) is type(code) else one for one in code.co_consts)
    return code.replace(co_filename="<_click>", co_consts=inner)


class _Loader:
    """Imports the helper's modules, and then takes them out of `sys.modules`.

    Their code gets names in angle brackets, which coverage tools and pytest's tracebacks pass over.
    """

    def __init__(self) -> None:
        self._modules: dict[str, Any] = {}
        # These run again once coverage is being measured.
        for method in vars(_Loader).values():
            if hasattr(method, "__code__"):
                method.__code__ = _without_file(method.__code__)
        self._import = __import__
        self._marshal = sys.modules["marshal"]
        magic = sys.modules["_frozen_importlib_external"].MAGIC_NUMBER.hex()
        stem = os.environ.get("CLICK_PYTHON_BYTECODE")
        self._kept_in = f"{stem}-{magic}-{sys.flags.optimize}" if stem else ""
        try:
            with open(self._kept_in, "rb") as file:
                self._code: dict[str, Any] = self._marshal.loads(file.read())
        except (OSError, EOFError, ValueError):
            self._code = {}

    def load(self, name: str) -> "Any":
        sys.modules.update(self._modules)
        sys.meta_path.insert(0, self)
        try:
            known = len(self._code)
            self._import(name)
            if self._kept_in and len(self._code) > known:
                self._keep_code()
            return sys.modules[name]
        finally:
            sys.meta_path.remove(self)
            for own in [own for own in sys.modules if own.partition(".")[0] == "_click"]:
                self._modules[own] = sys.modules.pop(own)

    def _keep_code(self) -> None:
        staged = f"{_HERE}/bytecode-{os.getpid()}"
        try:
            with open(staged, "wb") as file:
                file.write(self._marshal.dumps(self._code))
            os.replace(staged, self._kept_in)
        except OSError:
            pass

    def find_spec(self, name: str, _path: object, _target: object = None) -> "Any":
        if name.partition(".")[0] != "_click":
            return None
        stem = os.path.join(_HERE, *name.split("."))
        is_package = os.path.isdir(stem)
        origin = os.path.join(stem, "__init__.py") if is_package else f"{stem}.py"
        return sys.modules["_frozen_importlib"].ModuleSpec(name, self, origin=origin, is_package=is_package)

    def create_module(self, _spec: object) -> None:
        pass

    def exec_module(self, module: "Any") -> None:
        module.__file__ = module.__spec__.origin
        name = module.__name__
        if name not in self._code:
            with open(module.__file__, "rb") as file:
                self._code[name] = compile(file.read(), f"<{name}>", "exec", dont_inherit=True)
        exec(self._code[name], vars(module))


def _remove_own_bytecode() -> None:
    """Under a cache prefix it would be left behind, in a new folder for each run."""
    if getattr(sys, "pycache_prefix", None):
        compiled = sys.modules["_frozen_importlib_external"].cache_from_source(__file__)
        try:
            os.remove(compiled)
            os.rmdir(os.path.dirname(compiled))
        except OSError:
            pass


def _load_probe() -> None:
    """It is there under the runtime observer, which cannot get it past every wrapper by itself."""
    entry = os.path.join(_HERE, "probe", "python", "__init__.py")
    exec(compile(_read(entry), "<_click.probe>", "exec"), {"__file__": entry})


def _start() -> None:
    _remove_own_bytecode()
    sys.path[:] = [path for path in sys.path if path != _HERE]
    sys.path_importer_cache.pop(_HERE, None)
    _load_probe()
    command = getattr(sys, "orig_argv", None) or _read("/proc/self/cmdline").split("\0")[:-1]
    guess = _guess(command) if "CLICK_PYTHON_RUNNER" in os.environ else None
    if guess is not None:
        load = _Loader().load
        try:
            if guess[0] == "tox":
                load("_click.tox").carry(_is_runner, _read)
            else:
                load("_click.start").start(*guess, load)
        except Exception:
            # The helper's own trouble costs only reuse.
            pass
    # The interpreter's own takes this one's place. If it has none, `site` passes over the error.
    del sys.modules["sitecustomize"]
    __import__("sitecustomize")


_start()
