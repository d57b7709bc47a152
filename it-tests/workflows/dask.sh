# shellcheck shell=bash
# dask-jobqueue's PBSCluster and SLURMCluster.

cat >compute.py <<'END'
from dask.distributed import Client
from dask_jobqueue import PBSCluster, SLURMCluster

loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
for kind in (PBSCluster, SLURMCluster):
    with kind(cores=1, memory="1GB", log_directory="logs", scheduler_options=loopback) as cluster:
        cluster.scale(jobs=2)
        with Client(cluster) as client:
            client.wait_for_workers(2)
            assert sum(client.gather(client.map(lambda x: x * x, range(100)))) == 328350
END
"$PYTHON" compute.py
