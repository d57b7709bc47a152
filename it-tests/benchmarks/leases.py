"""Joins and releases many lockspaces at once, beside the real sanlock daemon doing the same."""
import contextlib
import json
import mmap
import os
import random
import select
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from . import rig

HOST = "/v1/hosts/local"
FLAGS = ["--libvirt", "private", "--accelerator", "tcg"]
# As oVirt configures sanlock, which is its best case.
PEER_WORKERS = 50


def add_arguments(parser):
    parser.add_argument("-n", type=rig.count(200), default=40, help="how many lockspaces (default: 40)")
    parser.add_argument("--rounds", type=rig.count(100), default=5, help="of each measurement (default: 5)")


def run(arguments):
    subprocess.run([rig.CHECKOUT / "deploy/install-packages", "--for-tests"], check=False)
    rig.output("/usr/bin/python3", "-c", "import sanlock")
    machine = rig.machine()
    n, rounds = arguments.n, range(1, arguments.rounds + 1)
    ours = {name: [] for name in ("one", "all", "free", "answered", "exit")}
    theirs = {name: [] for name in ours}
    with rig.cluster(*FLAGS) as cluster, contextlib.closing(Slots(cluster, n)) as slots:
        join(cluster, slots)
        cold, _ = release(cluster, slots)
        # By turns, so that a change in the machine's speed falls on both.
        for number in rounds:
            ours["one"].append(timed(cluster.post, HOST + "/join-lockspaces", {"names": slots.names[:1]}))
            cluster.post(HOST + "/leave-lockspaces", {"all": True})
            ours["all"].append(join(cluster, slots))
            free, answered = release(cluster, slots)
            ours["free"].append(free)
            ours["answered"].append(answered)
            version = measure_peer(cluster, n, theirs)
            rig.progress(f"round {number}: free on disk after {free:.0f} ms, "
                         f"with sanlock after {theirs['free'][-1]:.0f} ms")
        join(cluster, slots)
        for number in rounds:
            ours["exit"].append(stop_agent(cluster, slots))
            rig.progress(f"exit {number}: {ours['exit'][-1]:.0f} ms")
            cluster.drover("up", "--data-dir", cluster.data)
            wait_until(lambda: slots.free() == 0 and all_joined(cluster), "the new agent did not join again", 0.1)

    print(f"{machine}; {version}, {PEER_WORKERS} workers; T = 1 s.")
    print(f"Milliseconds: the median of {arguments.rounds} rounds, and their range. "
          f"The cluster's first release, which is not among them, took {cold:.0f}.\n")
    titles = {"free": f"{n} released: free on disk", "answered": f"{n} released: answered",
              "exit": f"Exit with {n} joined", "one": "Join 1", "all": f"Join {n}"}
    rig.print_table([{
        "Measure": title,
        "Drover": rig.median_and_range(ours[name], 0),
        "sanlock": rig.median_and_range(theirs[name], 0),
        "Times faster": f"{median(theirs[name]) / median(ours[name]):.1f}",
    } for name, title in titles.items()])


class Slots:
    """Makes the lockspaces, a file each, and reads the host's slots past the cache, as the peer does."""

    def __init__(self, cluster, n):
        self.names = [f"ls{number}" for number in range(n)]
        for name in self.names:
            cluster.post("/v1/lockspaces", {"name": name, "path": str(cluster.scratch / name), "ioTimeoutSeconds": 1})
        self.files = [os.open(cluster.scratch / name, os.O_RDONLY | os.O_DIRECT) for name in self.names]
        self.sector = mmap.mmap(-1, 4096)

    def is_free(self, file):
        os.preadv(file, [self.sector], 0)
        return self.sector[152:160] == bytes(8)

    def free(self):
        return sum(map(self.is_free, self.files))

    def close(self):
        for file in self.files:
            os.close(file)


def timed(action, *arguments):
    began = time.monotonic()
    action(*arguments)
    return (time.monotonic() - began) * 1000


def join(cluster, slots):
    took = timed(cluster.post, HOST + "/join-lockspaces", {"all": True})
    if slots.free():
        raise rig.Failure("a joined slot is free on disk")
    return took


def release(cluster, slots):
    # At a random point of the renewal period, so that a release may meet a renewal.
    time.sleep(random.uniform(0, 2))
    with ThreadPoolExecutor(1) as caller:
        began = time.monotonic()
        answered = caller.submit(timed, cluster.post, HOST + "/leave-lockspaces", {"all": True})
        for file in slots.files:
            wait_until(lambda: answered.done() or slots.is_free(file), "a slot was not freed", 0.002)
        times = (time.monotonic() - began) * 1000, answered.result()
    if slots.free() != len(slots.files):
        raise rig.Failure("the leave was answered, yet a slot is not free on disk")
    return times


def stop_agent(cluster, slots):
    time.sleep(random.uniform(0, 2))
    agent = os.pidfd_open(int((cluster.data / "run/agent.pid").read_text()))
    try:
        began = time.monotonic()
        signal.pidfd_send_signal(agent, signal.SIGTERM)
        ended = select.select([agent], [], [], rig.PATIENCE_SECONDS)[0]
        took = (time.monotonic() - began) * 1000
    finally:
        os.close(agent)
    if not ended or slots.free() != len(slots.files):
        raise rig.Failure("the agent did not exit with every slot free")
    return took


def all_joined(cluster):
    return all(space["members"][0]["state"] == "joined" for space in cluster.get("/v1/lockspaces?limit=200")["items"])


def measure_peer(cluster, n, figures):
    common = [cluster.scratch, "-t", PEER_WORKERS, "--samples", 1]
    many = peer(*common, "-n", n, "--phases", "sync,async,forced")
    one = peer(*common, "-n", 1, "--phases", "forced")
    figures["free"].append(min(many["async"]["all_free_on_disk_ms"], many["sync"]["release_all"]["wall_ms"]))
    figures["answered"].append(many["sync"]["release_all"]["wall_ms"])
    figures["exit"].append(many["forced"]["shutdown_joined"]["wall_ms"])
    figures["one"].append(one["forced"]["join"]["wall_ms"])
    figures["all"].append(many["sync"]["join"]["wall_ms"])
    return "sanlock " + many["version"]


def peer(*arguments):
    """By the system's Python, which alone has sanlock's module."""
    return json.loads(rig.output(rig.CHECKOUT / "it-tests/peers/sanlock", *map(str, arguments)))


def wait_until(condition, otherwise, pause):
    deadline = time.monotonic() + rig.PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise rig.Failure(f"{otherwise} within {rig.PATIENCE_SECONDS} s")
        time.sleep(pause)
