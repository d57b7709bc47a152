# shellcheck shell=bash
# Parsl's SlurmProvider, with its own launcher and with srun on two hosts.

cat >compute.py <<'END'
import parsl
from parsl.executors import HighThroughputExecutor
from parsl.launchers import SrunLauncher
from parsl.providers import SlurmProvider


@parsl.python_app
def host():
    import os
    import time
    time.sleep(1)
    return os.environ["DROVER_HOST"]


for provider, hosts in ((SlurmProvider(), 1), (SlurmProvider(nodes_per_block=2, launcher=SrunLauncher()), 2)):
    executor = HighThroughputExecutor(address="127.0.0.1", provider=provider)
    with parsl.load(parsl.Config(executors=[executor])):
        assert len({each.result() for each in [host() for _ in range(24)]}) == hosts
        assert [status.state.name for status in executor.status().values()] == ["RUNNING"]
END
PATH=$PATH:${PYTHON%/*} "$PYTHON" compute.py
