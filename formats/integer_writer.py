"""What the writers of FlatZinc and XCSP3 share."""

import re
import shutil
import tempfile
from collections.abc import Collection, Iterator
from itertools import chain
from typing import BinaryIO, ClassVar

import numpy as np

from cpbenchy.flatten.formulas import equal
from cpbenchy.flatten.logic import require
from cpbenchy.flatten.lowering import decompose, lowered
from cpbenchy.formats import notes
from cpbenchy.formats.identifiers import Identifiers
from cpbenchy.formats.text import Text, digits, joined, pieces, write
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.fields import fields_of
from cpbenchy.problem.written import Written
from cpbenchy.support.arrays import Ints, Mask, distinct, groups
from cpbenchy.support.errors import Unsupported, counted

_LARGE = "The file has numbers of more than 31 bits, which many solvers for this format do not take."


class IntegerWriter:
    """A subclass has a method for each kind in `taken`, which gets the fields: `all_different` for `AllDifferent`.

    Such a method writes constraints, or adds simpler ones to `self.problem`. It may add variables too. So the
    constraints wait in a temporary file until all variables are known.
    If it returns `NotImplemented`, because the format lacks this case of the kind, the constraints are decomposed.
    """

    taken: ClassVar[frozenset[type]]
    reserved: ClassVar[Collection[str]]
    counts_from_zero: ClassVar[bool]  # whether the indices of each array must start at 0

    def __init__(self, problem: Problem, file: BinaryIO) -> None:
        _refuse_wide_numbers(problem)
        self.original, self.problem, self.file = problem, problem.copy(), file
        self.identifiers = Identifiers(problem.own_names, self.reserved, self.counts_from_zero)
        self.own = self.without_repeats(problem.own_variables()[None])[0]
        self.largest = 0

    def run(self) -> Written:
        with tempfile.SpooledTemporaryFile(1 << 22) as self._body:
            self.begin()
            while self.problem.constraints:
                self._write_round()
            self.largest = max(self.largest, int(self.problem.high.max()), -int(self.problem.low.min()))
            said = [*notes.on_assumed_bounds(self.original), *self._notes()]
            self.head(chain(said, self._renamings(), notes.on_symbols(self.original)))
            self._body.seek(0)
            shutil.copyfileobj(self._body, self.file)
        self.end()
        return Written(said, names=self.identifiers.names)

    def begin(self) -> None:
        """Name the variables with `set_names`, and prepare the objective."""
        raise NotImplementedError

    def head(self, comments: Iterator[str]) -> None:
        """Write all that comes before the constraints."""
        raise NotImplementedError

    def end(self) -> None:
        raise NotImplementedError

    def _write_round(self) -> None:
        self.problem = lowered(self.problem, self.taken)
        constraints, self.problem.constraints = self.problem.constraints, []
        for constraint in constraints:
            method = getattr(self, re.sub("(?<=.)(?=[A-Z])", "_", type(constraint).__name__).lower())
            for piece in pieces(constraint):
                if method(*piece) is NotImplemented:
                    decompose(self.problem, piece)

    def _notes(self) -> Iterator[str]:
        if self.original.objective is not None:
            yield notes.on_objective(1, 0)
        if renamed := self.identifiers.renamed:
            count = counted(len(renamed), "variable")
            yield f"This format cannot hold the names of {count}. The comments of the file give the new names."
        others = "The other variables of the instance" if renamed else "The instance's variables"
        yield f"{others} keep their names. Those that start with {self.identifiers.prefix} are auxiliary."
        if any(array.labels for array in self.original.named):
            yield "Symbolic values are written as numbers. The comments of the file say what each stands for."
        if self.largest >= 2**31 - 1:
            yield _LARGE

    def _renamings(self) -> Iterator[str]:
        old, new = self.original.own_names, self.identifiers.names
        return (f"{old[place]} is called {new[place]}" for place in self.identifiers.renamed)

    # Text

    def emit(self, *parts: Text | str) -> None:
        """Write the text of constraints."""
        write(self._body, *parts)  # type: ignore[arg-type]

    def numbers(self, values: Ints) -> Text:
        self.largest = max(self.largest, int(np.max(values, initial=0)), -int(np.min(values, initial=0)))
        return digits(values)

    def set_names(self, variables: Ints, names: Text) -> None:
        """All other variables are named by the prefix and their number."""
        self._names = np.zeros((0, names.shape[1]), np.uint8)
        self._number_names()
        self._names[variables] = 0
        self._names[variables, : names.shape[1]] = names

    def names(self, variables: Ints) -> Text:
        if len(self._names) < self.problem.variable_count:
            self._number_names()
        return self._names[variables]

    def _number_names(self) -> None:
        known, width = self._names.shape
        new = joined(self.identifiers.prefix, digits(np.arange(known, self.problem.variable_count + known // 2)))
        names = np.zeros((known + len(new), max(width, new.shape[1])), np.uint8)
        names[:known, :width], names[known:, : new.shape[1]] = self._names, new
        self._names = names

    def by_domain(self, variables: Ints) -> Iterator[tuple[int, Ints]]:
        """The variables that share each index into `sparse_domains`."""
        return (
            (int(self.problem.sparse[variables[one[0]]]), variables[one])
            for one in groups(self.problem.sparse[variables])
        )

    # Rewriting

    def copies(self, terms: Linear, low: Ints | int, high: Ints | int) -> Ints:
        """New variables with these bounds that equal the terms."""
        new = self.problem.add_variables(terms.shape, low, high)
        require(self.problem, equal(Linear.of_variables(new), terms))
        return new

    def without_repeats(self, variables: Ints) -> Ints:
        """The rows, in which copies take the place of a repeated variable."""
        keys = variables + self.problem.variable_count * np.arange(len(variables))[:, None]
        is_repeat: Mask = np.ones(variables.shape, bool)
        is_repeat.ravel()[distinct(keys.ravel())[0]] = False
        if is_repeat.any():
            variables, repeated = variables.copy(), Linear.of_variables(variables[is_repeat])
            variables[is_repeat] = self.copies(repeated, *self.problem.bounds(repeated))
        return variables

    def arcs(self, literals: Ints, tails: Ints, heads: Ints) -> None:
        firsts, ranks = distinct(np.concatenate([tails, heads]))
        tails, heads = np.split(ranks, 2)
        successors = Linear.of_variables(self.problem.add_variables((len(literals), len(firsts)), 0, len(firsts) - 1))
        require(self.problem, equal(successors[:, tails], heads), when=literals)
        for node in range(len(firsts)):
            require(self.problem, equal(Linear.of_literals(literals[:, tails == node]).sum(), 1))
        self.problem.add(kinds.Circuit(successors))


def _refuse_wide_numbers(problem: Problem) -> None:
    parts = chain([problem.objective], (part for one in problem.constraints for _, part in fields_of(one)))
    if any(isinstance(part, Linear) and object in (part.coefficients.dtype, part.offset.dtype) for part in parts):
        raise Unsupported("sums of more than 60 bits, which only OPB and WCNF can hold")
