"""Shown values that no solver holds, such as those marked `output_only`. MiniZinc computes them from each solution.

For that it writes a recipe, the `.ozn` file, which it often cannot read back as a whole. So it gets only the part that
these values need.
"""

import re
import subprocess
import tempfile
from collections import defaultdict
from contextlib import suppress
from itertools import islice

from cpbenchy.formats.minizinc import layout
from cpbenchy.formats.minizinc.interface import Type, spelt
from cpbenchy.formats.minizinc.sources import start
from cpbenchy.formats.minizinc.syntax import STRING
from cpbenchy.support.errors import EngineError

_END = "----------"
_NAME = r"'[^'\n]*'|\w+"
_DECLARED = re.compile(rf"(?:(?:test|predicate|annotation) |.*?: )({_NAME})(?:\(| ?::| =|;)")
_USED = re.compile(rf"{STRING}|{_NAME}")


def request(wanted: dict[str, Type]) -> str:
    """The part of a model that puts these values into its recipe. An array has a text for each index set too."""
    texts = []
    for name, kind in wanted.items():
        lists = [*kind.index_sets(spelt(name)), f"array1d({spelt(name)})"] if kind.indices else [f"[{spelt(name)}]"]
        texts += [f'join("\\t", [showDzn(cpbenchy_item) | cpbenchy_item in {one}])' for one in lists]
    declaration = "array [int] of string: cpbenchy_texts :: output_only :: add_to_output"
    return f"{declaration} = [{', '.join(texts)}];\n" if texts else ""


class Recipe:
    def __init__(self, program: str, text: str, wanted: dict[str, Type]) -> None:
        self.program, self.wanted = program, wanted
        self.printer: subprocess.Popen[str] | None = None
        declarations = defaultdict(list)
        # MiniZinc 2.6 starts the names of some functions with a backslash, which it then refuses.
        for line in re.sub(r"'\\(?=\d+@)", "'_", text).split("\n"):
            if not line.startswith("output ") and (declared := _DECLARED.match(line)):
                declarations[declared[1]].append(line)
        # For optional integers, MiniZinc uses a builtin that it then lacks.
        declarations["int_ne"] = ["test int_ne(int: a, int: b) = a != b;"]
        self.names, waiting = {"cpbenchy_texts"}, ["cpbenchy_texts"]
        self.lines = ['output [text ++ "\\n" | text in cpbenchy_texts];']
        while waiting:
            self.lines += (lines := declarations[waiting.pop()])
            waiting += (used := set(_USED.findall("\n".join(lines))) - self.names)
            self.names |= used

    def reads(self, name: str) -> bool:
        """Whether it needs this output of the flat model."""
        return spelt(name) in self.names

    def start(self) -> subprocess.Popen[str]:
        """The program then waits for solutions. Its files have no names, so nothing can be left behind."""
        self.complaints = tempfile.TemporaryFile()  # noqa: SIM115
        with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
            print(*self.lines, sep="\n", file=file, flush=True)
            file.seek(0)
            command = [self.program, "--non-unique", "--ozn-file", f"/dev/fd/{file.fileno()}"]
            self.printer = start(command, [file.fileno()], self.complaints)
        return self.printer

    def texts(self, assignments: list[str]) -> dict[str, str]:
        """Of the wanted values, for a solution of the flat model."""
        lists, texts = (line.split("\t") if line else [] for line in self._lines(assignments)), {}
        for name, kind in self.wanted.items():
            *labels, items = islice(lists, len(kind.indices) + 1)
            axes = [
                layout.Axis(one if enum or not one else range(int(one[0]), int(one[-1]) + 1))
                for one, enum in zip(labels, kind.indices, strict=True)
            ]
            texts[name] = layout.array(axes, items, is_nested=False) if axes else items[0]
        return texts

    def _lines(self, assignments: list[str], may_retry: bool = True) -> list[str]:
        """A failure ends the program, so the next call starts it again."""
        printer = self.printer or self.start()
        assert printer.stdin and printer.stdout
        with suppress(BrokenPipeError):  # reported below
            print(*assignments, _END, sep="\n", file=printer.stdin, flush=True)
        texts: list[str] = []
        for line in printer.stdout:
            if line.rstrip() == _END:
                return texts
            texts.append(line.rstrip("\n"))
        self.complaints.seek(0)
        complaints = " ".join(self.complaints.read().decode(errors="replace").split())
        self.close()
        if may_retry and not complaints:  # a signal has ended it
            return self._lines(assignments, may_retry=False)
        raise EngineError(complaints or "it was ended")

    def close(self) -> None:
        if printer := self.printer:
            self.printer = None
            printer.kill()
            with suppress(BrokenPipeError), self.complaints, printer:
                pass
