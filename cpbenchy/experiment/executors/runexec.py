"""BenchExec's runexec: control groups measure all processes exactly, limit their memory and pin them."""

from __future__ import annotations

import logging
import os
from typing import TYPE_CHECKING, Any

from benchexec.runexecutor import RunExecutor

from cpbenchy.experiment.executors.base import Executor
from cpbenchy.experiment.executors.measurement import Measurement
from cpbenchy.support.errors import EngineError, UsageError

if TYPE_CHECKING:
    from cpbenchy.experiment.run import Run

# runexec gives each run an empty home, where licences, caches and Python's user packages would be missing.
_AT_HOME = ["/bin/sh", "-c", 'export HOME="$1"; [ -z "$2" ] || export TMPDIR="$2"; shift 2; exec "$@"', "sh"]


class _Prompt(RunExecutor):  # type: ignore[misc]
    def _get_cgroup_measurements(self, cgroups: Any, ru_child: Any, result: dict[str, Any]) -> None:
        """The original sleeps 0.1 s to see the counters settle, but the group is empty by now."""
        waited_s = ru_child.ru_utime + ru_child.ru_stime if ru_child else 0
        result |= {"cputime": max(cgroups.read_cputime(), waited_s), "memory": cgroups.read_max_mem_usage()}
        result["oom_kill_count"] = result["oom_kills"] = cgroups.read_oom_kill_count()  # it drops the first


class RunexecExecutor(Executor):
    """The keeper's watch sees to the time limits, since runexec's own come a second late and send no SIGTERM."""

    name = "runexec"
    reliable = True

    def __init__(self) -> None:
        """Raises `UsageError` with BenchExec's advice if this machine is not set up for it."""
        logging.disable(logging.CRITICAL)
        try:
            self._runexec = _Prompt(use_namespaces=False)
            cgroups = self._runexec.cgroups
            if missing := {one for one in (cgroups.CPU, cgroups.MEMORY, cgroups.CPUSET) if one not in cgroups}:
                cgroups.handle_errors(missing)  # exits with advice, if it has any
                raise OSError("None are mounted.")
        except (SystemExit, OSError) as refusal:
            raise UsageError(f"runexec cannot use control groups here.\n{str(refusal).strip()}") from None
        finally:
            logging.disable(logging.NOTSET)

    def execute(self, run: Run) -> Measurement:
        memory_mib, nodes = run.spec.limits.memory_mib, set(run.memory_nodes or ()) & {*self._runexec.memory_nodes}
        told = self._runexec.execute_run(
            [*_AT_HOME, run.env.get("HOME", ""), run.env.get("TMPDIR", ""), *map(os.fspath, run.cmd)],
            str(run.stdout_file),
            error_filename=None if run.stdout_file == run.log_file else str(run.log_file),
            write_header=False,
            cores=run.cpus,
            memory_nodes=sorted(nodes) if nodes and not memory_mib else None,  # a node may have less than the limit
            memlimit=memory_mib and int(memory_mib * 2**20),
            environments={"keepEnv": {}, "newEnv": run.env},
        )
        if "exitcode" not in told:
            raise EngineError("runexec could not start it")
        code, peak = told["exitcode"], told.get("memory")
        # Cached pages of files can fill the group too, which harms nothing.
        is_out_of_memory = told.get("terminationreason") == "memory" and (code.signal or told.get("oom_kills"))
        return Measurement(
            -code.signal if code.signal else code.value,
            told["walltime"],
            told["cputime"],
            peak and peak / 2**20,
            "memory" if is_out_of_memory else None,
        )
