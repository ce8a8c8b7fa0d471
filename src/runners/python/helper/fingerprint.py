"""Describes Python sources by what lies outside their function bodies, by each function, and by each name.

Stdin holds the sources, each after its length and a newline. Stdout gets one line of JSON for each:
null if it cannot be compiled. A function here is an outermost one; all nested in it is its body.

A request waits for this script, so it imports built-in modules only: `ast`, `hashlib` and `json` take
longer to load than the rest takes to run.
"""

import _ast as ast
import gc
import sys
import warnings
from _blake2 import blake2s

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from types import CodeType

    Function = ast.FunctionDef | ast.AsyncFunctionDef

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
# Each takes a callback as its second argument.
REGISTRARS = {"finalize", "ref", "proxy", "WeakMethod", "signal"}


def digest(text: str) -> str:
    return blake2s(text.encode("utf-8", "backslashreplace")).hexdigest()


def shape(node: object) -> object:
    """A tree without its positions. It is several times quicker than `ast.dump`."""
    if isinstance(node, ast.AST):
        return [type(node).__name__, *[shape(getattr(node, field, None)) for field in node._fields]]
    return [shape(item) for item in node] if isinstance(node, list) else node


def children(node: ast.AST) -> "Iterator[ast.AST]":
    for field in node._fields:
        value = getattr(node, field, None)
        yield from (
            one for one in (value if isinstance(value, list) else [value]) if isinstance(one, ast.AST)
        )


def walk(nodes: "Iterable[ast.AST]") -> "Iterator[ast.AST]":
    waiting = list(nodes)
    while waiting:
        yield (node := waiting.pop())
        waiting.extend(children(node))


def outermost(node: ast.AST, prefix: str) -> "Iterator[tuple[str, Function]]":
    for child in children(node):
        if isinstance(child, FUNCTIONS):
            yield prefix + child.name, child
        elif not isinstance(child, ast.expr):
            yield from outermost(
                child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix
            )


def effects(code: "CodeType") -> "Iterator[object]":
    """What a body decides without being run: its function's kind and captured variables, and from
    Python 3.13 the `__static_attributes__` of its class."""
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            yield constant.co_name, constant.co_flags, constant.co_freevars
            is_function = constant.co_flags & 1 and not constant.co_name.startswith("<generic")
            if not is_function:
                yield from effects(constant)
        elif isinstance(constant, tuple) and "__static_attributes__" in code.co_names:
            yield constant


def names_in(nodes: "Iterable[ast.AST]") -> set[str]:
    return {getattr(node, "attr", getattr(node, "id", "")) for node in walk(nodes)}


def interrupting(source: bytes, tree: ast.Module, functions: "list[Function]") -> set[str]:
    """The names of finalisers and signal handlers, and of whatever in this source they name in turn.

    The interpreter can run these inside the recorder's own callbacks, where it reports no call. It also
    keeps the answers of `__subclasshook__`.
    """
    found = {"__del__", "__subclasshook__"}
    if b"weakref" in source or b"signal" in source:
        for call in walk([tree]):
            if isinstance(call, ast.Call) and REGISTRARS & names_in([call.func]):
                found |= names_in(call.args[1:2])
    while reached := [function for function in functions if function.name in found]:
        functions = [function for function in functions if function.name not in found]
        found |= names_in(statement for function in reached for statement in function.body)
    return found


def is_docstring(statement: ast.stmt) -> bool:
    value = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def definitions(block: "list[ast.stmt]", owner: str) -> "Iterator[tuple[str, object]]":
    """The members that statements bind, named as in a scope, each with what defines it."""
    suffix = f"@{owner}" if owner else ""
    for node in block:
        if is_docstring(node):
            yield from [(f"__doc__{suffix}", shape(node))] if node is block[0] else []
        elif isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            yield (
                node.name + suffix,
                [shape(getattr(node, field)) for field in node._fields if field != "body"],
            )
            yield from definitions(node.body, f"{owner}.{node.name}" if owner else node.name)
        elif isinstance(node, (ast.Import, ast.ImportFrom)):
            for alias in node.names:
                origin = [getattr(node, "module", None), getattr(node, "level", 0), alias.name]
                yield (alias.asname or alias.name.partition(".")[0]) + suffix, origin
        elif isinstance(node, (ast.Assign, ast.AnnAssign, ast.AugAssign)):
            text = digest(repr(shape(node)))
            for target in walk(node.targets if isinstance(node, ast.Assign) else [node.target]):
                yield from [(target.id + suffix, text)] if isinstance(target, ast.Name) else []
        elif not isinstance(node, ast.expr):
            inner = [one for one in children(node) if isinstance(one, ast.stmt)]
            inner += [one for handler in getattr(node, "handlers", []) for one in handler.body]
            yield from definitions([one for one in inner if not is_docstring(one)], owner)


def as_json(value: object) -> str:
    """Every text here is a hash or made of identifiers, and needs no escape."""
    if isinstance(value, dict):
        return "{" + ",".join(f'"{name}":{as_json(inner)}' for name, inner in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(as_json, value)) + "]"
    return f'"{value}"' if isinstance(value, str) else "null" if value is None else str(value).lower()


def describe(source: bytes) -> "dict[str, object] | None":
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            tree = compile(source, "<source>", "exec", ast.PyCF_ONLY_AST)
            assert isinstance(tree, ast.Module)
            outside = list(effects(compile(tree, "<source>", "exec", dont_inherit=True)))
        except (SyntaxError, ValueError):
            return None
    functions = []
    named = list(outermost(tree, ""))
    left: dict[str, int] = {}
    for name, _ in named:
        left[name] = left.get(name, 0) + 1
    unseen = interrupting(source, tree, [function for _, function in named])
    for name, function in named:
        docstring = function.body[:1] if is_docstring(function.body[0]) else []
        header = [
            type(function).__name__,
            function.args,
            function.returns,
            getattr(function, "type_params", []),
        ]
        functions.append(
            {
                # The last of a name is the one in force, whatever overloads are put before it.
                "name": name if left[name] == 1 else f"{name}#{left[name]}",
                "lines": [
                    min(node.lineno for node in [function, *function.decorator_list]),
                    function.end_lineno,
                ],
                "body": digest(repr(shape([header, function.body[len(docstring) :]]))),
                "may_run_unseen": function.name in unseen,
            }
        )
        left[name] -= 1
        function.body = docstring
    texts: dict[str, list[object]] = {}
    for member, text in definitions(tree.body, ""):
        texts.setdefault(member, []).append(text)
    return {
        "outline": digest(repr([shape(tree), outside])),
        "warnings": sorted(digest(f"{one.category.__name__} {one.message}") for one in caught),
        "functions": functions,
        "definitions": {member: digest(repr(text))[:16] for member, text in texts.items()},
    }


def main() -> None:
    gc.disable()
    sys.setrecursionlimit(10_000)
    while length := sys.stdin.buffer.readline():
        source = sys.stdin.buffer.read(int(length))
        try:
            described = describe(source)
        except (RecursionError, MemoryError, ValueError):
            # It nests too deeply, or holds a number too long to print.
            described = None
        sys.stdout.buffer.write(f"{as_json(described)}\n".encode())


if __name__ == "__main__":
    main()
