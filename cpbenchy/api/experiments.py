"""Experiments from Python."""

import os
from collections.abc import Iterable, Sequence
from typing import Any

from cpbenchy.api.arguments import Path, given, listed, options_and_objects
from cpbenchy.commands import run as command
from cpbenchy.commands import stored
from cpbenchy.experiment.store import Store
from cpbenchy.plugins import references
from cpbenchy.result import Results
from cpbenchy.scoring.entrants import Labels
from cpbenchy.support.errors import UsageError


def run(
    sources: Path | Iterable[Path],
    solvers: str | Iterable[str] | None = None,
    time_limit: float | None = None,
    out: Path | None = None,
    plugins: Iterable[Any] = (),
    args: Sequence[Any] = (),
    **options: Any,
) -> Results:
    """`cpbenchy run`. Returns the results of the chosen runs, including those that were stored before.

    `plugins` are references as for `-p`, or objects. Other options go by name, as `jobs=2`, or as words in `args`.
    """
    if references.importing:
        raise UsageError('an experiment at the top level of a plugin must be under `if __name__ == "__main__":`')
    options |= {"solver": solvers and listed(solvers), "time_limit": time_limit, "out": out}
    words, objects = options_and_objects(listed(plugins))
    session = command.experiment(
        [*words, *map(str, args), "--", *map(os.fspath, listed(sources))],
        settings=given(options),
        objects=objects,
    )
    if session.signal:
        raise KeyboardInterrupt
    by_id = session.earlier | {result.run_id: result for result in session.results}
    return _labelled(Results(by_id[spec.run_id] for spec in session.selected if spec.run_id in by_id))


def load(out: Path = "results") -> Results:
    """All results that are stored in the folder."""
    results = _labelled(stored.read(Store(out)))
    if labels := sorted({str(one.label) for one in results if one.label != one.solver}):
        stored.warn(f"these share a `solver` name with other results, so group by `label`: {'; '.join(labels)}")
    return results


def _labelled(results: Results) -> Results:
    labels = Labels(results)
    for result in results:
        result.label = labels.solver(result)
    return results
