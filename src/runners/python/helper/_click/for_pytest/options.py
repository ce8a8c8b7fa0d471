"""The role of each option and of each value of the configuration. What is not named here has meaning."""

from ..tracking import places, real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..flow.process import Process

__builtins__ = real.BUILTINS

_DISPLAY = """verbose quiet no_header no_summary fold_skipped force_short_summary reportchars disable_warnings
    showlocals tbstyle xfail_tb showcapture fulltrace color code_highlight durations durations_min setupshow
    traceconfig debug doctestreport console_output_style verbosity_test_cases verbosity_assertions
    verbosity_subtests truncation_limit_lines truncation_limit_chars assertion_text_diff_style log_cli
    log_cli_format log_cli_date_format hypothesis_show_statistics"""
_SELECTION = """file_or_dir keyword markexpr ignore ignore_glob deselect pyargs keepduplicates lf
    last_failed_no_failures collect_in_virtualenv continue_on_collection_errors doctestmodules doctestglob
    testpaths norecursedirs python_classes python_functions collect_imported_tests"""
_SCHEDULING = """maxfail failedfirst newfirst stepwise stepwise_skip stepwise_reset numprocesses maxprocesses
    maxworkerrestart dist distload tx px loadgroup loadscopereorder maxschedchunk testrunuid ramp"""
_PRODUCT = """xmlpath junitprefix junit_suite_name junit_logging junit_log_passing_tests junit_duration_report
    junit_family basetemp cacheclear cov_report cov_fail_under cov_precision cov_append no_cov_on_fail"""
# These have done their work by the end of collection, or count by what they set.
_SPENT = "addopts override_ini inifilename markers minversion required_plugins strict_markers strict_config"
_WITHOUT_MEANING = frozenset(f"{_DISPLAY} {_SELECTION} {_SCHEDULING} {_PRODUCT} {_SPENT}".split())

# What these show or write is the point of the run.
_NEEDS_EVERY_TEST = {
    "durations": "--durations",
    "setupshow": "--setup-show",
    "setuponly": "--setup-only",
    "setupplan": "--setup-plan",
    "usepdb": "--pdb",
    "trace": "--trace",
    "debug": "--debug",
    "log_cli_level": "--log-cli-level",
    "log_file": "--log-file",
    "cov_context": "--cov-context",
    "hypothesis_show_statistics": "--hypothesis-show-statistics",
}
_SHAPE_FAILURES = ("tbstyle", "showlocals", "fulltrace", "doctestreport")
_SHAPE_ASSERTIONS = ("verbosity_assertions", "truncation_limit_lines", "truncation_limit_chars",
                     "assertion_text_diff_style")  # fmt: skip
_OPTION, _VALUE, _EVERY_OPTION = "the option ", "the configuration's ", "pytest's options"
_ACCESSORS = (
    "getoption",
    "getvalue",
    "getvalueorskip",
    "get_verbosity",
    "getini",
    "verbosity",
    "showlongtestinfo",
)
_WITH_ACCESSORS = ("_pytest.config", "_pytest.terminal")
FAILURES, EXPECTED_FAILURES = "how failures are shown", "how expected failures are shown"


def values(config: "Any") -> "dict[str, object]":
    """What the configuration file and `-o` set."""
    found = config._inicfg if hasattr(config, "_inicfg") else config.inicfg
    overrides = (word.partition("=") for word in getattr(config, "_override_ini", ()))
    return {
        **{name: getattr(it, "value", it) for name, it in found.items()},
        **{it[0]: it[2] for it in overrides},
    }


def setting(config: "Any") -> "list[str]":
    options = [
        f"{name}={_text(it)}" for name, it in vars(config.option).items() if name not in _WITHOUT_MEANING
    ]
    stated = [f"-o {name}={it!r}" for name, it in values(config).items() if name not in _WITHOUT_MEANING]
    folders = [f"rootdir={config.rootpath}", f"inifile={config.inipath}"]
    return [places.portable(text) for text in sorted((*options, *stated, *folders))]


def _text(value: object) -> str:
    return repr(sorted(value, key=repr) if isinstance(value, (set, frozenset)) else value)


def needs_every_test(config: "Any") -> "str | None":
    for name, flag in _NEEDS_EVERY_TEST.items():
        value = getattr(config.option, name, None)
        if value is not None and value is not False:
            return f"{flag} shows the tests as they run"
    stated = values(config)
    for name in ("log_cli", "log_file"):
        if name in stated and config.pluginmanager.has_plugin("logging") and config.getini(name):
            return f"{name} shows the tests as they run"
    return None


def shows_output_of_passes(config: "Any") -> bool:
    is_in_report = getattr(config.option, "xmlpath", None) and config.getini("junit_logging") != "no"
    return bool(is_in_report or {"P", "A"} & set(getattr(config.option, "reportchars", "")))


def display_facts(process: "Process", config: "Any") -> "dict[str, str]":
    option, stated, environment = config.option, values(config), process.launch.environment
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    shape = [
        max(getattr(option, "verbose", 0), 0),
        [getattr(option, name, None) for name in _SHAPE_FAILURES],
        [stated.get(name) for name in _SHAPE_ASSERTIONS],
        # pytest cuts no explanation short in CI.
        [bool(environment.get(name)) for name in ("CI", "BUILD_NUMBER")],
        getattr(getattr(reporter, "_tw", None), "hasmarkup", None) and option.code_highlight,
    ]
    return {FAILURES: f"{shape}", EXPECTED_FAILURES: f"{getattr(option, 'xfail_tb', False) and shape}"}


def follow_readers(process: "Process", config: "Any") -> None:
    """Has the project's code depend on what it reads of those that have no meaning."""
    kind = type(config.option)
    own = vars(config.option)

    def note(fact: str) -> None:
        if process.is_reporting:
            return
        frame: Any = real.frame_at(2)
        # pytest asks many times for each test, and to look at a frame's code is an audit event.
        outer = frame
        while outer is not None and outer.f_globals.get("__name__") in _WITH_ACCESSORS:
            outer = outer.f_back
        if outer is None or places.package_of(outer.f_globals) in ("_pytest", "pluggy"):
            return
        while frame is not None and frame.f_code.co_name in _ACCESSORS:
            frame = frame.f_back
        if frame is not None and not f"{frame.f_globals.get('__name__')}".startswith("_pytest."):
            package = places.package_of(frame.f_globals)
            if (not package or process.is_in_test) and package not in _PLUGINS and process.is_reader(frame):
                process.depend(fact)

    def watching(name: str) -> property:
        fact = _OPTION + name

        def read(option: object) -> object:
            note(fact)
            try:
                return variables(option)[name]
            except KeyError:
                raise AttributeError(name) from None

        def write(option: object, value: object) -> None:
            variables(option)[name] = value

        return property(read, write, lambda option: variables(option).__delitem__(name))

    def read_all(option: object) -> object:
        note(_EVERY_OPTION)
        return variables(option)

    def getini(name: str) -> object:
        __tracebackhide__ = True
        if name in _WITHOUT_MEANING:
            note(_VALUE + name)
        return type(config).getini(config, name)

    variables = next(vars(base)["__dict__"] for base in kind.__mro__ if "__dict__" in vars(base)).__get__
    members: dict[str, object] = {name: watching(name) for name in _WITHOUT_MEANING}
    members.update(__dict__=property(read_all), __module__=kind.__module__)
    members["__reduce_ex__"] = lambda option, _protocol: (kind, (), dict(read_all(option)))  # type: ignore[call-overload]
    config.option.__class__ = type(kind.__name__, (kind,), members)
    config.getini = getini
    tellers = process.facts.tellers
    tellers[_OPTION] = lambda name: places.portable(_text(own.get(name)))
    tellers[_VALUE] = lambda name: places.portable(repr(values(config).get(name)))
    tellers[_EVERY_OPTION] = lambda _: real.digest(places.portable(f"{sorted(own.items())}"))


# They read the verbosity only to pass it on to what they print.
_PLUGINS = ("pytest_django", "_hypothesis_pytestplugin", "pytest_mock", "pytest_timeout")
