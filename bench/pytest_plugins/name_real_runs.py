"""Names each test that really runs, on stderr. A test whose recorded result is handed back has no set-up."""

import os

import pytest

# A plugin given with -p is loaded before pytest captures the streams.
STDERR = os.dup(2)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    os.write(STDERR, f"\nreally ran: {item.nodeid}\n".encode())
