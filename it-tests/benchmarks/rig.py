"""What benchmarks share: a cluster of their own, the peers, and the way figures are printed."""
import argparse
import contextlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request
from datetime import datetime
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
PATIENCE_SECONDS = 300


class Failure(Exception):
    pass


def output(*command, env=None):
    """If interrupted, it lets the command clear up: a kill would leave a peer's daemon and guests behind."""
    with subprocess.Popen(command, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            out, err = process.communicate()
        except BaseException:
            process.terminate()
            process.communicate()
            raise
    if process.returncode:
        raise Failure(f"{' '.join(map(str, command))} exited with {process.returncode}: {(err or out).strip()}")
    return out


def peer(name, *arguments):
    return json.loads(output(sys.executable, CHECKOUT / "it-tests/peers" / name, *map(str, arguments)))


class Cluster:
    def __init__(self, scratch):
        self.scratch = scratch
        self.data = scratch / "data"
        self.config = self.data / "client.json"
        self.client = None
        self.http = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def drover(self, *arguments):
        env = {name: value for name, value in os.environ.items() if name not in ("DROVER_URL", "DROVER_TOKEN")}
        return output(CHECKOUT / "drover", *arguments, env={**env, "DROVER_CONFIG": str(self.config)})

    def get(self, path):
        return self._call(path, None)

    def post(self, path, body=None):
        return self._call(path, json.dumps(body or {}).encode())

    def _call(self, path, body):
        self.client = self.client or json.loads(self.config.read_text())
        request = urllib.request.Request(self.client["url"] + path, body, {
            "Authorization": "Bearer " + self.client["token"], "Content-Type": "application/json"})
        try:
            with self.http.open(request, timeout=PATIENCE_SECONDS + 10) as response:
                return json.load(response)
        except urllib.error.HTTPError as refusal:
            raise Failure(f"{path}: {refusal.read().decode()}") from refusal

    def await_state(self, path, state):
        found = self.get(f"{path}/wait?state={state}&timeoutSeconds={PATIENCE_SECONDS}")
        if found["state"] != state:
            raise Failure(f"{path} is {found['state']}, not {state}: {found.get('reason')}")

    def time_of(self, path, event):
        """In seconds since 1970."""
        at = next(item["at"] for item in self.get(path + "/events")["items"] if item["type"] == event)
        return datetime.fromisoformat(at.replace("Z", "+00:00")).timestamp()


@contextlib.contextmanager
def directory():
    """One that guests, which run under their own uids, can pass through."""
    with tempfile.TemporaryDirectory(prefix="drover-bench-") as path:
        os.chmod(path, 0o711)
        yield path


@contextlib.contextmanager
def cluster(*flags):
    """One `drover up` with these flags, of which nothing is left afterwards."""
    made = Cluster(Path(tempfile.mkdtemp(prefix="drover-bench-")))
    try:
        made.drover("up", "--data-dir", made.data, "--port", "0", *flags)
        yield made
    finally:
        if made.data.exists():
            made.drover("down", "--data-dir", made.data)
        shutil.rmtree(made.scratch)


def count(most):
    def checked(text):
        if not (text.isdecimal() and 1 <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to {most}")
        return int(text)
    return checked


def machine():
    model = next((line.split(":", 1)[1].strip() for line in Path("/proc/cpuinfo").read_text().splitlines()
                  if line.startswith("model name")), os.uname().machine)
    return f"{len(os.sched_getaffinity(0))} cores of {model}, load {os.getloadavg()[0]:.1f} at the start"


def progress(text):
    print(text, file=sys.stderr, flush=True)


def median_and_range(values, digits):
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def print_table(rows):
    """As Markdown, from dictionaries with the same keys."""
    widths = {name: max(len(name), *(len(str(row[name])) for row in rows)) for name in rows[0]}
    for row in [{name: name for name in widths}, {name: "-" * width for name, width in widths.items()}, *rows]:
        print("| " + " | ".join(str(row[name]).ljust(width) for name, width in widths.items()) + " |")
