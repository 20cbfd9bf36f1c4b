"""Keeping a plugin's error from costing the answer."""

import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

import pluggy

from cpbenchy.support.errors import InstanceError, UsageError, describe


class Guard(NamedTuple):
    """If a hook's implementation raises, that is reported, and the call goes on as if it were absent."""

    report: Callable[[BaseException], object]
    check: Callable[[Any], Any]  # raises if a result is of the wrong kind
    checkpoint: Callable[[], Callable[[], None]]  # returns what undoes a half-done change
    can_refuse: bool  # errors about the instance or the command are the plugin's answer, and pass

    def apply(self, implementation: pluggy.HookImpl) -> None:
        function: Callable[..., Any] = implementation.function

        def call(*args: Any) -> Any:
            with self._catching():
                result = function(*args)
                return None if result is None else self.check(result)

        def wrap(*args: Any) -> Generator[None, Any, Any]:
            return (yield from self._wrap(function(*args)))

        is_wrapper = implementation.wrapper or implementation.hookwrapper
        implementation.function = wrap if is_wrapper else call  # type: ignore[misc]

    def _wrap(self, wrapper: Generator[None, Any, Any]) -> Generator[None, Any, Any]:
        has_yielded, result, failure = False, None, None
        with self._catching():
            if not (has_yielded := next(wrapper, wrapper) is not wrapper):
                raise RuntimeError("the wrapper did not yield")
        try:
            result = yield
        except Exception as error:
            failure = error
        if has_yielded:
            with self._catching(expected=failure):
                try:
                    wrapper.throw(failure) if failure else wrapper.send(result)
                except StopIteration as returned:
                    return result if returned.value is None else returned.value
                raise RuntimeError("the wrapper yielded twice")
        if failure:
            raise failure
        return result

    @contextmanager
    def _catching(self, expected: BaseException | None = None) -> Iterator[None]:
        undo = self.checkpoint()
        try:
            yield
        except (Exception, SystemExit) as error:
            if error is expected or (self.can_refuse and isinstance(error, InstanceError | UsageError)):
                raise
            undo()
            self.report(error)


def nothing_to_undo() -> Callable[[], None]:
    return lambda: None


class Failures:
    """Each plugin's failure in a hook is reported the first time."""

    def __init__(self) -> None:
        self.known: set[tuple[str, str]] = set()

    def report(self, plugin: str, hook: str, error: BaseException) -> str:
        heading = f"plugin {plugin} failed in {hook}"
        if (plugin, hook) not in self.known:
            self.known.add((plugin, hook))
            with suppress(OSError):  # the terminal has gone
                print(f"cpbenchy: {heading}:", file=sys.stderr)
                sys.excepthook(type(error), error, error.__traceback__)
        return f"{heading}: {describe(error)}"


def guard_parent_hooks(plugins: pluggy.PluginManager) -> None:
    """Those that come once runs are under way."""
    report = Failures().report
    for hook in "cpbenchy_run_start", "cpbenchy_run_event", "cpbenchy_run_finished", "cpbenchy_sessionfinish":
        for impl in getattr(plugins.hook, hook).get_hookimpls():
            Guard(partial(report, impl.plugin_name, hook), lambda result: result, nothing_to_undo, False).apply(impl)
