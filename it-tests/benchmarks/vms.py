"""Starts many tiny VMs at once, beside bare libvirt doing the same."""
import time
from collections import namedtuple
from statistics import median

from . import rig

MARKER = b"GUEST-READY\n"
# The peer's guest: it prints the text that follows this code on the serial port, and halts.
BOOT_CODE = bytes.fromhex("fa31c08ed8fcbaf803be177cac84c07403eeebf8f4ebfd")
SPEC = {"cpus": 1, "memoryBytes": 16 << 20, "disks": [{"image": "guest"}]}
# Its third mode, one guest after another, is slower than these.
PEER_MODES = ("shared", "separate")

Round = namedtuple("Round", "clone_spread all_ready")


def add_arguments(parser):
    parser.add_argument("-n", type=rig.count(256), nargs="+", default=[10, 32], help="how many VMs (default: 10 32)")
    parser.add_argument("--lean-start", choices=["on", "off"], nargs="+", default=["on", "off"], help="default: both")
    parser.add_argument("--rounds", type=rig.count(100), default=5, help="after the first, cold one (default: 5)")


def run(arguments):
    machine = rig.machine()
    rows = []
    for lean in arguments.lean_start:
        for n in arguments.n:
            row, versions = compare(lean, n, arguments.rounds)
            rows.append(row)
    print(f"{machine}; {versions}; TCG.")
    print(f"Seconds: the median of {arguments.rounds} rounds, and their range. The cold round is not among them.\n")
    rig.print_table(rows)


def compare(lean, n, rounds):
    ours, theirs = [], {mode: [] for mode in PEER_MODES}
    flags = ["--libvirt", "private", "--accelerator", "tcg", "--lean-start", lean, "--cpus", str(n), "--memory", "8G"]
    with rig.cluster(*flags) as cluster:
        if cluster.get("/v1/hosts/local")["vmSupport"]["leanStart"] != (lean == "on"):
            raise rig.Failure(f"the host did not take --lean-start {lean}")
        add_guest(cluster)
        cold = start_all(cluster, n)
        # By turns, so that a change in the machine's speed falls on both.
        for number in range(1, rounds + 1):
            ours.append(start_all(cluster, n))
            peer = rig.peer("libvirt", "-n", n, "--modes", *PEER_MODES, *(["--lean-start"] if lean == "on" else []))
            for result in peer["runs"]:
                theirs[result["mode"]].append(result["all_ready_s"])
            rig.progress(f"lean start {lean}, {n} VMs, round {number}: Drover {ours[-1].all_ready:.2f} s, "
                         f"libvirt {min(times[-1] for times in theirs.values()):.2f} s")
    ready = [each.all_ready for each in ours]
    floor = min(theirs.values(), key=median)
    return {
        "Lean start": lean,
        "VMs": n,
        "Clone spread": rig.median_and_range([each.clone_spread for each in ours], 3),
        "All ready": rig.median_and_range(ready, 2),
        "Bare libvirt": rig.median_and_range(floor, 2),
        "Ratio": f"{median(ready) / median(floor):.2f}",
        "Cold: spread, ready": f"{cold.clone_spread:.3f}, {cold.all_ready:.2f}",
    }, f"{peer['libvirt']}; {peer['qemu']}"


def add_guest(cluster, code=BOOT_CODE):
    raw, qcow2 = cluster.scratch / "guest.raw", cluster.scratch / "guest.qcow2"
    raw.write_bytes(((code + MARKER).ljust(510, b"\0") + b"\x55\xaa").ljust(1 << 20, b"\0"))
    rig.output("qemu-img", "convert", "-f", "raw", "-O", "qcow2", raw, qcow2)
    cluster.drover("image", "add", "guest", qcow2)


def start_all(cluster, n):
    cluster.post("/v1/scheduler/pause")
    ids = [cluster.post("/v1/vms", SPEC)["id"] for _ in range(n)]
    paths = ["/v1/vms/" + vm for vm in ids]
    wait_until(lambda: cluster.get("/v1/scheduler")["waitingVms"] == n, "the scheduler did not hear of every VM")

    began = time.monotonic()
    cluster.post("/v1/scheduler/resume")
    for vm in ids:
        log = cluster.data / "agent/vms" / vm / "console.log"
        wait_until(lambda: log.exists() and MARKER in log.read_bytes(), f"VM {vm} did not boot")
    all_ready = time.monotonic() - began

    for path in paths:
        cluster.await_state(path, "running")
    clones = [cluster.time_of(path, "cloneStarted") for path in paths]
    for path in paths:
        cluster.post(path + "/delete")
    for path in paths:
        cluster.await_state(path, "deleted")
    return Round(max(clones) - min(clones), all_ready)


def wait_until(condition, otherwise):
    """Looks as often as the peer does."""
    deadline = time.monotonic() + rig.PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise rig.Failure(f"{otherwise} within {rig.PATIENCE_SECONDS} s")
        time.sleep(0.002)
