"""What is said of an engine that has failed, whether before its search or in it."""

import sys

from cpbenchy.support.errors import PluginError, describe


def engine_failure(name: str, error: Exception) -> PluginError:
    """The error for a user's engine. `submission test` looks for these words."""
    return PluginError(f"the engine {name} failed: {describe(error).removeprefix('the solver failed: ')}")


def warn_of_dropping(name: str, error: Exception) -> None:
    print(f"cpbenchy: going on without {name}: {describe(error)}", file=sys.stderr)
