"""`cpbenchy submission build` and `cpbenchy submission test`."""

import os
import tempfile
from itertools import product
from pathlib import Path

from cpbenchy.config import Config, run_options
from cpbenchy.config.options import ArgumentParser, Parser
from cpbenchy.hookspecs import plugin_manager
from cpbenchy.plugins.manager import LOCAL_PLUGIN
from cpbenchy.support.errors import UsageError


def main(args: list[str]) -> int:
    action, *rest = args or ["--help"]
    if action in ("build", "test"):
        return _build(rest) if action == "build" else _test(rest)
    if action not in ("-h", "--help"):
        raise UsageError(f"expected build or test after submission, found {action!r}")
    print("usage: cpbenchy submission build --rules NAME -o ARCHIVE [options]\n       cpbenchy submission test ARCHIVE")
    return 0


def _build(args: list[str]) -> int:
    from cpbenchy.submission.building import build

    parser = Parser("submission build", "--rules NAME -o ARCHIVE", "Pack an entry as its competition asks.")
    run_options.add_to(parser)
    add = parser.getgroup("archive").addoption
    add("-o", "--archive", type=Path, required=True, help="a .tar.gz, .tar.xz, .tar or .zip")
    add("--include", action="append", default=[], metavar="PATH", help="another file or folder of yours (repeatable)")
    add("--require", action="append", default=[], metavar="PACKAGE", help="another installed package (repeatable)")
    add("--carry-python", metavar="FOLDER", help="put in this Python, which must be one that can be moved")
    os.environ["CPBENCHY_DISABLE_PLUGIN_AUTOLOAD"] = "1"  # only what is named gets in
    config = Config(
        plugin_manager(), parser, [f"--plugin=no:{LOCAL_PLUGIN}"] * (LOCAL_PLUGIN not in " ".join(args)) + args
    )
    config.load_plugins()
    if not config.rules or config.sources:
        raise UsageError(f"expected options, found {config.sources[0]}" if config.sources else "expected --rules")
    if {"time_limit", "cpu_time_limit", "memory_limit", "scale"} & parser.read_args(args, strict=False).keys():
        raise UsageError("an entry takes its limits from the organisers, so give none")
    print(build(config, config.rules, config.getoption("archive")))
    if config.pluginmanager.is_blocked(LOCAL_PLUGIN) and os.path.exists(LOCAL_PLUGIN):
        print(f"\n{LOCAL_PLUGIN} is left out; -p {LOCAL_PLUGIN} puts it in.")
    return 0


def _test(args: list[str]) -> int:
    from cpbenchy.commands import conform
    from cpbenchy.rules import find_rules
    from cpbenchy.submission.rehearsal import BuildFailure, Rehearsal
    from cpbenchy.testing import instances

    parser = ArgumentParser("cpbenchy submission test", description="Build and run an archive as its organisers would.")
    parser.add_argument("archive", type=Path, metavar="ARCHIVE")
    conform.add_trial_options(parser)
    options = parser.parse_intermixed_args(args)
    with tempfile.TemporaryDirectory() as folder:
        rehearsal = Rehearsal(options.archive, Path(folder))
        for format in rehearsal.rules.formats:
            instances(format)  # a format that cannot be tried should cost no build
        how = "offline" if rehearsal.can_go_offline else "(this machine cannot cut off the network)"
        print("building", how, flush=True)
        try:
            rehearsal.build()
        except BuildFailure as failure:
            print(f"FAULT: {failure}")
            return 1
        before, trials = rehearsal.files(), list(product(rehearsal.solvers(), rehearsal.calls().items()))
        options.budget /= len(trials)
        for program, (call, name) in trials:
            print("calling", call.replace(f"{folder}/", "") + f", with only {program}" * bool(program), flush=True)
            rules = find_rules(name) if name else rehearsal.rules
            binary = conform.binary_for(rehearsal.command_for(call), rules, options, rules.track.needs_proof)
            binary.env, binary.cwd = rehearsal.env, rehearsal.home
            binary.error_codes = (1, 2)  # those of `cpbenchy solve`, even where the competition ignores them
            with rehearsal.with_only(program):
                if not conform.conforms(binary, rules.formats, options, ["cpbenchy", "submission", "test", *args]):
                    return 1
        if not rehearsal.rules.track.may_write_files and (written := rehearsal.files() - before):
            print(f"FAULT: it wrote {min(written).relative_to(folder)}, and the rules forbid writing files")
            return 1
        if rehearsal.programs and not any(map(Path.cwd().is_relative_to, rehearsal.hidden)):
            print("Left out: hiding the current folder, so a program may have used its original files there")
        if rehearsal.has_dockerfile:
            print("Left out: the Docker image; only its RUN steps were tried, on this machine")
        if rehearsal.layout.missing:
            print(f"NOT TESTED: {rehearsal.layout.missing}")
            return 1
    print("No fault.")
    return 0
