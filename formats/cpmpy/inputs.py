"""The other files that decide which model a file holds, found without running it."""

import ast
import os
import pickletools
import re
import sys
from collections.abc import Iterator
from contextlib import suppress

from cpbenchy.experiment.builds.code import Code
from cpbenchy.formats.cpmpy.modules import folder_of
from cpbenchy.formats.cpmpy.source import Source, content_of, is_pickle, name_called
from cpbenchy.runs.identity import Identities
from cpbenchy.support.errors import InstanceError

_WRITING = re.compile(r"write.*|save.*|to_(file|csv|json|pickle)")


def included_files(path: str) -> list[str]:
    """The local modules that it imports, at any depth, and the data files whose names stand in its code or theirs."""
    try:
        content = content_of(path)
        if is_pickle(content):
            return _local_modules(path, modules=_modules_in_pickle(content, folder_of(path)))
        source = Source(path, content)
    except InstanceError:  # loading will say what is wrong
        return []
    # By its text as well, since the file may be compressed.
    modules = _local_modules(path, files=[os.path.realpath(path)], sources=[ast.unparse(source.tree)])
    data = list(_files_named_in(source))
    for module in modules:
        with suppress(InstanceError):
            data += _files_named_in(Source(module, content_of(module)))
    return [one for one in dict.fromkeys([*modules, *data]) if one != os.path.realpath(path)]


def _local_modules(path: str, **request: list[str]) -> list[str]:
    if not any(request.values()):
        return []
    request |= {"first_folders": [folder_of(path)], "last_folders": [os.getcwd()]}
    found = Code(Identities(), os.environ).add_python(sys.executable, **request)
    return list(map(os.path.realpath, found["files"]))


def _modules_in_pickle(content: bytes, folder: str) -> list[str]:
    """Those beside it, which may define a global constraint of the user's own."""
    beside, names = {name.removesuffix(".py") for name in os.listdir(folder)} - {""}, set()
    with suppress(ValueError):
        for _, argument, _ in pickletools.genops(content):
            if isinstance(argument, str) and (name := argument.partition(" ")[0]).partition(".")[0] in beside:
                names.add(name)
    return sorted(names)


def _files_named_in(source: Source) -> Iterator[str]:
    """Relative to its folder or to the current one, also where the path is put together from several texts."""
    outputs = {id(node) for call in ast.walk(source.tree) if _writes(call) for node in ast.walk(call)}
    constants = [node for node in ast.walk(source.tree) if isinstance(node, ast.Constant) and id(node) not in outputs]
    texts = list(dict.fromkeys(one.value for one in constants if isinstance(one.value, str) and one.value))
    bases = [folder_of(source.path), os.getcwd()]
    below = [os.path.join(base, text) for base in bases for text in texts]
    for folder in dict.fromkeys([*bases, os.path.dirname(bases[0]), *filter(os.path.isdir, below)]):
        yield from map(os.path.realpath, filter(os.path.isfile, (os.path.join(folder, text) for text in texts)))


def _writes(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Call) and (name := name_called(node))):
        return False
    arguments = [*node.args, *(keyword.value for keyword in node.keywords)]
    modes = [one.value for one in arguments if isinstance(one, ast.Constant) and isinstance(one.value, str)]
    return bool(_WRITING.fullmatch(name)) or (
        name == "open" and any(re.fullmatch(r"[wax][bt+]*", one) for one in modes)
    )
