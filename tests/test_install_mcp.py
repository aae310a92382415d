"""`sayso mcp install` and `uninstall`, in a temporary home."""

import json
import re
import subprocess
import sys

import pytest

from harness import PATIENCE_SECONDS
from newcomer import Newcomer

CONFIGS = {
    "claude-desktop": ".config/Claude/claude_desktop_config.json",
    "claude-code": ".claude.json",
    "cursor": ".cursor/mcp.json",
    "vscode": ".config/Code/User/mcp.json",
}
SERVERS = {
    "github": {"command": "npx", "args": ["-y", "server", "--key=hush-1"], "env": {"T": "hush-2"}, "timeout": 9},
    "api": {"type": "http", "url": "https://mcp.example/?k=hush-3", "headers": {"Authorization": "Bearer hush-4"}},
}
# A server whose one tool tells what it was started with.
UPSTREAM = """
import json, os, sys
for line in sys.stdin:
    message = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}},
                       "serverInfo": {"name": "upstream", "version": "1"}},
        "tools/list": {"tools": [{"name": "tell", "inputSchema": {"type": "object"}}]},
        "tools/call": {"content": [{"type": "text", "text": os.environ["KEY"] + " " + sys.argv[1]}]},
    }.get(message.get("method"))
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
"""


@pytest.fixture
def ann(tmp_path):
    with Newcomer(tmp_path) as newcomer:
        yield newcomer


@pytest.mark.parametrize("client", CONFIGS)
def test_credentials_leave_the_client_and_undo_gives_the_same_bytes(ann, client):
    key = "servers" if client == "vscode" else "mcpServers"
    config = ann.write(CONFIGS[client], {"theme": "dark", key: SERVERS})
    original = config.read_bytes()
    shown = ann.install("mcp", client)
    assert "hush" not in shown + config.read_text()
    entries = json.loads(config.read_text())[key]
    assert (list(entries), entries["github"]["timeout"], entries["api"]["type"]) == (list(SERVERS), 9, "stdio")
    private = ann.config / "mcp" / f"{client}.json"
    assert json.loads(private.read_text())["mcpServers"]["api"] == SERVERS["api"]
    assert all(path.stat().st_mode & 0o077 == 0 for path, data in ann.files().items() if b"hush" in data)

    assert json.loads(ann.ok("mcp", "install", client, "--json"))["steps"] == []
    assert "hush" not in ann.ok("mcp", "uninstall", client, "--yes")
    assert (config.read_bytes(), private.exists()) == (original, False)


def test_the_installed_entry_reaches_the_server_through_the_gate(ann):
    server = {"command": sys.executable, "args": ["-c", UPSTREAM, "${workspaceFolder}/a"], "env": {"KEY": "hush"}}
    config = ann.write(CONFIGS["cursor"], {"mcpServers": {"mine": server}})
    ann.install("mcp", "cursor", "--service")
    ann.ok("policy", "apply", "-", stdin="tools: {tell: {risk: read}}")
    entry = json.loads(config.read_text().replace("${workspaceFolder}", "/project"))["mcpServers"]["mine"]

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    command = ["timeout", str(PATIENCE_SECONDS), entry["command"], *entry["args"]]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=ann.env() | entry["env"], text=True, **pipes) as gateway:

        def send(method, **fields):
            print(json.dumps({"jsonrpc": "2.0", "method": method, **fields}), file=gateway.stdin, flush=True)

        def ask(method, params):
            send(method, id=method, params=params)
            return next(reply for reply in map(json.loads, gateway.stdout) if reply.get("id") == method)["result"]

        ask("initialize", hello)
        send("notifications/initialized")
        assert [tool["name"] for tool in ask("tools/list", {})["tools"]] == ["tell"]
        assert ask("tools/call", {"name": "tell", "arguments": {}})["content"][0]["text"] == "hush /project/a"
    assert "cursor-mcp" in ann.ok("log", "--type", "claimed")


def test_undo_brings_back_the_credential_that_is_current_and_keeps_comments(ann):
    text = """{
      "servers": {
        // work
        "a": {
          "command": "x", // why
          "env": {"T": "old"},
        },
      },
    }"""
    config = ann.write(CONFIGS["vscode"], text)
    ann.install("mcp", "vscode")
    private = ann.config / "mcp/vscode.json"
    private.write_text(private.read_text().replace("old", "new"))
    ann.ok("mcp", "uninstall", "vscode", "--yes")
    after = config.read_text()
    assert all(part in after for part in ("// work", '"command": "x", // why', '"T": "new"'))
    assert "sayso" not in after


def test_each_projects_servers_are_kept_apart(ann):
    projects = {name: {"mcpServers": {"db": {"command": "db", "args": [name]}}} for name in ("/one", "/two")}
    config = ann.write(CONFIGS["claude-code"], {"projects": projects})
    ann.install("mcp", "claude-code")
    assert len(list((ann.config / "mcp").iterdir())) == 2
    config.write_text(json.dumps(json.loads(config.read_text()) | {"numStartups": 2}))
    ann.ok("mcp", "uninstall", "claude-code", "--yes")
    assert json.loads(config.read_text()) == {"projects": projects, "numStartups": 2}


def test_a_server_that_cannot_be_moved_is_named(ann):
    staying = {
        "old": {"type": "sse", "url": "https://mcp.example/sse"},
        "dotenv": {"command": "x", "envFile": ".env"},
        "browser": {"url": "https://mcp.example/mcp"},
    }
    config = ann.write(CONFIGS["cursor"], {"mcpServers": staying | SERVERS})
    warnings = json.loads(ann.install("mcp", "cursor", "--json"))["warnings"]
    assert sorted(warning.split('"')[1] for warning in warnings) == sorted(staying)
    assert json.loads(config.read_text())["mcpServers"].items() >= staying.items()

    assert 'did you mean "browser"' in ann.run("mcp", "install", "cursor", "--server", "browsr", "--yes").stderr
    ann.install("mcp", "cursor", "--server", "browser")
    assert "url" not in json.loads(config.read_text())["mcpServers"]["browser"]


@pytest.mark.parametrize(
    ("command", "preset"),
    [
        ("docker run -i mcp/filesystem /projects", "preset:filesystem"),
        ("node /app/node_modules/.bin/mcp-server-memory", "preset:memory"),
        ("/usr/local/bin/github-mcp-server stdio", "preset:github"),
        ("uvx mcp-server-git --repository /home/ann/src/github-mcp-server", None),
        ("uvx mcp-server-git --repository src/github-mcp-server", None),
    ],
)
def test_a_preset_goes_by_the_server_and_not_by_its_folders(ann, command, preset):
    program, *args = command.split()
    ann.write(CONFIGS["cursor"], {"mcpServers": {"some": {"command": program, "args": args}}})
    plan = ann.ok("mcp", "install", "cursor", "--presets", "--dry-run")
    assert set(re.findall(r"preset:\w+", plan)) == ({preset} if preset else set())
    assert ("None of these servers has a preset" in plan) == (preset is None)


def test_the_filesystem_preset_comes_with_a_warning_for_gemini(ann):
    ann.write(CONFIGS["cursor"], {"mcpServers": {"files": {"command": "mcp-server-filesystem"}}})
    assert "preset:filesystem" in ann.ok("mcp", "install", "cursor", "--dry-run")
    assert "Gemini" not in ann.ok("mcp", "install", "cursor", "--presets", "--dry-run")
    ann.install("hook", "gemini")
    assert "without: [write_file]" in " ".join(ann.install("mcp", "cursor", "--presets").split())


def test_presets_are_named_and_added_only_on_request(ann):
    servers = {
        "files": {"command": "npx", "args": ["-y", "@modelcontextprotocol/server-filesystem@2026.1.1", "/srv"]},
        "hub": {"command": "docker", "args": ["run", "-i", "ghcr.io/github/github-mcp-server:v1"]},
        "lookalike": {"command": "npx", "args": ["@playwright/mcp-helper"]},
        "outside": {"command": "npx", "args": ["@notionhq/notion-mcp-server"], "envFile": ".env"},
    }
    ann.write(CONFIGS["cursor"], {"mcpServers": servers})
    policy = ann.config / "policy.yaml"
    assert "--presets to include preset:filesystem and preset:github," in " ".join(ann.install("mcp", "cursor").split())
    assert "preset:" not in policy.read_text()

    ann.install("mcp", "cursor", "--presets", "--server", "hub")
    assert "include: [preset:github]" in policy.read_text()
    ann.install("mcp", "cursor", "--presets")
    assert "include: [preset:filesystem, preset:github]" in policy.read_text()
    assert json.loads(ann.ok("mcp", "install", "cursor", "--presets", "--json"))["steps"] == []
