"""Has each test that really runs print something new."""

import time


def pytest_runtest_call(item):
    print("ran", item.name, time.time_ns())
