"""Keeping a plugin's error from costing the answer."""

from collections.abc import Callable, Generator
from typing import Any

import pluggy

from cpbenchy.errors import InstanceError, UsageError

Report = Callable[[BaseException], None]


def guard(implementation: pluggy.HookImpl, report: Report, can_refuse: bool) -> None:
    """If the implementation raises, report that and go on as if it were absent.

    With `can_refuse`, errors about the instance or the command are the plugin's answer, and pass.
    """
    function: Callable[..., Any] = implementation.function
    refusals = (InstanceError, UsageError) if can_refuse else ()

    def call(*args: Any) -> Any:
        try:
            return function(*args)
        except refusals:
            raise
        except (Exception, SystemExit) as error:
            report(error)

    def wrap(*args: Any) -> Generator[None, Any, Any]:
        wrapper = function(*args)
        result = failure = None
        try:
            next(wrapper)
        except StopIteration:
            report(RuntimeError("the wrapper did not yield"))
            return (yield)
        except refusals:
            raise
        except (Exception, SystemExit) as error:
            report(error)
            return (yield)
        try:
            result = yield
        except Exception as error:
            failure = error
        try:
            wrapper.throw(failure) if failure else wrapper.send(result)
            raise RuntimeError("the wrapper yielded twice")
        except StopIteration as returned:
            return result if returned.value is None else returned.value
        except refusals:
            raise
        except (Exception, SystemExit) as error:
            if error is not failure:
                report(error)
        if failure:
            raise failure
        return result

    is_wrapper = implementation.wrapper or implementation.hookwrapper
    implementation.function = wrap if is_wrapper else call  # type: ignore[misc]
