"""Reading a solver's output while it runs, one solution after the other."""

from cpbenchy.checking.checker import COLOUR, Checker


class AnswerStream:
    def __init__(self, checker: Checker) -> None:
        self.checker = checker
        self.claim: str | None = None  # the last one, as an `s` line spells it
        self.objective: int | None = None  # the last one that it has printed
        self.has_loose_values = False  # as in `Answer`
        self.last_remark = ""  # the last line that is no part of the protocol
        self._lines: list[str] = []  # of the solution that it is printing
        self._rest = bytearray()  # of the line that it is printing

    def add(self, data: bytes) -> list[list[str]]:
        """Returns the solutions that are finished now, each as `Answer.solution` has it."""
        whole, newline, rest = data.rpartition(b"\n")
        solutions = []
        if newline:
            text, self._rest = (self._rest + whole).decode(errors="replace"), bytearray()
            for line in map(str.strip, COLOUR.sub("", text).split("\n")):
                if self.checker.last_line.match(line):
                    self._lines.append(line)
                    solutions.append(self._take())
                elif self.checker.solution_line.match(line):
                    self._lines.append(line)
                elif line and line[:2] not in ("c", "c "):
                    self.last_remark = line
        self._rest += rest
        return list(filter(None, solutions))

    def unfinished(self) -> list[str]:
        """The whole lines of a solution that may go on."""
        return self.checker.read("\n".join(self._lines)).solution

    def close(self, is_cut_short: bool) -> list[list[str]]:
        """A last line without a newline counts only if the solver has ended by itself."""
        return list(filter(None, [*([] if is_cut_short else self.add(b"\n")), self._take()]))

    def _take(self) -> list[str]:
        answer, self._lines = self.checker.read("\n".join(self._lines)), []
        self.has_loose_values = answer.has_loose_values or (self.has_loose_values and not answer.solution)
        self.claim = answer.claim or self.claim
        self.objective = answer.objectives[-1] if answer.objectives else self.objective
        return answer.solution
