"""The engine behind `-s 'NAME=COMMAND'`: any program that speaks the protocol of a competition."""

from __future__ import annotations

import math
import shutil
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from cpbenchy.checking.verdict import checker_for
from cpbenchy.runs.command_lines import encoded_as, placeholders_in, with_entry_folder, words_of
from cpbenchy.search.engine import Engine
from cpbenchy.support.errors import UsageError

if TYPE_CHECKING:
    from collections.abc import Mapping

    from cpbenchy.runs.spec import RunSpec
    from cpbenchy.search.shape import Shape
    from cpbenchy.search.task import Task


class Program(Engine):
    is_program = True

    def __init__(self, name: str, command: str) -> None:
        self.name, self.command, placeholders = name, command, placeholders_in(command)
        self.uses_seed, self.max_cores = "seed" in placeholders, math.inf if "cores" in placeholders else 1
        self.writes_proofs = "proof" in placeholders and not encoded_as(command)

    def run(self, task: Task, spec: RunSpec, folder: str) -> bool:
        from cpbenchy.engines.program.search import search

        return search(task, replace(spec, solver=self.name, command=self.command), folder)

    def modules(self) -> list[str]:
        return []

    def prepare(self, params: Mapping[str, Any]) -> None:
        super().prepare(params)
        if not shutil.which(program := with_entry_folder(words_of(self.command)[0])):
            raise UsageError(f"{program}: no such program")

    def refusal(self, shape: Shape | None, format: str | None) -> str | None:
        if not shape:
            return f"the program {self.name} cannot be given a CPMpy model, be it from a file, a loader or a plugin"
        if not (encoded_as(self.command) or checker_for(format).can_decode):
            return (
                f"the program {self.name} takes {{instance}}, which needs a competition's format and no loader; "
                "give it the instance encoded, as with {cnf} or {fzn}"
            )
        return None

    def has_parameter(self, key: str, value: Any) -> bool:
        return False

    def check_params(self, params: Mapping[str, Any]) -> None:
        for key in params:
            raise UsageError(f"-P {key} does not reach the program {self.name}; put it in the program's command")
