"""Seeded edits of a project's files. An edit leaves the rest of its file byte for byte as it was."""

import ast
import builtins
import random
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from python_source import Function, is_docstring, parse

#: Each kind's share of the mutants, in twentieths.
KINDS = {
    "body": 4,
    "module": 3,
    "signature": 3,
    "definition": 4,
    "import": 2,
    "docstring": 1,
    "data": 1,
    "test": 1,
    "test-module": 1,
}

SPECIAL_METHODS = ("__bool__", "__eq__", "__getattr__", "__iter__", "__len__", "__repr__", "__setattr__")

Placed = ast.stmt | ast.expr | ast.arg


@dataclass(frozen=True)
class Mutant:
    kind: str
    operator: str
    path: str
    line: int
    #: None deletes the file.
    content: bytes | None


@dataclass(frozen=True)
class Edit:
    operator: str
    node: Placed
    #: What takes the node's place; `{}` stands for its present text.
    template: str


def _expressions(roots: Sequence[ast.AST]) -> Iterator[Edit]:
    """Small faults in the code below `roots`, but not in the functions defined there."""
    waiting = list(roots)
    while waiting:
        node = waiting.pop()
        if isinstance(node, Function | ast.JoinedStr) or is_docstring(node):
            continue
        skipped = getattr(node, "annotation", None)
        waiting += [child for child in ast.iter_child_nodes(node) if child is not skipped]
        match node:
            case ast.If(test=test) | ast.IfExp(test=test) | ast.Assert(test=test):
                yield Edit("negate", test, "(not ({}))")
            case ast.Constant(value=bool(value)):
                yield Edit("constant", node, repr(not value))
            case ast.Constant(value=int(value)):
                yield Edit("constant", node, repr(value + 1))
            case ast.Constant(value=str(value)):
                yield Edit("constant", node, f"({value + 'X'!r})")
            case ast.Return(value=ast.expr() as value):
                yield Edit("return-none", value, "None")
            case ast.AnnAssign(annotation=annotation):
                yield Edit("annotation", annotation, "bytes")
            case ast.Assign() | ast.AugAssign() | ast.Raise() | ast.Expr(value=ast.Call()):
                yield Edit("delete", node, "pass")


def _prepending(function: Function, statements: dict[str, str]) -> Iterator[Edit]:
    first = next((statement for statement in function.body if not is_docstring(statement)), None)
    if first is not None and not getattr(first, "decorator_list", None):
        for operator, statement in statements.items():
            yield Edit(operator, first, statement + "\n" + " " * first.col_offset + "{}")


def _body(function: Function) -> Iterator[Edit]:
    yield from _expressions(function.body)
    # Any call of the function at all, if it went unrecorded, shows by the first.
    yield from _prepending(function, {"raise": "raise RuntimeError('mutant')", "harmless": "_mutant = 0"})


def _signature(function: Function) -> Iterator[Edit]:
    # It changes the function's kind, which shows without a call.
    yield from _prepending(function, {"add-yield": "if False: yield"})
    args = function.args
    for default in [*args.defaults, *filter(None, args.kw_defaults)]:
        yield Edit("default", default, "1" if ast.unparse(default) in ("None", "False") else "None")
    for argument in [*args.args, *args.kwonlyargs]:
        yield Edit("rename-parameter", argument, "mutant_{}")
        if argument.annotation:
            yield Edit("annotation", argument.annotation, "bytes")
    for decorator in function.decorator_list:
        yield Edit("drop-decorator", decorator, "(lambda function: function)")


def _following(operator: str, statement: ast.stmt, line: str) -> Edit:
    return Edit(operator, statement, "{}\n" + " " * statement.col_offset + line)


def _raising(name: str) -> str:
    return f"def {name}(*args, **kwargs): raise RuntimeError('mutant')"


def _definitions(scope: ast.Module | ast.ClassDef) -> Iterator[Edit]:
    """Adds and removes names, some of which code reaches without a change of its own."""
    if not scope.body:
        return
    last = scope.body[-1]
    defined = [node for node in scope.body if isinstance(node, Function | ast.ClassDef)]
    yield _following("add-unused", last, _raising("mutant"))
    for node in defined:
        yield _following("remove", node, f"del {node.name}")
        yield _following("rename", node, f"{node.name}_mutant = {node.name}; del {node.name}")
        if not node.decorator_list:
            yield Edit("delete-definition", node, "pass")
    if isinstance(scope, ast.Module):
        names = {node.id for node in ast.walk(scope) if isinstance(node, ast.Name)}
        for name in sorted(names & set(dir(builtins))):
            yield _following("shadow-builtin", last, _raising(name))
        return
    for name in SPECIAL_METHODS:
        yield _following("add-special-method", last, _raising(name))
    attributes = [node for node in ast.walk(scope) if isinstance(node, ast.Attribute)]
    used = {node.attr for node in attributes if ast.unparse(node.value) in ("self", "cls", "super()")}
    for name in sorted(used - {node.name for node in defined}):
        yield _following("override", last, _raising(name))


def _imports(module: ast.Module) -> Iterator[Edit]:
    for node in module.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            yield Edit("drop-import", node, "pass")
            yield _following("add-import", node, "import colorsys")
            for alias in node.names:
                name = alias.asname or alias.name.partition(".")[0]
                yield _following("rebind-import", node, f"import colorsys as {name}")


def _docstrings(module: ast.Module) -> Iterator[Edit]:
    for node in ast.walk(module):
        if isinstance(node, ast.Module | ast.ClassDef | Function) and ast.get_docstring(node):
            yield Edit("reword-docstring", node.body[0], '"Mutant. " {}')
            yield Edit("drop-docstring", node.body[0], "pass")


def _apply(source: bytes, edit: Edit) -> bytes:
    lines, node = source.splitlines(keepends=True), edit.node
    assert node.end_lineno is not None and node.end_col_offset is not None
    start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset
    end = sum(map(len, lines[: node.end_lineno - 1])) + node.end_col_offset
    template = edit.template.encode()
    text = template if edit.operator == "constant" else template.replace(b"{}", source[start:end])
    return source[:start] + text + source[end:]


def _compiles(source: bytes) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(source, "mutant", "exec", dont_inherit=True)
        except SyntaxError:
            return False
    return True


class Mutator:
    def __init__(self, root: Path, package: str) -> None:
        self._root = root
        files = sorted(path.relative_to(root) for path in root.rglob("*") if path.is_file())
        tests = [path for path in files if "tests" in path.parts and "__pycache__" not in path.parts]
        sources = [path for path in files if path.is_relative_to(package) and path not in tests]
        # One list of edits for each function, class or module, so that each is as likely as any other.
        self._sites: dict[str, list[tuple[Path, list[Edit]]]] = {kind: [] for kind in KINDS}
        for path, tree in self._parsed(sources):
            functions = [node for node in ast.walk(tree) if isinstance(node, Function)]
            classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
            self._gather("module", path, [_expressions([tree])])
            self._gather("body", path, map(_body, functions))
            self._gather("signature", path, map(_signature, functions))
            self._gather("definition", path, [_definitions(tree), *map(_definitions, classes)])
            self._gather("import", path, [_imports(tree)])
            self._gather("docstring", path, [_docstrings(tree)])
        for path, tree in self._parsed(tests):
            self._gather("test", path, [_body(node) for node in ast.walk(tree) if isinstance(node, Function)])
            # Models, schemas and fixtures lie outside the tests' bodies.
            self._gather("test-module", path, [_expressions([tree]), _definitions(tree), _imports(tree)])
        self._data = [path for path in tests if path.suffix != ".py" and (root / path).stat().st_size]

    def _parsed(self, paths: list[Path]) -> list[tuple[Path, ast.Module]]:
        return [(path, parse((self._root / path).read_bytes())) for path in paths if path.suffix == ".py"]

    def _gather(self, kind: str, path: Path, sites: Iterable[Iterator[Edit]]) -> None:
        self._sites[kind] += [(path, edits) for edits in map(list, sites) if edits]

    def kinds(self) -> list[str]:
        """Those for which the project has something to edit."""
        return [kind for kind in KINDS if (self._data if kind == "data" else self._sites[kind])]

    def draw(self, kind: str, chance: random.Random) -> Mutant:
        if kind == "data":
            return self._draw_data(chance)
        while True:
            path, site = chance.choice(self._sites[kind])
            operator = chance.choice(sorted({edit.operator for edit in site}))
            edit = chance.choice([edit for edit in site if edit.operator == operator])
            source = (self._root / path).read_bytes()
            content = _apply(source, edit)
            if content != source and _compiles(content):
                return Mutant(kind, operator, str(path), edit.node.lineno, content)

    def _draw_data(self, chance: random.Random) -> Mutant:
        path = chance.choice(self._data)
        content = (self._root / path).read_bytes()
        at = chance.randrange(len(content))
        versions = {
            "change-byte": content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :],
            "truncate": content[:at],
            "remove": None,
        }
        operator = chance.choice(list(versions))
        return Mutant("data", operator, str(path), content.count(b"\n", 0, at) + 1, versions[operator])


def series(mutator: Mutator, kinds: Sequence[str], seed: str) -> Iterator[Mutant]:
    """Endless, and the same for the same seed. Each round of it has the kinds in their shares."""
    chance = random.Random(seed)
    round_ = [kind for kind in mutator.kinds() if kind in kinds for _ in range(KINDS[kind])]
    while round_:
        chance.shuffle(round_)
        yield from (mutator.draw(kind, chance) for kind in round_)
