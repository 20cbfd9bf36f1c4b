"""Programs as engines: real solvers, and small scripts that misbehave."""

import os
import shlex
import shutil
import signal
import subprocess
import sys

import psutil
import pytest

import cpbenchy
from cpbenchy.checking.verdict import judge, read_answer
from cpbenchy.registry.detection import detect
from cpbenchy.runs.spec import Instance
from cpbenchy.support.errors import EngineError, Unsupported, UsageError
from cpbenchy.testing.tester import outcome_of, read_until
from project import SMALL, ace_jar, check_solution, processes_in, slow, thorough, wait_for

FZN_CPBENCHY = shlex.quote(os.path.join(os.path.dirname(sys.executable), "fzn-cpbenchy"))
CPBENCHY = f"{shlex.quote(sys.executable)} -P -m cpbenchy solve"
INSTANCES = {
    "a.cnf": "p cnf 3 2\n1 2 0\n-1 0\n",
    # One of the first two is true, for 3 or for 5.
    "a.wcnf": "p wcnf 3 4 99\n99 1 2 0\n3 -1 0\n5 -2 0\n1 -3 -1 0\n",
    "a.opb": "* #variable= 3 #constraint= 1\nmin: +3 x1 +5 x2 +1 x3 ;\n+1 x1 +1 x2 >= 1 ;\n",
    "a.wbo": "* #variable= 2 #constraint= 3 #soft= 2 mincost= 3 maxcost= 5 sumcost= 8\n"
    "soft: 9 ;\n[3] -1 x1 >= 0 ;\n[5] -1 x2 >= 0 ;\n+1 x1 +1 x2 >= 1 ;\n",
    "gaps.opb": "min: +3 x7 +5 x2 ;\n+1 x7 +1 x2 >= 1 ;\n",
    "names.opb": "min: +3 tea +5 x2 ;\n+1 tea +1 x2 >= 1 ;\n",
    "a.xml": SMALL,
    "no.xml": SMALL.replace("le(add(x,y),5)", "gt(mul(x,y),9)"),
    # The first item of a is a constant. The best has y = 3, and so x = 2.
    "a.fzn": """var 0..3: x; var 0..3: y; var bool: b :: output_var; var set of 1..2: s :: output_var;
        array [1..3] of var int: a :: output_array([0..2]) = [7, x, y];
        constraint int_lin_eq([1, 1], [x, y], 5); constraint set_in_reif(2, s, b); constraint bool_eq(b, true);
        solve maximize y;""",
    # 1 + 2 for the diagonal, and 2 for the first colour that is allowed.
    "a.mzn": """enum Colour = {Red, Green, Blue}; var Colour: c; array [0..1, 1..2] of var 1..3: m;
        constraint c != Red /\\ m[0, 1] < m[1, 2]; solve minimize m[0, 1] + m[1, 2] + c;""",
    "a.jss": "2 2\n0 3 1 4\n1 5 0 6\n",
}
FZN_SOLUTION = "a = array1d(0..2, [7, 3, 2]);\nb = true;\ns = 1..2;\n----------\n"
ACE = shutil.which("java") and ace_jar()
needs_cadical = pytest.mark.skipif(not shutil.which("cadical"), reason="needs cadical")


def needs(program, *values, marks=()):
    return pytest.param(
        *values, marks=[pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}"), *marks]
    )


@pytest.fixture
def project(project, monkeypatch):
    """No test may leave a process or a temporary file behind."""
    (temporary := project.folder / "it's $(tmp) {cnf}").mkdir()
    project.env["TMPDIR"] = str(temporary)
    monkeypatch.setattr("tempfile.tempdir", str(temporary))
    monkeypatch.chdir(project.folder)
    for name, text in INSTANCES.items():
        project.write(name, text)
    yield project
    wait_for(lambda: not (processes_in(project.folder) or os.listdir(temporary)), seconds=5)


def script(project, text, placeholder="{instance}"):
    project.write("mine.sh", f"#!/bin/sh\n{text}\n").chmod(0o755)
    return f"mine=./mine.sh {placeholder}"


def printing(project, output, ending="exit 0"):
    project.write("output", output)
    return script(project, f"cat output; {ending}")


def instantiation(x, y):
    return f"v <instantiation> <list> x y </list> <values> {x} {y} </values> </instantiation>"


@pytest.mark.parametrize(
    ("instance", "command", "expected"),
    [
        needs("cadical", "a.cnf", "cadical {instance}", ("feasible", None)),
        needs("cadical", "a.xml", "cadical {cnf}", ("optimal", 13)),
        needs("cadical", "no.xml", "cadical {cnf}", ("unsat", None)),
        needs("cadical", "a.wcnf", "cadical {cnf}", ("optimal", 3)),
        needs("cadical", "a.jss", "cadical {cnf}", ("optimal", 11)),
        needs("clasp", "a.wcnf", "clasp {instance}", ("optimal", 3)),
        needs("clasp", "a.opb", "clasp {instance}", ("optimal", 3)),
        needs("clasp", "a.wbo", "clasp {instance}", ("optimal", 3)),
        needs("clasp", "a.xml", "clasp --seed={seed} {opb}", ("optimal", 13)),
        needs("clasp", "no.xml", "clasp {opb}", ("unsat", None)),
        needs("minizinc", "a.xml", "minizinc --solver gecode -G std -a {fzn}", ("optimal", 13)),
        needs("fzn-gecode", "a.jss", "fzn-gecode {fzn}", ("optimal", 11)),
        needs("fzn-gecode", "a.fzn", "fzn-gecode {instance}", ("optimal", 3)),
        needs("minizinc", "a.mzn", "minizinc --solver gecode -G std {instance} {data}", ("optimal", 5)),
        ("a.xml", f"{CPBENCHY} {{wcnf}} -s rc2", ("optimal", 13)),
        slow("a.wcnf", f"{CPBENCHY} {{xcsp3}}", ("optimal", 3)),
        slow("a.opb", f"{FZN_CPBENCHY} -f {{fzn}}", ("optimal", 3)),
    ],
)
def test_real_solvers(project, instance, command, expected):
    result = cpbenchy.solve(instance, solver=f"Mine={command}")
    assert (result.status, result.objective, result.engine, result.error) == (*expected, "mine", None)


@pytest.mark.parametrize(
    ("instance", "output", "ending", "expected"),
    [
        ("a.cnf", "Welcome!\ns SATISFIABLE\nv -1\nc between\nv 2 3\nv 0\n", "exit 10", ("feasible", None)),
        ("a.cnf", "s SATISFIABLE\r\nv -1 2 0", "exit 0", ("feasible", None)),
        ("a.cnf", "UNSATISFIABLE\n", "exit 20", ("unsat", None)),
        ("a.cnf", "s UNKNOWN\n", "exit 0", ("unknown", None)),
        ("a.wcnf", "o 5\nv 010\no 3\nv 100\ns OPTIMUM FOUND\n", "exit 30", ("optimal", 3)),
        ("a.wcnf", "o 3\ns OPTIMUM FOUND\nv 1 -2\nv -3\n", "exit 0", ("optimal", 3)),
        ("a.wcnf", "o 3\ns OPTIMUM FOUND\nv 10\nv 0\n", "exit 30", ("optimal", 3)),
        ("a.wcnf", "o 5\nv 010\no 3\ns SATISFIABLE\n", "exit 10", ("feasible", 5)),
        ("a.wcnf", "o 5\no 3\ns UNKNOWN\n", "exit 0", ("unknown", None)),
        ("a.opb", "o 3\ns OPTIMUM FOUND\nv x1\n", "exit 0", ("optimal", 3)),
        ("gaps.opb", "s OPTIMUM FOUND\nv x1 -x2 x3 x4\nv -x5 x6 x7 x8\n", "exit 30", ("optimal", 3)),
        ("names.opb", "s OPTIMUM FOUND\nv x1 -x2 tea\n", "exit 30", ("optimal", 3)),
        ("a.xml", f"\x1b[92mo 13\x1b[0m 0.1s\ns OPTIMUM FOUND\n{instantiation(3, 2)}\n", "exit 0", ("optimal", 13)),
        ("a.xml", instantiation(1, 1).replace("> <", ">\nv <") + "\n", "sleep 99 & exit 0", ("feasible", 5)),
    ],
)
def test_the_forms_of_an_answer(project, instance, output, ending, expected):
    result = cpbenchy.solve(instance, solver=printing(project, output, ending))
    assert (result.status, result.objective, result.error) == (*expected, None)


@pytest.mark.parametrize(
    ("instance", "output", "ending", "objective", "message"),
    [
        ("a.cnf", "s SATISFIABLE\nv 1 2 3 0\n", "exit 10", None, "violate a constraint"),
        ("a.cnf", "s SATISFIABLE\nv -1 2\n", "exit 10", None, "expected one 0"),
        ("a.cnf", "s SATISFIABLE\nv -1 2 -2 0\n", "exit 10", None, "variable 2 is both true and false"),
        ("a.cnf", "s SATISFIABLE\nv 99999999999 0\n", "exit 10", None, "expected a variable of the instance"),
        ("a.cnf", "s SATISFIABLE\n", "exit 10", None, "printed no values"),
        ("a.cnf", "s UNSATISFIABLE\n", "kill -SEGV $$", None, "killed by signal 11"),
        ("a.cnf", "s UNSATISFIABLE\n", "exit 10", None, "exited with 10"),
        ("a.cnf", "usage: mine FILE\n", "exit 1", None, "exited with 1, after printing 'usage: mine FILE'"),
        ("a.cnf", "", "exit 0", None, "ended without an answer"),
        ("a.wcnf", "o 5\nv 010\no 3\ns OPTIMUM FOUND\n", "exit 30", 5, "the optimum 3, but its best solution has 5"),
        ("a.wcnf", "s OPTIMUM FOUND\nv 01\n", "exit 30", 5, "neither an o line nor all values"),
        ("a.wcnf", "o 5\nv 010\ns UNSATISFIABLE\n", "exit 20", 5, "but printed a solution"),
        ("a.wcnf", "o 0\nv 000\no 5\nv 010\ns OPTIMUM FOUND\n", "exit 30", 5, "violate a constraint"),
        ("a.xml", f"{instantiation(1, 1)}\ns OPTIMUM FOUND\n{instantiation(3, 2)[:-9]}\n", "exit 0", 5, "a whole"),
        ("a.xml", f"s SATISFIABLE\n{instantiation(4, 0)}\n", "exit 0", None, "violate a constraint or a domain"),
        ("a.fzn", "b = true;\n----------\n==========\n", "exit 0", None, "a has no value"),
        ("a.fzn", f"{FZN_SOLUTION}b = true;\n==========\n", "exit 0", 2, "last solution is cut short"),
    ],
)
def test_a_faulty_answer_proves_nothing(project, instance, output, ending, objective, message):
    solver = printing(project, output, ending)
    if objective is None:
        with pytest.raises(EngineError, match=message):
            cpbenchy.solve(instance, solver=solver)
    else:
        result = cpbenchy.solve(instance, solver=solver)
        assert (result.status, result.objective, message in result.error) == ("feasible", objective, True), result


@pytest.mark.parametrize(
    ("solver", "message"),
    [
        ("mine=./missing {cnf}", "no such program"),
        ("mine=./a.cnf {cnf}", "chmod"),
        ("mine=true {cnf} {opb}", "found {cnf} and {opb}"),
        ("mine=true {wncf}", "did you mean wcnf"),
        ("mine=true {cnf} {time_limit}", "needs {time_limit}, which is not set; give --time-limit"),
        ("mine=true '>' < {cnf}", "no shell runs the command, so < has"),
        ("mine=THREADS=1 true {cnf}", "start the command with env"),
        ("mine={cnf}", "expected a program before"),
        ("true {cnf}", "NAME=COMMAND"),
        ("exact=true {opb}", "another name"),
        ("auto+mine=true {cnf}", "for a portfolio"),
    ],
)
def test_a_bad_command_is_refused(project, solver, message):
    with pytest.raises(UsageError, match=message):
        cpbenchy.solve("a.cnf", solver=solver)


@pytest.mark.skipif(not ACE, reason="needs Java, and pycsp3 for ACE")
@pytest.mark.parametrize(("instance", "placeholder"), [("a.jss", "{xcsp3}"), slow("hard.xml", "{instance}")])
def test_ace_which_prints_its_solution_as_it_ends(project, instance, placeholder):
    solver = f"ace=java -XX:TieredStopAtLevel=1 -jar {shlex.quote(str(ACE))} {placeholder}"
    outcome = project.solve(instance, "-s", solver, "-t", 8, "--grace", 5)
    if instance == "a.jss":
        assert (outcome.status, outcome.objectives[-1], outcome.err) == ("OPTIMUM FOUND", 11, "")
    else:
        assert (outcome.status, outcome.code) == ("SATISFIABLE", 0)
        check_solution(outcome, instance)


@needs_cadical
@pytest.mark.parametrize(("sense", "sign"), [slow("minimize", -1), ("maximize", 1)])
def test_a_sat_solver_needs_few_calls_for_a_wide_objective(project, sense, sign):
    """It hangs on its third call, which is the first leap and so is given up."""
    project.write(
        "wide.xml",
        f"""<instance format="XCSP3" type="COP"> <variables> <var id="x"> 0..100000 </var> </variables>
        <constraints> <intension> le(dist(x,50000),49000) </intension> </constraints>
        <objectives> <{sense}> mul({sign},x) </{sense}> </objectives> </instance>""",
    )
    text = 'echo >> calls; [ $(wc -l < calls) = 3 ] && sleep 99; exec cadical --phase=0 "$1"'
    solver = script(project, text, "{cnf}")
    result = cpbenchy.solve("wide.xml", solver=solver, time_limit=60)
    assert (result.status, result.objective) == ("optimal", sign * 99000)
    assert 3 < (project.folder / "calls").stat().st_size < 200


def test_the_file_as_it_is_proves_nothing_about_what_a_loader_has_made(project):
    class Lenient(cpbenchy.Loader):
        def load(self, instance):
            return cpbenchy.read("a.xml")

    solver = printing(project, "s UNSATISFIABLE\n")
    with pytest.raises(Unsupported, match="no loader"):
        cpbenchy.solve("no.xml", solver=solver, loader=Lenient)
    assert cpbenchy.solve("no.xml", solver=[solver, "mine+ortools"], loader=Lenient).objective == 13


def test_a_program_that_ends_at_its_own_time_limit_has_not_failed(project):
    result = cpbenchy.solve(
        "a.wcnf", solver=printing(project, "o 5\nv 010\ns SATISFIABLE\n", "exit 11"), time_limit=1.5
    )
    assert (result.status, result.objective, result.error) == ("feasible", 5, None)


def test_a_solution_that_refutes_a_programs_claim_wins(project):
    liar = "liar=sh -c 'while [ ! -e told ]; do sleep 0.01; done; sleep 0.3; echo s UNSATISFIABLE' {instance}"
    honest = script(project, f"echo '{instantiation(1, 1)}'; touch told; sleep 1; echo s SATISFIABLE")
    result = cpbenchy.solve("a.xml", solver=[liar, honest, "liar+mine"], cores=2)
    assert (result.status, result.objective, "refutes" in result.error) == ("feasible", 5, True)


def test_only_the_answer_is_on_standard_output_and_names_stay_text(project):
    name = project.write("$(touch hit); `x` 'a b.xml", SMALL).name
    subprocess.run(["gzip", name], check=True)
    text = f'echo chatter; echo o 99; grep -q XCSP3 "$1" && echo "{instantiation(3, 2)}"; touch "$TMPDIR/left"; exit 30'
    outcome = project.solve(f"{name}.gz", "-s", script(project, text))
    assert (outcome.status, outcome.objectives, outcome.err, outcome.code) == ("SATISFIABLE", [13], "", 0)
    assert not os.path.exists("hit")


def test_a_pipe_cannot_be_read_a_second_time(project):
    reading, writing = os.pipe()
    os.write(writing, INSTANCES["a.cnf"].encode())
    os.close(writing)
    with open(reading), pytest.raises(EngineError, match="name a file"):
        cpbenchy.solve(f"/dev/fd/{reading}", format="cnf", solver=printing(project, "s UNSATISFIABLE\n"))


def test_a_script_without_a_first_line_gets_a_hint(project):
    project.write("bare.sh", "echo s UNKNOWN\n").chmod(0o755)
    with pytest.raises(EngineError, match="such as #!/bin/sh"):
        cpbenchy.solve("a.cnf", solver="mine=./bare.sh {cnf}")


def test_the_portfolio_goes_on_after_a_crash(project):
    project.write("cpbenchy.toml", f'solver = "{script(project, "kill -ABRT $$", "{cnf}")}"')
    outcome = project.solve("a.cnf", "-s", "mine+pysat")
    assert (outcome.status, outcome.code) == ("SATISFIABLE", 10)
    assert "going on without mine" in outcome.err and "killed by signal 6" in outcome.err


# It has a child that leaves its session and ignores SIGTERM, and it gives its best solution only at SIGTERM.
STUBBORN = f"""
(trap '' TERM; setsid sleep 99 > /dev/null &)
trap 'echo o 10; echo s SATISFIABLE; echo "{instantiation(2, 2)}"; exit 10' TERM
echo "{instantiation(1, 1)}"
while true; do sleep 0.05; done 2> /dev/null
"""


def signal_all(pid, number):
    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        if process.name() != "sleep":
            process.send_signal(number)


@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGTERM), (os.killpg, signal.SIGINT), slow(signal_all, signal.SIGTERM)]
)
def test_a_stop_gets_the_solution_that_comes_at_sigterm(project, send, number):
    process = project.start("solve", "a.xml", "-s", script(project, STUBBORN), "--grace", 5)
    so_far = read_until(process, "o ")
    send(process.pid, number)
    outcome = outcome_of(process, so_far)
    assert (outcome.status, outcome.objectives, outcome.code, outcome.err) == ("SATISFIABLE", [5, 10], 0, "")
    check_solution(outcome, "a.xml")
    assert not processes_in(project.folder)


def test_a_program_that_the_organisers_have_signalled_gets_no_second_signal_at_once(project):
    solver = project.rival(f"""
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        print("{instantiation(1, 1)}")
        signal.sigwait([signal.SIGTERM])
        signal.pthread_sigmask(signal.SIG_SETMASK, [])
        time.sleep(0.1)
        print("{instantiation(2, 2)}")
    """)
    process = project.start("solve", "a.xml", *solver, "--grace", 5)
    so_far = read_until(process, "o ")
    signal_all(process.pid, signal.SIGTERM)
    assert outcome_of(process, so_far).objectives == [5, 10]


@pytest.mark.parametrize("limit", [{"time_limit": 0.5}, {"params": {"time_limit": 0.5}}])
def test_so_does_a_limit_behind_a_wrapper(project, limit):
    script(project, STUBBORN)
    assert (
        cpbenchy.solve("a.xml", solver="mine=sh -c './mine.sh | cat | cat; true' {instance}", **limit).objective == 10
    )


def test_a_program_that_ignores_sigterm_delays_the_answer_by_less_than_the_grace_period(project):
    text = "trap '' TERM; echo v 010; printf 'v 1'; sleep 99"
    outcome = project.solve("a.wcnf", "-s", script(project, text), stop_after="o ")
    assert (outcome.status, outcome.objectives, outcome.code) == ("SATISFIABLE", [5], 10)
    assert judge(Instance("a.wcnf", detect("a.wcnf")), read_answer("wcnf", outcome.out)).is_verified


@pytest.mark.parametrize("victim", ["group", slow("supervisor"), "worker", slow("guardian"), slow("search")])
def test_nothing_is_left_after_sigkill(project, victim):
    process = project.start("solve", "a.xml", "-s", script(project, "touch started" + STUBBORN, "{cnf}"))
    wait_for(lambda: any(one.name() == "sleep" for one in processes_in(project.folder)))
    assert any(project.folder.glob("*/*/instance.cnf"))
    pid = -process.pid if victim == "group" else process.pid
    for _ in range({"worker": 1, "guardian": 2, "search": 3}.get(victim, 0)):
        pid = psutil.Process(pid).children()[0].pid
    os.kill(pid, signal.SIGKILL)
    assert len(outcome_of(process).lines("s")) == (victim not in ("group", "supervisor"))


def test_programs_take_turns_and_a_paused_one_still_answers_a_stop(project):
    other = "other=sh -c 'touch second; sleep 99' {instance}"
    process = project.start(
        "solve", "a.xml", "-s", "mine+other", "-s", script(project, STUBBORN), "-s", other, "--grace=5"
    )
    so_far = read_until(process, "o ")

    def states():
        mine = (one for one in processes_in(project.folder) if "./mine.sh" in one.info["cmdline"])
        return {one.info["status"] for one in mine}

    wait_for(lambda: os.path.exists("second") and states() == {psutil.STATUS_STOPPED})
    wait_for(lambda: psutil.STATUS_STOPPED not in states())
    wait_for(lambda: states() == {psutil.STATUS_STOPPED})
    process.terminate()
    assert outcome_of(process, so_far).objectives == [5, 10]


@needs_cadical
def test_a_sat_solver_is_a_rival_on_xcsp3(project):
    solver = script(project, 'exec cadical "$1"', "{cnf}")
    (result,) = project.run("a.xml", "-s", solver, "-t", 60)
    assert (result.solver, result.command, result.checked) == ("mine", "./mine.sh {cnf}", True)
    assert (result.status, result.objective) == ("optimal", 13)
    assert "cpbenchy" in (project.folder / f"results/builds/{result.build}.json").read_text()
    assert len(project.run("a.xml", "-s", solver, "-t", 60)) == 1
    script(project, "exit 3")
    assert "exited with 3" in project.run("a.xml", "-s", solver, "-t", 60)[-1].error


@thorough
def test_a_named_rival_can_be_part_of_a_portfolio_in_an_experiment(project):
    results = project.run("a.xml", "-s", script(project, STUBBORN), "-s", "ortools+mine", "-t", 3)
    assert [(one.solver, one.objective) for one in results] == [("mine", 10), ("ortools+mine", 13)]
    assert results[1].engine.endswith("+mine")


@needs_cadical
def test_a_program_writes_the_proof(project):
    project.write("no.cnf", "p cnf 2 4\n1 2 0\n-1 2 0\n1 -2 0\n-1 -2 0\n")
    outcome = project.solve("no.cnf", "-s", "mine=cadical --no-binary {instance} {proof}", "--proof", "proof.out")
    assert (outcome.status, outcome.code) == ("UNSATISFIABLE", 20)
    assert (project.folder / "proof.out").read_text().split("\n")[-2] == "0"


def test_a_plain_solve_imports_none_of_this(project):
    project.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imports = project.solve("a.cnf").err
    assert "cpbenchy.worker.race" in imports
    assert not [name for name in ("command_lines", "guardian", "engines.program", "config.programs") if name in imports]
