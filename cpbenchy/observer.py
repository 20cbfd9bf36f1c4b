"""The short way to write a plugin."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cpbenchy.plugins.base import Plugin
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.support.errors import UsageError, did_you_mean, nearest

if TYPE_CHECKING:
    from collections.abc import Collection

    from cpbenchy.result import RunResult
    from cpbenchy.runs.events import Event
    from cpbenchy.session import Run, Session
    from cpbenchy.worker.context import WorkerContext


class Observer(Plugin):
    """Override any of the ten methods. The first five run in the worker, and the others in the parent."""

    formats: Collection[str] | None = None  # those of the instances to observe; None means all

    def on_load(self, ctx: WorkerContext) -> Any:
        """Before the instance is loaded. Return a `cpmpy.Model` or a `Problem` to use instead, or None."""

    def on_solver(self, ctx: WorkerContext) -> Any:
        """Before the solver is created, so `ctx.model` can be changed. Return a solver to use instead, or None."""

    def solver_args(self, ctx: WorkerContext) -> dict[str, Any] | None:
        """Return arguments for the solver's `solve()`, or None."""

    def on_solution(self, ctx: WorkerContext, objective: int | None) -> None:
        """A better solution was found."""

    def on_finish(self, ctx: WorkerContext) -> None:
        """The run is over, for whatever reason."""

    def on_session_start(self, session: Session) -> None:
        """Before an experiment's first run."""

    def on_start(self, run: Run) -> None:
        """Before a run's worker starts."""

    def on_event(self, run: Run, event: Event) -> None:
        """A run's worker has emitted an event."""

    def on_result(self, run: Run, result: RunResult) -> None:
        """Before a run's result is stored."""

    def on_session_end(self, session: Session) -> None:
        """After an experiment's last run."""

    def observes(self, format: str | None) -> bool:
        return self.formats is None or format in ([self.formats] if isinstance(self.formats, str) else self.formats)

    def is_dropped_for(self, format: str | None) -> bool:
        return not self.observes(format)

    def __init_subclass__(cls, **kwargs: Any) -> None:
        """Give the class a hook for each method that it overrides, which makes its objects plugins."""
        super().__init_subclass__(**kwargs)
        _check_spelling(cls)
        for method, hook in _HOOKS.items():
            if getattr(cls, method) is not getattr(Observer, method) and not hasattr(cls, hook):
                setattr(cls, hook, getattr(_Forwarding, hook))


_HOOKS = {
    "on_load": "cpbenchy_worker_load",
    "on_solver": "cpbenchy_worker_solver",
    "solver_args": "cpbenchy_worker_solver_args",
    "on_solution": "cpbenchy_worker_solution",
    "on_finish": "cpbenchy_worker_finish",
    "on_session_start": "cpbenchy_sessionstart",
    "on_start": "cpbenchy_run_start",
    "on_event": "cpbenchy_run_event",
    "on_result": "cpbenchy_run_finished",
    "on_session_end": "cpbenchy_sessionfinish",
}


class _Forwarding:
    """The hooks that call an observer's methods. A worker drops the observers of other formats before it starts."""

    @hookimpl
    def cpbenchy_worker_load(self: Any, ctx: WorkerContext) -> Any:
        return self.on_load(ctx)

    @hookimpl
    def cpbenchy_worker_solver(self: Any, ctx: WorkerContext) -> Any:
        return self.on_solver(ctx)

    @hookimpl
    def cpbenchy_worker_solver_args(self: Any, ctx: WorkerContext) -> Any:
        return self.solver_args(ctx)

    @hookimpl
    def cpbenchy_worker_solution(self: Any, ctx: WorkerContext, objective: int | None) -> None:
        self.on_solution(ctx, objective)

    @hookimpl
    def cpbenchy_worker_finish(self: Any, ctx: WorkerContext) -> None:
        self.on_finish(ctx)

    @hookimpl
    def cpbenchy_sessionstart(self: Any, session: Session) -> None:
        self.on_session_start(session)

    @hookimpl
    def cpbenchy_run_start(self: Any, run: Run) -> None:
        if self.observes(run.spec.instance.format):
            self.on_start(run)

    @hookimpl
    def cpbenchy_run_event(self: Any, run: Run, event: Event) -> None:
        if self.observes(run.spec.instance.format):
            self.on_event(run, event)

    @hookimpl
    def cpbenchy_run_finished(self: Any, run: Run, result: RunResult) -> None:
        if self.observes(run.spec.instance.format):
            self.on_result(run, result)

    @hookimpl
    def cpbenchy_sessionfinish(self: Any, session: Session) -> None:
        self.on_session_end(session)


def _check_spelling(cls: type[Observer]) -> None:
    """Refuse a name that was meant to override something, since it would never be used."""
    if cls.__module__.startswith("cpbenchy."):  # spares each start the import of difflib
        return
    inherited = {name for base in cls.__mro__[1:] for name in vars(base) if not name.startswith(("_", "cpbenchy_"))}
    unused = (inherited & {*_HOOKS, "formats", "solution"}) - vars(cls).keys()
    for name, value in vars(cls).items():
        if name in inherited or name.startswith("_") or callable(value) == (name == "format"):
            continue
        if name.startswith("on_") or nearest(name, unused, cutoff=0.9):
            hint = did_you_mean(name, inherited) or f"; the methods are {', '.join(_HOOKS)}"
            raise UsageError(f"{cls.__name__}.{name} is no part of an observer{hint}")
