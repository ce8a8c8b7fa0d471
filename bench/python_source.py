"""The functions of a Python source, and edits that change their text but not what they do."""

import ast
import warnings
from collections.abc import Iterable, Iterator

Function = ast.FunctionDef | ast.AsyncFunctionDef

#: It names nothing, binds nothing, and is not optimised away.
HARMLESS = b"[] + []"


def parse(source: bytes) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def functions(source: bytes) -> dict[int, Function]:
    """Those with a statement of their own, by the first line of their code object."""
    return {
        min(part.lineno for part in (node, *node.decorator_list)): node
        for node in ast.walk(parse(source))
        if isinstance(node, Function) and any(_simple_statements(node))
    }


def _simple_statements(parent: ast.AST) -> Iterator[ast.stmt]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, Function | ast.ClassDef | ast.expr):
            continue
        if isinstance(node, ast.stmt) and not hasattr(node, "body") and not isinstance(node, ast.Match):
            yield node
        else:
            yield from _simple_statements(node)


def edit_bodies(source: bytes, edited: Iterable[Function]) -> bytes:
    """No line moves, so the other functions are as they were even for a test that sees line numbers."""
    insertions = []
    for function in edited:
        first = next(_simple_statements(function))
        if is_docstring(first) and first.end_lineno and first.end_col_offset:
            insertions.append((first.end_lineno, first.end_col_offset, b"; " + HARMLESS))
        else:
            insertions.append((first.lineno, first.col_offset, HARMLESS + b"; "))
    lines = source.splitlines(keepends=True)
    for number, column, text in insertions:
        lines[number - 1] = lines[number - 1][:column] + text + lines[number - 1][column:]
    return b"".join(lines)


def edit_every_test(source: bytes) -> bytes:
    try:
        found = functions(source).values()
    except SyntaxError:
        return source
    return edit_bodies(source, [function for function in found if function.name.startswith("test")])
