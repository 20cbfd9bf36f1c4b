"""`cpbenchy show`: stored results as a table, CSV or JSON."""

from operator import attrgetter
from typing import Any

from cpbenchy.commands import stored
from cpbenchy.result import FIELDS, RunResult
from cpbenchy.scoring.entrants import Labels
from cpbenchy.support.errors import UsageError, did_you_mean
from cpbenchy.support.tables import print_rows

_COLUMNS = [*FIELDS, "solved", "label"]
_IN_A_TABLE = [
    "instance",
    "solver",
    "seed",
    "status",
    "objective",
    "checked",
    "walltime_s",
    "cputime_s",
    "memory_mib",
    "run_id",
    "error",
]


def main(args: list[str]) -> int:
    parser = stored.parser_for("show", "Print stored results.")
    stored.add_styles(parser)
    parser.add_argument(
        "--columns", metavar="A,B", help="fields of the record; extra.KEY is what a plugin has recorded"
    )
    options = parser.parse_intermixed_args(args)
    results, labels = stored.load(options)
    results.sort(key=lambda result: (result.instance, result.path or "", result.solver, result.seed or 0))
    if options.columns:
        columns = [name.strip() for name in options.columns.split(",")]
    else:
        has_values = (name for name in _IN_A_TABLE if any(getattr(one, name) is not None for one in results))
        columns = _COLUMNS if options.style else list(has_values) or _IN_A_TABLE
    for name in columns:
        if name not in _COLUMNS and not name.startswith("extra."):
            raise UsageError(f"no field is named {name!r}{did_you_mean(name, _COLUMNS)}")
    by_column = [_column(name, results, labels, is_table=not options.style) for name in columns]
    print_rows(columns, list(zip(*by_column, strict=True)), options.style)
    return 0


def _column(name: str, results: list[RunResult], labels: Labels, is_table: bool) -> list[Any]:
    if name == "label" or (name == "solver" and is_table):
        return list(map(labels.solver, results))
    if name == "instance":
        return list(map(labels.instance, results))
    if name in _COLUMNS:
        return list(map(attrgetter(name), results))
    return [result.extra.get(name.removeprefix("extra.")) for result in results]
