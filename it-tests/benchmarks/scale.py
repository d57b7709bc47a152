"""Puts thousands of simulated hosts, with their VMs and queued jobs, on a real server and database."""
import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from . import rig

PHASES = ["size", "jobs", "growth", "sizing", "overload", "restart", "accounts", "mix", "release", "history"]
SOURCES = rig.CHECKOUT / "it-tests/src/test/java/dev/drover/it/scale"
DISTRIBUTION = rig.CHECKOUT / "deploy/target/drover"


def phases(text):
    if not set(text.split(",")) <= set(PHASES):
        raise argparse.ArgumentTypeError(f"'{text}' is not some of {','.join(PHASES)}")
    return text


def add_arguments(parser):
    for flag, most, default, meaning in [
            ("--servers", 5, 1, "servers, of which several serve TLS"),
            ("--hosts", 20_000, 2500, "simulated hosts, at most 8,000 for a server"), ("--vms", 200_000, 20_000, "running VMs"),
            ("--queued", 1_000_000, 100_000, "queued jobs"), ("--history", 10_000_000, 1_000_000, "finished jobs"),
            ("--seconds", 600, 10, "for which an idle cost is measured; the overload lasts twice that")]:
        parser.add_argument(flag, type=rig.count(most), default=default, help=f"{meaning} (default: {default})")
    parser.add_argument("--phases", type=phases, default=",".join(PHASES), help="some of %(default)s")
    parser.add_argument("--keep-running", choices=["idle", "singles", "array", "dispatch"],
                        help="in place of the phases, keeps up this load at the whole size, for a profiler")


def run(arguments):
    rig.output(rig.CHECKOUT / "drover", "--version")
    tools = Path(os.environ["JAVA_HOME"], "bin") if os.environ.get("JAVA_HOME") else Path()
    jars = [*DISTRIBUTION.glob("lib/agent/*.jar"), *DISTRIBUTION.glob("lib/server/postgresql-*.jar")]
    with tempfile.TemporaryDirectory(prefix="drover-bench-") as classes:
        path = ":".join(map(str, [classes, *jars]))
        rig.output(tools / "javac", "-encoding", "UTF-8", "-proc:none", "-cp", path, "-d", classes,
                   *(source for source in SOURCES.glob("*.java") if not source.stem.endswith("IT")))
        print(f"{rig.machine()}, which the simulated agents share with the server and PostgreSQL.", flush=True)
        plan = [DISTRIBUTION / "bin/drover", arguments.hosts, arguments.vms, arguments.queued, arguments.history,
                arguments.seconds, arguments.phases, arguments.keep_running or "", arguments.servers]
        # The optimising compiler would take CPU from the server, but TLS is far too slow without it.
        compiler = f"-XX:TieredStopAtLevel={1 if arguments.servers == 1 else 4}"
        # In a session of its own, so that an interrupt reaches it once, and it clears up.
        with subprocess.Popen([tools / "java", "-XX:+UseSerialGC", compiler, "-Xmn64m", "-Xmx1g",
                               "-Dfile.encoding=UTF-8", "-cp", path, "dev.drover.it.scale.Scale", *map(str, plan)],
                              stdin=subprocess.DEVNULL, start_new_session=True) as process:
            try:
                if process.wait():
                    raise rig.Failure("the reason is above")
            finally:
                process.terminate()
                process.wait()
