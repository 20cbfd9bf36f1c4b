"""What plugins can do in the worker."""

import json

import pytest

from cpbenchy.testing.tester import outcome_of, read_until
from project import check_solution, golomb, slow, solution_of

BEST = {"x": "3", "y": "2"}


def test_the_hooks_come_in_order_and_cpmpy_after_the_start(project):
    hooks = ("start", "load", "solver", "solver_args", "solve", "solution", "finish")
    plugin = "".join(
        f"@hookimpl\ndef cpbenchy_worker_{hook}(ctx): print('c hook {hook}', 'cpmpy' in sys.modules)\n"
        for hook in hooks
    )
    outcome = project.solve("small.xml", *project.plugin(plugin))
    calls = [line.split()[1:] for line in dict.fromkeys(outcome.lines("c")) if line.startswith("hook")]
    assert [name for name, _ in calls] == list(hooks)
    assert calls[0] == ["start", "False"]
    assert calls[-2] == ["solution", "True"]  # imported ahead of the finish
    assert "solving with ortools" in outcome.out


@pytest.mark.parametrize(("spare", "is_early"), [(1, False), (6000, True)])
def test_the_model_is_ready_for_an_observer_at_a_stop_and_delays_only_a_large_start(project, spare, is_early):
    plugin = """
        class Look(Observer):
            def solver_args(self, ctx):
                print("c before the search", "cpmpy" in sys.modules)
                __import__("threading").Thread(target=self.wait, args=[ctx], daemon=True).start()

            def wait(self, ctx):
                while not (ctx.best and "cpmpy" in sys.modules):
                    time.sleep(0.01)
                print("c ready")

            def on_finish(self, ctx):
                print("c variables", len(formats.instance_variables(ctx.model)))
    """
    more = f'<array id="y" size="[{spare}]"> 0 </array> </variables>'
    path = project.write("a.xml", golomb().replace("</variables>", more))
    outcome = project.solve(path, "-t", 60, "--grace", 10, *project.plugin(plugin), stop_after="c ready")
    assert {f"before the search {is_early}", f"variables {14 + spare}"} < set(outcome.lines("c"))
    assert outcome.status == "SATISFIABLE"


def test_a_plain_run_imports_nothing_heavy(project):
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = {line.split("|")[-1].strip() for line in project.solve("small.xml").err.splitlines()}
    assert "numpy" in imported
    assert not imported & {"cpmpy", "pandas", "importlib.metadata", "ortools.sat.python.cp_model"}


FORBID = "x, y = formats.instance_variables(model); model += x <= 1"


@pytest.mark.parametrize(
    "plugin",
    [
        f"class Cut(Observer):\n  def on_solver(self, ctx): model = ctx.model; {FORBID}",
        "class Cut(Observer):\n  def on_solver(self, ctx): ctx.model += formats.instance_variables(ctx.model)[0] <= 1",
        f"@hookimpl(wrapper=True)\ndef cpbenchy_worker_load(ctx):\n  model = yield\n  {FORBID}\n  return model",
        f"@hookimpl(wrapper=True)\ndef cpbenchy_worker_load(ctx):\n  model = (yield).copy(); {FORBID}; return model",
        f"@hookimpl(hookwrapper=True)\ndef cpbenchy_worker_load(ctx):\n  model = (yield).get_result()\n  {FORBID}",
    ],
)
def test_a_constraint_added_to_the_model_changes_the_answer(project, plugin):
    outcome = project.solve("small.xml", *project.plugin(plugin))
    assert (outcome.status, solution_of(outcome), outcome.err) == ("OPTIMUM FOUND", {"x": "1", "y": "3"}, "")
    assert outcome.objectives[-1] == 9


def test_an_observer_that_leaves_the_model_alone_keeps_the_direct_engine(project):
    outcome = project.solve("small.xml", *project.plugin("class Look(Observer):\n  def on_solver(self, ctx): pass"))
    assert "solving with ortools" in outcome.out


@pytest.mark.parametrize("solver", ["auto", "cpmpy:ortools", "cpmpy:exact"])
def test_the_model_and_the_solver_show_the_solution(project, solver):
    plugin = """
        import cpmpy
        class Look(Observer):
            def on_solution(self, ctx, objective):
                assert ctx.model.objective_value() == objective == ctx.objective

            def on_finish(self, ctx):
                assert isinstance(ctx.model, cpmpy.Model) and ctx.model.has_objective()
                assert ctx.model.constraints and all(constraint.value() for constraint in ctx.model.constraints)
                assert formats.solution_dict(formats.instance_variables(ctx.model)) == ctx.solution
                assert ctx.solver.status().runtime > 0 and ctx.solver.status().exitstatus.name == "OPTIMAL"
                assert sorted(ctx.times) == ["parse_s", "solve_s", "transform_s"]
                assert ctx.elapsed() + ctx.time_left() == __import__("pytest").approx(50, abs=0.5) and ctx.cputime() > 0
                print("c", ctx.solution, ctx.solver.objective_value(), ctx.status, ctx.terminated)
    """
    outcome = project.solve("small.xml", "-t", 50, "-s", solver, *project.plugin(plugin))
    assert outcome.err == ""
    assert "{'x': 3, 'y': 2} 13 optimal None" in outcome.lines("c")


@pytest.mark.parametrize("solver", ["auto", "cpmpy:ortools"])
def test_an_output_that_reads_the_model_answers_a_signal(project, solver):
    plugin = """
        from cpbenchy.observers import CompetitionOutput
        class Marks(CompetitionOutput):
            formats = ("xcsp3",)
            def solution(self, ctx):
                return [variable.value() for variable in formats.instance_variables(ctx.model)]
    """
    process = project.start("solve", "hard.xml", "-s", solver, "--grace", 10, *project.plugin(plugin))
    so_far = read_until(process, "o ")
    process.terminate()
    outcome = outcome_of(process, so_far)
    marks = [int(value) for value in outcome.lines("v")]
    assert (outcome.status, marks[-1]) == ("SATISFIABLE", outcome.objectives[-1])
    assert len({b - a for a in marks for b in marks if a < b}) == 14 * 13 // 2


def test_solver_arguments_merge_with_the_first_call_and_the_params_winning(project):
    plugin = """
        class Earlier(Observer):
            def solver_args(self, ctx):
                return {"linearization_level": 0, "symmetry_level": 0, "random_seed": 1}

        class Later(Observer):  # pluggy calls the last one first
            def solver_args(self, ctx):
                return {"linearization_level": 2, "random_seed": 2}

            def on_finish(self, ctx):
                keys = ("linearization_level", "symmetry_level", "random_seed", "num_workers")
                print("c", *map(ctx.solver_args.get, keys))
    """
    args = ("small.xml", "--seed", 9, "-P", "random_seed=3", *project.plugin(plugin))
    assert "2 0 3 1" in project.solve(*args).lines("c")
    assert "2 0 3 None" in project.solve(*args, "-p", "no:solvers").lines("c")


OWN_SOLVER = (
    "class Own(Observer):\n  def on_solver(self, ctx): return __import__('cpmpy').SolverLookup.get('{}', ctx.model)\n"
)
PRINTER = "from cpmpy.solvers.ortools import OrtSolutionPrinter as printer"
OWN_SOLVE = """
@hookimpl
def cpbenchy_worker_solve(ctx):
    return {}.solve(time_limit=ctx.time_left(), {})
"""


@pytest.mark.parametrize(
    ("plugin", "solver"),
    [
        (OWN_SOLVER.format("ortools"), "a-name-of-its-own"),
        (OWN_SOLVE.format("ctx.solver", "**ctx.solver_args"), "auto"),
        (OWN_SOLVE.format("ctx.solver", "**ctx.solver_args"), "cpmpy:ortools"),
        (
            OWN_SOLVE.format("ctx.solver", "display=lambda: ctx.report_solution(ctx.model.objective_value())"),
            "cpmpy:ortools",
        ),
        (OWN_SOLVE.format("ctx.solver", "**ctx.solver_args"), "cpmpy:exact"),
        (OWN_SOLVE.format("ctx.solver", "solution_callback=printer(ctx.solver)") + PRINTER, "cpmpy:ortools"),
        ("class Slip(Observer):\n  def on_solver(self, ctx): return ctx.model", "auto"),
    ],
)
def test_a_plugin_can_replace_a_step(project, plugin, solver):
    outcome = project.solve("small.xml", "-s", solver, *project.plugin(plugin))
    assert (outcome.status, solution_of(outcome), outcome.objectives[-1], outcome.err) == (
        "OPTIMUM FOUND",
        BEST,
        13,
        "",
    )


@pytest.mark.parametrize(
    ("solver", "search", "status"),
    [
        ("cpmpy:ortools", "ctx.solver += x <= 1; ctx.solver.solve()", "SATISFIABLE"),
        ("cpmpy:ortools", "ctx.solver += x + y > 5; ctx.solver.solve()", "UNKNOWN"),
        ("cpmpy:ortools", "ctx.solver += x <= 1; return None", "SATISFIABLE"),
        ("cpmpy:ortools", "ctx.solver.minimize(x); ctx.solver.solve()", "SATISFIABLE"),
        ("auto", "ctx.model += x <= 1; ctx.model.solve()", "SATISFIABLE"),
        ("auto", "ctx.model += x + y > 5; ctx.model.solve()", "UNKNOWN"),
    ],
)
def test_a_restricted_search_proves_nothing(project, solver, search, status):
    plugin = f"""
        @hookimpl
        def cpbenchy_worker_solve(ctx):
            x, y = formats.instance_variables(ctx.model)
            {search}
            return True
    """
    assert project.solve("small.xml", "-s", solver, *project.plugin(plugin)).status == status


def test_a_solver_that_a_plugin_runs_answers_a_signal(project):
    plugin = project.plugin(OWN_SOLVE.format("ctx.solver", "**ctx.solver_args"))
    process = project.start("solve", "hard.xml", "-s", "cpmpy:ortools", "--grace", 10, *plugin)
    so_far = read_until(process, "o ")
    process.terminate()
    check_solution(outcome_of(process, so_far), project.folder / "hard.xml")


@pytest.mark.parametrize(
    "method",
    [
        "on_solver(self, ctx): ctx.model += formats.instance_variables(ctx.model)[0] <= 1; 1 / 0",
        "on_solver(self, ctx): return 7",
        "on_load(self, ctx): return 'model'",
        "solver_args(self, ctx): return [1]",
    ],
)
def test_a_failed_step_leaves_no_trace(project, method):
    outcome = project.solve("small.xml", *project.plugin(f"class Faulty(Observer):\n  def {method}"))
    assert (outcome.status, solution_of(outcome), outcome.code) == ("OPTIMUM FOUND", BEST, 0)
    assert "plugin.py:Faulty failed" in outcome.err


@pytest.mark.parametrize(("cut", "first"), [("", 5), ("ctx.model += x >= 2", None)])
def test_a_solution_reported_early_is_checked_on_the_final_model(project, cut, first):
    plugin = f"""
        class Warm(Observer):
            def on_solver(self, ctx):
                x, y = formats.instance_variables(ctx.model)
                x._value = y._value = 1
                ctx.report_solution(5)
                {cut}
    """
    outcome = project.solve("small.xml", *project.plugin(plugin))
    assert (outcome.objectives[0] == 5) == (first == 5)


def test_plugins_can_use_processes_open_files_and_temporary_folders(project):
    plugin = """
        import multiprocessing, tempfile
        class Busy(Observer):
            def on_load(self, ctx):
                with multiprocessing.get_context("fork").Pool(1) as pool:
                    self.file, self.folder = open("trace", "w"), tempfile.TemporaryDirectory(dir=".")
                    self.file.write(str(pool.apply(abs, [-4])))
    """
    assert project.solve("small.xml", *project.plugin(plugin)).status == "OPTIMUM FOUND"
    assert (project.folder / "trace").read_text() == "4"
    assert not list(project.folder.glob("tmp*"))


@pytest.mark.parametrize("hook", ["start", "load", "solver", "solver_args", "solve", "solution", "finish"])
@pytest.mark.parametrize(
    ("options", "body"),
    [("", "1 / 0"), slow("wrapper=True", "1 / 0; yield"), slow("wrapper=True", "yield; 1 / 0")],
)
def test_a_plugin_that_raises_does_not_cost_the_answer(project, hook, options, body):
    options = options or "wrapper=True" * (hook == "solve")  # a search that fails is an error
    body += "; yield" * (bool(options) and "yield" not in body)
    plugin = f"@hookimpl({options})\ndef cpbenchy_worker_{hook}(ctx): {body}"
    outcome = project.solve("small.xml", *project.plugin(plugin, "faulty.py"))
    assert (outcome.status, solution_of(outcome), outcome.code) == ("OPTIMUM FOUND", BEST, 0)
    assert outcome.err.count(f"plugin faulty.py failed in cpbenchy_worker_{hook}") == 1
    assert "ZeroDivisionError" in outcome.err


def test_native_chatter_stays_off_standard_output(project):
    plugin = "class Talk(Observer):\n  def on_load(self, ctx): os.system('echo chatter'); print('c mine')"
    for solver in ("auto", "cpmpy:ortools"):
        outcome = project.solve("small.xml", "-s", solver, "-P", "log_search_progress=true", *project.plugin(plugin))
        assert outcome.status == "OPTIMUM FOUND"
        assert "mine" in outcome.lines("c")
        assert "chatter" in outcome.err
        assert "CpSolverResponse" in outcome.err


def test_records_logs_and_artifacts(project):
    plugin = """
        import numpy
        class Keep(Observer):
            def on_finish(self, ctx):
                ctx.record("sizes", numpy.arange(2))
                ctx.emit("anything", at=1)
                ctx.log("noted")
                ctx.artifact("options.json").write_text(__import__("json").dumps(ctx.options))
    """
    outcome = project.solve("small.xml", "-t", 50, *project.plugin(plugin))
    assert "sizes = [0, 1]" in outcome.lines("c")
    assert outcome.err.endswith("] noted\n")
    (path,) = project.folder.glob("logs/*.options.json")
    assert json.loads(path.read_text()).items() >= {"stdout": True, "time_limit": 50}.items()


LOADER = """
    import cpmpy
    class Sum(cpbenchy.Loader):
        def __init__(self, size=2):
            self.size = size

        def load(self, instance):
            if not (text := self.read(instance.path)).strip().isdigit():
                raise cpbenchy.FormatError("expected a number", line=1)
            x = cpmpy.intvar(0, 3, shape=self.size, name="x")
            return cpmpy.Model(cpmpy.sum(x) == int(text), minimize=x[0])
"""


def test_a_loader_reads_a_format_of_its_own(project):
    project.plugin(LOADER, "own.py")
    (project.folder / "task.gz").write_bytes(__import__("gzip").compress(b"\xef\xbb\xbf32\r\n"))
    outcome = project.solve("task.gz", "--loader", "own.py:Sum(size=11)")
    assert outcome.status == "OPTIMUM FOUND"
    assert outcome.lines("v") == ["x[0] = 2", *(f"x[{i}] = 3" for i in range(1, 11))]


def test_a_loader_can_refuse_a_file(project):
    project.plugin(LOADER, "own.py")
    outcome = project.solve("small.xml", "--loader", "own.py:Sum")
    assert (outcome.status, outcome.code, outcome.err) == ("UNKNOWN", 2, "small.xml:1: expected a number\n")


def test_a_loader_can_return_a_problem(project):
    loader = """
        from cpbenchy.problem import Linear
        class Direct(cpbenchy.Loader):
            def load(self, instance):
                problem = cpbenchy.Problem()
                problem.name("x", x := problem.add_variables((), 4, 9))
                problem.objective = Linear.of_variables(x)
                return problem
    """
    project.plugin(loader, "own.py")
    outcome = project.solve(project.write("task.txt", ""), "--loader", "own.py:Direct")
    assert (outcome.status, outcome.lines("v")) == ("OPTIMUM FOUND", ["x = 4"])
    assert "solving with ortools" in outcome.out
