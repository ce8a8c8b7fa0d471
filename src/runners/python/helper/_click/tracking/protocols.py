"""Which attributes of a class the interpreter or a library can use without the project's mentioning them."""

from . import objects, real
from .units import Ledger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

__builtins__ = real.BUILTINS

# What native code looks for on the objects that it is given. Python code is watched as it runs.
_NATIVE_PROTOCOLS = frozenset(
    """read read1 readall readinto readinto1 readline readlines peek write writelines flush close closed
    fileno seek tell truncate isatty readable writable seekable encoding errors buffer name mode keys values
    items get update append extend add send throw mro utcoffset dst tzname fromutc timetuple total_seconds
    default encode decode persistent_id persistent_load reducer_override dispatch_table find_class
    as_integer_ratio numerator denominator real imag conjugate step finalize inverse value start end data
    comment pi start_ns end_ns doctype find_spec find_module load_module create_module exec_module
    invalidate_caches get_loop add_done_callback cancel result exception done sqrt dtype
    shape""".split()  # noqa: SIM905
)
# Only classes have these, and each counts for whoever can get at its class. To name one, as in
# `super().__init__()`, therefore says nothing of those of other classes.
SPECIAL_METHODS = frozenset(
    f"__{name}__"
    for name in """init new post_init init_subclass call enter exit aenter aexit repr str eq hash setattr
    delattr getattribute getitem setitem delitem contains iter next len get set""".split()  # noqa: SIM905
)
# These call nothing on a subclass but special methods, and those that they define themselves.
_PLAIN_BASES = ("builtins", "typing", "typing_extensions", "abc", "collections", "_collections_abc")
_CALLABLE = (
    "builtins.function",
    "builtins.classmethod",
    "builtins.staticmethod",
    "functools._lru_cache_wrapper",
)


def is_method(value: object) -> bool:
    shape = objects.shape_of(value)
    return shape.name in _CALLABLE or shape.name.endswith(("property", "FixtureFunctionDefinition"))


def checked_names(ledger: Ledger) -> "set[str]":
    """The names by which `isinstance` tells a class's kind. It looks once, and keeps the answer."""
    hooks = [code for code in ledger.code.values() if code.raw.co_name == "__subclasshook__"]
    found = {name for code in hooks for name in code.mentions}
    for package in ("typing", "typing_extensions"):
        base = (objects.module_variables(real.modules.get(package)) or {}).get("Protocol")
        for variables in map(
            objects.class_variables, real.subclasses_of(base) if objects.is_class(base) else ()
        ):
            if variables.get("_is_runtime_protocol"):
                found.update(variables.get("__protocol_attrs__", ()))
    return found


def used_unmentioned(cls: object, foreign: "list[Any]", checked: "set[str]") -> "list[str]":
    """`foreign` are the installed classes among the ancestors of the class and of its metaclass."""
    variables = objects.class_variables(cls)
    inherited = [objects.class_variables(base) for base in foreign]
    names = [objects.class_name(base) for base in foreign]
    is_open = any(name.partition(".")[0] not in _PLAIN_BASES for name in names)
    # What it answers raises no error, by which a library's look for an absent name would show.
    is_open |= objects.class_attribute(cls, "__getattr__") is not None
    # The runner finds the tests anew each time, and calls no other method that it does not define.
    is_test_case = "unittest.case.TestCase" in names

    def is_used(name: str, value: object) -> bool:
        if (name.startswith("_") and name.endswith("_")) or any(name in base for base in inherited):
            return True
        if is_test_case:
            return not is_method(value) and not name.startswith("test")
        if is_open or name in _NATIVE_PROTOCOLS or name in checked:
            return True
        # A slot shows in `__slots__`.
        return name.islower() and not is_method(value) and type(value) is not objects.Slot

    return [name for name, value in list(variables.items()) if type(name) is str and is_used(name, value)]
