"""Run `cpbenchy solve` on an input just past each limit, and print the seconds, the peak memory and the message."""

import argparse
import gzip
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from measuring import CPBENCHY

ADDRESS_SPACE, CPU_SECONDS = 4 << 30, 120
VARIABLES = '<instance><variables><array id="x" size="[1000][1000]"> 0 1 </array></variables><constraints>\n'
WIDE = '<var id="y"> 0..{} </var></v'
JSON = '{"variables": {}, "solve": {"method": "satisfy"}, "constraints": [{"id": "int_le", "args": %s}]}'


def bomb(start: str, unit: str, mebibytes: int) -> Callable[[], bytes]:
    """A gzip file may have many members, so one is packed and then repeated."""
    return lambda: gzip.compress(start.encode()) + gzip.compress(unit.encode() * (2**20 // len(unit))) * mebibytes


def xcsp3(constraint: str) -> str:
    return f"{VARIABLES}{constraint}</constraints></instance>"


INPUTS: dict[str, str | Callable[[], bytes]] = {
    "variables.cnf": "p cnf 200000001 0\n",
    "literal.wcnf": "h 1 0\nh 200000001 0\n",
    "digits.wcnf": "h 1 0\n" + "9" * 20_001 + " 1 0\n",
    "line.cnf.gz": bomb("p cnf 1 1\n", "1 ", 257),
    "clause.cnf.gz": bomb("p cnf 1 1\n", "1\n", 257),
    "size.cnf.gz": bomb("p cnf 1 1\n", "1 0\n", 16385),
    "variables.opb": "* #variable= 200000001 #constraint= 0\n",
    "digits.wbo": "soft: ;\n[" + "9" * 20_001 + "] 1 x1 >= 1 ;\n",
    "statement.opb.gz": bomb("min: ", "+1 x123\n", 257),
    "variables.xml": '<instance><variables><array id="x" size="[50000001]"> 0 1 </array></variables></instance>',
    "digits.xml": xcsp3(f"<intension> eq(x[0][0],{10**18}) </intension>"),
    "bits.xml": xcsp3(f"<intension> gt(mul(x[0][0],{10**17},{10**17}),x[0][1]) </intension>"),
    "values.xml": xcsp3("<precedence> y x[0][0] </precedence>").replace("</v", WIDE.format(10**6)),
    "repeat.xml": xcsp3("<allEqual> 0x100000001 -1x100000000 </allEqual>"),
    "range.xml": xcsp3("<allEqual> 0..200000000 </allEqual>"),
    "references.xml": xcsp3(f"<allEqual> {'x[][] ' * 201} </allEqual>"),
    "expression.xml": xcsp3(f"<intension> {'not(' * 1001}x[0][0]{')' * 1001} </intension>"),
    "blocks.xml": xcsp3("<block>" * 101 + "</block>" * 101),
    "nesting.xml": xcsp3("<a>" * 2049 + "</a>" * 2049),
    "tags.xml.gz": bomb(VARIABLES + "<sum>", "<a/>", 8),
    "element.xml.gz": bomb(VARIABLES + "<allEqual>", "1 ", 513),
    "size.jss.gz": bomb("1 1\n", "0 1 ", 129),
    "jobs.jss": "999999999999 999999999999\n0 1\n",
    "jobs.fjs": "1 999999999999\n999999999999 1 1\n",
    "digits.rcp": f"{10**15} 1\n",
    "range.dzn.jss": "n_jobs=1; n_machines=1; job_task_machine=1..999999999999; job_task_duration=[1];",
    "members.dzn.rcp": f"n_res=0; rc=[]; rr=[]; n_tasks=3163; d={[1] * 3163}; suc=[{'1..3163,' * 3163}];",
    "names.dzn.jss": "a0=[1];\n" + "".join(f"a{i + 1}=a{i}++a{i};\n" for i in range(40)),
    "union.dzn.jss": "a=1..5000001 union {0};",
    "nesting.dzn.jss": f"a={'[' * 102}{']' * 102};",
    "integer.fzn": f"var 0..{2**61}: x; solve satisfy;",
    "digits.fzn": f"int: n = {'9' * 401}; solve satisfy;",
    "set.fzn": "var set of 0..1000000: s; solve satisfy;",
    "sets.fzn": "".join(f"var set of 1..1000000: s{i};\n" for i in range(51)) + "solve satisfy;",
    "nesting.fzn": f"solve :: {'f(' * 102}{')' * 102} satisfy;",
    "nesting.json.fzn": JSON % ("[" * 102 + "]" * 102),
    "size.fzn.gz": bomb("", "var 0..1: x123;\n", 2049),
    "size.toml": "#" * (2**18 + 1),
    "key.toml": "a" + ".a" * 100 + " = 1",
    "nesting.toml": f"a = {'[' * 500}{']' * 500}",
}


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def is_refused(name: str, folder: str) -> bool:
    content = INPUTS[name]
    Path(folder, name).write_bytes(content.encode() if isinstance(content, str) else content())
    arguments = ["variables.cnf", "--rules", name] if name.endswith(".toml") else [name]
    start = time.monotonic()
    with subprocess.Popen(
        CPBENCHY + arguments, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, preexec_fn=cap
    ) as process:
        assert process.stdout
        output, usage = process.stdout.read(), os.wait4(process.pid, 0)[2]
    message = re.search(rf"{re.escape(name)}:.*", output)
    shown = message[0] if message else f"{name}: NOT REFUSED {output[-200:]!r}"
    print(f"{time.monotonic() - start:7.1f} {usage.ru_maxrss >> 10:5} {shown}", flush=True)
    return bool(message)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the names of the inputs")
    pattern = parser.parse_args().pattern
    print("seconds   MiB message")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "variables.cnf").touch()
        refused = [is_refused(name, folder) for name in INPUTS if re.search(pattern, name)]
    sys.exit(not all(refused))


if __name__ == "__main__":
    main()
