"""`cpbenchy conform`: does this binary keep a track's rules? Exits with 0 if so, and with 1 if not or not known."""

import signal
from argparse import Namespace
from pathlib import Path

from cpbenchy.config.options import ArgumentParser, amount, count
from cpbenchy.registry.formats import FORMATS, main_rules
from cpbenchy.rules import Rules, Track, find_rules
from cpbenchy.runs.command_lines import check_command, encoded_as
from cpbenchy.runs.spec import Limits
from cpbenchy.support.errors import UsageError
from cpbenchy.testing.conformance.reporting import first_failure, repeated, show_failure
from cpbenchy.testing.conformance.trial import Binary

_MEMORY_MIB = 4096  # what a binary is told, unless the rules say; nothing enforces it


def main(args: list[str]) -> int:
    parser = ArgumentParser("cpbenchy conform", description="Test a binary against the rules of a competition.")
    parser.add_argument("command", metavar="'COMMAND {instance}'", help="with the placeholders of a rival")
    parser.add_argument("--format", type=str.lower, help="alone, it stands for the rules of its main competition")
    parser.add_argument("--rules", metavar="NAME", help="see `cpbenchy rules`")
    parser.add_argument("--proof", action="store_true", help="check the DRAT proof in {tmpdir}/proof.out")
    add_trial_options(parser)
    options = parser.parse_intermixed_args(args)
    if not (options.rules or options.format):
        raise UsageError("expected --format or --rules, found neither")
    name = options.rules or main_rules(options.format)
    rules = find_rules(name) if name else Rules("", Path(), {}, Track())
    check_command(options.command)
    if name := encoded_as(options.command):
        raise UsageError(
            f"conform tries a program on the instances as they are, so expected {{instance}}, found {{{name}}}"
        )
    binary = binary_for(options.command, rules, options, options.proof)
    formats = [options.format] if options.format else rules.formats
    if not conforms(binary, formats, options, ["cpbenchy", "conform", *args]):
        return 1
    if options.rules and (others := [format for format in rules.formats if format not in formats]):
        print(f"Left out: instances in {' and '.join(others)}, since --format names another format")
    print("No fault.")
    return 0


def add_trial_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("-t", "--time-limit", type=amount, default=3, metavar="SECONDS", help="for each run (default: 3)")
    add("--budget", type=amount, default=40, metavar="SECONDS", help="for all runs together, roughly (default: 40)")
    add("--examples", type=count, default=100, metavar="N", help="generated instances, at most (default: 100)")
    add("--seed", type=int, default=0, metavar="N", help="another one gives other instances and moments")
    add("-o", "--out", type=Path, default=Path("failures"), metavar="FOLDER", help="for the instance of a fault")
    add("--repeat", metavar="FILE", help="try only this saved failure")


def binary_for(command: str, rules: Rules, options: Namespace, writes_proof: bool) -> Binary:
    limits = Limits(options.time_limit, None, rules.options.get("memory-limit", _MEMORY_MIB))
    grace_s, cores = rules.options.get("grace", 1), rules.options.get("cores", 1)
    return Binary(command, rules.track, limits, grace_s, cores, writes_proof)


def conforms(binary: Binary, formats: list[str], options: Namespace, own_command: list[str]) -> bool:
    """Shows the failure, if there is one."""
    for number in signal.SIGTERM, signal.SIGHUP:  # so that the binary under way is ended too
        signal.signal(number, signal.default_int_handler)
    if not formats:
        raise UsageError("these rules name no format, so give --format too")
    with_proofs = [name for name, row in FORMATS.items() if row.check_proof]
    if binary.writes_proof and (others := [name for name in formats if name not in with_proofs]):
        raise UsageError(
            f"proofs can be checked only for the format {' or '.join(with_proofs)}, "
            f"and these instances are in {others[0]}"
        )
    if options.repeat:
        failure = repeated(binary, options.repeat)
        own_command = [word for word in own_command if word.partition("=")[0] not in ("--repeat", options.repeat)]
    else:
        failure = first_failure(binary, formats, options.budget, options.examples, options.seed)
    if failure:
        show_failure(failure, options.out, own_command)
    return failure is None
