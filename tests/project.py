"""What the tests share: some instances, and a user's folder that holds them."""

import itertools
import os
import random
import re
import shlex
import sys
import textwrap
import time
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from cpbenchy.checking.verdict import judge, read_answer
from cpbenchy.plugins.manager import PluginManager
from cpbenchy.problem.constraints import BASIC_KINDS
from cpbenchy.processes.supervisor import NoSupervisor
from cpbenchy.runs.spec import Instance, RunSpec
from cpbenchy.search.catalogue import Catalogue
from cpbenchy.search.formulations import ProblemFormulation
from cpbenchy.search.preparing import is_installed, load_engines
from cpbenchy.search.task import Task
from cpbenchy.testing import BenchTester
from cpbenchy.worker import hookspecs
from cpbenchy.worker.context import WorkerContext
from cpbenchy.worker.steps import work

ROOT = Path(__file__).parent.parent
EXAMPLES = int(os.environ.get("CPBENCHY_EXAMPLES", 3))  # the factor of all tests' examples; CI takes 12
thorough = pytest.mark.skipif(EXAMPLES <= 3, reason="a slow variant, which needs CPBENCHY_EXAMPLES above 3")

# The best is x = 3, y = 2, worth 13: x is worth more, and y takes what is left of 5.
SMALL = """<instance format="XCSP3" type="COP">
  <variables> <var id="x"> 0..3 </var> <var id="y"> 0..3 </var> </variables>
  <constraints> <intension> le(add(x,y),5) </intension> </constraints>
  <objectives> <maximize> add(mul(3,x),mul(2,y)) </maximize> </objectives>
</instance>"""


def ace_jar():
    """It has the solver ACE and the official XCSP3 checker."""
    spec = find_spec("pycsp3")  # importing it would start a compilation of the running script
    return spec and next(Path(spec.origin).parent.glob("solvers/ace/ACE-*.jar"), None)


def slow(*values):
    """Parameters of a test that the quick run leaves out."""
    return pytest.param(*values, marks=thorough)


def golomb(marks=14):
    """A ruler is found at once, and no solver proves the shortest within a test."""
    distances = " ".join(f"sub(x[{j}],x[{i}])" for j in range(marks) for i in range(j))
    return f"""<instance format="XCSP3" type="COP">
      <variables> <array id="x" size="[{marks}]"> 0..{2 * marks * marks} </array> </variables>
      <constraints>
        <ordered> <list> x[] </list> <operator> lt </operator> </ordered> <allDifferent> {distances} </allDifferent>
      </constraints>
      <objectives> <minimize> x[{marks - 1}] </minimize> </objectives>
    </instance>"""


def pigeons(holes, hard="", soft=""):
    """One pigeon too many, as clauses. SAT solvers need exponential time to see that."""
    nests = [[pigeon * holes + hole + 1 for hole in range(holes)] for pigeon in range(holes + 1)]
    rows = [(soft, *nest) for nest in nests]
    rows += [(hard, -a[hole], -b[hole]) for hole in range(holes) for a, b in itertools.combinations(nests, 2)]
    header = "" if soft else f"p cnf {holes * (holes + 1)} {len(rows)}\n"
    return header + "".join(" ".join(map(str, row)) + " 0\n" for row in rows)


def job_shop(jobs, machines):
    draw = random.Random(1)
    rows = [[f"{m} {draw.randint(1, 99)}" for m in draw.sample(range(machines), machines)] for _ in range(jobs)]
    return f"{jobs} {machines}\n" + "".join(" ".join(row) + "\n" for row in rows)


def no_golomb():
    """The shortest ruler of 14 marks has the length 127, but no solver proves that within a test."""
    return re.sub(r"<objectives>.*</objectives>", "", golomb()).replace("COP", "CSP").replace("0..392", "0..126")


def solution_of(outcome):
    text = " ".join(outcome.lines("v"))
    names, values = (re.search(f"<{tag}>(.*)</{tag}>", text)[1].split() for tag in ("list", "values"))
    return dict(zip(names, values, strict=True))


def check_solution(outcome, path):
    """The solution satisfies the instance, and the last `o` line is its cost."""
    verdict = judge(Instance(str(path), "xcsp3"), read_answer("xcsp3", outcome.out))
    assert verdict.is_verified and not verdict.faults, verdict


class Project(BenchTester):
    def __init__(self, folder):
        super().__init__(folder)
        self.write("small.xml", SMALL)
        self.write("hard.xml", golomb())
        self.write("hopeless.xml", no_golomb())

    def plugin(self, text, name="plugin.py"):
        header = "import os, sys, time\nimport cpbenchy\nfrom cpbenchy import Observer, formats, hookimpl\n"
        self.write(name, header + textwrap.dedent(text))
        return ["-p", name]

    def rival(self, text, name="rival"):
        """A Python program as a solver, which gets the instance's path."""
        self.write(f"{name}.py", "import os, signal, sys, time\n" + textwrap.dedent(text))
        return ["-s", f"{name}={shlex.quote(sys.executable)} -S -u {name}.py {{instance}}"]

    def cnfs(self, count):
        """Tiny ones that differ, in the folder `cnf`."""
        return [self.write(f"cnf/{n:03}.cnf", f"c {n}\np cnf 2 2\n1 2 0\n-1 0\n") for n in range(count)]


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def processes_in(folder):
    """Those that are alive with this working folder."""
    found = psutil.process_iter(["cwd", "status", "cmdline"])
    return [
        one
        for one in found
        if one.info["cwd"] == str(folder) and one.info["status"] != "zombie" and one.pid != os.getpid()
    ]


def solve_here(path, solver="auto", format="xcsp3"):
    """A whole run in this process, which spares a property test the imports."""
    # Or each run's child would import its engine again.
    load_engines(map(Catalogue().engine, ["ortools", "exact", "rc2", "domains", "walk"]))
    plugins = PluginManager(hookspecs)
    plugins.load(["no:output"])
    ctx = WorkerContext(RunSpec(Instance(str(path), format), solver), {}, plugins, NoSupervisor())
    work(ctx)
    return ctx


def has_engine(name):
    return is_installed(Catalogue().engine(name))


def task_for(problem, hear, params, **more):
    """For an engine in this process. A solution is heard as its assignment alone."""

    def send(message):
        hear((message[0], message[1][0]) if message[0] == "solution" else message)

    return Task(ProblemFormulation(problem), send, params, kinds=BASIC_KINDS, **more)
