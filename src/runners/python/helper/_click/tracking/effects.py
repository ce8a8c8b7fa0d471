"""Describes the statements by which importing a source may change a library, since that is not compared.

Each counts by its syntax and the values that it names, for every test that needs the source. One that is
there only for its effect, a *deed*, counts for every test of the process.
"""

from .. import marks
from . import objects, real
from .members import ANNOTATIONS, ANY_USE, DOC, Members
from .purity import OUTWARD, Purity
from .real import address
from .units import Module
from .values import Member

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

__builtins__ = real.BUILTINS

ast: "Any" = real.built_in("_ast")
_open = real.built_in("_io").FileIO
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_DEFINING = (b"def ", b"async def ", b"class ")
_BLOCKS = ("body", "orelse", "finalbody", "handlers")
_OPENED = (ast.If, ast.Try, ast.ExceptHandler, ast.ClassDef)


class Statement:
    def __init__(self, node: "Any", conditions: "list[Any]", use: int) -> None:
        self.node, self.conditions, self.use = node, conditions, use


def statements(module: Module, purity: Purity) -> "tuple[list[Statement], Any]":
    """Those that are not pure, and the tree."""
    lines: dict[int, int] = {}
    for code in module.code:
        if code.module is module and not code.is_in_function:
            lines.update(purity.lines(code, module.namespaces[0]))
    lines.update(dict.fromkeys(module.outward_lines, OUTWARD))
    tree = _parse(module, lines) if lines else None
    return list(_find(tree.body, [], lines)) if tree else [], tree


def possible_deeds(module: Module, purity: Purity) -> "tuple[list[Statement], Any]":
    """In place of `statements` where nothing records what an import ran. It goes by the syntax."""

    def reaches_out(node: "Any") -> bool:
        parts, variables = list(_walk(node)), module.namespaces[0]
        called = [one.func for one in parts if isinstance(one, ast.Call)]
        called += [one for one in getattr(node, "decorator_list", ()) if not isinstance(one, ast.Call)]
        targets = (one for one in parts if isinstance(one, (ast.Attribute, ast.Subscript)))
        changed = [one.value for one in targets if type(one.ctx) is not ast.Load]
        return any(purity.may_call_out(_dotted(one), variables) for one in called) or any(
            purity.is_outward(_dotted(one), variables) for one in changed
        )

    def within(block: "list[Any]", conditions: "list[Any]") -> "Iterator[Statement]":
        for node in block:
            if not isinstance(node, _OPENED):
                yield Statement(node, conditions, OUTWARD)
            elif not _is_for_scripts(node):
                header = [node.test] if isinstance(node, ast.If) else []
                for name in _BLOCKS:
                    yield from within(getattr(node, name, []), [*conditions, *header, name])

    tree = _parse(module, None)
    return [one for one in within(tree.body, []) if is_deed(one, module) and reaches_out(one.node)], tree


def _dotted(node: "Any") -> "list[str]":
    """Empty for anything but a name and its attributes."""
    names: list[str] = []
    while isinstance(node, ast.Attribute):
        names.insert(0, node.attr)
        node = node.value
    return [node.id, *names] if isinstance(node, ast.Name) else []


def add_effects(module: Module, members: Members, found: "list[Statement]", tree: "Any") -> "Member | None":
    """Adds them to the module's scope. Returns its deeds."""
    if not found:
        return None
    group = members.scopes[module][ANY_USE] = members.group(f"the effects of {module.label}", module)
    if _describe(group, found, tree, members):
        module.needs.add(module.work)
    deeds = [one for one in found if is_deed(one, module)]
    if not deeds:
        return None
    group = members.group(f"the deeds of {module.label}", module)
    _describe(group, deeds, tree, members)
    return group


def is_deed(statement: Statement, module: Module) -> bool:
    node = statement.node
    if statement.use != OUTWARD or isinstance(node, (ast.ClassDef, ast.Import, ast.ImportFrom)):
        return False
    if isinstance(node, _FUNCTIONS):
        # A decorator that gave the function back as it was must have kept it somewhere.
        value = module.namespaces[0].get(node.name)
        is_bare = objects.is_function(value) and not value.__dict__
        return bool(node.decorator_list) and is_bare and objects.code_of(value).co_name == node.name
    inner = [one for one in _walk(node) if isinstance(one, ast.stmt)]
    stores = (one for one in _walk(node) if isinstance(one, (ast.Attribute, ast.Subscript)))
    return any(
        isinstance(one, ast.Expr) and not isinstance(one.value, ast.Attribute) for one in inner
    ) or any(type(one.ctx) is not ast.Load for one in stores)


def _parse(module: Module, lines: "dict[int, int] | None") -> "Any":
    def read() -> bytes:
        with _open(module.path) as file:
            content: bytes = file.readall()
            return content

    # The import has already given the source's warnings.
    filters = (objects.module_variables(real.modules.get("warnings")) or {}).get("filters", [])
    filters.insert(0, ("ignore", None, Warning, None, 0))
    try:
        source = marks.within(("import",), read)()
        try:
            return _tree(_without_pure_definitions(source, module, lines) if lines else source)
        except SyntaxError:
            return _tree(source)
    finally:
        del filters[0]


def _tree(source: bytes) -> "Any":
    return compile(source, "<source>", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)


def _without_pure_definitions(source: bytes, module: Module, lines: "dict[int, int]") -> bytes:
    """Empties the outermost functions and classes that have none of these lines, which are most of a file."""
    rows = source.splitlines()
    # The instructions that make a definition have the position of all of it but its decorators.
    spans = {
        (first, last)
        for first, last, column, _ in module.all_code[0].raw.co_positions()
        if column == 0 and first and last and last <= len(rows) and rows[first - 1].startswith(_DEFINING)
    }
    end_of_previous = 0
    for first, last in dict(sorted(spans)).items():
        if lines.keys().isdisjoint(range(end_of_previous + 1, last + 1)):
            rows[first - 1 : last] = [b"def _(): pass", *[b""] * (last - first)]
        end_of_previous = last
    return b"\n".join([*rows, b""])


def _find(block: "list[Any]", conditions: "list[Any]", lines: "dict[int, int]") -> "Iterator[Statement]":
    for node in block:
        first = min(one.lineno for one in (node, *getattr(node, "decorator_list", ())))
        uses = [use for line, use in lines.items() if first <= line <= node.end_lineno]
        if not uses or _is_for_scripts(node) or _is_only_marked(node, lines):
            continue
        is_class = isinstance(node, ast.ClassDef)
        if not isinstance(node, _OPENED) or (
            is_class and any(first <= line < _body_line(node) for line in lines)
        ):
            yield Statement(node, conditions, max(uses))
            continue
        header = [node.test] if isinstance(node, ast.If) else []
        for name in _BLOCKS:
            yield from _find(getattr(node, name, []), [*conditions, *header, name], lines)
        if header and any(first <= line < _body_line(node) for line in lines):
            yield Statement(node.test, conditions, max(uses))


def _body_line(node: "Any") -> int:
    first = node.body[0]
    line: int = min(one.lineno for one in (first, *getattr(first, "decorator_list", ())))
    return max(line, node.lineno + 1)


def _is_only_marked(node: "Any", lines: "dict[int, int]") -> bool:
    """What pytest's marks and fixtures are given is compared by value, test by test."""
    if not isinstance(node, _FUNCTIONS) or any(node.lineno <= line <= node.end_lineno for line in lines):
        return False
    callees = [getattr(one, "func", one) for one in node.decorator_list]
    return all(_names([callee]) & {"mark", "fixture"} for callee in callees)


def _is_for_scripts(node: "Any") -> bool:
    test = node.test if isinstance(node, ast.If) and not node.orelse else None
    if not isinstance(test, ast.Compare) or not isinstance(test.ops[0], ast.Eq):
        return False
    return (getattr(test.left, "id", ""), getattr(test.comparators[0], "value", "")) == (
        "__name__",
        "__main__",
    )


def _fields(node: "Any") -> "list[Any]":
    """Without the bodies of functions, which count for those who enter them, and without docstrings."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return []
    skipped = "body" if isinstance(node, _FUNCTIONS) else ""
    return [getattr(node, field, None) for field in node._fields if field != skipped]


def _walk(root: "Any") -> "Iterator[Any]":
    waiting = [root]
    for one in waiting:
        if isinstance(one, ast.AST):
            yield one
            waiting += _fields(one)
        elif isinstance(one, list):
            waiting += one


def _shape(node: "Any") -> object:
    if isinstance(node, ast.AST):
        return [type(node).__name__, *map(_shape, _fields(node))]
    return [*map(_shape, node)] if isinstance(node, list) else node


def _names(nodes: "list[Any]") -> "set[str]":
    fields = ("id", "attr", "name")
    return {name for one in _walk(nodes) for field in fields if type(name := getattr(one, field, 0)) is str}


def _with_rebindings(nodes: "list[Any]", tree: "Any") -> "list[Any]":
    """A name that is bound twice or deleted may have had another value than it ends with."""
    binders: dict[str, list[Any]] = {}
    for statement in tree.body:
        for one in _walk(statement) if not isinstance(statement, (ast.ClassDef, *_FUNCTIONS)) else ():
            if isinstance(one, ast.Name) and type(one.ctx) is not ast.Load:
                binders.setdefault(one.id, []).append(statement)
    waiting, seen = sorted(_names(nodes)), set()
    for name in waiting:
        if name not in seen and len(binders.get(name, ())) > 1:
            seen.add(name)
            nodes = [*nodes, *binders[name]]
            waiting += sorted(_names(binders[name]))
    return nodes


def _describe(group: Member, found: "list[Statement]", tree: "Any", members: Members) -> bool:
    """Returns whether the statements can have run functions of the project's."""
    module = group.module
    assert module is not None
    nodes = _with_rebindings([part for one in found for part in (*one.conditions, one.node)], tree)
    group.own = real.digest(repr(_shape(nodes)))
    names = _names(nodes)
    loaded = {one.id for one in _walk(nodes) if isinstance(one, ast.Name) and type(one.ctx) is ast.Load}
    scope = members.scopes[module]
    defined = {one.node.name for one in found if isinstance(one.node, _FUNCTIONS)}
    runs_code = False
    for name, member in list(scope.items()):
        key, _, owner = name.partition("@")
        if key in (DOC, ANNOTATIONS) and owner.rpartition(".")[2] in defined:
            group.edges.append(member)
        elif key in names:
            known = members.classes.get(address(member.value))
            inner = members.describer.groups.get(address(member.value))
            group.edges += filter(None, [member, known.whole if known else inner])
            runs_code |= key in loaded and (inner is not None or bool(member.edges or member.functions))
    return runs_code
