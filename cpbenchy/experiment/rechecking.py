"""Checking the solutions of a stored experiment again, which costs no solver time."""

from dataclasses import replace
from pathlib import Path

from cpbenchy.errors import UsageError
from cpbenchy.executors import conclusion
from cpbenchy.experiment.store import Store
from cpbenchy.identity import Identities
from cpbenchy.result import Results, RunResult
from cpbenchy.spec import Instance


def recheck(folder: str, is_official: bool) -> tuple[Results, dict[str, str]]:
    """The results, and by run why one could not be checked. A changed verdict supersedes the stored one."""
    store, identities, obstacles, changed = Store(folder), Identities(), {}, []
    results, unfinished = store.load(), store.unfinished_ids()
    size = store.file.stat().st_size
    for place, result in enumerate(results):
        if not (result.has_solution or result.checked is False):
            continue
        instance = Instance(result.path or result.instance, result.format, result.data)
        output_file = store.folder / "logs" / f"{result.run_id}.out"
        if identities.of_instance(instance) != result.instance_id:
            obstacles[result.run_id] = f"{instance.path} has changed or gone since the run"
        elif result.run_id in unfinished or not output_file.exists():
            obstacles[result.run_id] = f"{output_file} is missing, or is that of a later run that is not stored"
        else:
            fresh = conclusion.checked(_as_claimed(result, output_file), instance, output_file, is_official)
            if "unchecked" in fresh.extra:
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


def _as_claimed(result: RunResult, output_file: Path) -> RunResult:
    extra = {key: value for key, value in result.extra.items() if key != "unchecked"}
    claimed = replace(result, checked=None, extra=extra)
    if result.checked is False:
        claimed.error = None
        conclusion.read_the_claim(claimed, output_file)
        conclusion.discount_late_claims(claimed)
    return claimed
