"""Whether an instance is minimised or maximised, told without loading it. None if it has no objective.

A solution tells the same, so this is needed only where a solver says that there is none.
"""

import re

from cpbenchy.formats.minizinc.pairing import included_files, model_text
from cpbenchy.formats.minizinc.syntax import COMMENT, STRING
from cpbenchy.support import files

# In both, a comment or a string matches too, with no sense, so that a keyword within it is passed over.
_IN_MINIZINC = rf'{COMMENT}|"method"\s*:\s*"(?=m)|{STRING}|\b(min|max)imize\b'
_IN_XCSP3 = r"<!--(?s:.*?)-->|<(min|max)imize\b"


def always_minimised(path: str) -> str:
    return "min"


def of_minizinc(path: str) -> str | None:
    return _first(_IN_MINIZINC, "\n".join(map(model_text, [path, *included_files(path)])))


def of_xcsp3(path: str) -> str | None:
    return _first(_IN_XCSP3, model_text(path))


def of_opb(path: str) -> str | None:
    senses = (re.search(rb"(?im)^\s*(?:(min|max)|soft)\s*:", block) for _, block in files.line_blocks(path))
    return next(((match[1] or b"min").decode().lower() for match in senses if match), None)


def _first(pattern: str, text: str) -> str | None:
    return next((match[1] for match in re.finditer(pattern, text) if match[1]), None)
