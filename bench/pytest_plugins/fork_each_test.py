"""Notes the functions that each test enters: alone in a fork after collection, and in the suite's order.

It runs in the project's own pytest, on Python 3.12 or later. `FORK_EACH_TEST` is a JSON object with the
`root` of the project, the `file` to append to, and the `seed` and `count` of the sample of tests to fork.
"""

import gc
import json
import os
import random
import sys
import warnings
from collections.abc import Sequence
from types import CodeType

import pytest

JOB = json.loads(os.environ.pop("FORK_EACH_TEST"))
#: One that CPython sets aside for no kind of tool.
TOOL = 4
#: The types are checked for a Python that lacks it.
MONITORING = vars(sys)["monitoring"]


def pytest_runtestloop(session: pytest.Session) -> bool:
    items = session.items
    # The collector would otherwise touch, and so copy, the whole heap in each fork.
    gc.freeze()
    for item in random.Random(JOB["seed"]).sample(items, min(JOB["count"] or len(items), len(items))):
        _in_a_fork([item], "alone")
    _in_a_fork(items, "in order")
    return True


def _in_a_fork(items: Sequence[pytest.Item], way: str) -> None:
    sys.stdout.flush()
    with warnings.catch_warnings(action="ignore"):
        child = os.fork()
    if child:
        if os.waitpid(child, 0)[1]:
            pytest.exit(f"the fork for {items[0].nodeid} ({way}) broke", returncode=3)
        return
    status = 1
    try:
        _run(items, way)
        status = 0
    finally:
        os._exit(status)


def _run(items: Sequence[pytest.Item], way: str) -> None:
    entered: set[tuple[str, int, str]] = set()
    root = f"{JOB['root']}/"

    def note(code: CodeType, _offset: int) -> object:
        if code.co_filename.startswith(root) and "/site-packages/" not in code.co_filename:
            entered.add((code.co_filename.removeprefix(root), code.co_firstlineno, code.co_name))
        return MONITORING.DISABLE

    events = MONITORING.events
    MONITORING.use_tool_id(TOOL, __name__)
    for event in (events.PY_START, events.PY_RESUME):
        MONITORING.register_callback(TOOL, event, note)
    MONITORING.set_events(TOOL, events.PY_START | events.PY_RESUME)
    with open(JOB["file"], "a") as file:
        for item, following in zip(items, [*items[1:], None], strict=True):
            entered.clear()
            MONITORING.restart_events()
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            print(json.dumps({"way": way, "test": item.nodeid, "entered": list(entered)}), file=file)
