"""The forms that the writer of XCSP3 chooses, and what the official checker and ACE say about them."""

import random
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from lxml import etree

import cpbenchy
from constraint_kinds import KINDS
from cpbenchy.checking.verdict import judge, read_answer
from cpbenchy.formats.xcsp3.official import official_jar
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.constraints import Operation
from cpbenchy.runs.spec import Instance
from project import EXAMPLES
from writing import add_objective, assignments_of, optimum_of, problem_and_solutions, write

GLOBALS = {
    "allDifferent": "<allDifferent> x[] </allDifferent>",
    "binPacking": "<binPacking><list> x[] </list><sizes> 2 3 1 1 </sizes><limits> 3 3 1 2 </limits></binPacking>",
    "cardinality": "<cardinality><list> x[] </list><values> 1 3 </values><occurs> 1..2 2..3 </occurs></cardinality>",
    "channel": "<channel><list> x[] </list><list> y[] </list></channel>",
    "circuit": "<circuit> x[] </circuit>",
    "count": "<count><list> x[] </list><values> 1 2 </values><condition> (gt,y[1]) </condition></count>",
    "cumulative": "<cumulative><origins> x[] </origins><lengths> 1 2 1 2 </lengths><heights> y[] </heights>"
    "<condition> (le,4) </condition></cumulative>",
    "element": "<element><list> x[] </list><index> y[1] </index><value> y[0] </value></element>",
    "extension": "<extension><list> x[0] x[1] y[0] </list><supports> (1,*,2)(3,0,*) </supports></extension>",
    "lex": "<lex><list> y[] </list><list> x[] </list><operator> lt </operator></lex>",
    "maximum": "<maximum><list> x[] </list><condition> (eq,y[0]) </condition></maximum>",
    "noOverlap": "<noOverlap><origins> (x[0],y[0])(x[1],y[1])(x[2],y[2]) </origins>"
    "<lengths> (2,2)(2,3)(1,2) </lengths></noOverlap>",
    "nValues": "<nValues><list> x[] </list><except> 0 </except><condition> (eq,y[0]) </condition></nValues>",
    "regular": "<regular><list> x[] </list><transitions> (a,1,b)(b,2,a)(b,0,b) </transitions>"
    "<start> a </start><final> a </final></regular>",
}


def problem_of(constraint, folder):
    (path := folder / "given.xml").write_text(f"""<instance format="XCSP3" type="COP">
      <variables> <array id="x" size="[4]"> 0..3 </array> <array id="y" size="[4]"> 0..3 </array> </variables>
      <constraints> {constraint} </constraints>
      <objectives>
        <minimize type="sum"><list> x[] y[] </list><coeffs> 1 2 3 4 -4 -3 -2 -1 </coeffs></minimize>
      </objectives>
    </instance>""")
    return cpbenchy.read(path)


@pytest.mark.parametrize("name", GLOBALS)
def test_a_global_constraint_stays_whole(name, tmp_path):
    path, _ = write(problem := problem_of(GLOBALS[name], tmp_path), "xcsp3", tmp_path)
    assert len(etree.parse(path).findall(f".//{name}")) == 1
    assert optimum_of(cpbenchy.read(path)) == optimum_of(problem) is not None


def problems(folder):
    yield from (problem_of(constraint, folder) for constraint in GLOBALS.values())
    for kind in KINDS:
        for seed in range(EXAMPLES // 3):
            problem, solutions = problem_and_solutions(kind, seed)
            add_objective(problem, solutions, seed)
            yield problem


needs_java = pytest.mark.skipif(not (shutil.which("javac") and find_spec("pycsp3")), reason="needs a JDK and pycsp3")


def java_answers(driver, questions):
    options = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", official_jar()]
    command = ["java", *options, Path(__file__).with_name(driver)]
    return subprocess.run(command, input="".join(questions), capture_output=True, text=True).stdout.splitlines()


@needs_java
def test_the_official_checker_agrees_on_written_files(tmp_path):
    """It gets an optimal solution of each file, and assignments that differ from it in one variable."""
    draw, questions, expected = random.Random(0), [], []
    for number, problem in enumerate(problems(tmp_path)):
        path = write(problem, "xcsp3", tmp_path)[0].rename(tmp_path / f"{number}.xml")
        again = cpbenchy.read(path)
        best = (assignments_of(again) or [again.low])[-1]
        for changed in (0, *draw.sample(again.own_variables().tolist(), 3)):
            values = best.copy()
            values[changed] = draw.choice([again.low, again.high])[changed]
            names, words = " ".join(again.own_names), " ".join(map(str, again.own_values(values)))
            solution = f"<instantiation> <list> {names} </list> <values> {words} </values> </instantiation>"
            output = f"o {again.objective_value(values)}\ns SATISFIABLE\nv {solution}\n"
            verdict = judge(Instance(str(path), "xcsp3"), read_answer("xcsp3", output))
            questions.append(f"{path}\t{solution}\n")
            expected.append("INVALID" if verdict.faults else f"OK {verdict.cost.value}")
    answers = java_answers("CheckMany.java", questions)
    wrong = [
        (question, verdict, answer)
        for question, verdict, answer in zip(questions, expected, answers, strict=True)
        if "ERROR" in answer or verdict != ("INVALID" if "INVALID" in answer else answer[answer.rfind("OK") :])
    ]
    assert not wrong, "\n".join(map(str, wrong))
    assert 0.2 < expected.count("INVALID") / len(expected) < 0.8


def awkward_problems(folder):
    """ACE fails on each of them, or gives a wrong optimum, if it is written in the most direct way."""
    count = "<count><list> x[] </list><values> {} </values><condition> ({}) </condition></count>"
    cardinality = "<cardinality><list> x[] </list><values> {} </values><occurs> {} </occurs></cardinality>"
    for constraint in (
        *(count.format(*case) for case in [(1, "le,5"), (1, "gt,4"), (1, "ne,0"), (9, "ge,1")]),
        *(cardinality.format(*case) for case in [("1 2", "1..7 -1..1"), ("1 9", "1 0")]),
        "<extension><list> x[0] x[1] </list><supports> (7,*)(1,8) </supports></extension>",
        "<extension><list> x[0] x[1] </list><conflicts> (0,*)(1,0) </conflicts></extension>",
    ):
        yield problem_of(constraint, folder)
    # Repeated literals, absent tasks, negative starts, and twice a single task that takes time.
    cases = ("RunningOr", 3), ("NoOverlap", 1), ("Cumulative", 0), ("Cumulative", 275), ("VariableCumulative", 5)
    for kind, seed in cases:
        problem, solutions = problem_and_solutions(kind, seed)
        add_objective(problem, solutions, seed)
        yield problem
    for operator in "quotient", "remainder":
        problem = Problem()
        problem.name("x", x := problem.add_variables((3,), np.array([-7, 2, -2]), np.array([3, 4, 2])))
        problem.add(Operation(operator, x[2:], Linear.of_variables(x[:1]), Linear.of_variables(x[1:2])))
        problem.objective = Linear.of_variables(x).sum()
        yield problem
    problem = problem_of("<intension> eq(x[0],0) </intension>", folder)
    problem.objective = Linear.of(5)
    yield problem


@needs_java
def test_ace_finds_the_same_optimum_in_written_files(tmp_path):
    questions, expected = [], []
    for number, problem in enumerate(awkward_problems(tmp_path)):
        questions.append(f"{write(problem, 'xcsp3', tmp_path)[0].rename(tmp_path / f'{number}.xml')}\n")
        expected.append(str(optimum_of(problem)))
    assert java_answers("SolveMany.java", questions) == expected
