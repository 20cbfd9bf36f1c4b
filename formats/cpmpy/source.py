"""What a script's text tells without running it."""

import ast
import pickle
from collections.abc import Collection, Iterator

from cpbenchy.support import files
from cpbenchy.support.errors import FormatError

_SOLVING = ("solve", "solveAll")
_CHANGING = ("add", "minimize", "maximize", "objective")
_MAIN_TESTS = ("__name__ == '__main__'", "'__main__' == __name__")


def content_of(path: str) -> bytes:
    return b"".join(files.chunks(path, limit=files.MAX_TEXT_BYTES))


def is_pickle(content: bytes) -> bool:
    """No text in UTF-8 starts with that byte."""
    return content.startswith(pickle.PROTO)


class Source:
    def __init__(self, path: str, content: bytes) -> None:
        try:
            self.path, self.tree = path, ast.parse(content, path)
        except (SyntaxError, ValueError) as error:
            cause = getattr(error, "msg", error)
            raise FormatError(f"expected Python or a pickle: {cause}", path, getattr(error, "lineno", None)) from None
        guards = [one for one in self.tree.body if isinstance(one, ast.If) and ast.unparse(one.test) in _MAIN_TESTS]
        self.main_block = ast.Module(list(guards), [])
        self.model_lines = _lines_of_calls(ast.walk(self.tree), ["Model"])
        self.solving_lines = _lines_of_calls(ast.walk(self.tree), _SOLVING)

    def line_that_sets(self, name: str) -> int | None:
        """The first one, for a global variable."""
        lines = []
        for node in _within_scope(self.tree):
            is_assigned = isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store)
            if is_assigned or (isinstance(node, ast.alias) and (node.asname or node.name) == name):
                lines.append(getattr(node, "lineno", 0))
        return min(lines, default=None)

    def main_block_changes(self, names: Collection[str]) -> bool:
        """Whether it changes the model that these variables hold."""
        return bool(_lines_of_changes(self.main_block, names))

    def solves_again_after_a_change(self, line: int, names: Collection[str]) -> int | None:
        """The later line at which the same function solves, if it has changed the model since this line."""
        functions = [one for one in ast.walk(self.tree) if isinstance(one, ast.FunctionDef)]
        scope = [self.tree, *(one for one in functions if one.lineno <= line <= (one.end_lineno or 0))][-1]
        changes, solves = _lines_of_changes(scope, names), _lines_of_calls(_within_scope(scope), _SOLVING)
        return next((later for later in solves if any(line < change < later for change in changes)), None)

    def builders(self) -> list[ast.FunctionDef]:
        """The functions that create a model, or call one that does, and that no other such function calls."""
        functions = {one.name: one for one in self.tree.body if isinstance(one, ast.FunctionDef)}
        if "model" in functions:
            return [functions["model"]]
        callees = {name: set(map(name_called, ast.walk(one))) - {name} for name, one in functions.items()}
        building = {"Model", *(name for name in functions if "model" in name.lower() and not self.model_lines)}
        while more := {name for name in functions if callees[name] & building} - building:
            building |= more
        inner = {callee for name in building & functions.keys() for callee in callees[name]}
        return [one for name, one in functions.items() if name in building - inner]


def name_called(node: ast.AST) -> str | None:
    """The last name of the function, if the node is a call."""
    return getattr(node.func, "attr", getattr(node.func, "id", None)) if isinstance(node, ast.Call) else None


def _lines_of_calls(nodes: Iterator[ast.AST], names: Collection[str]) -> list[int]:
    return sorted(node.lineno for node in nodes if isinstance(node, ast.Call) and name_called(node) in names)


def _lines_of_changes(scope: ast.AST, names: Collection[str]) -> list[int]:
    lines = []
    for node in _within_scope(scope):
        match node:
            case ast.Name(name, ast.Store()) if name in names:
                lines.append(node.lineno)
            case ast.Call(ast.Attribute(ast.Name(name), method)) if name in names and method in _CHANGING:
                lines.append(node.lineno)
    return lines


def _within_scope(scope: ast.AST) -> Iterator[ast.AST]:
    """Its nodes, without those of the functions and classes that it defines."""
    nodes = list(ast.iter_child_nodes(scope))
    for node in nodes:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            nodes += ast.iter_child_nodes(node)
            yield node
