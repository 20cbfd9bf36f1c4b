"""What `check_engine` and `check_output` share: a whole run in this process, with only the plugins under test."""

from collections.abc import Mapping
from typing import Any

from cpbenchy.plugins.manager import PluginManager
from cpbenchy.processes.supervisor import NoSupervisor
from cpbenchy.registry import WORKER_PLUGINS
from cpbenchy.runs.spec import RunSpec
from cpbenchy.support.importing import imported
from cpbenchy.worker import hookspecs
from cpbenchy.worker.context import WorkerContext
from cpbenchy.worker.steps import work


def run_here(spec: RunSpec, options: dict[str, Any], tested: Mapping[str, object], driver: object) -> WorkerContext:
    """`tested` has the plugins by name. The `driver` is the test's own plugin, which loads and stops the run."""
    plugins = PluginManager(hookspecs)
    built_in = {name: imported(reference) for name, reference in WORKER_PLUGINS.items() if name != "output"}
    # The driver takes a built-in plugin's name, so that what it raises ends the run.
    for name, plugin in {**built_in, **tested, "output": driver}.items():
        plugins.register(plugin, name)
    work(ctx := WorkerContext(spec, options, plugins, NoSupervisor()))
    return ctx
