"""`cpbenchy run`: an experiment."""

from collections.abc import Mapping, Sequence
from typing import Any

from cpbenchy.config import Config, run_options
from cpbenchy.config.options import Parser
from cpbenchy.hookspecs import plugin_manager
from cpbenchy.registry import EXPERIMENT_PLUGINS
from cpbenchy.session import Session


def main(args: list[str]) -> int:
    session = experiment(args)
    return 128 + session.signal if session.signal else 0


def experiment(args: list[str], settings: Mapping[str, Any] = {}, objects: Sequence[Any] = ()) -> Session:
    parser = Parser("run", "SOURCE...", "Run solvers on files, folders and globs of instances, and store the results.")
    run_options.add_to(parser, many=True)
    config = Config(plugin_manager(), parser, args, settings)
    config.load_plugins(EXPERIMENT_PLUGINS, objects)
    session = Session(config)
    session.execute()
    return session
