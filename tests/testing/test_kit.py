"""The testing kit, and with it the built-in outputs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cpbenchy import Loader, Problem, formats, observers
from cpbenchy.testing import Case, as_saved, check_output, edge_cases, instances
from project import EXAMPLES, slow, solve_here

FORMATS = [name for name in formats.FORMATS if name != "minizinc"]  # `conform` has that one


@pytest.mark.parametrize("format", FORMATS)
@given(data=st.data())
def test_the_answer_of_a_case_holds_however_it_is_saved(tmp_path, format, data):
    case = data.draw(st.one_of(instances(format), *map(st.just, edge_cases(format))))
    (path := tmp_path / "instance").write_bytes(data.draw(as_saved(case)))
    ctx = solve_here(path, format=format)
    assert (ctx.status, ctx.objective) == (case.status, case.optimum), ctx.error


@pytest.mark.parametrize("name", ["XCSP3", "SAT", "MaxSAT", "PB", "Schedule", slow("MiniZinc")])
def test_the_built_in_outputs(name):
    check_output(getattr(observers, f"{name}Output"), examples=EXAMPLES)


class Coin(Loader):
    def load(self, instance):
        problem = Problem()
        problem.name("x", problem.add_variables((1,)))
        return problem


class CoinOutput(observers.CompetitionOutput):
    formats = ("coin",)

    def solution(self, ctx):
        return ["heads or tails"]


def test_a_loader_may_be_a_class():
    seen = []
    check_output(CoinOutput, st.just(Case("coin", "", "feasible")), lambda _, lines: seen.append(lines), Coin)
    assert ["heads or tails"] in seen


def test_cases_without_a_solution_test_no_output():
    with pytest.raises(AssertionError, match="no case gave a solution"):
        check_output(observers.SATOutput, st.just(Case("cnf", "p cnf 1 2\n1 0\n-1 0\n", "unsat")))


def test_a_format_that_is_left_out_is_named():
    class Both(observers.SATOutput):
        formats = ("cnf", "coin")

    with pytest.warns(UserWarning, match="Both is not tested on coin"):
        check_output(Both, examples=1)


def test_one_example_still_finds_a_fault_on_objectives():
    class Unsigned(observers.XCSP3Output):
        def on_solution(self, ctx, objective):
            super().on_solution(ctx, objective and abs(objective))

    with pytest.raises(AssertionError, match="o line"):
        check_output(Unsigned, examples=1)


class Stale(observers.MaxSATOutput):
    def on_solution(self, ctx, objective):
        self.write(ctx, f"o {objective + 1}")


class Repetitive(observers.MaxSATOutput):
    def on_solution(self, ctx, objective):
        self.write(ctx, f"o {objective}", f"o {objective}")


class Twice(observers.MaxSATOutput):
    def on_finish(self, ctx):
        super().on_finish(ctx)
        self.write(ctx, *["s UNKNOWN"] * (ctx.status == "memout"))


class Short(observers.MaxSATOutput):
    def solution(self, ctx):
        return [super().solution(ctx)[0][:-1] if ctx.terminated else super().solution(ctx)[0]]


class Careless(observers.MaxSATOutput):
    def on_finish(self, ctx):
        assert ctx.model.has_objective()
        super().on_finish(ctx)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (Stale, "the cost of the v lines"),
        (Repetitive, "o lines that improve"),
        (Twice, "expected one s line(?s:.*)a memory limit"),
        (Short, "values in the v line(?s:.*)a signal after a solution"),
        (Careless, "has_objective(?s:.*)a broken file"),
    ],
)
def test_a_faulty_output_is_caught(output, message):
    with pytest.raises(AssertionError, match=message):
        check_output(output, examples=3)
