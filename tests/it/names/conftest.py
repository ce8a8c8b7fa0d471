"""Has each test that really runs put something new into the JUnit report."""

import time


def pytest_runtest_call(item):
    item.user_properties.append(("ran", f"{item.name} {time.time_ns()}"))
