"""The programs that `-s 'NAME=COMMAND'` names, as engines of a run."""

import re

from cpbenchy.config import Config
from cpbenchy.runs.command_lines import parse_solver
from cpbenchy.search.catalogue import parts_of
from cpbenchy.support.errors import UsageError


def programs_in(solver: str, config: Config) -> dict[str, str]:
    """The commands of those that are part of the solver. Files of settings may name them too."""
    given = [text for layer in config.given_by_layer("solver") for text in layer if "=" in text]
    texts = {text.partition("=")[0].strip().lower(): text for text in given}
    if solver.lower() in texts and re.search("[+:]", solver):
        raise UsageError(
            f"expected no + or : in the name of a program, found {solver!r}; "
            "for a portfolio, give -s 'NAME=COMMAND' and -s auto+NAME"
        )
    return {part: str(parse_solver(texts[part])[1]) for part in parts_of(solver) if part in texts}


def chosen_solver(texts: list[str]) -> str:
    """Of one run. The last one counts, unless it only gives the command for a part of an earlier one."""
    chosen = ""
    for name, command in map(parse_solver, texts):
        if not (command and name.lower() in parts_of(chosen)):
            chosen = name
    return chosen
