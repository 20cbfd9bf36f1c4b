"""What a folder's earlier results mean for a session: which runs are done, and which are of another version."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from cpbenchy.experiment.builds.build import Build
from cpbenchy.experiment.builds.finder import Builds
from cpbenchy.experiment.reruns import Rerun
from cpbenchy.experiment.store import Store
from cpbenchy.result import RunResult
from cpbenchy.runs.spec import RunSpec
from cpbenchy.support.errors import counted

_MOST_PARTS_NAMED = 5


class History:
    def __init__(self, store: Store, builds: Builds, note: Callable[[str], None]) -> None:
        self.store, self.builds, self.note = store, builds, note
        self.results = {result.run_id: result for result in store.load()}
        self.rerun = Rerun(store.folder)
        self._settled: set[tuple[str, str | None]] = set()

    def resume(self, specs: list[RunSpec], is_rerun: bool) -> tuple[dict[str, RunResult], set[str]]:
        """The results that stand, and the runs for which even an attempt that has ended does not count."""
        run_ids, builds = {spec.run_id for spec in specs}, self.builds.by_solver()
        self._store_orphans(run_ids, builds)
        afresh = self.rerun.add(run_ids, self.results) if is_rerun else set()
        pending = self.rerun.pending(self.results)
        if count := len(pending & run_ids - afresh):
            self.note(f"An interrupted --rerun goes on with the {counted(count, 'run')} that it has not done")
        if count := len(afresh & self.results.keys()):
            self.note(f"--rerun replaces {counted(count, 'stored result')}")
        outdated = pending | self.store.unfinished_ids()
        standing = {run_id: result for run_id, result in self.results.items() if run_id not in outdated}
        for solver in dict.fromkeys(spec.solver for spec in specs if spec.run_id not in standing):
            self._explain(solver, builds[solver])
        for solver, own in builds.items():
            for text in dict.fromkeys(one.spelling for build in own for one in build.mentions if one.is_output()):
                self.note(f"{solver} writes {text}, so a change to that gives no new runs")
        return standing, afresh

    def add(self, *results: RunResult) -> None:
        self.store.append(*results)
        self.results |= {result.run_id: result for result in results}

    def settle_build(self, build: Build, result: RunResult) -> None:
        """A file may have turned out to be the solver's output. Then it was no part of its earlier results either."""
        planned, result.build = result.build, self.builds.save(build)
        if planned != result.build and (result.solver, planned) not in self._settled:
            self._settled.add((result.solver, planned))
            same = [one for one in self.results.values() if (one.solver, one.build) == (result.solver, planned)]
            self.add(*(replace(one, build=result.build) for one in same))

    def close(self) -> None:
        self.rerun.end_if_done(self.results)

    def _store_orphans(self, run_ids: set[str], builds: dict[str, list[Build]]) -> None:
        """Runs of an earlier build that have ended while no session was there. No command will choose them again."""
        names = {solver: {build.name() for build in own} for solver, own in builds.items()}
        for path, result in self.store.unstored():
            if result.run_id not in run_ids and result.solver in names and result.build not in names[result.solver]:
                self.add(result)
                path.unlink()

    def _explain(self, solver: str, builds: list[Build]) -> None:
        names = {build.name() for build in builds}
        others = Counter(one.build for one in self.results.values() if one.solver == solver and one.build not in names)
        if others:
            parts = self.builds.changes(builds[0], list(others)[-1])
            more = ", ..." * (len(parts) > _MOST_PARTS_NAMED)
            changes = f" (it differs in {', '.join(parts[:_MOST_PARTS_NAMED])}{more})" if parts else ""
            kind = "a build that was not recorded" if list(others) == [None] else "another build"
            self.note(f"{solver} has {counted(others.total(), 'result')} of {kind}{changes}, kept and ranked apart")
