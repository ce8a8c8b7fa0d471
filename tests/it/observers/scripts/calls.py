"""Reaches a file of its own in each way that the probe must follow."""

import contextlib
import glob
import multiprocessing
import os
import pathlib
import shutil
import sqlite3
import ssl
import subprocess
import sys
import tempfile
import threading


def read(path: str) -> None:
    pathlib.Path(path).read_bytes()


def looks() -> None:
    read("in/plain.txt")
    read("in/link")
    os.stat(b"in/stat.txt")
    os.access("in/access.txt", os.R_OK)
    os.path.lexists(pathlib.Path("in/missing"))
    os.readlink("in/link")
    glob.glob("in/globbed/*")  # in/globbed/a.txt
    [entry.stat() for entry in os.scandir("in/scanned")]  # in/scanned/a.txt
    folder = os.open("in/opened", os.O_RDONLY)
    os.close(os.open("a.txt", os.O_RDONLY, dir_fd=folder))  # in/opened/a.txt
    [entry.stat() for entry in os.scandir(folder)]  # in/opened/b.txt
    sqlite3.connect("in/data.db").execute("select * from t")
    with contextlib.suppress(ssl.SSLError):
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations("in/authority.txt")
    with contextlib.chdir("in"):
        read("relative.txt")  # in/relative.txt
    sys.path.append("in/library")
    __import__("imported")  # in/library/imported.py


def changes() -> None:
    os.makedirs("build/a/b")
    shutil.copy2("in/copied.txt", "build/copy")
    shutil.copytree("in/tree", "build/tree")  # in/tree/inner/a.txt
    os.replace("build/copy", "build/moved")
    os.symlink("moved", "build/link")
    shutil.rmtree("build/a")
    with tempfile.TemporaryDirectory(dir="build") as folder:
        pathlib.Path(folder, "gone").write_text("")


def children() -> None:
    def reading(path: str) -> list[str]:
        return [sys.executable, "-c", f"open({path!r})"]

    subprocess.run(reading("in/child.txt"), env={}, check=True)
    subprocess.run(reading("moved.txt"), cwd="in", check=True)  # in/moved.txt
    subprocess.run("cd in && node -e 'fs.readFileSync(process.argv[1])' shell.txt", shell=True, check=True)
    os.waitpid(os.posix_spawn(sys.executable, reading("in/spawned.txt"), os.environ), 0)
    for way, path in [("fork", "in/forked.txt"), ("spawn", "in/started.txt")]:
        process = multiprocessing.get_context(way).Process(target=read, args=[path])  # type: ignore[attr-defined]
        process.start()
        process.join()
    thread = threading.Thread(target=read, args=["in/thread.txt"])
    thread.start()
    thread.join()


if __name__ == "__main__":
    # The shell's child reads in/shell.txt.
    looks()
    changes()
    children()
    os.closerange(100, 1000)
    read("in/after_closing.txt")
    os.execv(sys.executable, [sys.executable, "-c", "open('in/replaced.txt')"])
