"""The one judgement behind `cpbenchy check`, `run` and `conform`."""

import io
import sys
from dataclasses import dataclass

from cpbenchy.checking.checker import Answer, Checker, Cost, Malformed, Violation
from cpbenchy.registry.formats import FORMATS
from cpbenchy.runs.spec import Instance
from cpbenchy.support import files
from cpbenchy.support.errors import InstanceError, UsageError, describe, located
from cpbenchy.support.importing import imported


@dataclass
class Verdict:
    answer: Answer
    is_verified: bool = False  # the output holds a solution of the instance, with its true cost
    cost: Cost | None = None
    violation: Violation | None = None
    obstacle: str | None = None  # why the solution could not be checked

    @property
    def faults(self) -> list[str]:
        return [*self.answer.breaches, *([str(self.violation)] if self.violation else [])]


def checker_for(format: str | None) -> Checker:
    """Without one of the format's own, the lines can still be read."""
    return imported(row.checker)() if (row := FORMATS.get(format or "")) else Checker()


def read_output(path: str) -> str:
    """Comments may hold any bytes."""
    content = b"".join(files.chunks(path, limit=files.MAX_TEXT_BYTES))
    return io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "replace").read()


def read_answer(format: str | None, output: str, exit_code: int | None = None) -> Answer:
    sys.set_int_max_str_digits(0)
    answer = checker_for(format).read(output)
    answer.text = output
    if exit_code is not None and (fault := exit_code_fault(format, answer, exit_code)):
        answer.breach(None, fault)
    return answer


def exit_code_fault(format: str | None, answer: Answer, exit_code: int) -> str | None:
    codes = checker_for(format).exit_codes
    if codes is None or not answer.claim or exit_code == (expected := codes.get(answer.claim, 0)):
        return None
    return f"expected the exit code {expected} with {answer.claim}, found {exit_code}"


def judge(instance: Instance, answer: Answer, is_official: bool = False) -> Verdict:
    """Claims of optimality and unsatisfiability are beyond this."""
    verdict, checker = Verdict(answer), checker_for(instance.format)
    if not answer.has_solution:
        return verdict
    try:
        if instance.format not in FORMATS:
            raise UsageError(f"{instance.path}: no checker knows its format")
        if not answer.solution:
            raise Malformed(f"expected a solution with {answer.claim}, found none")
        with located(instance.path):
            verdict.cost = checker.evaluate(instance, answer.solution)
        if checker.prints_cost:
            _compare(instance, checker, answer, verdict)
        if is_official:
            checker.check_officially(instance, answer.text)
        verdict.is_verified = True
    except Violation as violation:
        verdict.violation = violation
    except (InstanceError, UsageError, MemoryError) as error:
        verdict.obstacle = str(error) or "out of memory"
    except Exception as error:  # which must not count against the solver
        verdict.obstacle = f"the checker of {instance.format} failed: {describe(error)}"
    return verdict


def _compare(instance: Instance, checker: Checker, answer: Answer, verdict: Verdict) -> None:
    cost = verdict.cost
    is_understated = cost and answer.objectives and cost.is_better_than(answer.objectives[-1])
    if cost and is_understated and checker.can_cost(instance, answer.solution, answer.objectives[-1]):
        cost = verdict.cost = cost._replace(value=answer.objectives[-1])
    if cost is None and answer.objectives:
        answer.breach(None, f"expected no objective value for an instance without one, found {answer.objectives[-1]}")
    elif cost and not answer.objectives and not checker.names_cost(answer.solution):
        answer.breach(None, f"expected the objective value {cost.value}, found none")
    elif cost and answer.objectives and answer.objectives[-1] != cost.value:
        raise Violation(
            f"the last objective value printed is {answer.objectives[-1]}, but the solution's is {cost.value}"
        )
