"""The guards around a run's plugins."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pluggy

from cpbenchy.plugins.base import Plugin
from cpbenchy.plugins.guard import Failures, Guard, nothing_to_undo
from cpbenchy.registry import WORKER_PLUGINS
from cpbenchy.support.errors import PluginError
from cpbenchy.worker.context import WorkerContext

_PREFIX = "cpbenchy_worker_"


class Guards:
    def __init__(self, ctx: WorkerContext) -> None:
        self.ctx = ctx
        self.guarded: set[object] = set()
        self.failures = Failures()

    def cover_new_plugins(self) -> None:
        """Also drops the observers of other formats."""
        plugins = self.ctx.plugins
        for _, plugin in plugins.list_name_plugin():
            if isinstance(plugin, Plugin) and plugin.is_dropped_for(self.ctx.spec.instance.format):
                plugins.unregister(plugin)
        for name, hook in vars(plugins.hook).items():
            for impl in hook.get_hookimpls() if name.startswith(_PREFIX) else ():
                step = name.removeprefix(_PREFIX)
                if impl not in self.guarded and (impl.plugin_name not in WORKER_PLUGINS or step == "finish"):
                    self.guarded.add(impl)
                    Guard(
                        report=partial(self._report, impl.plugin_name, step, self._is_vital(step, impl)),
                        check=partial(self._checked, step),
                        checkpoint=self.ctx.checkpoint if step in ("load", "solver") else nothing_to_undo,
                        can_refuse=step not in ("solution", "finish"),
                    ).apply(impl)

    def _is_vital(self, step: str, impl: pluggy.HookImpl) -> bool:
        """Whether a failure ends the run, since cpbenchy's own answer would pass for the plugin's."""
        if self.ctx.events_file:  # an experiment would measure another solver than the one that it names
            return step not in ("solution", "finish")
        return step == "solve" and not (impl.wrapper or impl.hookwrapper)

    def _checked(self, step: str, result: Any) -> Any:
        is_model = hasattr(result, "constraints") and hasattr(result, "has_objective")
        if step == "solver" and is_model:  # a natural slip, whose meaning is plain
            self.ctx.model = result
            return None
        expected = {
            "load": ("a cpmpy.Model or a Problem", is_model or hasattr(result, "add_variables")),
            "solver": ("a solver", hasattr(result, "solve")),
            "solver_args": ("a dict", isinstance(result, Mapping)),
        }
        if step in expected and not expected[step][1]:
            raise TypeError(f"expected {expected[step][0]} or None as the result, found {type(result).__name__}")
        return result

    def _report(self, plugin: str, step: str, is_vital: bool, error: BaseException) -> None:
        message = self.failures.report(plugin, _PREFIX + step, error)
        if is_vital:
            raise PluginError(message) from None
        self.ctx.error = self.ctx.error or message
