"""What a unit depends on for having entered a function, beyond that function's own text."""

from . import bytecode, monitoring, objects, positions, real, sites
from .facts import VALUE, expression_name
from .import_graph import PRESENCE
from .members import Members
from .protocols import SPECIAL_METHODS, is_method
from .readings import LOCALE_VARIABLES, NATIVE_READERS
from .units import Code, Ledger, Module, Test, Unit, words_of
from .values import Member

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

__builtins__ = real.BUILTINS

# Beyond this many, the holders of a function share it as a decorator's wrapper, and each is called by name.
_FEW_HOLDERS = 3
# The runner looks these up in modules and classes.
_RUNNERS_NAMES = (
    *("setUpModule", "tearDownModule"),
    *(
        f"{step}{level}"
        for step in ("setup", "teardown")
        for level in ("_module", "_class", "_function", "_method")
    ),
    # Before pytest 8, it looks for these too.
    "teardown",
    "setup",
)
# The body of a class or a module sets these for itself.
_SET_BY_BODIES = sites.ASIDES | {"__firstlineno__", "__static_attributes__"}


class Implications:
    def __init__(self, ledger: Ledger, members: Members) -> None:
        self._members = members
        self._by_last_name: dict[str, list[str]] = {}
        for name in list(real.modules):
            if type(name) is str and "." in name:
                self._by_last_name.setdefault(name.rpartition(".")[2], []).append(name)
        self._by_name = {module.name: module for module in ledger.modules.values()}
        self._opaque: dict[str, set[Module]] = {}
        self._keys = {
            member: name.partition("@")[0]
            for scope in members.scopes.values()
            for name, member in scope.items()
        }
        for member, key in self._keys.items():
            path = member.module and member.module.path
            for name in (key, f"{key}@{path}", "*", f"*{path}") if member.opaque and key != "*" else ():
                self._opaque.setdefault(name, set()).update(member.opaque)
        self._globals = {member for whole in members.wholes.values() for member in whole.edges}
        classes = members.classes.values()
        self._in_cores = {edge for one in classes for edge in one.core.edges}
        self._named_attributes = {it for one in classes for it in one.attributes.values()} - self._in_cores
        self._common = ledger.common
        self._tests: dict[str, Unit] = {}
        self.line_words: dict[Code, frozenset[str]] = {}
        ledger.common.mentions |= frozenset(_RUNNERS_NAMES)

    def of_test(self, test: Test) -> "list[Unit]":
        """The runner finds a test's function and class by the names in its id."""
        name = test.label.partition("[")[0]
        if name not in self._tests:
            self._tests[name] = Unit()
            self._tests[name].mentions = frozenset(words_of(name.partition("::")[2] or name))
        return [self._tests[name]]

    def of_code(self, code: Code) -> Unit:
        mentions, unit = code.mentions, Unit()
        if not code.is_function and monitoring.IS_THERE and not _SET_BY_BODIES.isdisjoint(mentions):
            mentions -= _SET_BY_BODIES - _read_by(code)
        self.line_words[code] = positions.WORDS.intersection((*mentions, *code.raw.co_varnames))
        if code.is_function:
            # What these are taken from is noted as it happens.
            mentions -= sites.ASIDES
            mentions -= SPECIAL_METHODS
        unit.mentions = self._placed(code, mentions)
        if code.is_expression and code.module.has_scope:
            unit.facts[expression_name(code)] = None
        self._add_modules(code, unit)
        for reader in NATIVE_READERS.keys() & mentions:
            unit.variables += NATIVE_READERS[reader] if reader in real.modules else ()
        if "setlocale" in mentions:
            unit.variables += LOCALE_VARIABLES
        return unit

    def _placed(self, code: Code, mentions: "frozenset[str]") -> "frozenset[str]":
        """Writes `name@path` for what can only mean a member of one source."""
        holders = self._members.describer.holders.get(code, [])
        if len(holders) > _FEW_HOLDERS:
            holders = [one for one in holders if objects.shape_of(one.value).kind == "sealed"]
        # However it was called, it ran with the defaults and the closure that its member has.
        placed = [
            f"{self._keys[one]}@{one.module.path}" for one in holders if one in self._keys and one.module
        ]
        # Whoever called a method, were it a library, gets an override once a subclass has one.
        placed += [self._keys[one] for one in holders if one in self._named_attributes]
        own = {word.partition("#")[0] for word in code.name.split(".")}
        if code.is_function and code.module.has_scope and monitoring.IS_THERE:
            globals_ = bytecode.only_globals(code.raw).difference(code.spelled()) & mentions
            own, mentions = own | globals_, mentions - globals_
        return mentions.union(placed, (f"{name}@{code.module.path}" for name in own))

    def _add_modules(self, code: Code, unit: Unit) -> None:
        """The modules that code can reach without importing them."""
        mentions = code.mentions
        names = [name for word in mentions & self._by_last_name.keys() for name in self._by_last_name[word]]
        names = [name for name in names if name in self._by_name or name.split(".")[-2] in mentions]
        if "modules" in mentions:
            constants = [one for one in code.raw.co_consts if type(one) is str]
            names += [name for name in constants if name.replace(".", "").isidentifier()]
        for name in names:
            if name in self._by_name:
                unit.needs.add(self._by_name[name])
            else:
                unit.facts[PRESENCE + name] = None

    def makers_of_opaque(self, mentions: "frozenset[str]") -> "set[Module]":
        return {module for name in self._opaque.keys() & mentions for module in self._opaque[name]}

    def add_library_reads(self, library_code: "list[CodeType]") -> None:
        """Data that a library's code, a format or a getter names counts for all who need its source."""
        data = {key for member, key in self._keys.items() if self._is_own_data(member) and key[0] != "_"}
        read = data & self._members.describer.named_in_values
        for raw in library_code:
            if not (data.isdisjoint(raw.co_names) or read.issuperset(data.intersection(raw.co_names))):
                read.update(names[0] for _, kind, names in bytecode.uses_of_names(raw) if kind == "attribute")
        for member, key in self._keys.items():
            if key in read and member.module and member not in self._in_cores and self._is_own_data(member):
                member.module.facts[VALUE + member.label] = None
                if member in self._named_attributes:
                    # A subclass may come to have its own.
                    self._common.mention(key)

    def _is_own_data(self, member: Member) -> bool:
        """Under a second name, it was most likely imported."""
        owner, _ = self._members.describer.owners.get(real.address(member.value), (member, 0))
        return _is_data(member.value) and (owner.module is member.module or member not in self._globals)


def _read_by(body: Code) -> "set[str]":
    uses = bytecode.uses_of_names(body.raw)
    read = {names[0] for _, kind, names in uses if kind == "attribute" or names[0] == "__doc__"}
    return read.union(body.spelled())


def _is_data(value: object) -> bool:
    shape = objects.shape_of(value)
    is_name = shape.kind in ("class", "module", "built-in", "logger") or shape.name.startswith("typing.")
    return not is_name and not is_method(value) and shape.cls is not objects.Slot
