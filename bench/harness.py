"""What the benchmarks share: throwaway repositories, given checkouts, paired timing and Markdown tables."""

import argparse
import contextlib
import ctypes
import fcntl
import glob
import json
import os
import re
import shlex
import shutil
import socket
import statistics
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

PROJECT = Path(__file__).resolve().parent.parent

Word = str | Path
#: The one variable of Click's that reaches a benchmark's commands.
OBSERVER = os.environ.get("CLICK_OBSERVER", "")


def arguments(description: str | None, rounds: int | None = 21) -> argparse.ArgumentParser:
    """A parser with --click and, unless None, --rounds, to which a benchmark adds its own sizes."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    release = str(PROJECT / "target/release/click")
    parser.add_argument(
        "--click", type=_program, default=release, help="the binary (default: a release build)"
    )
    if rounds is not None:
        parser.add_argument("--rounds", type=positive, default=rounds, help="timed runs of each case")
    return parser


def parse_with_command(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Parses the command line. The words after its first `--` are `command`."""
    words = sys.argv[1:]
    end = words.index("--") if "--" in words else len(words)
    return parser.parse_args(words[:end], argparse.Namespace(command=words[end + 1 :]))


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _program(text: str) -> Path:
    found = shutil.which(text)
    if found is None:
        raise argparse.ArgumentTypeError(f"{text} is not a program; run `cargo build --release`")
    return Path(found).resolve()


def toolbox(*sets: str) -> Path:
    """Installs sets of pinned tools, and returns the folder that holds them all."""
    subprocess.run([PROJECT / "tests/toolbox/install", *sets], check=True, stdout=sys.stderr)
    return Path(os.environ.get("CLICK_TOOLS") or PROJECT / ".tools").resolve()


def once(path: Path, version: str, fill: Callable[[Path], None]) -> Path:
    """Has `fill` make the folder, unless it already holds this version."""
    stamp = path.with_suffix(".version")
    if not (path.is_dir() and stamp.exists() and stamp.read_text() == version):
        print(f"installing {path}", file=sys.stderr)
        stamp.unlink(missing_ok=True)
        shutil.rmtree(path, ignore_errors=True)
        fill(path)
        stamp.write_text(version)
    return path


def call(folder: Path, *argv: Word) -> None:
    """Runs with the user's own settings, which name the registries."""
    subprocess.run(argv, cwd=folder, check=True, stdout=sys.stderr)


def npm(folder: Path, *args: Word) -> None:
    path = f"PATH={toolbox('node') / 'node/bin'}{os.pathsep}{os.environ['PATH']}"
    call(folder, "env", path, "npm", "--silent", "--no-audit", "--no-fund", "--no-update-notifier", *args)


def go_offline() -> None:
    """Moves this process, and all that it starts from now on, to a network with loopback only."""
    new_network, new_user, set_flags, up = 0x40000000, 0x10000000, 0x8914, 1
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(new_network | (new_user if user else 0)):
        sys.exit(f"cannot make a network namespace: {os.strerror(ctypes.get_errno())}")
    if user:
        maps = {"setgroups": "deny", "uid_map": f"{user} {user} 1", "gid_map": f"{group} {group} 1"}
        for name, text in maps.items():
            Path("/proc/self", name).write_text(text)
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


@dataclass(frozen=True)
class Done:
    code: int
    stdout: str
    stderr: str
    ms: float
    #: With that of all the processes that it waited for.
    cpu_ms: float
    #: Of the largest process. It cannot be below this interpreter's own, which a child starts with.
    peak_bytes: int
    #: Of the command's first process alone, if that was asked for.
    own_peak_bytes: int


class _MemoryWatch(threading.Thread):
    """Follows one process's peak, which `wait4` gives only mixed with its children's. It needs Linux."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self._status = Path(f"/proc/{pid}/status")
        self.peak_bytes = 0

    def run(self) -> None:
        with contextlib.suppress(OSError):
            while found := re.search(r"VmHWM:\s*(\d+) kB", self._status.read_text()):
                self.peak_bytes = int(found[1]) * 1024
                time.sleep(0.005)


class Workspace:
    """A folder in which commands are run and timed."""

    def __init__(self, click: Path, root: Path, env: dict[str, str]) -> None:
        self.click, self.root, self.env = click, root, env
        if OBSERVER:
            self.env["CLICK_OBSERVER"] = OBSERVER

    def prepend_path(self, folder: Path) -> None:
        self.env["PATH"] = f"{folder}:{self.env['PATH']}"

    def run(
        self,
        *argv: Word,
        stdin: str | None = None,
        env: Mapping[str, str] | None = None,
        code: int | None = 0,
        watch_memory: bool = False,
    ) -> Done:
        """Runs and times a command. Ends the benchmark unless it exits with `code` (None for any)."""
        environment = {**self.env, **(env or {})}
        program = shutil.which(argv[0], path=environment["PATH"]) if "/" not in str(argv[0]) else None
        # Files and not pipes, so that this process sleeps while the command runs.
        with (
            tempfile.TemporaryFile() as given,
            tempfile.TemporaryFile() as out,
            tempfile.TemporaryFile() as err,
        ):
            given.write((stdin or "").encode())
            given.seek(0)
            start = time.perf_counter()
            process = subprocess.Popen(
                argv,
                executable=program,
                cwd=self.root,
                env=environment,
                stdin=subprocess.DEVNULL if stdin is None else given,
                stdout=out,
                stderr=err,
            )
            watch = _MemoryWatch(process.pid)
            if watch_memory:
                watch.start()
            _, status, usage = os.wait4(process.pid, 0)
            ms = (time.perf_counter() - start) * 1000
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            err.seek(0)
            stdout, stderr = out.read().decode(errors="replace"), err.read().decode(errors="replace")
        if code is not None and process.returncode != code:
            line = shlex.join(map(str, argv))
            sys.exit(f"{line} exited with {process.returncode}, not {code}\n{stdout[-2000:]}{stderr[-2000:]}")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        cpu_ms = (usage.ru_utime + usage.ru_stime) * 1000
        return Done(process.returncode, stdout, stderr, ms, cpu_ms, peak_bytes, watch.peak_bytes)

    def newest(self) -> Any:
        """The newest request, as `click log --json` gives it."""
        return json.loads(self.run(self.click, "log", "--json", "-n", "1").stdout)

    def forget(self) -> None:
        """Leaves Click with no receipt, no measurement and no cache of this folder."""
        shutil.rmtree(self.root / ".click", ignore_errors=True)

    def drop_bytecode(self, names: Iterable[Word]) -> None:
        """Has the next run compile these Python files."""
        for path in (self.root / name for name in names):
            for compiled in path.parent.glob(f"__pycache__/{glob.escape(path.stem)}.*.pyc"):
                compiled.unlink()

    def ask(self, decision: str, *argv: Word, flags: Sequence[str] = (), code: int | None = 0) -> Done:
        """Times `click run`. Ends the benchmark on another decision, whose time would mean nothing."""
        done = self.run(self.click, "run", *flags, "--", *argv, code=code)
        request = self.newest()
        if request["decision"] != decision:
            sys.exit(f"expected the decision {decision}: {json.dumps(request)}\n{done.stderr[-2000:]}")
        return done


class Repo(Workspace):
    """A git repository with its own home and a sealed environment, deleted after `with`."""

    def __init__(self, click: Path, source: Path | None = None) -> None:
        """Starts empty or as a copy of `source`, with nothing committed yet."""
        self._cleanup = tempfile.TemporaryDirectory(prefix="click-bench-")
        self.scratch = Path(self._cleanup.name).resolve()
        for name in ("repo", "home", "tmp", "bin"):
            (self.scratch / name).mkdir()
        (self.scratch / "bin/click").symlink_to(click)
        env = {
            "HOME": str(self.scratch / "home"),
            "TMPDIR": str(self.scratch / "tmp"),
            "PATH": f"{self.scratch / 'bin'}:/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
        }
        super().__init__(click, self.scratch / "repo", env)
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "bench", f"GIT_{role}_EMAIL": "bench@example.com"}
        if source is not None:
            shutil.copytree(source, self.root, symlinks=True, dirs_exist_ok=True)
        self.run("git", "init", "-q", "-b", "main")
        # Git would otherwise repack in the background, during the timed runs.
        self.run("git", "config", "gc.auto", "0")
        self.run("git", "config", "maintenance.auto", "false")
        self.write(".git/info/exclude", "__pycache__/\nnode_modules\n")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.cleanup()

    def write(self, name: Word, text: str) -> None:
        """Writes a file; one that starts with `#!` is executable."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        if text.startswith("#!"):
            path.chmod(0o755)

    def commit(self) -> None:
        self.run("git", "add", "-A")
        self.run("git", "commit", "-q", "--allow-empty", "-m", "state")


class Checkout(Workspace):
    """A clone that the user gave, with their environment and Click's default settings.

    After `with`, its tracked files and its HEAD are as they were. Its `.click` is not.
    """

    def __init__(self, click: Path, root: Path, click_home: Path) -> None:
        env = {name: value for name, value in os.environ.items() if not name.startswith("CLICK_")}
        super().__init__(click, root.resolve(), env | {"CLICK_HOME": str(click_home.resolve())})
        for tools in (".venv/bin", "node_modules/.bin"):
            if (self.root / tools).is_dir():
                self.prepend_path(self.root / tools)
        if self.git("status", "--porcelain", "--untracked-files=no"):
            sys.exit(f"{root} has uncommitted changes, which a benchmark would lose")
        self._head = self.git("branch", "--show-current") or self.git("rev-parse", "HEAD")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.git("checkout", "-qf", self._head)

    def git(self, *words: str) -> str:
        return self.run("git", "-c", "core.quotePath=false", *words).stdout.strip()


def fill(repo: Repo, files: int) -> None:
    """Commits source files of about 2 kB, 25 to a folder."""
    for number in range(files):
        folder = f"src/p{number // 500}/m{number // 25 % 20}"
        repo.write(f"{folder}/f{number}.py", f"def f{number}():\n    return {number}\n" * 70)
    repo.commit()
    # Git and Click both read a file again while its time is too close to that of their index.
    time.sleep(3)
    repo.run("git", "status")
    # Writing all that to the disk would otherwise go on during the timed runs.
    os.sync()


def medians(cases: Mapping[str, Callable[[], Done]], rounds: int, warmups: int = 1) -> dict[str, float]:
    """The median milliseconds of each case.

    The cases take turns, each round in the opposite order, so that a busy spell of the machine
    hits them all alike. A case may prepare itself: only the command that it returns is timed.
    """
    times: dict[str, list[float]] = {name: [] for name in cases}
    for turn in range(warmups + rounds):
        for name in reversed(list(cases)) if turn % 2 else cases:
            times[name].append(cases[name]().ms)
    return {name: statistics.median(samples[warmups:]) for name, samples in times.items()}


def read_rows(path: Path) -> list[Any]:
    """The lines of JSON in a file. A last line that a killed run left unfinished does not count."""
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("}\n")]


def append_row(path: Path, row: Mapping[str, object]) -> None:
    with path.open("ab", buffering=0) as file:
        file.write(json.dumps(row).encode() + b"\n")


def duration(ms: float) -> str:
    return f"{ms:.1f} ms" if abs(ms) < 1000 else f"{ms / 1000:.2f} s"


def megabytes(size: float) -> str:
    return f"{size / 1e6:.1f} MB"


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints a Markdown table. One with targets ends in the columns Target and Result."""
    lines = [header, ["---"] * len(header), *rows]
    print(f"### {title}\n")
    for line in lines:
        print("| " + " | ".join(str(cell).replace("|", r"\|") for cell in line) + " |")
    print(flush=True)
