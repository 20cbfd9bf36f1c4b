"""`cpbenchy check`: is this output right? Exits with 0 if so, with 1 if it is wrong, and with 2 if that is unknown."""

import os
from argparse import Namespace

from cpbenchy.checking.verdict import Verdict, judge, read_answer, read_output
from cpbenchy.config.options import ArgumentParser, amount
from cpbenchy.registry.detection import detect
from cpbenchy.registry.formats import FORMATS, refuse_needless_data
from cpbenchy.runs.spec import Instance
from cpbenchy.support.errors import InstanceError, UsageError, counted, did_you_mean
from cpbenchy.support.tables import printable

RIGHT, WRONG, UNKNOWN = range(3)
_SEARCH_S = 10


def main(args: list[str]) -> int:
    usage = "cpbenchy check INSTANCE [DATA...] OUTPUT [options]\n       cpbenchy check FOLDER"
    parser = ArgumentParser("cpbenchy check", usage, "Check a solver's output, or all of an experiment again.")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="OUTPUT may be - for standard input")
    parser.add_argument("--format", type=str.lower, help="the instance's format (default: from its content)")
    parser.add_argument("--rules", metavar="NAME", help="take the format from these rules")
    parser.add_argument("--exit-code", type=int, metavar="N", help="the solver's exit code, to check that too")
    parser.add_argument("--official", action="store_true", help="also run the XCSP3 organisers' checker")
    parser.add_argument(
        "--search",
        type=amount,
        metavar="SECONDS",
        help=f"try so long to refute a claim of optimality or unsatisfiability (default: {_SEARCH_S} for the latter)",
    )
    options = parser.parse_intermixed_args(args)
    for path in options.paths:
        if path != "-" and not os.path.exists(path):
            raise UsageError(f"{path}: no such file")
    if len(options.paths) == 1 and (os.path.isdir(options.paths[0]) or options.paths[0].endswith(".jsonl")):
        return _check_folder(options)
    if len(options.paths) < 2:
        raise UsageError("expected an instance and an output, or the folder of an experiment")
    try:
        code, lines = _check_output(_instance(options), options)
    except InstanceError as error:
        code, lines = UNKNOWN, [str(error)]
    for line in lines:
        print(printable(f"{('right', 'wrong', 'cannot check')[code]}: {line}"))
    return code


def _instance(options: Namespace) -> Instance:
    path, *data = options.paths[:-1]
    if options.rules and not options.format:
        from cpbenchy.rules import find_rules

        options.format = find_rules(options.rules).options.get("format")
    if (format := options.format or detect(path)) not in FORMATS:
        hint = did_you_mean(format or "", FORMATS) or "; name it with --format"
        raise UsageError(f"{path}: expected a known format, found {format or 'none'}{hint}")
    refuse_needless_data(format, data[0] if data else None)
    return Instance.of_files(options.paths[:-1], format)


def _check_output(instance: Instance, options: Namespace) -> tuple[int, list[str]]:
    output = read_output("/dev/stdin" if options.paths[-1] == "-" else options.paths[-1])
    verdict = judge(instance, answer := read_answer(instance.format, output, options.exit_code), options.official)
    if verdict.faults:
        return WRONG, verdict.faults
    if verdict.obstacle:
        return UNKNOWN, [verdict.obstacle]
    solution = "a solution" + (f" with the objective value {verdict.cost.value}" if verdict.cost else "")
    is_optimum = answer.claim == "OPTIMUM FOUND" and verdict.cost is not None
    if answer.claim == "UNSATISFIABLE" or (is_optimum and options.search):
        return _second_opinion(instance, verdict, options.search or _SEARCH_S)
    if not answer.has_solution:
        return RIGHT, [f"{answer.claim} claims nothing"]
    return RIGHT, [solution + "; whether it is optimal is not checked without --search" * is_optimum]


def _second_opinion(instance: Instance, claimed: Verdict, seconds: float) -> tuple[int, list[str]]:
    import subprocess
    import sys

    from cpbenchy.config import IGNORE_SETTINGS
    from cpbenchy.plugins.manager import LOCAL_PLUGIN

    # The settings and plugins of this folder must not change the instance.
    options = [f"--format={instance.format}", f"-t{seconds}", f"--plugin=no:{LOCAL_PLUGIN}"]
    command = [sys.executable, "-P", "-m", "cpbenchy", "solve", *options, "--", *instance.paths]
    done = subprocess.run(command, env=os.environ | {IGNORE_SETTINGS: "1"}, capture_output=True, encoding="utf-8")
    own, claim = judge(instance, read_answer(instance.format, done.stdout)), claimed.answer.claim
    if own.is_verified and not claimed.is_verified:
        return WRONG, [f"it claims {claim}, but a search has found a solution"]
    if own.cost and claimed.cost and own.cost.is_better_than(claimed.cost.value):
        return WRONG, [f"it claims that {claimed.cost.value} is optimal, but a search has found {own.cost.value}"]
    if own.answer.claim == claim and own.cost == claimed.cost:
        return RIGHT, [f"{claim}, and a search of cpbenchy's own agrees"]
    return UNKNOWN, [done.stderr.strip() or f"a search of {seconds:g} s neither confirms nor refutes {claim}"]


def _check_folder(options: Namespace) -> int:
    from cpbenchy.experiment.rechecking import recheck
    from cpbenchy.scoring.entrants import Labels
    from cpbenchy.scoring.refutation import faults_among

    if options.search or options.exit_code is not None:
        raise UsageError("--search and --exit-code apply to one output, and not to the folder of an experiment")
    results, obstacles = recheck(options.paths[0], options.official, options.format)
    faults = faults_among(results, labels := Labels(results))
    for heading, reasons in ("wrong", faults), ("cannot check", obstacles):
        for result in (result for result in results if result.run_id in reasons):
            run = f"{labels.solver(result)} on {labels.instance(result)}"
            print(printable(f"{heading}: {run}: {reasons[result.run_id]}"))
    if claims := sum(result.status in ("optimal", "unsat") and result.run_id not in faults for result in results):
        print(f"{counted(claims, 'claim')} of optimality or unsatisfiability: only compared with the other runs")
    verified = sum(bool(result.checked) and result.run_id not in obstacles for result in results)
    totals = f"{counted(len(results), 'result')}: {counted(verified, 'verified solution')}"
    print(f"{totals}, {len(faults)} wrong, {len(obstacles)} unchecked")
    return WRONG if faults else UNKNOWN if obstacles else RIGHT
