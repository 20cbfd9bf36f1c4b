"""`cpbenchy prepare`: do now what the first run would otherwise do, and see that each engine works."""

from cpbenchy.config import Config, run_options
from cpbenchy.config.options import Parser
from cpbenchy.hookspecs import plugin_manager
from cpbenchy.search.catalogue import Catalogue
from cpbenchy.search.preparing import load_engines
from cpbenchy.support.errors import UsageError


def main(args: list[str]) -> int:
    parser = Parser("prepare", "[ENGINE...]", "Load the plugins and the engines, and compile those that need it.")
    run_options.add_to(parser)
    config = Config(plugin_manager(), parser, args)
    config.load_plugins()
    catalogue = Catalogue(config.pluginmanager.get_plugins(), run_options.solver_and_programs(config)[1])
    for name in set(config.sources) - set(names := catalogue.names()):
        raise UsageError(f"no engine is named {name!r}; the engines are: {', '.join(names)}")
    load_engines(map(catalogue.engine, config.sources or names))
    return 0
