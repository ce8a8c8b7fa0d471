"""Makes each test depend on what earlier tests kept or left for it."""

from .changes import Changes, Write
from .facts import LEFT, behind_name
from .real import BUILTINS
from .units import Ledger, Module, Test, Unit

__builtins__ = BUILTINS


def writes_of(changes: Changes, test: Test, touched: "set[str]") -> "list[Write]":
    """Whoever gets at an opaque object is taken to change it."""
    return [*changes.writes.get(test, ()), *(Write(key, test, True) for key in touched & changes.opaque)]


def lean(ledger: Ledger, changes: Changes, kept_files: "dict[str, int]") -> "dict[Test, list[int]]":
    """Adds to the tests' needs, and returns the positions that must run before each."""
    cached: dict[str, list[Unit]] = {}
    for code, keys in changes.state.caches():
        for key in keys:
            cached.setdefault(key, []).extend([code.kept] if code.kept else [])
    live = {*changes.labels, *cached}
    files: dict[int, list[str]] = {}
    for path, begun in kept_files.items():
        files.setdefault(max(begun - 1, 0), []).append(path)
    # Each link of a chain needs the one before, so that a test needs only the last.
    chains: dict[str, Unit] = {}
    last_writers: dict[str, int] = {}
    for_all_later = Unit()
    after = {}
    for index, test in enumerate(ledger.tests):
        if index in files:
            for_all_later = Unit(needs=[for_all_later])
            for_all_later.files = tuple(files[index])
        test.needs.add(for_all_later)
        touched = changes.touched(test, live) if live else set()
        writes = writes_of(changes, test, touched)
        earlier = set()
        for user in (test, *test.within):
            keys_used = touched | {write.key for write in writes}
            for key in keys_used if user is test else changes.touched(user, live):
                user.needs.update(cached.get(key, ()))
                if key in chains:
                    user.needs.add(chains[key])
                if key in last_writers:
                    earlier.add(last_writers[key])
        after[test] = sorted(position for position in earlier if position < test.position)
        for write in {(one.key, one.writer, one.is_pollution): one for one in writes}.values():
            chains[write.key] = Unit(needs=[write.writer, *filter(None, [chains.get(write.key)])])
            if write.is_pollution:
                test.facts[LEFT + write.key] = None
                # A fixture is set up again for whichever of its tests comes first.
                if write.writer is test:
                    last_writers[write.key] = test.position
        # A library that imports a source can keep what it found there.
        taken = [one for one in test.within if type(one) is Module and one.is_taken_by_library]
        if taken:
            for_all_later = Unit(needs=[for_all_later, *taken])
        leaks = changes.leaks.get(test, ())
        labels = [behind_name(*leak) for leak in leaks]
        labels += [behind_name(write.writer, write.key) for write in writes if write.is_pollution]
        if labels:
            for_all_later = Unit(needs=[for_all_later, *(unit for unit, _, _ in leaks)])
            for_all_later.facts = dict.fromkeys(labels)
    # What the runner calls between the tests can lean on a cache too.
    for unit in (ledger.common, *(one for one in ledger.modules.values() if not one.has_scope)):
        for key in changes.touched(unit, set(cached)) if cached and unit.code else ():
            unit.needs.update(need for kept in cached[key] for need in kept.needs if type(need) is not Test)
    return after
