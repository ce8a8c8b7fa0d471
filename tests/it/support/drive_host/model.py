"""The scripted model: it makes a turn's calls one by one, and records what it is shown."""

import json
import shlex
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PLUGIN = "click@click"
TIMEOUT = 180


@dataclass
class Thread:
    """One conversation: the calls left to make and the record of what the model saw."""

    todo: list[Json]
    report: Json = field(default_factory=lambda: {"context": None, "calls": []})
    pending: Json | None = None


def texts(content: Any) -> list[str]:
    """The text parts of a message or tool-result body, in either API's shape."""
    if isinstance(content, str):
        return [content]
    return [part[key] for part in content or [] for key in ("text", "encrypted_content") if key in part]


class Host:
    """What both hosts share: the throwaway home, the environment and the scripted model."""

    def __init__(self, job: Json) -> None:
        self.job, self.workspace = job, Path(job["workspace"])
        self.env: dict[str, str] = dict(job["env"])
        home = Path(self.env["HOME"])
        self.config = home / f".{job['host']}"
        for folder in (self.config, home / "run"):
            folder.mkdir(parents=True, mode=0o700, exist_ok=True)
        self.env.setdefault("SHELL", "/bin/bash")
        self.env["XDG_RUNTIME_DIR"] = str(home / "run")
        # Codex runs commands in a login shell, whose /etc/profile may reset PATH.
        (home / ".profile").write_text(f"PATH={shlex.quote(self.env['PATH'])}:$PATH\n")
        self.main, self.serial = Thread(job["calls"]), job["first_serial"]
        self.subagents: dict[str, Thread] = {}
        self.lock = threading.Lock()
        self.bytes_sent = 0

    def run(self, *argv: str, check: bool = True) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            argv,
            env=self.env,
            cwd=self.workspace,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=self.job.get("timeout", TIMEOUT),
            check=False,
        )
        if check and done.returncode:
            sys.exit(f"{shlex.join(argv)} failed:\n{done.stdout}{done.stderr}")
        return done

    def answer(self, request: Json) -> list[Json]:
        """Record what `request` shows the model and return the stream of its next move."""
        self.serial += 1
        (self.config / "last-request.json").write_text(json.dumps(request))
        history = self.history(request)
        said = "".join(item.get("text", "") for item in history)
        thread = next((t for mark, t in self.subagents.items() if mark in said), self.main)
        if thread.report["context"] is None and self.is_turn(request):
            start = max((i for i, item in enumerate(history) if "reply" in item), default=0)
            thread.report["context"] = [i["text"] for i in history[start:] if "text" in i]
        if thread.pending and any(i.get("call") == thread.pending["id"] for i in history):
            start = next(n for n, i in enumerate(history) if i.get("call") == thread.pending["id"])
            thread.pending["input"] = history[start]["input"]
            thread.pending["context"] = [i["text"] for i in history[start:] if "text" in i]
            thread.pending.update(next((i for i in history[start:] if "result" in i), {}))
            thread.pending = None
        while thread.todo and "terminal" in thread.todo[0] and self.is_turn(request):
            done = self.run("bash", "-c", thread.todo.pop(0)["terminal"], check=False)
            thread.report["calls"].append(
                {"result": done.stdout + done.stderr, "is_error": done.returncode != 0}
            )
        if not thread.todo or not self.is_turn(request):
            return self.stream(None, 10)
        step = thread.todo.pop(0)
        call: Json = {"id": f"call_{self.serial:04}"}
        if "agent" in step:
            step = {**step, "mark": f"[scripted subagent {self.serial}]"}
            self.subagents[step["mark"]] = Thread(list(step["agent"]))
            call["subagent"] = self.subagents[step["mark"]].report
        call["tool"], call["input"] = self.translate(step, request)
        thread.pending = call
        thread.report["calls"].append(call)
        return self.stream(call, step.get("input_tokens", 10))

    def point_at(self, url: str) -> None:
        """Set the variables that send the host to the scripted model."""
        raise NotImplementedError

    def configure(self, url: str) -> None:
        """Write the host's settings and rules."""
        raise NotImplementedError

    def install(self, marketplace: str) -> None:
        """Install the plugin with the host's own commands."""
        raise NotImplementedError

    def trust_hooks(self) -> None:
        """Approve the installed hooks, where the host asks for that."""

    def turn_argv(self, prompt: str, resume: bool) -> list[str]:
        """The command line of one headless turn."""
        raise NotImplementedError

    def translate(self, step: Json, request: Json) -> tuple[str, Any]:
        """A script step as this host's tool name and input."""
        raise NotImplementedError

    def history(self, request: Json) -> list[Json]:
        """The conversation as flat items, each keyed `text`, `reply`, `call` or `result`."""
        raise NotImplementedError

    def is_turn(self, request: Json) -> bool:
        """False for side requests (titles, summaries), which must not consume a step."""
        return bool(request.get("tools"))

    def stream(self, call: Json | None, input_tokens: int) -> list[Json]:
        """The server-sent events of a reply: one tool call, or the text "done"."""
        raise NotImplementedError


def serve(host: Host) -> str:
    """Start the fake model API on loopback and return its base URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if not self.path.split("?")[0].endswith(("/messages", "/responses")):
                return self.send_error(404)
            with host.lock:
                host.bytes_sent += len(body)
                events = host.answer(json.loads(body))
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events:
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, format: str, *args: Any) -> None:
            """Keep stderr quiet."""

    server = ThreadingHTTPServer(("127.0.0.1", 8642), Handler)  # The namespace is empty, so the port is free.
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
