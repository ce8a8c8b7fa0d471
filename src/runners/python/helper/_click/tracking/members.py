"""The members of the sources that collection loaded: their globals and their classes' attributes, by value.

A member's text covers all that its value refers to. For a class that is its *core*: what can take effect
without being mentioned, such as its bases and special methods. Its other attributes are members of their own.
"""

from . import objects, real
from .protocols import checked_names, used_unmentioned
from .real import address
from .settling import settle
from .units import Ledger, Module
from .values import Describer, Member, is_submodule

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

__builtins__ = real.BUILTINS

ANY_USE = "*"
# Few tests read these, so they are members of their own.
DOC, ANNOTATIONS = "__doc__", "__annotations__"
_STATIC = "__static_attributes__"
_abc_dump = real.built_in("_abc")._get_dump


class Class:
    __slots__ = ("attributes", "cls", "core", "name", "whole")

    def __init__(self, cls: object, name: str, module: Module) -> None:
        self.cls, self.name = cls, name
        self.core = Member(f"the class {name} of {module.label}", module)
        self.whole = Member(f"the attributes of {name} of {module.label}", module)
        self.attributes: dict[str, Member] = {}


class Members:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self.describer = Describer(ledger)
        self.scopes: dict[Module, dict[str, Member]] = {}
        self.wholes: dict[Module, Member] = {}
        self.classes: dict[int, Class] = {}
        self.by_label: dict[str, Member] = {}
        # By the address of a function, a class or a module, and the kind.
        self.asides: dict[tuple[int, str], Member] = {}
        self._subclasses: dict[str, list[Class]] = {}
        self._unsettled: list[Member] = []
        # By the address of an ancestor, which `classes` keeps alive.
        self._foreign: dict[int, bool] = {}

    def gather(self) -> None:
        modules = [one for one in self._ledger.modules.values() if one.is_source and len(one.namespaces) == 1]
        modules.sort(key=lambda module: module.rank)
        for module in modules:
            module.has_scope = True
            variables = module.namespaces[0]
            self.scopes[module] = {}
            for name, value in objects.named(variables):
                if not is_submodule(variables, name, value):
                    self._add(module, f"{name}", value)
            whole = self.wholes[module] = self.group(f"the globals of {module.label}", module)
            loaded = real.modules.get(module.name)
            if objects.module_variables(loaded) is variables:
                self.describer.groups[address(loaded)] = whole
        self._hand_out()
        for module in modules:
            for name, member in list(self.scopes[module].items()):
                self._describe(module, name, member)
            self._add_module_parts(module)
        checked = checked_names(self._ledger)
        for one in self.classes.values():
            self._add_class_parts(one, checked)

    def close(self) -> None:
        settle(self._unsettled)
        self.describer.is_closed = True
        self._subclasses.clear()
        for member in self._unsettled:
            if member.module is not None:
                member.module.needs.update(edge.module for edge in member.edges if edge.module)
        self._unsettled = []

    def let_go(self) -> None:
        self.describer.let_go()
        for module, scope in self.scopes.items():
            for name, member in scope.items():
                if name.isidentifier() and module.namespaces[0].get(name) is not member.value:
                    member.value = None

    def texts(self, module: Module) -> "dict[str, str]":
        return {name: member.text for name, member in self.scopes[module].items()}

    def text_of(self, value: object) -> "tuple[str, Member]":
        """A text for any value, and the member that stood for it."""
        member = Member("", None)
        self.describer.describe(member, value)
        text = real.digest(" ".join([member.own, *sorted({edge.text for edge in member.edges})]))
        member.opaque = member.opaque.union(*(edge.opaque for edge in member.edges))
        return text, member

    def group(self, label: str, module: Module, edges: "Iterable[Member]" = ()) -> Member:
        member = self._keep(Member(label, module))
        member.edges += edges
        return member

    def subclasses_text(self, base: str) -> str:
        return real.digest(" ".join(one.core.text for one in self.subclasses(base)))

    def subclasses(self, base: str) -> "list[Class]":
        """Those with an ancestor of that name, in the order in which they were made."""
        if base not in self._subclasses:
            classes = self.classes.values()
            self._subclasses[base] = [
                it for it in classes if base in map(objects.class_name, objects.ancestry(it.cls))
            ]
        return self._subclasses[base]

    def _keep(self, member: Member) -> Member:
        self._unsettled.append(member)
        self.by_label[member.label] = member
        return member

    def _add(self, module: Module, name: str, value: object) -> Member:
        key, _, owner = name.partition("@")
        spoken = f"{owner}.{key}" if owner else key
        member = self.scopes[module][name] = self._keep(Member(f"{spoken} of {module.label}", module, value))
        return member

    def _hand_out(self) -> None:
        """Gives each object that has a name to one member: where it was defined, or else first bound."""
        for is_home_only in (True, False):
            for module, scope in self.scopes.items():
                waiting = list(scope.items())
                for name, member in waiting:
                    value = member.value
                    if objects.is_atom(value) or (is_home_only and not _is_defined_in(module, value)):
                        continue
                    key = address(value)
                    if key in self.describer.groups or not self.describer.has_identity(value):
                        continue
                    if objects.is_class(value):
                        waiting += self._add_class(module, name, value)
                    else:
                        self.describer.owners.setdefault(key, (member, 0))

    def _add_class(self, module: Module, member_name: str, cls: object) -> "list[tuple[str, Member]]":
        key, _, owner = member_name.partition("@")
        one = self.classes[address(cls)] = Class(cls, f"{owner}.{key}" if owner else key, module)
        self.describer.groups[address(cls)] = self._keep(one.core)
        self._keep(one.whole)
        for name, value in objects.named(objects.class_variables(cls)):
            one.attributes[f"{name}"] = self._add(module, f"{name}@{one.name}", value)
        return [(f"{name}@{one.name}", member) for name, member in one.attributes.items()]

    def _describe(self, module: Module, name: str, member: Member) -> None:
        inner = objects.module_variables(member.value)
        if inner is not None and "@" not in name and self._ledger.module_of(inner) is not None:
            # Code goes on from a module's name by mentioning its members.
            member.own = f"the module {inner.get('__name__')!r}"
            module.needs.update(filter(None, [self._ledger.module_of(inner)]))
            return
        self.describer.describe(member, member.value)
        functions = list(member.functions or ())
        if functions:
            key, _, owner = name.partition("@")
            owner = f"{owner}.{key}" if owner else key
            docs = [function.__doc__ for function in functions]
            annotations = [_annotations_of(one) for one in functions if objects.is_function(one)]
            self._add_aside(module, DOC, owner, docs, [member.value, *functions])
            self._add_aside(module, ANNOTATIONS, owner, annotations, [member.value, *functions])

    def _add_aside(self, module: Module, kind: str, owner: str, values: "list[Any]", of: "list[Any]") -> None:
        member_name = f"{kind}@{owner}" if owner else kind
        member = self._add(module, member_name, None)
        if all(value is None for value in values):
            del self.scopes[module][member_name]
        else:
            self.describer.describe(member, tuple(values))
        for one in of:
            self.asides.setdefault((address(one), kind), member)

    def _add_module_parts(self, module: Module) -> None:
        variables, scope, whole = module.namespaces[0], self.scopes[module], self.wholes[module]
        whole.edges += [member for name, member in scope.items() if "@" not in name]
        whole.own = " ".join(name for name in scope if "@" not in name)
        loaded = [real.modules.get(module.name)]
        self._add_aside(module, DOC, "", [variables.get(DOC)], loaded)
        self._add_aside(module, ANNOTATIONS, "", [_annotations_in(variables)], loaded)
        if "__getattr__" in scope:
            fallback = self.group(f"the fallback of {module.label}", module, [scope["__getattr__"]])
            scope[f"{ANY_USE}@__getattr__"] = fallback

    def _add_class_parts(self, one: Class, checked: "set[str]") -> None:
        cls, module, variables = one.cls, one.core.module, objects.class_variables(one.cls)
        assert module is not None
        self._add_aside(module, DOC, one.name, [variables.get(DOC)], [cls])
        self._add_aside(module, ANNOTATIONS, one.name, [_annotations_in(variables)], [cls])
        if _STATIC in variables:
            static = self._add(module, f"{_STATIC}@{one.name}", None)
            static.own = f"{sorted(variables[_STATIC])}"
        lineage = (objects.class_name(cls), type(cls), *objects.ancestry(cls)[1:], _registered_with(cls))
        self.describer.describe(one.core, lineage)
        foreign = [
            base for base in objects.ancestry(cls) + objects.ancestry(type(cls)) if self._is_foreign(base)
        ]
        used = used_unmentioned(cls, foreign, checked)
        one.core.edges += [one.attributes[name] for name in used if name in one.attributes]
        one.whole.own = " ".join(one.attributes)
        one.whole.edges += [one.core, *one.attributes.values()]

    def _is_foreign(self, cls: object) -> bool:
        if address(cls) not in self._foreign:
            self._foreign[address(cls)] = self._ledger.module_of(objects.home(cls)) is None
        return self._foreign[address(cls)]


def _is_defined_in(module: Module, value: "Any") -> bool:
    if objects.is_class(value):
        return objects.home(value) is module.namespaces[0] and objects.is_at_home(value)
    return objects.is_function(value) and value.__globals__ is module.namespaces[0]


def _annotations_of(function: "Any") -> object:
    # From Python 3.14 on, asking for them would evaluate them.
    return getattr(function, "__annotate__", None) or function.__annotations__ or None


def _annotations_in(variables: "dict[str, Any]") -> object:
    lazy = variables.get("__annotate_func__") or variables.get("__annotate__")
    return lazy or variables.get(ANNOTATIONS) or None


def _registered_with(cls: object) -> "tuple[str, ...]":
    """The virtual subclasses of an abstract class."""
    if "_abc_impl" not in objects.class_variables(cls):
        return ()
    found = [reference() for reference in _abc_dump(cls)[0]]
    return tuple(sorted(objects.class_name(one) for one in found if one is not None))
