#!/usr/bin/env python3
"""What the plugin costs an agent's calls that are not checks."""

import json
from collections.abc import Callable
from functools import partial

from harness import PROJECT, Done, Repo, arguments, duration, medians, table, verdict

PLUGIN = PROJECT / "src/host/plugin"
HOOK_FILES = {"claude": "hooks.json", "codex": "codex.json"}
HOOK_TARGET_MS = 5
DELAY_TARGET_MS = 3

POLICY = """
[[check]]
command = "make integration*"
safe_changes = ["docs/**", "*.md"]
"""


def hook(repo: Repo, host: str, event: str, **fields: object) -> Done:
    """One hook call, from the start of the shell that the host runs the plugin's command in."""
    hooks = json.loads((PLUGIN / "hooks" / HOOK_FILES[host]).read_text())["hooks"]
    payload = {"hook_event_name": event, "session_id": host, "cwd": str(repo.root), **fields}
    env = {
        "CLAUDE_PLUGIN_ROOT": str(PLUGIN),
        "PLUGIN_ROOT": str(PLUGIN),
        "CLAUDE_PROJECT_DIR": str(repo.root),
        "CLAUDE_ENV_FILE": str(repo.scratch / "env"),
    }
    return repo.run("sh", "-c", hooks[event][0]["hooks"][0]["command"], stdin=json.dumps(payload), env=env)


def shell_hook(repo: Repo, host: str, event: str, line: str) -> Done:
    return hook(repo, host, event, tool_name="Bash", tool_input={"command": line}, tool_use_id="call")


def idle_hooks(repo: Repo, rounds: int) -> None:
    line = "git diff --stat && ls -la src | wc -l"
    cases: dict[str, Callable[[], Done]] = {}
    for host in HOOK_FILES:
        cases[f"{host}: before a shell call"] = partial(shell_hook, repo, host, "PreToolUse", line)
        cases[f"{host}: after a shell call"] = partial(shell_hook, repo, host, "PostToolUse", line)
        cases[f"{host}: a prompt"] = partial(hook, repo, host, "UserPromptSubmit", prompt="go on")
    if any(case().stdout for case in cases.values()):
        raise SystemExit("a hook that should have had nothing to do replied")
    rows = [
        (name, duration(ms), duration(HOOK_TARGET_MS), verdict(ms <= HOOK_TARGET_MS))
        for name, ms in medians(cases, rounds).items()
    ]
    table("A hook call with nothing to do, launcher included", ("Call", "Median", "Target", "Result"), rows)


def delays(repo: Repo, rounds: int) -> None:
    """Claude Code keeps a conversation's functions. Codex gets them only in a line with a check."""
    for check in ("pytest", "python -m pytest", "cargo test", "make test", "timeout 9 make test"):
        shell_hook(repo, "claude", "PreToolUse", check)
    prelude = (repo.scratch / "env").read_text()
    repo.run("bash", "-c", f"{prelude}declare -F make")
    rows = []
    for line, kind in (("ls", "starts no checks"), ("make --version", "has started a check")):
        bare = partial(repo.run, "bash", "-c", f"{line}; true")
        routed = partial(repo.run, "bash", "-c", f"{prelude}{line}; true")
        ms = medians({"bare": bare, "routed": routed}, rounds)
        delay = ms["routed"] - ms["bare"]
        figures = map(duration, (ms["bare"], ms["routed"], delay, DELAY_TARGET_MS))
        rows.append((f"`{line}`", kind, *figures, verdict(delay <= DELAY_TARGET_MS)))
    header = ("Command", "Its program", "Bare", "With Click", "Delay", "Target", "Result")
    table("A command that is not a check, apart from its hooks", header, rows)


def main() -> None:
    args = arguments(__doc__, rounds=201).parse_args()
    with Repo(args.click) as repo:
        repo.write(".click/policy.toml", POLICY)
        repo.commit()
        for host in HOOK_FILES:
            hook(repo, host, "SessionStart", source="startup")
        idle_hooks(repo, args.rounds)
        delays(repo, args.rounds)


if __name__ == "__main__":
    main()
