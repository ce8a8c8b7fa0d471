"""Drives one turn of a real Claude Code or Codex CLI against a scripted model, offline (Linux).

The job is a JSON file, written by `../host.rs`; the report goes to stdout. The script re-executes
itself with an empty environment in new network and PID namespaces, so the host reaches only
loopback and nothing outlives the turn. That needs util-linux's `unshare` and, unless run as root,
unprivileged user namespaces. Nobody answers permission prompts: a call that would prompt is refused.
"""

import ctypes
import fcntl
import json
import os
import shutil
import socket
import struct
import sys
import time
from pathlib import Path

from claude import Claude
from codex import Codex

from model import serve


def isolate() -> None:
    """Re-execute in fresh namespaces with an empty environment; there, bring loopback up."""
    if os.environ.get("DRIVE_HOST_ISOLATED") != "1":
        unshare = shutil.which("unshare") or sys.exit("util-linux `unshare` is required")
        user = ["--map-current-user", "--keep-caps"] if os.geteuid() else []
        os.execve(
            unshare,
            [
                unshare,
                *user,
                "--net",
                "--pid",
                "--mount-proc",
                "--kill-child",
                sys.executable,
                "-B",
                *sys.argv,
            ],
            {"DRIVE_HOST_ISOLATED": "1"},
        )
    with socket.socket() as probe:
        for _, name in socket.if_nameindex():  # SIOCGIFFLAGS: a fresh namespace has nothing up
            flags = fcntl.ioctl(probe, 0x8913, struct.pack("16sH22x", name.encode(), 0))
            if struct.unpack("16sH22x", flags)[1] & 1:
                sys.exit("refusing to run: not in a fresh network namespace")
        fcntl.ioctl(probe, 0x8914, struct.pack("16sH22x", b"lo", 1))  # SIOCSIFFLAGS, IFF_UP
    ctypes.CDLL(None).prctl(47, 4, 0, 0, 0)  # PR_CAP_AMBIENT_CLEAR_ALL: hosts run unprivileged


def main() -> None:
    isolate()
    job = json.loads(Path(sys.argv[1]).read_text())
    host = (Claude if job["host"] == "claude" else Codex)(job)
    url = serve(host)
    host.point_at(url)
    if job["configure"]:
        host.configure(url)
    if job["marketplace"]:
        host.install(job["marketplace"])
    if job["trust"]:
        host.trust_hooks()
    start = time.perf_counter()
    if job["prompt"] is None:
        done = host.run("bash", "-c", job["terminal"], check=False)
    else:
        done = host.run(*host.turn_argv(job["prompt"], job["resume"]), check=False)
    ending = {"code": done.returncode, "stdout": done.stdout, "stderr": done.stderr}
    cost = {"ms": (time.perf_counter() - start) * 1000, "bytes_sent": host.bytes_sent}
    print(json.dumps({**host.main.report, "not_made": host.main.todo, **ending, **cost}))


main()
