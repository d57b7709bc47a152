"""Uses the generated client as its user would."""
import json
import os
from pathlib import Path

import drover

cluster = json.loads(Path(os.environ["DROVER_CONFIG"]).read_text())
api = drover.DefaultApi(drover.ApiClient(drover.Configuration(host=cluster["url"], access_token=cluster["token"])))

job = api.submit_job(drover.JobSpec(command=["sh", "-c", "echo $((6 * 7))"], cpus=0.5))
job = api.wait_for_job(job.id, timeout_seconds=120)
assert (job.state, job.exit_code) == ("succeeded", 0), job
assert api.job_logs(job.id) == "42\n"
assert job.id in [listed.id for listed in api.list_jobs(state="succeeded").items]

vm = api.create_vm(drover.VmSpec(name="blank", cpus=0.5, memory_bytes=16 << 20, disks=[drover.DiskSpec(size_bytes=1 << 20)]))
assert api.wait_for_vm(vm.id, state="running", timeout_seconds=120).state == "running"
api.delete_vm(vm.id)
assert api.wait_for_vm(vm.id, state="deleted", timeout_seconds=120).state == "deleted"
