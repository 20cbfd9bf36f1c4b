"""`cpbenchy prepare`: do now what the first run would otherwise do, and see that each engine works."""

from cpbenchy import run_options
from cpbenchy.config import Config
from cpbenchy.errors import UsageError, describe
from cpbenchy.importing import imported
from cpbenchy.options import Parser
from cpbenchy.solvers.engines import ENGINES, is_installed


def main(args: list[str]) -> int:
    parser = Parser("prepare", "[ENGINE...]", "Load the plugins and the engines, and compile those that need it.")
    run_options.add_to(parser)
    config = Config(parser, args)
    config.load_plugins()
    for name in set(config.sources) - ENGINES.keys():
        raise UsageError(f"no engine is named {name!r}; the engines are: {', '.join(ENGINES)}")
    for name in filter(is_installed, config.sources or ENGINES):
        try:
            imported(ENGINES[name].search)
            if module := ENGINES[name].imports_later:
                imported(module)
        except Exception as error:
            raise UsageError(f"the engine {name} does not work here: {describe(error)}") from None
    return 0
