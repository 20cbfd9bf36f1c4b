"""What the commands that read stored results share."""

import sys
from typing import Any

from cpbenchy.config import default_out
from cpbenchy.errors import UsageError
from cpbenchy.experiment.planning import is_wanted
from cpbenchy.experiment.store import Store
from cpbenchy.options import ArgumentParser
from cpbenchy.result import Results, RunResult


def parser_for(command: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(f"cpbenchy {command}", description=description)
    parser.add_argument(
        "folders", nargs="*", metavar="FOLDER", help="the output folders of `cpbenchy run` (default: its own)"
    )
    parser.add_argument("-k", action="append", default=[], metavar="TEXT", help="only paths with this text or glob")
    parser.add_argument("-s", "--solver", action="append", metavar="NAME", help="only this solver (repeatable)")
    return parser


def add_styles(parser: ArgumentParser) -> None:
    styles = parser.add_mutually_exclusive_group()
    for style in "csv", "json":
        styles.add_argument(
            f"--{style}", dest="style", action="store_const", const=style, help=f"print {style.upper()}"
        )


def add_scoring(parser: ArgumentParser) -> None:
    parser.add_argument("--rules", metavar="NAME", help="score as this track (default: that of the runs)")
    parser.add_argument(
        "--scoring", metavar="NAME", help="xcsp3-points, par2, solved, anytime, borda, borda-incomplete"
    )


def stores(folders: list[str]) -> list[Store]:
    return [Store(folder) for folder in folders or [default_out()]]


def load(args: Any) -> tuple[Results, Results]:
    """The chosen results, and all of them."""
    by_id: dict[str, RunResult] = {}
    for store in stores(args.folders):
        by_id |= {result.run_id: result for result in store.load()}
        if count := store.unstored_count():
            print(
                f"cpbenchy: {count} more runs have ended in {store.folder}; `cpbenchy run` stores them", file=sys.stderr
            )
    everything = Results(by_id.values())
    solvers = {result.solver for result in everything}
    if unknown := set(args.solver or ()) - solvers:
        raise UsageError(f"no result is of the solver {unknown.pop()}; the solvers are: {', '.join(sorted(solvers))}")
    chosen = (one for one in everything if one.solver in (args.solver or solvers))
    return Results(
        one for one in chosen if not args.k or is_wanted([one.path or one.instance, one.data], args.k)
    ), everything
