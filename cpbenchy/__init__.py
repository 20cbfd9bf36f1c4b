"""Enter and benchmark solvers in constraint, pseudo-Boolean and SAT competitions."""

from cpbenchy.support.installation import VERSION

__version__ = VERSION

TYPE_CHECKING = False  # importing `typing` for this would delay taking the signals
if TYPE_CHECKING:
    from cpbenchy.api.experiments import load as load
    from cpbenchy.api.experiments import run as run
    from cpbenchy.api.solving import read as read
    from cpbenchy.api.solving import solve as solve
    from cpbenchy.config import Config as Config
    from cpbenchy.experiment.executors.base import Executor as Executor
    from cpbenchy.experiment.executors.measurement import Measurement as Measurement
    from cpbenchy.observer import Observer as Observer
    from cpbenchy.plugins.loader import Loader as Loader
    from cpbenchy.plugins.markers import hookimpl as hookimpl
    from cpbenchy.problem import Problem as Problem
    from cpbenchy.result import Results as Results
    from cpbenchy.result import RunResult as RunResult
    from cpbenchy.runs.events import Event as Event
    from cpbenchy.runs.spec import Instance as Instance
    from cpbenchy.runs.spec import Limits as Limits
    from cpbenchy.runs.spec import RunSpec as RunSpec
    from cpbenchy.search.engine import Engine as Engine
    from cpbenchy.search.task import Task as Task
    from cpbenchy.session import Run as Run
    from cpbenchy.session import Session as Session
    from cpbenchy.support.errors import FormatError as FormatError
    from cpbenchy.support.errors import Unsupported as Unsupported
    from cpbenchy.support.errors import UsageError as UsageError

_MODULES = {
    "Config": "config",
    "Engine": "search.engine",
    "Event": "runs.events",
    "Executor": "experiment.executors.base",
    "FormatError": "support.errors",
    "Instance": "runs.spec",
    "Limits": "runs.spec",
    "Loader": "plugins.loader",
    "Measurement": "experiment.executors.measurement",
    "Observer": "observer",
    "Problem": "problem",
    "Results": "result",
    "Run": "session",
    "RunResult": "result",
    "RunSpec": "runs.spec",
    "Session": "session",
    "Task": "search.task",
    "Unsupported": "support.errors",
    "UsageError": "support.errors",
    "hookimpl": "plugins.markers",
    "load": "api.experiments",
    "read": "api.solving",
    "run": "api.experiments",
    "solve": "api.solving",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    import importlib  # the command must take its signals before anything is imported

    if name in _MODULES:
        return getattr(importlib.import_module(f"cpbenchy.{_MODULES[name]}"), name)
    if name in ("formats", "observers", "testing"):
        return importlib.import_module(f"cpbenchy.{name}")
    raise AttributeError(f"module 'cpbenchy' has no attribute {name!r}")
