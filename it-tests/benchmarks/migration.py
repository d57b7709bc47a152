"""Moves a guest whose memory is full between two hosts on this machine, and back."""
import contextlib
import os
import subprocess
import time

from . import rig, vms

FILLED_MIB = 1024
# It enters protected mode, fills 1 GiB from 16 MiB up with a word that is not zero, prints the text that follows, and halts.
BOOT_CODE = bytes.fromhex("fa31c08ed80f0116597c0f20c0400f22c0ea167c0800b8100000008ed88ec0fcbf00000001b900000010f3abba"
                          "f8030000be5f7c0000ac84c07403eeebf8f4ebfd0000000000000000ffff0000009acf00ffff00000092cf001700417c0000")
SPEC = {"cpus": 1, "memoryBytes": (FILLED_MIB + 32) << 20, "datastore": "shared", "disks": [{"image": "guest"}]}


def add_arguments(parser):
    parser.add_argument("--rounds", type=rig.count(100), default=5, help="after the first, cold one (default: 5)")


def run(arguments):
    machine = rig.machine()
    with rig.directory() as shared:
        flags = ["--libvirt", "private", "--accelerator", "tcg", "--lean-start", "on", "--cpus", "2", "--memory", "4G",
                 "--datastore", f"shared={shared},unsafe-migration"]
        with rig.cluster(*flags) as cluster, second_host(cluster, flags):
            vms.add_guest(cluster, BOOT_CODE)
            vm = cluster.post("/v1/vms", SPEC)["id"]
            vms.wait_until(lambda: vms.MARKER.decode() in cluster.drover("vm", "console-log", vm), "the guest did not fill its memory")
            cold, *warm = [FILLED_MIB / move(cluster, "/v1/vms/" + vm) for _ in range(arguments.rounds + 1)]
    print(f"{machine}; TCG.\n")
    rig.print_table([{"Guest memory moved, MiB/s": rig.median_and_range(warm, 0), "Cold": f"{cold:.0f}", "Target": 300}])


@contextlib.contextmanager
def second_host(cluster, flags):
    token = cluster.post("/v1/invitations")["token"]
    command = [rig.CHECKOUT / "drover", "agent", "--data-dir", cluster.scratch / "second"]
    with subprocess.Popen([*command, "--name", "second", "--socket", "off", *flags], stderr=subprocess.DEVNULL,
                          stdout=subprocess.DEVNULL, env={**os.environ, "DROVER_JOIN_TOKEN": token}) as agent:
        try:
            vms.wait_until(lambda: len(cluster.get("/v1/hosts?state=up")["items"]) == 2, "the second host did not join")
            yield
        finally:
            agent.terminate()
            agent.wait()
            rig.output(*command, "--shut-down")


def move(cluster, path):
    """Seconds from the request until the VM runs on the other host."""
    source = cluster.get(path)["host"]
    began = time.monotonic()
    cluster.post(path + "/migrate")
    cluster.await_state(path, "migrating")
    cluster.await_state(path, "running")
    seconds = time.monotonic() - began
    if cluster.get(path)["host"] == source:
        raise rig.Failure(f"the guest did not move: {cluster.get(path).get('operation')}")
    time.sleep(2)  # The source removes its copy meanwhile.
    return seconds
