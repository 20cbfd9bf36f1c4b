"""Checking the solutions of a stored experiment again, which costs no solver time."""

import os
from dataclasses import replace
from itertools import chain
from pathlib import Path

from cpbenchy.experiment.executors import conclusion
from cpbenchy.experiment.store import Store
from cpbenchy.registry.formats import runs_code
from cpbenchy.result import Results, RunResult
from cpbenchy.runs.identity import Identities
from cpbenchy.runs.spec import Instance
from cpbenchy.support.errors import UsageError


def recheck(folder: str, is_official: bool, format: str | None = None) -> tuple[Results, dict[str, str]]:
    """The results, and by run why one could not be checked. A changed verdict supersedes the stored one.

    The folder may be a stranger's. So the code of its instances runs only if the user has named their `format`.
    """
    store, obstacles, changed = Store(folder), {}, []
    finder = _InstanceFinder(store.folder)
    results, unfinished = store.load(), store.unfinished_ids()
    size = store.file.stat().st_size
    for place, result in enumerate(results):
        if not (result.has_solution or result.checked is False or (result.status == "unsat" and not result.sense)):
            continue
        if runs_code(result.format) and format != result.format:
            if result.status != "unsat":
                obstacles[result.run_id] = f"a check runs the file's code; allow that with --format {result.format}"
            continue
        instance = finder.instance_of(result)
        output_file = store.folder / "logs" / f"{result.run_id}.out"
        if result.status == "unsat":  # there is nothing to check, but the record may lack the objective's direction
            if instance and (fresh := conclusion.checked(result, instance, output_file)) != result:
                changed.append(fresh)
        elif not instance:
            obstacles[result.run_id] = f"{result.path or result.instance} has changed or gone since the run"
        elif result.run_id in unfinished or not output_file.exists():
            obstacles[result.run_id] = f"{output_file} is missing, or is that of a later run that is not stored"
        else:
            fresh = conclusion.checked(_as_claimed(result, output_file), instance, output_file, is_official)
            if any(file.has_changed() for file in finder.identities.snapshots_of(instance)):
                obstacles[result.run_id] = f"{instance.path} has changed during the check"
            elif "unchecked" in fresh.extra:
                obstacles[result.run_id] = fresh.extra["unchecked"]
            elif fresh != result:
                results[place] = fresh
                changed.append(fresh)
    if changed:
        with store.writing():
            if store.file.stat().st_size > size + 1 or store.unfinished_ids() != unfinished:
                raise UsageError(f"{store.folder}: runs have been made meanwhile; check it again")
            store.append(*changed)
    return results, obstacles


class _InstanceFinder:
    """A project may have moved since the runs. A file's digest tells whether it is the right one."""

    def __init__(self, folder: Path) -> None:
        self.identities, folder = Identities(), folder.resolve()
        self.places = list(dict.fromkeys([Path.cwd(), folder, *folder.parents, *Path.cwd().parents]))
        self.last_move = Path("/"), Path("/")  # from where, to where

    def instance_of(self, result: RunResult) -> Instance | None:
        path = Path(result.path or result.instance)
        moves = ((old, new) for old in reversed(path.parents) for new in self.places)
        for move in chain([(Path("/"), Path("/")), self.last_move], moves):
            moved = _moved(str(path), *move)
            for data in dict.fromkeys([result.data and _moved(result.data, *move), result.data]):
                for instance in Instance(moved, result.format, data), Instance(str(path), result.format, data):
                    if os.path.exists(instance.path) and self.identities.of_instance(instance) == result.instance_id:
                        self.last_move = move
                        return instance
        return None


def _moved(path: str, old: Path, new: Path) -> str:
    return str(new / Path(path).relative_to(old)) if Path(path).is_relative_to(old) else path


def _as_claimed(result: RunResult, output_file: Path) -> RunResult:
    extra = {key: value for key, value in result.extra.items() if key != "unchecked"}
    claimed = replace(result, checked=None, extra=extra)
    if result.checked is False:
        claimed.error = None
        conclusion.read_the_claim(claimed, output_file)
        conclusion.discount_late_claims(claimed)
    return claimed
