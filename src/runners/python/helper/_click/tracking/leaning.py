"""Makes each test depend on what earlier tests kept or left for it."""

from .changes import Changes, Write
from .facts import LEFT, PATCHED, behind_name, expecting_name, social_name, writer_name
from .process import is_told_in_full
from .real import BUILTINS
from .units import Ledger, Module, Test, Unit

__builtins__ = BUILTINS


def writes_of(changes: Changes, test: Test, touched: "set[str]") -> "list[Write]":
    """Whoever gets at an opaque object is taken to change it."""
    return [*changes.writes.get(test, ()), *(Write(key, test, True) for key in touched & changes.opaque)]


def is_by_value(unit: Unit, what: str, text: str) -> bool:
    """Such a test runs whenever it is stale, and then shows whether it still leaves the same."""
    return type(unit) is Test and is_told_in_full(what, text)


def leak_name(unit: Unit, what: str, text: str) -> str:
    return (expecting_name if is_by_value(unit, what, text) else behind_name)(unit, what, text)


def _own_side(writer: Unit) -> Unit:
    """What in a test decides with which arguments it asks: its own files' code and its parameters."""
    if type(writer) is not Test:
        return writer
    side = Unit(writer.label, writer.shared)
    side.code = frozenset(code for code in writer.code if code.module in writer.homes)
    side.facts, side.segments, side.variables = writer.facts, writer.segments, writer.variables
    return side


def _work_in(kept: Unit) -> Unit:
    """Of what went into a library's cache, the project's functions and what they read."""
    work = Unit(kept.label)
    work.code, work.mentions, work.variables = kept.code, kept.mentions, kept.variables
    return work


def _imports_late(test: Test) -> bool:
    return any(type(need) is Module and not need.has_scope for need in test.needs)


def lean(
    ledger: Ledger, changes: Changes, kept_files: "dict[str, int]", in_libraries: "dict[Unit, int]"
) -> "dict[Test, list[int]]":
    """Adds to the tests' needs, and returns the positions that must run before each."""
    changes.submodules.add_needs(ledger)
    cached: dict[str, list[Unit]] = {}
    for code, keys in changes.state.caches():
        for key in keys:
            cached.setdefault(key, []).extend([code.kept] if code.kept else [])
    live = {*changes.labels, *cached}
    files: dict[int, list[str]] = {}
    for path, begun in kept_files.items():
        files.setdefault(max(begun - 1, 0), []).append(path)
    answers: dict[int, list[Unit]] = {}
    for kept, begun in in_libraries.items():
        answers.setdefault(max(begun - 1, 0), []).extend([_work_in(kept)] if kept.code else [])
    # Each link of a chain needs the one before, so that a test needs only the last.
    chains: dict[str, Unit] = {}
    last_writers: dict[str, int] = {}
    sides: dict[Unit, Unit] = {}
    for_all_later = Unit()
    after = {}
    for index, test in enumerate(ledger.tests):
        if index in files or answers.get(index):
            for_all_later = Unit(needs=[for_all_later, *answers.get(index, ())])
            for_all_later.files = tuple(files.get(index, ()))
        test.needs.add(for_all_later)
        touched = changes.touched(test, live) if live else set()
        writes = writes_of(changes, test, touched)
        earlier = set()
        for user in (test, *test.fixtures_run, *(one for one in test.within if type(one) is Module)):
            keys_used = touched | {write.key for write in writes}
            for key in keys_used if user is test else changes.touched(user, live):
                user.needs.update(cached.get(key, ()))
                if key in chains:
                    user.needs.add(chains[key])
                if key in last_writers:
                    earlier.add(last_writers[key])
        after[test] = sorted(position for position in earlier if position < test.position)
        for write in {(one.key, one.writer, one.is_pollution): one for one in writes}.values():
            # What computes a memoised attribute is followed like any cached function.
            is_memo = write.key in changes.state.memo_keys
            writer = sides.setdefault(write.writer, _own_side(write.writer)) if is_memo else write.writer
            chains[write.key] = Unit(needs=[writer, *filter(None, [chains.get(write.key)])])
            if changes.is_pollution(write):
                test.labels += (LEFT + write.key,)
                # A fixture is set up again for whichever of its tests comes first.
                if write.writer is test:
                    last_writers[write.key] = test.position
        # A library that imports a source can keep what it found there.
        taken = [one for one in test.within if type(one) is Module and one.is_taken_by_library]
        if taken:
            for_all_later = Unit(needs=[for_all_later, *taken])
        if any(map(changes.is_pollution, changes.writes.get(test, ()))):
            test.labels += (writer_name(test),)
        test.labels += tuple(LEFT + PATCHED + key for key in changes.filled_in_patch.get(test, ()))
        if test.acts or writes or not touched.isdisjoint(changes.labels) or _imports_late(test):
            test.labels += (social_name(test.label),)
        leaks = changes.leaks.get(test, ())
        labels = [leak_name(*leak) for leak in leaks]
        labels += [behind_name(write.writer, write.key) for write in writes if changes.is_pollution(write)]
        if labels:
            for_all_later = Unit(
                needs=[for_all_later, *(leak[0] for leak in leaks if not is_by_value(*leak))]
            )
            for_all_later.facts = dict.fromkeys(labels)
    # What the runner calls between the tests can lean on a cache too.
    for unit in (ledger.common, *(one for one in ledger.modules.values() if not one.has_scope)):
        for key in changes.touched(unit, set(cached)) if cached and unit.code else ():
            unit.needs.update(need for kept in cached[key] for need in kept.needs if type(need) is not Test)
    return after
