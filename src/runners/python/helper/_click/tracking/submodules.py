"""A test can use a submodule through its package only because an earlier test imported it."""

from . import real
from .units import Code, Ledger, Test

__builtins__ = real.BUILTINS


class Submodules:
    def __init__(self) -> None:
        self._known = set(real.modules)
        self._count = len(self._known)
        # By last name: each full name, with the test that first imported it.
        self._late: dict[str, list[tuple[str, Test]]] = {}

    def note(self, test: Test) -> None:
        if len(real.modules) != self._count:
            names = set(real.modules)
            for name in names - self._known:
                if type(name) is str and "." in name:
                    self._late.setdefault(name.rpartition(".")[2], []).append((name, test))
            self._known, self._count = names, len(names)

    def add_needs(self, ledger: Ledger) -> None:
        importers: dict[Code, list[Test]] = {}
        for code in list(ledger.code.values()) if self._late else ():
            for word in self._late.keys() & code.raw.co_names if code.is_function else ():
                for name, test in self._late[word]:
                    if name.split(".")[-2] in code.raw.co_names and not _imports(code, name):
                        importers.setdefault(code, []).append(test)
        for test in ledger.tests if importers else ():
            # Without a recorder, it may have run any code of its own files.
            entered = test.code or [code for code in importers if code.module in test.homes]
            for code in importers.keys() & entered:
                test.needs.update(one for one in importers[code] if one.position < test.position)


def _imports(code: Code, name: str) -> bool:
    """Whether it or its module's top level has an import of that name."""
    tops = [one for one in code.module.all_code if not one.is_body]
    word = name.rpartition(".")[2]
    lists = [it for one in (code, *tops) for it in one.raw.co_consts if type(it) is tuple]
    return any(name in one.raw.co_names for one in (code, *tops)) or any(word in it for it in lists)
