"""Keeps a real cluster under a light, steady load, and fails if heap, threads, descriptors or cgroups grow."""
import os
import re
import time
import urllib.request
from pathlib import Path
from statistics import median

from . import rig

SAMPLES = 15
WARM_UP_SHARE = 0.2
JCMD = Path(os.environ["JAVA_HOME"], "bin/jcmd") if os.environ.get("JAVA_HOME") else "jcmd"


def add_arguments(parser):
    parser.add_argument("--minutes", type=rig.count(10_000), default=30, help="of load (default: 30)")


def run(arguments):
    machine = rig.machine()
    seconds = arguments.minutes * 60
    samples = []
    with rig.cluster("--libvirt", "off") as cluster:
        parents = cgroup_parents(cluster)
        jobs = load(cluster, seconds * WARM_UP_SHARE)
        for number in range(1, SAMPLES + 1):
            jobs += load(cluster, seconds * (1 - WARM_UP_SHARE) / SAMPLES)
            samples.append(sample(cluster, parents))
            rig.progress(f"sample {number}: " + ", ".join(f"{name} {value:g}" for name, value in samples[-1].items()))

    print(f"{machine}; {jobs} jobs in {arguments.minutes} minutes, each of which ended as it should.")
    print(f"Each figure is the median of a third of {SAMPLES} samples, taken between jobs and after a warm-up.\n")
    if not parents:
        print("The agent has no cgroups here, so none were counted.\n")
    rows = [judge(name, [taken[name] for taken in samples]) for name in samples[0]]
    rig.print_table(rows)
    grown = [row["Measure"] for row in rows if row["Verdict"] != "flat"]
    if grown:
        raise rig.Failure("these grew: " + "; ".join(grown))


def judge(name, values):
    third = len(values) // 3
    first, middle, last = (median(values[start:start + third]) for start in (0, third, 2 * third))
    # Pools of threads and connections come and go by a few.
    most = 0 if "cgroups" in name else round(first * 1.05 + 1, 1) if "heap" in name else first + 5
    return {"Measure": name, "First": f"{first:g}", "Middle": f"{middle:g}", "Last": f"{last:g}",
            "At most": f"{most:g}", "Verdict": "flat" if last <= most else "grew"}


def load(cluster, seconds):
    """Each second: a job whose log is read, one that fails, one that is cancelled as it runs, and a list."""
    jobs = 0
    end = time.monotonic() + seconds
    while (began := time.monotonic()) < end:
        talker = submit(cluster, "echo", str(jobs))
        failer = submit(cluster, "false")
        cluster.await_state(talker, "succeeded")
        if log(cluster, talker) != f"{jobs}\n":
            raise rig.Failure(f"{talker} has the wrong log")
        cluster.await_state(failer, "failed")
        sleeper = submit(cluster, "sleep", "600")
        cluster.await_state(sleeper, "running")
        cluster.get("/v1/jobs?finishedWithinSeconds=10")
        cluster.post(sleeper + "/cancel")
        cluster.await_state(sleeper, "cancelled")
        jobs += 3
        time.sleep(max(0, min(began + 1, end) - time.monotonic()))
    return jobs


def submit(cluster, *command):
    return "/v1/jobs/" + cluster.post("/v1/jobs", {"command": command})["id"]


def log(cluster, job):
    request = urllib.request.Request(f"{cluster.client['url']}{job}/logs",
                                     headers={"Authorization": "Bearer " + cluster.client["token"]})
    with cluster.http.open(request, timeout=rig.PATIENCE_SECONDS) as response:
        return response.read().decode()


def cgroup_parents(cluster):
    """The directories in which this agent makes its jobs' cgroups, by the name that a job sees."""
    job = submit(cluster, "cat", "/proc/self/cgroup")
    cluster.await_state(job, "succeeded")
    names = set(re.findall(r"/(drover-[0-9a-f-]{13})/[^/\n]+$", log(cluster, job), re.MULTILINE))
    return [Path(directory) for directory, _, _ in os.walk("/sys/fs/cgroup") if Path(directory).name in names]


def sample(cluster, parents):
    taken = {}
    for part in ("server", "agent"):
        pid = (cluster.data / f"run/{part}.pid").read_text().strip()
        live = re.search(r"^Total +\d+ +(\d+)", rig.output(JCMD, pid, "GC.class_histogram"), re.MULTILINE)
        if not live:
            raise rig.Failure(f"jcmd did not give the {part}'s heap")
        taken[f"{part}'s heap after GC, MiB"] = round(int(live[1]) / 2 ** 20, 1)
        taken[f"{part}'s threads"] = len(os.listdir(f"/proc/{pid}/task"))
        taken[f"{part}'s descriptors"] = len(os.listdir(f"/proc/{pid}/fd"))
    if parents:
        taken["jobs' cgroups"] = sum(child.is_dir() for parent in parents for child in parent.iterdir())
    return taken
