"""The worker's part of a result."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from cpbenchy.registry import WORKER_PLUGINS
from cpbenchy.search.catalogue import requirements
from cpbenchy.support import installation
from cpbenchy.support.errors import InstanceError, PluginError, UsageError
from cpbenchy.support.importing import versions_in

if TYPE_CHECKING:
    from cpbenchy.worker.context import WorkerContext

STATUS_BY_LIMIT = {"walltime": "timeout", "cputime": "timeout", "memory": "memout"}


def report_of(ctx: WorkerContext) -> dict[str, Any]:
    sense = None if not ctx.best or ctx.objective is None else "max" if ctx.best.maximize else "min"
    if ctx.status == "unsat" and ctx.problem and ctx.problem.objective is not None:
        sense = "max" if ctx.problem.maximize else "min"
    report = {
        **{name: getattr(ctx, name) for name in ("status", "objective", "bound", "engine", "error", "extra")},
        **ctx.times,
        "sense": sense,
        "termination": ctx.terminated,
        "versions": {"cpbenchy": installation.VERSION, "python": sys.version.split()[0], **_versions()},
    }
    return report | as_error(ctx.status, ctx.extra) if _has_a_plugin_failed(ctx) else report


def as_error(status: str, extra: dict[str, Any]) -> dict[str, Any]:
    """The fields of a result whose run has failed. It scores nothing, but what it had reached stays on record."""
    return {"status": "error", "extra": extra if status == "error" else extra | {"status_before_error": status}}


def _has_a_plugin_failed(ctx: WorkerContext) -> bool:
    """A plugin's own search that refuses the instance counts as having failed too."""
    if isinstance(ctx.exception, InstanceError | UsageError):
        return any(
            one.plugin_name not in WORKER_PLUGINS for one in ctx.plugins.hook.cpbenchy_worker_solve.get_hookimpls()
        )
    return isinstance(ctx.exception, PluginError)


def _versions() -> dict[str, str]:
    """The versions of the solvers' packages, and of all packages that are imported."""
    needed = requirements()
    solvers = {"cpmpy", *(one.distribution.replace("-", "_") for one in needed)}
    versions = dict(package for folder in reversed(sys.path) for package in versions_in(folder))
    return {name: versions[name] for name in sorted(versions.keys() & {*solvers, *sys.modules} - {"cpbenchy"})}
