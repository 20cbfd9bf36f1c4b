"""SIGTERM at random moments from 0.1 to 2 s, in all formats and engines. Half the runs are on a busy machine.

    soak.py RUNS [INSTANCE...]

A run fails if its answer is wrong, missing or more than 1 s late, or if a process outlives it. Half of the instances
are generated, and half are those named.
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from typing import NamedTuple

import psutil

from cpbenchy import Instance, formats
from cpbenchy.checking.checker import Cost
from cpbenchy.checking.verdict import judge, read_answer
from cpbenchy.testing import hard_case
from measuring import CPBENCHY

GENERAL, LINEAR = ["auto", "ortools", "cpmpy:ortools"], ["exact", "walk", "domains", "cpmpy:exact"]
SOLVERS = {
    "xcsp3": [*GENERAL, "domains"],
    "cnf": [*GENERAL, *LINEAR, "pysat", "pysat:kissat404", "choices", "cpmpy:pysat"],
    "wcnf": [*GENERAL, *LINEAR, "pysat", "rc2", "uwrmaxsat", "evalmaxsat", "aperture"],
    "opb": [*GENERAL, *LINEAR],
    "wbo": [*GENERAL, "exact"],
    "jsplib": [*GENERAL, "tabu"],
    "fjsp": [*GENERAL, "tabu"],
    "rcpsp": [*GENERAL, "genetic", "unscheduling"],
    "minizinc": [*GENERAL, "domains"],
    "flatzinc": [*GENERAL, "domains"],
}


class Trial(NamedTuple):
    instance: Instance
    solver: str
    after_s: float
    to_the_group: bool


class Outcome(NamedTuple):
    faults: list[str]
    delay_s: float | None  # from the signal to the end of the process; None if it ended before
    claim: str | None
    cost: Cost | None


def attempt(trial: Trial) -> Outcome:
    command = [*CPBENCHY, trial.instance.path, "--format", str(trial.instance.format), "-s", trial.solver]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        process, delay_s = subprocess.Popen(command, stdout=out, stderr=err, start_new_session=True), None
        with suppress(subprocess.TimeoutExpired):
            process.wait(trial.after_s)
        if process.returncode is None:
            sent = time.monotonic()
            (os.killpg if trial.to_the_group else os.kill)(process.pid, signal.SIGTERM)
            with suppress(psutil.TimeoutExpired):
                process.returncode = int(psutil.Process(process.pid).wait(5))
            delay_s = time.monotonic() - sent
        faults = [f"{len(left)} processes are left"] if (left := survivors(process.pid)) else []
        for survivor in left:
            survivor.kill()
        out.seek(0), err.seek(0)
        output, errors = out.read(), err.read()
    verdict = judge(trial.instance, read_answer(trial.instance.format, output, process.returncode))
    faults += verdict.faults + ["it was late"] * ((delay_s or 0) > 1) + ["a traceback"] * ("Traceback" in errors)
    if verdict.obstacle or (verdict.answer.objectives and not verdict.answer.has_solution):
        faults.append(verdict.obstacle or "it announced a solution, and printed none")
    return Outcome(faults, delay_s, verdict.answer.claim, verdict.cost)


def survivors(session: int) -> list[psutil.Process]:
    found = []
    for pid in psutil.pids():
        with suppress(psutil.Error, ProcessLookupError):
            if os.getsid(pid) == session and (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


def refuted(own: Outcome, others: list[Outcome]) -> bool:
    if own.claim == "UNSATISFIABLE":
        return any(other.claim in ("SATISFIABLE", "OPTIMUM FOUND") for other in others)
    is_optimum = own.claim == "OPTIMUM FOUND" and own.cost
    return bool(is_optimum) and any(other.cost and other.cost.is_better_than(own.cost.value) for other in others)


def main(folder: str) -> int:
    count, draw = int(sys.argv[1]), random.Random(0)
    named = [Instance(path, formats.detect(path)) for path in sys.argv[2:]]
    generated = [
        hard_case(format, size=size, seed=size).save(folder, f"{format}-{size}")
        for format in SOLVERS
        for size in (30, 100, 300)
    ]
    instances = [draw.choice(draw.choice([generated, named or generated])) for _ in range(count)]
    trials = [
        Trial(one, draw.choice(SOLVERS[str(one.format)]), 0.1 * 20 ** draw.random(), draw.random() < 0.5)
        for one in instances
    ]
    outcomes, cores = [], len(os.sched_getaffinity(0))
    for part, at_once in (trials[: count // 2], cores), (trials[count // 2 :], 3 * cores):
        with ProcessPoolExecutor(at_once) as pool:
            outcomes += (new := list(pool.map(attempt, part)))
        delays = sorted(one.delay_s for one in new if one.delay_s is not None)
        print(f"{at_once} at once on {cores} cores: {len(delays)} of {len(new)} runs got the signal,", end=" ")
        print(f"and ended in {delays[len(delays) // 2]:.3f} s (median), {delays[-1]:.3f} s at most", flush=True)
    by_instance = defaultdict(list)
    for trial, outcome in zip(trials, outcomes, strict=True):
        by_instance[trial.instance].append(outcome)
    for trial, outcome in zip(trials, outcomes, strict=True):
        outcome.faults.extend(["another run refutes its claim"] * refuted(outcome, by_instance[trial.instance]))
        if outcome.faults:
            print(trial, *outcome.faults, sep="\n    ")
    failed = sum(bool(outcome.faults) for outcome in outcomes)
    print(f"{failed} of {count} runs failed; the claims: {dict(Counter(outcome.claim for outcome in outcomes))}")
    return int(failed > 0)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(main(scratch))
