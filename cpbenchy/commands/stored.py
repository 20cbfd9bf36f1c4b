"""What the commands that read stored results share."""

import os
import sys
from typing import Any

from cpbenchy.config import default_out
from cpbenchy.config.options import ArgumentParser
from cpbenchy.experiment.planning import is_wanted
from cpbenchy.experiment.store import Store
from cpbenchy.registry import SCORINGS
from cpbenchy.result import Results, RunResult
from cpbenchy.scoring.entrants import Labels
from cpbenchy.scoring.ranking import Ranking, rank
from cpbenchy.scoring.tracks import track_of
from cpbenchy.support.errors import UsageError, counted


def parser_for(command: str, description: str) -> ArgumentParser:
    parser = ArgumentParser(f"cpbenchy {command}", description=description)
    parser.add_argument(
        "folders", nargs="*", metavar="FOLDER", help="the output folders of `cpbenchy run` (default: its own)"
    )
    parser.add_argument("-k", action="append", default=[], metavar="TEXT", help="only paths with this text or glob")
    parser.add_argument(
        "-s",
        "--solver",
        action="append",
        metavar="NAME",
        help="only this solver, or this label from a table (repeatable)",
    )
    return parser


def add_styles(parser: ArgumentParser) -> None:
    styles = parser.add_mutually_exclusive_group()
    for style in "csv", "json":
        styles.add_argument(
            f"--{style}", dest="style", action="store_const", const=style, help=f"print {style.upper()}"
        )


def add_scoring(parser: ArgumentParser) -> None:
    parser.add_argument("--rules", metavar="NAME", help="score as this track (default: that of the runs)")
    parser.add_argument("--scoring", metavar="NAME", help=", ".join(SCORINGS))


def stores(folders: list[str]) -> list[Store]:
    return [Store(folder) for folder in folders or [default_out()]]


def load(args: Any) -> tuple[Results, Labels]:
    """The chosen results, and the labels of all. The order of the folders makes no difference."""
    by_file = {store.file.resolve(): store for store in stores(args.folders)}
    everything = Results()
    for _, store in sorted(by_file.items()):
        results, folder = read(store), os.path.relpath(store.folder)
        for result in results if len(by_file) > 1 else ():
            result.folder = folder if store.file.name == "results.jsonl" else os.path.relpath(store.file)
        everything += results
    labels = Labels(_without_copies(everything) if len(by_file) > 1 else everything)
    chosen = _of_solvers(labels, set(args.solver)) if args.solver else labels.results
    return Results(one for one in chosen if not args.k or _has_path(one, labels, args.k)), labels


def read(store: Store) -> Results:
    if count := len(store.unstored()):
        warn(f"{count} more runs have ended in {store.folder}; `cpbenchy run` stores them")
    return store.load()


def ranking_of(args: Any, results: Results, labels: Labels) -> Ranking:
    folders = [store.folder for store in stores(args.folders)]
    return rank(results, track_of(results, args.rules, args.scoring, folders), labels)


def _without_copies(results: Results) -> Results:
    """A folder may have started as a copy of another. A solver whose results there differ keeps all in both."""
    firsts: dict[str, RunResult] = {}
    differing = {(one.solver, one.build) for one in results if firsts.setdefault(one.run_id, one) != one}
    kept = Results(one for one in results if firsts[one.run_id] is one or (one.solver, one.build) in differing)
    if count := len(results) - len(kept):
        warn(f"counting only once {counted(count, 'result')} of which another folder has an exact copy")
    return kept


def _of_solvers(labels: Labels, wanted: set[str]) -> list[RunResult]:
    """A solver's name stands for all its builds and settings, and a label for one."""
    names = [(one.solver, labels.version(one), labels.solver(one)) for one in labels.results]
    if unknown := wanted.difference(*set(names)):
        known = ", ".join(sorted({own[-1] for own in names}))
        raise UsageError(f"no result is of the solver {min(unknown)}; the solvers are: {known}")
    return [result for result, own in zip(labels.results, names, strict=True) if not wanted.isdisjoint(own)]


def _has_path(result: RunResult, labels: Labels, patterns: list[str]) -> bool:
    return is_wanted([result.path or result.instance, result.data, labels.instance(result)], patterns)


def warn(message: str) -> None:
    print(f"cpbenchy: {message}", file=sys.stderr)
