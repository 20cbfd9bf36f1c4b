"""A plugin that does the search: what it reports is checked, and its failure is not hidden."""

import cpmpy
import pytest

import cpbenchy
from project import slow, solution_of


def searching(project, body):
    """On `small.xml`, where x + y <= 5 and 3x + 2y is maximised."""
    lines = "\n".join(f"    {line}" for line in body.split("\n"))
    return project.plugin(
        "@hookimpl\ndef cpbenchy_worker_solve(ctx):\n"
        "    x, y = formats.instance_variables(ctx.model)\n"
        "    def put(a, b): x._value, y._value = a, b; return 3 * a + 2 * b\n"
        f"{lines}\n    return True\n"
    )


@pytest.mark.parametrize(
    ("report", "reason"),
    [
        ("ctx.report_solution(put(3, 3))", "violate a constraint"),
        slow("ctx.report_solution(put(4, 0))", "violate a constraint or a domain"),
        ("ctx.report_solution(13)", "do not hold it"),
    ],
)
@pytest.mark.parametrize("solver", ["auto", slow("cpmpy:ortools")])
def test_a_false_report_gets_a_warning_and_neither_an_o_line_nor_a_proof(project, solver, report, reason):
    plugin = searching(project, f"ctx.report_solution(put(1, 1))\n{report}\nctx.status = 'optimal'")
    outcome = project.solve("small.xml", "-s", solver, *plugin)
    assert (outcome.objectives, outcome.status, solution_of(outcome)) == ([5], "SATISFIABLE", {"x": "1", "y": "1"})
    assert reason in outcome.err


def test_a_solution_counts_with_its_true_objective(project):
    outcome = project.solve("small.xml", *searching(project, "ctx.report_solution(put(1, 1) + 100)"))
    assert (outcome.objectives, outcome.status) == ([5], "SATISFIABLE")
    assert "the objective 5, which counts instead of 105" in outcome.err


def test_setting_the_objective_neither_hides_a_solution_nor_changes_its_cost(project):
    body = "for a in 1, 2:\n    ctx.objective = put(a, 1)\n    ctx.report_solution(put(a, 1))\nctx.objective = 99"
    outcome = project.solve("small.xml", *searching(project, body))
    assert (outcome.objectives, solution_of(outcome), outcome.err) == ([5, 8], {"x": "2", "y": "1"}, "")


def test_a_claim_of_optimality_is_about_the_solution_that_was_left_on_the_variables(project):
    plugin = searching(project, "ctx.report_solution(put(1, 1))\nput(3, 2)\nctx.status = 'optimal'")
    outcome = project.solve("small.xml", *plugin)
    assert (outcome.objectives, outcome.status, outcome.err) == ([5, 13], "OPTIMUM FOUND", "")
    assert solution_of(outcome) == {"x": "3", "y": "2"}


def test_values_that_are_left_and_are_no_solution_get_a_warning(project):
    outcome = project.solve("small.xml", *searching(project, "put(3, 3)"))
    assert (outcome.objectives, outcome.status) == ([], "UNKNOWN")
    assert "violate a constraint" in outcome.err


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ("typo", "UNKNOWN", 1),
        slow("sys.exit(0)", "UNKNOWN", 1),
        ("ctx.report_solution(put(1, 1)); typo", "SATISFIABLE", 0),
    ],
)
def test_the_built_in_search_does_not_answer_for_one_that_has_failed(project, body, status, code):
    outcome = project.solve("small.xml", *searching(project, body))
    assert (outcome.status, outcome.code, outcome.objectives) == (status, code, [5] * (not code))
    assert "plugin plugin.py failed in cpbenchy_worker_solve" in outcome.err


@pytest.mark.parametrize("hook", [slow("start"), slow("load"), "solver", slow("solver_args"), "solve"])
def test_in_an_experiment_a_failed_step_is_an_error(project, hook):
    (result,) = project.run("small.xml", *project.plugin(f"@hookimpl\ndef cpbenchy_worker_{hook}(ctx): typo"))
    assert (result.status, result.objective, result.solved) == ("error", None, False)
    assert "NameError" in result.error


@pytest.mark.parametrize("kind", ["hook", "engine"])
def test_in_an_experiment_a_crash_after_a_solution_is_an_error_that_keeps_its_objective(project, kind):
    if kind == "hook":
        args = searching(project, "ctx.report_solution(put(1, 1)); os.abort()")
    else:
        text = "class Own(cpbenchy.Engine):\n  def search(self, task): task.report([1, 1]); os.abort()"
        args = *project.plugin(text), "-s", "own"
    (result,) = project.run("small.xml", *args)
    assert (result.status, result.objective, result.extra["status_before_error"]) == ("error", 5, "feasible")
    assert "signal 6" in result.error


def test_a_report_is_held_to_constraints_that_cpmpy_cannot_evaluate(project):
    loader = """
        import cpmpy
        class Apart(cpbenchy.Loader):
            def load(self, instance):
                x, y = cpmpy.intvar(0, 3, name="x"), cpmpy.intvar(0, 3, name="y")
                return cpmpy.Model(cpmpy.DirectConstraint("AddAllDifferent", [x, y]), maximize=3 * x + 2 * y)
    """
    project.plugin(loader, "own.py")
    plugin = searching(project, "ctx.report_solution(put(3, 3)); ctx.report_solution(put(1, 2))")
    outcome = project.solve("small.xml", "--loader", "own.py:Apart", *plugin)
    assert (outcome.objectives, solution_of(outcome)) == ([7], {"x": "1", "y": "2"})


def test_an_objective_that_cpmpy_would_wrap_around_is_refused():
    class Guess(cpbenchy.Engine):
        def search(self, task):
            task.report([3, 3])

    x = cpmpy.intvar(0, 3, shape=2, name="x")
    with pytest.raises(cpbenchy.Unsupported, match="inside max in the objective"):
        cpbenchy.solve(cpmpy.Model(minimize=cpmpy.max([2**61 * x[0] + 2**61 * x[1], x[0]])), solver=Guess)


# The decomposition of each of these has variables that do not follow from a definition.
DECOMPOSED = """<lex> <list> y[] </list> <list> x[] </list> <operator> lt </operator> </lex>
  <extension> <list> x[0] y[1] </list> <supports> (0,*)(*,1)(1,2)(2,3)(3,0)(2,2) </supports> </extension>
  <regular> <list> y[] </list> <transitions> (a,1,a)(a,1,b)(a,2,a)(a,3,a)(b,0,b)(b,2,b)(b,3,b) </transitions>
    <start> a </start> <final> b </final> </regular>
  <cumulative> <origins> x[] </origins> <lengths> 2 2 1 </lengths> <heights> y[] </heights>
    <condition> (le,4) </condition> </cumulative>"""


def instance_with(project, constraints):
    text = f"""<instance format="XCSP3" type="COP">
      <variables> <array id="x" size="[3]"> 0..2 </array> <array id="y" size="[3]"> 0..3 </array> </variables>
      <constraints> {constraints} </constraints> <objectives> <maximize type="sum"> y[] </maximize> </objectives>
    </instance>"""
    return project.write("a.xml", text)


def test_the_constraints_of_the_model_hold_for_each_solution_that_an_observer_sees(project):
    verdicts = []

    class Watcher(cpbenchy.Observer):
        def on_solution(self, ctx, objective):
            verdicts.append(all(constraint.value() for constraint in ctx.model.constraints))

    result = cpbenchy.solve(instance_with(project, DECOMPOSED), solver="ortools", plugins=[Watcher()])
    assert (result.status, set(verdicts)) == ("optimal", {True})


@pytest.mark.parametrize(("y", "objective"), [([1, 2, 0], 3), ([1, 3, 0], None)])
def test_the_instances_own_variables_are_enough_for_a_report_on_a_changed_model(project, y, objective):
    class Guesser(cpbenchy.Observer):
        def on_solver(self, ctx):
            ctx.model += cpmpy.intvar(1, 2) == cpbenchy.formats.instance_variables(ctx.model)[4]

        @cpbenchy.hookimpl
        def cpbenchy_worker_solve(self, ctx):
            for variable, value in zip(cpbenchy.formats.instance_variables(ctx.model), [2, 0, 1, *y], strict=True):
                variable._value = value
            ctx.report_solution()
            return True

    path = instance_with(project, f"{DECOMPOSED} <circuit> x[] </circuit>")
    assert cpbenchy.solve(path, plugins=[Guesser()]).objective == objective
