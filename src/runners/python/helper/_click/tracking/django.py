"""What Django changes on its own objects and on test cases, and no test can depend on."""

from . import objects, real

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .objects import Parts

__builtins__ = real.BUILTINS

# These change only by filling caches of their own. A driver follows what is in a database.
SELF_KEEPING = ("django.db.models.options.", "django.db.models.fields.", "django.db.backends.",
                "django.db.utils.", "django.utils.connection.", "django.urls.", "django.apps.")  # fmt: skip
_SET_ANEW = ("databases", "client", "async_client", "atomics", "cls_atomics", "_pre_setup_ran_eagerly")
_Reference = real.built_in("_weakref").ref


def is_test_case(cls: object) -> bool:
    return any(objects.class_module(base) == "django.test.testcases" for base in objects.ancestry(cls))


def is_renewed(name: "str | None", value: object) -> bool:
    """Whether Django puts it on a test's class anew for each test, or gives each test a copy."""
    return name in _SET_ANEW or objects.class_name(type(value)) == "django.test.testcases.TestData"


def _receivers(signal: "dict[str, Any]") -> "Parts":
    """The test client takes a receiver off and puts it back, which only moves it."""
    living = (
        one
        for one in signal.get("receivers", ())
        if not isinstance(one[1], _Reference) or one[1]() is not None
    )
    return [("receivers", f"{sorted(str(one[0]) for one in living)}")]


# By the name of a class: the parts that count, from an instance's variables.
PARTS: "dict[str, Callable[[dict[str, Any]], Parts]]" = {
    # Its other attributes are copies of the settings that have been asked for.
    "django.conf.LazySettings": lambda settings: [("_wrapped", settings.get("_wrapped"))],
    "django.dispatch.dispatcher.Signal": _receivers,
    "django.db.models.signals.ModelSignal": _receivers,
}
