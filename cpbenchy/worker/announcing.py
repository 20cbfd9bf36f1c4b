"""Telling the plugins of each solution, without letting a slow output hold up the search."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pluggy import PluginManager

_FREE_S, _SHARE = 0.5, 0.25  # the outputs may take this long, and this share of the run's time on top


class Announcer:
    def __init__(self, plugins: PluginManager, ctx: object) -> None:
        """`ctx` is only passed on to the hooks."""
        self._plugins, self._ctx = plugins, ctx
        self._began, self._spent_s = time.monotonic(), 0.0
        self._are_outputs_behind, self._telling = False, threading.RLock()

    def announce(self, objective: int | None, can_wait: bool, assign: Callable[[], None]) -> None:
        """With `can_wait`, outputs that have taken too long are skipped for now.

        `assign` puts the solution on the model. That takes seconds with millions of variables, so the built-in
        outputs, which do not read the model, come before it.
        """
        self._are_outputs_behind = True
        outputs = filter(is_output, self._plugins.get_plugins())
        if needs_model := any(map(is_outside, outputs)):
            assign()
        if self.are_outputs_due(can_wait):
            self.tell_outputs(objective)
        if not needs_model:
            assign()
        self.tell_observers(objective)

    def are_outputs_due(self, can_wait: bool) -> bool:
        has_time = self._spent_s <= _FREE_S + _SHARE * (time.monotonic() - self._began)
        return self._are_outputs_behind and (has_time or not can_wait)

    def tell_outputs(self, objective: int | None) -> None:
        began, self._are_outputs_behind = time.monotonic(), False
        with self._telling:
            self._call(objective, of_outputs=True)
        self._spent_s += time.monotonic() - began

    def tell_observers(self, objective: int | None) -> None:
        """Tell all plugins that are not outputs."""
        self._call(objective, of_outputs=False)

    def wait_for_outputs(self, seconds: float) -> None:
        """While they prepare the answer, other work would compete with them for the GIL."""
        if self._telling.acquire(timeout=seconds):
            self._telling.release()

    def _call(self, objective: int | None, of_outputs: bool) -> None:
        others = [plugin for plugin in self._plugins.get_plugins() if is_output(plugin) != of_outputs]
        self._plugins.subset_hook_caller("cpbenchy_worker_solution", others)(ctx=self._ctx, objective=objective)


def is_output(plugin: object) -> bool:
    return getattr(plugin, "is_output", False)


def is_outside(plugin: object) -> bool:
    """Whether the plugin is a user's, and does not come with cpbenchy."""
    module = getattr(plugin, "__name__", type(plugin).__module__)
    return not module.startswith("cpbenchy.")
