"""`cpbenchy solve`: one run in this process tree, with the answer on standard output."""

import os

from cpbenchy.config import Config, run_options
from cpbenchy.config.options import Parser
from cpbenchy.hookspecs import plugin_manager
from cpbenchy.processes.supervisor import Supervisor
from cpbenchy.registry.detection import detect
from cpbenchy.runs.spec import Instance
from cpbenchy.support.errors import UsageError
from cpbenchy.worker.context import WorkerContext
from cpbenchy.worker.steps import work


def main(args: list[str], supervisor: Supervisor, **more_options: object) -> int:
    parser = Parser("solve", "FILE [DATA...]", "Solve one instance, and print the answer as its competition asks.")
    run_options.add_to(parser)
    parser.getgroup("solver").addoption("--proof", metavar="FILE", help="for a CNF: write a DRAT proof to this file")
    config = Config(plugin_manager(), parser, args)
    supervisor.watch(run_options.limits(config), config.getoption("grace"))
    config.load_plugins()

    if not config.sources:
        raise UsageError("expected one instance file, found none")
    for path in config.sources:
        if not os.path.exists(path):
            raise UsageError(f"{path}: no such file")
        if (proof := config.getoption("proof")) and os.path.exists(proof) and os.path.samefile(proof, path):
            raise UsageError(f"{proof}: the proof would overwrite the instance")
    instance = Instance.of_files(config.sources, config.getoption("format") or detect(config.sources[0]))
    spec = run_options.run_spec(config, instance)
    supervisor.watch(spec.limits, config.getoption("grace"))  # a plugin may have changed them
    options = config.json_options() | {"solver": spec.solver, "stdout": True, **more_options}
    return work(WorkerContext(spec, options, config.pluginmanager, supervisor))
