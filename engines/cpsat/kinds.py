"""The kinds of constraints that CP-SAT gets.

Version 9.15 has three more, but is not safe with them, so they are decomposed:

- `VariableElement`: it reads freed memory while it expands one.
- `VariableCumulative`: it loses solutions if demands are variables.
- `Boxes`: it loses solutions with optional rectangles, and has its own idea of where an empty box may lie.
"""

from cpbenchy.problem.constraints import BASIC_KINDS

KINDS = BASIC_KINDS
