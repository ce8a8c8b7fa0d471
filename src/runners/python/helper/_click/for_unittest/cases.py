"""What unittest has collected, and under which settings it will run it."""

from ..flow import facts
from ..tracking import objects, places, real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..flow.process import Process

__builtins__ = real.BUILTINS

_SUITE_METHODS = ("__call__", "__iter__", "_handleClassSetUp", "_handleModuleFixture",
                  "_handleModuleTearDown", "_tearDownPreviousClass")  # fmt: skip
_STANDARD_FIELDS = frozenset(
    ("_testMethodDoc", "_outcome", "_cleanups", "_subtest", "_type_equality_funcs", "_asyncioRunner",
     "_asyncioTestContext", "_asyncioTestLoop", "_asyncioCallsQueue", "_dt_test", "_dt_globs")
)  # fmt: skip
# The options of Django's runner that choose, order or show tests.
_DJANGO_WITHOUT_MEANING = frozenset(
    ("pattern", "top_level", "tags", "exclude_tags", "test_name_patterns", "verbosity", "interactive",
     "failfast", "reverse", "shuffle", "_shuffler", "parallel", "time_keeper", "logger", "durations")
)  # fmt: skip


class Case:
    __slots__ = ("cls", "index", "suite", "test")

    def __init__(self, suite: "Any", index: int, test: "Any") -> None:
        self.suite = suite
        self.index = index
        self.test = test
        self.cls = type(test)

    def release(self) -> None:
        """Lets go of a test that is over, as its suite would."""
        if self.suite._cleanup:
            self.suite._removeTestAtIndex(self.index)
        self.test = None


def flatten(top: "Any", run: object) -> "list[Case]":
    """Raises `TypeError` if a suite or a test is of a kind that has its own way of running."""
    unittest = real.modules["unittest"]
    cases: list[Case] = []

    def enter(suite: "Any") -> None:
        kind = type(suite)
        is_plain = all(
            getattr(kind, name, None) is getattr(unittest.TestSuite, name) for name in _SUITE_METHODS
        )
        if not is_plain or (suite is not top and kind.run is not run):
            raise TypeError(kind)
        for index, member in enumerate(suite):
            if isinstance(member, unittest.TestCase):
                cases.append(Case(suite, index, member))
            else:
                enter(member)

    enter(top)
    return cases


def file_of(case: Case) -> str:
    doctest = vars(case.test).get("_dt_test")
    variables = objects.module_variables(real.modules.get(case.cls.__module__)) or {}
    path = doctest.filename if doctest is not None else variables.get("__file__")
    return (
        path
        if type(path) is str and places.is_absolute(path)
        else f"{places.ROOT}{path or case.cls.__module__}"
    )


def modules_of(case: Case) -> "set[str]":
    homes = (objects.home(cls).get("__file__") for cls in case.cls.__mro__)
    function = getattr(vars(case.test).get("_testFunc"), "__globals__", {})
    return {path for path in (file_of(case), function.get("__file__"), *homes) if type(path) is str}


def describe(process: "Process", case: Case) -> str:
    fields = {name: value for name, value in vars(case.test).items() if name not in _STANDARD_FIELDS}
    words = [f"{cls.__module__}.{cls.__qualname__}" for cls in case.cls.__mro__]
    method = fields.pop("_testMethodName", "")
    words += (f"{method}", process.tracker.value_text(fields) if fields else "")
    if "_dt_test" in vars(case.test):
        # The tracker cannot see what the examples mention.
        words += process.facts.named(facts.quoted(file_of(case))).values()
        words.append(f"{case.test._dt_test.docstring}")
    return real.digest("\n".join(words))


def stands_for_a_module(case: Case) -> bool:
    """The loader makes such a test of a module that failed or was skipped as it was imported."""
    return bool(case.cls.__module__ == "unittest.loader")


def runners() -> "list[Any]":
    """The objects that are running the suite: unittest's runner, and Django's around it."""
    kinds = [real.modules["unittest"].TextTestRunner]
    kinds += filter(None, [getattr(real.modules.get("django.test.runner"), "DiscoverRunner", None)])
    found = {}
    frame: Any = real.frame_at()
    while frame is not None:
        if frame.f_code.co_name in ("run", "run_suite", "run_tests"):
            owner = frame.f_locals.get("self")
            found.update({id(owner): owner} if issubclass(type(owner), tuple(kinds)) else {})
        frame = frame.f_back
    return list(found.values())


def setting(process: "Process", result: "Any") -> "list[str]":
    texts = [f"buffer={bool(result.buffer)}"]
    for runner in runners():
        texts.append(objects.class_name(type(runner)))
        if hasattr(runner, "setup_databases"):
            options = {name: it for name, it in vars(runner).items() if name not in _DJANGO_WITHOUT_MEANING}
            texts += [f"{name}={process.tracker.value_text(options[name])}" for name in sorted(options)]
    return texts


def needs_every_test(result: "Any") -> "str | None":
    unittest = real.modules["unittest"]
    for cls in type(result).__mro__:
        is_standard = cls in (unittest.TextTestResult, unittest.TestResult, object)
        if not is_standard and any(callable(it) for name, it in vars(cls).items() if name != "__init__"):
            return f"{cls.__name__} watches the tests as they run"
    if any(getattr(runner, "durations", None) is not None for runner in runners()):
        return "--durations shows the tests as they run"
    return None
