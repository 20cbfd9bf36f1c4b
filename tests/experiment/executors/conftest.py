import getpass
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from project import wait_for

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser={user}
AuthInfo=socket={folder}/munge.socket,cred_expire=5
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
Include {folder}/site.conf
NodeName=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=test Nodes=localhost Default=YES State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def slurm(request):
    """A cluster of one node on the loopback interface. Yields what its clients need in their environment.

    A parameter gives more lines of its configuration.
    """
    if not (os.environ.get("CPBENCHY_TEST_SLURM") and all(map(shutil.which, ("munged", "slurmctld", "slurmd")))):
        pytest.skip("needs Slurm's daemons, root, and CPBENCHY_TEST_SLURM=1")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "key").write_bytes(os.urandom(64))
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(folder=folder, user=getpass.getuser(), ports=[free_port(), free_port()])
        )
        (folder / "site.conf").write_text(getattr(request, "param", "") + "\n")
        env = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command, env=env, cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(daemon.terminate)

        files = {"socket": "munge.socket", "key-file": "key", "pid-file": "munge.pid", "seed-file": "seed"}
        start("munged", "-F", "-f", *(f"--{option}={folder / name}" for option, name in files.items()))
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "localhost")
        wait_for(lambda: subprocess.run(["sinfo", "-ho%t"], env=env, capture_output=True).stdout == b"idle\n", 60)
        stack.callback(subprocess.run, ["scancel", "--me"], env=env)
        yield {"SLURM_CONF": env["SLURM_CONF"]}
