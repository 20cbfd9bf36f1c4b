"""`cpbenchy prepare`: do now what the first run would otherwise do, and see that each engine works."""

from cpbenchy import run_options
from cpbenchy.config import Config
from cpbenchy.errors import UsageError
from cpbenchy.options import Parser
from cpbenchy.solvers.engines import ENGINES
from cpbenchy.solvers.preparing import load_engines


def main(args: list[str]) -> int:
    parser = Parser("prepare", "[ENGINE...]", "Load the plugins and the engines, and compile those that need it.")
    run_options.add_to(parser)
    config = Config(parser, args)
    config.load_plugins()
    for name in set(config.sources) - ENGINES.keys():
        raise UsageError(f"no engine is named {name!r}; the engines are: {', '.join(ENGINES)}")
    load_engines(config.sources or ENGINES)
    return 0
