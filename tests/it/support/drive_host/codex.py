import json
import shlex
import subprocess
import sys
import threading
from typing import Any

from model import PLUGIN, TIMEOUT, Host, Json, texts

# After 10 s Codex would hand the model a command that is still running, as on a busy machine.
PATIENCE = {"yield_time_ms": 120_000}


class Codex(Host):
    """Codex CLI, over the OpenAI Responses API."""

    def point_at(self, url: str) -> None:
        self.env.update(CODEX_HOME=str(self.config), FAKE_API_KEY="dummy")

    def configure(self, url: str) -> None:
        extra = self.job["config"]
        sandbox = "" if "sandbox_mode" in extra else 'sandbox_mode = "workspace-write"\n'
        (self.config / "config.toml").write_text(
            f'model_provider = "fake"\ncheck_for_update_on_startup = false\n{sandbox}{extra}\n'
            f'[model_providers.fake]\nname = "fake"\nbase_url = "{url}/v1"\n'
            'wire_api = "responses"\nenv_key = "FAKE_API_KEY"\n'
            # The tests' homes are under /tmp, and a real home is not writable from the sandbox.
            "[sandbox_workspace_write]\nexclude_slash_tmp = true\n"
            "[analytics]\nenabled = false\n[feedback]\nenabled = false\n"
        )
        (self.config / "rules").mkdir(exist_ok=True)
        (self.config / "rules" / "default.rules").write_text(
            "".join(
                f'prefix_rule(pattern={json.dumps(shlex.split(rule))}, decision="{decision}")\n'
                for kind, decision in (("allow", "allow"), ("ask", "prompt"), ("deny", "forbidden"))
                for rule in self.job[kind]
            )
        )

    def install(self, marketplace: str) -> None:
        self.run("codex", "plugin", "marketplace", "add", marketplace)
        self.run("codex", "plugin", "add", PLUGIN)

    def trust_hooks(self) -> None:
        """Approve the plugin's hooks in the throwaway home, as the user would in /hooks."""
        with subprocess.Popen(
            ["codex", "app-server"],
            env=self.env,
            cwd=self.workspace,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as server:

            def rpc(method: str, **params: Any) -> Any:
                assert server.stdin and server.stdout
                print(
                    json.dumps({"id": method, "method": method, "params": params}),
                    file=server.stdin,
                    flush=True,
                )
                reply: Json = next((m for m in map(json.loads, server.stdout) if m.get("id") == method), {})
                return reply["result"] if "result" in reply else sys.exit(f"{method} failed: {reply}")

            watchdog = threading.Timer(TIMEOUT, server.kill)
            watchdog.daemon = True
            watchdog.start()
            rpc("initialize", clientInfo={"name": "drive_host", "version": "1"})
            hooks = rpc("hooks/list", cwds=[str(self.workspace)])["data"][0]["hooks"]
            state = {
                hook["key"]: {"trusted_hash": hook["currentHash"]}
                for hook in hooks
                if hook.get("pluginId") == PLUGIN
            }
            rpc(
                "config/batchWrite",
                edits=[{"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}],
            )
            watchdog.cancel()
            server.terminate()

    def turn_argv(self, prompt: str, resume: bool) -> list[str]:
        return ["codex", "exec", "--skip-git-repo-check", *["resume", "--last"] * resume, prompt]

    def translate(self, step: Json, request: Json) -> tuple[str, Any]:
        extra = step.get("input", {})
        if "tool" in step:
            return step["tool"], extra
        if "agent" in step:
            return "collaboration.spawn_agent", {
                "message": step["mark"],
                "task_name": f"task_{self.serial}",
                "fork_turns": "none",
                **extra,
            }
        sent: Any
        if "shell" in step or "read" in step:
            name, sent = (
                "exec_command",
                {"cmd": step.get("shell") or shlex.join(["cat", step["read"]]), **PATIENCE, **extra},
            )
        else:
            head = f"Add File: {step['write']}" if "write" in step else f"Update File: {step['edit']}\n@@"
            body = "".join(
                f"{sign}{line}\n"
                for key, sign in (("content", "+"), ("old", "-"), ("new", "+"))
                for line in step.get(key, "").splitlines()
            )
            name, sent = "apply_patch", f"*** Begin Patch\n*** {head}\n{body}*** End Patch\n"
        if '"name": "exec_command"' in json.dumps(request):
            return name, sent
        script = f"text(await tools.{name}({json.dumps(sent)}))"  # Code mode takes only JavaScript.
        return "exec", f"// @exec: {json.dumps(PATIENCE)}\n{script}"

    def is_turn(self, request: Json) -> bool:
        metadata = request.get("client_metadata", {}).get("x-codex-turn-metadata", "{}")
        return bool(json.loads(metadata).get("request_kind", "turn") == "turn")

    def history(self, request: Json) -> list[Json]:
        items: list[Json] = []
        for item in request.get("input", []):
            if "output" in item:
                items.append({"result": "\n".join(texts(item["output"]))})
            elif "call_id" in item:
                sent = json.loads(item["arguments"]) if "arguments" in item else item.get("input")
                items.append({"call": item["call_id"], "input": sent})
            else:
                key = "reply" if item.get("role") == "assistant" else "text"
                items += [{key: text} for text in texts(item.get("content"))]
        return items

    def stream(self, call: Json | None, input_tokens: int) -> list[Json]:
        item: Json = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": "done"}],
        }
        if call:
            namespace, _, name = call["tool"].rpartition(".")
            item = {"call_id": call["id"], "name": name, **({"namespace": namespace} if namespace else {})}
            if isinstance(call["input"], str):
                item.update(type="custom_tool_call", input=call["input"])
            else:
                item.update(type="function_call", arguments=json.dumps(call["input"]))
        usage = {"input_tokens": input_tokens, "output_tokens": 1, "total_tokens": input_tokens + 1}
        return [
            {"type": "response.created", "response": {"id": f"resp_{self.serial}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{self.serial}", "usage": usage}},
        ]
