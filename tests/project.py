"""A folder with a user's files, in which the real command runs."""

import itertools
import os
import random
import re
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

from cpbenchy.formats.xcsp3.evaluator import evaluate
from cpbenchy.formats.xcsp3.reader import read_xcsp3
from cpbenchy.plugins.manager import PluginManager
from cpbenchy.spec import Instance, RunSpec
from cpbenchy.worker.context import WorkerContext
from cpbenchy.worker.steps import work
from cpbenchy.worker.supervisor import NoSupervisor

ROOT = Path(__file__).parent.parent

# The best is x = 3, y = 2, worth 13: x is worth more, and y takes what is left of 5.
SMALL = """<instance format="XCSP3" type="COP">
  <variables> <var id="x"> 0..3 </var> <var id="y"> 0..3 </var> </variables>
  <constraints> <intension> le(add(x,y),5) </intension> </constraints>
  <objectives> <maximize> add(mul(3,x),mul(2,y)) </maximize> </objectives>
</instance>"""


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


class Outcome(NamedTuple):
    out: str
    err: str
    code: int

    def lines(self, letter):
        return re.findall(rf"^{letter} (.*)$", self.out, re.M)

    @property
    def status(self):
        """Also checks the protocol."""
        assert self.out.endswith("\n"), self
        assert all(re.match(r"[csov]( |$)", line) for line in self.out.splitlines()), self
        assert len(self.lines("s")) == 1, self
        return self.lines("s")[0]

    @property
    def objectives(self):
        return [int(text) for text in self.lines("o")]

    @property
    def solution(self):
        text = " ".join(self.lines("v"))
        names, values = (re.search(f"<{tag}>(.*)</{tag}>", text)[1].split() for tag in ("list", "values"))
        return dict(zip(names, values, strict=True))

    def check_solution(self, path):
        """The solution satisfies the instance, and the last `o` line is its cost."""
        cost = evaluate(read_xcsp3(str(path)), [0, *map(int, self.solution.values())])
        assert self.objectives[-1:] == ([] if cost is None else [cost])


class Project:
    def __init__(self, folder):
        self.folder = folder
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("CPBENCHY_")}
        self.write("small.xml", SMALL)
        self.write("hard.xml", golomb())
        self.write("hopeless.xml", no_golomb())

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def plugin(self, text, name="plugin.py"):
        header = "import os, sys, time\nimport cpbenchy\nfrom cpbenchy import Observer, formats, hookimpl\n"
        self.write(name, header + textwrap.dedent(text))
        return ["-p", name]

    def start(self, *args, **settings):
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
        command = [sys.executable, "-P", "-m", "cpbenchy", *map(str, args)]
        return subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, start_new_session=True, **settings)

    def run(self, *args):
        return outcome_of(self.start(*args))

    def solve(self, *args):
        return self.run("solve", *args)


def read_until(process, start):
    """The output up to the first line with this start."""
    text = ""
    while not re.search(rf"^{start}.*\n", text, re.M):
        # Past the file object, whose buffer `communicate` would not see.
        more = os.read(process.stdout.fileno(), 1 << 16)
        assert more, text + process.stderr.read()
        text += more.decode()
    return text


def outcome_of(process, read_so_far=""):
    try:
        out, err = process.communicate(timeout=60)
    finally:
        process.kill()
    return Outcome(read_so_far + (out or ""), err, process.returncode)


def solve_here(path, solver="auto", format="xcsp3"):
    """A whole run in this process, which spares a property test the imports."""
    plugins = PluginManager()
    plugins.load(["no:output"])
    ctx = WorkerContext(RunSpec(Instance(str(path), format), solver), {}, plugins, NoSupervisor())
    work(ctx)
    return ctx
