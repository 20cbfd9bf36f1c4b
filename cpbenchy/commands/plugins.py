"""`cpbenchy plugins`: which plugins a command would load."""

from cpbenchy.config import Config, run_options
from cpbenchy.config.options import Parser
from cpbenchy.hookspecs import plugin_manager
from cpbenchy.registry import EXPERIMENT_PLUGINS
from cpbenchy.search.engine import Engine


def main(args: list[str]) -> int:
    parser = Parser("plugins", "", "List the plugins in the order of loading, and the hooks that each implements.")
    run_options.add_to(parser, many=True)
    config = Config(plugin_manager(), parser, args)
    config.load_plugins(EXPERIMENT_PLUGINS)
    manager = config.pluginmanager
    for name, plugin in manager.list_name_plugin():
        if plugin is None:
            print(f"{name} (turned off)")
            continue
        print(f"{name} ({manager.origins.get(name, 'registered by a plugin')})")
        if isinstance(plugin, Engine):
            print(f"    the engine {plugin.name}")
        for hook in manager.get_hookcallers(plugin) or ():
            print(f"    {hook.name}")
    return 0
