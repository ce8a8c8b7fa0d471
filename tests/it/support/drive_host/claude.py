import json
from typing import Any

from model import PLUGIN, Host, Json, texts


class Claude(Host):
    """Claude Code, over the Anthropic Messages API."""

    def point_at(self, url: str) -> None:
        self.env.update(
            CLAUDE_CONFIG_DIR=str(self.config),
            CLAUDE_CODE_TMPDIR=self.env["TMPDIR"],
            ANTHROPIC_BASE_URL=url,
            ANTHROPIC_API_KEY="dummy",
            DISABLE_TELEMETRY="1",
            DISABLE_AUTOUPDATER="1",
            DISABLE_ERROR_REPORTING="1",
            CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1",
        )

    def configure(self, url: str) -> None:
        settings = json.loads(self.job["config"] or "{}")
        permissions = settings.setdefault("permissions", {})
        permissions.setdefault("defaultMode", "default")
        for kind in ("allow", "ask", "deny"):
            permissions.setdefault(kind, []).extend(self.job[kind])
        (self.config / "settings.json").write_text(json.dumps(settings))

    def install(self, marketplace: str) -> None:
        self.run("claude", "plugin", "marketplace", "add", marketplace)
        self.run("claude", "plugin", "install", PLUGIN)

    def turn_argv(self, prompt: str, resume: bool) -> list[str]:
        return ["claude", "-p", prompt, *["--continue"] * resume]

    def translate(self, step: Json, request: Json) -> tuple[str, Any]:
        extra = step.get("input", {})
        if "shell" in step:
            return "Bash", {"command": step["shell"], **extra}
        if "agent" in step:
            return "Agent", {
                "description": "scripted",
                "prompt": step["mark"],
                "subagent_type": "general-purpose",
                **extra,
            }
        if "tool" in step:
            return step["tool"], extra
        kind = next(key for key in ("read", "write", "edit") if key in step)
        names = {"content": "content", "old": "old_string", "new": "new_string"}
        fields = {names[key]: step[key] for key in names if key in step}
        return kind.title(), {"file_path": str(self.workspace / step[kind]), **fields, **extra}

    def history(self, request: Json) -> list[Json]:
        items: list[Json] = []
        for message in request.get("messages", []):
            content = message["content"]
            for part in [{"text": content}] if isinstance(content, str) else content:
                if part.get("type") == "tool_use":
                    items.append({"call": part["id"], "input": part["input"]})
                elif part.get("type") == "tool_result":
                    items.append(
                        {
                            "result": "\n".join(texts(part.get("content"))),
                            "is_error": part.get("is_error", False),
                        }
                    )
                elif "text" in part:
                    items.append({"reply" if message["role"] == "assistant" else "text": part["text"]})
        return items

    def stream(self, call: Json | None, input_tokens: int) -> list[Json]:
        block: Json = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": "done"}
        if call:
            block = {"type": "tool_use", "id": call["id"], "name": call["tool"], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
        usage = {"input_tokens": input_tokens, "output_tokens": 1}
        return [
            {
                "type": "message_start",
                "message": {
                    "id": f"msg_{self.serial}",
                    "type": "message",
                    "role": "assistant",
                    "model": "scripted",
                    "content": [],
                    "usage": usage,
                },
            },
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {
                "type": "message_delta",
                "usage": usage,
                "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            },
            {"type": "message_stop"},
        ]
