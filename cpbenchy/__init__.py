"""Enter and benchmark solvers in constraint, pseudo-Boolean and SAT competitions."""

TYPE_CHECKING = False  # importing `typing` for this would delay taking the signals
if TYPE_CHECKING:
    from cpbenchy.api import load as load
    from cpbenchy.api import run as run
    from cpbenchy.config import Config as Config
    from cpbenchy.engine import Engine as Engine
    from cpbenchy.errors import FormatError as FormatError
    from cpbenchy.errors import Unsupported as Unsupported
    from cpbenchy.errors import UsageError as UsageError
    from cpbenchy.events import Event as Event
    from cpbenchy.executors.base import Executor as Executor
    from cpbenchy.executors.measurement import Measurement as Measurement
    from cpbenchy.loader import Loader as Loader
    from cpbenchy.markers import hookimpl as hookimpl
    from cpbenchy.observer import Observer as Observer
    from cpbenchy.problem import Problem as Problem
    from cpbenchy.result import Results as Results
    from cpbenchy.result import RunResult as RunResult
    from cpbenchy.session import Run as Run
    from cpbenchy.session import Session as Session
    from cpbenchy.solvers.task import Task as Task
    from cpbenchy.solving import read as read
    from cpbenchy.solving import solve as solve
    from cpbenchy.spec import Instance as Instance
    from cpbenchy.spec import Limits as Limits
    from cpbenchy.spec import RunSpec as RunSpec

__version__ = "0.4.0"

_MODULES = {
    "Config": "config",
    "Engine": "engine",
    "Event": "events",
    "Executor": "executors.base",
    "FormatError": "errors",
    "Instance": "spec",
    "Limits": "spec",
    "Loader": "loader",
    "Measurement": "executors.measurement",
    "Observer": "observer",
    "Problem": "problem",
    "Results": "result",
    "Run": "session",
    "RunResult": "result",
    "RunSpec": "spec",
    "Session": "session",
    "Task": "solvers.task",
    "Unsupported": "errors",
    "UsageError": "errors",
    "hookimpl": "markers",
    "load": "api",
    "read": "solving",
    "run": "api",
    "solve": "solving",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    import importlib  # the command must take its signals before anything is imported

    if name in _MODULES:
        return getattr(importlib.import_module(f"cpbenchy.{_MODULES[name]}"), name)
    if name in ("formats", "observers", "testing"):
        return importlib.import_module(f"cpbenchy.{name}")
    raise AttributeError(f"module 'cpbenchy' has no attribute {name!r}")
