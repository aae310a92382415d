"""`sayso hook install`, `uninstall` and `sayso doctor`, in a temporary home."""

import json
import re

import pytest

from newcomer import Newcomer
from terminal import Terminal

SETTINGS = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "cursor": ".cursor/hooks.json",
    "pi": ".pi/agent/extensions/sayso.ts",
}
THEIRS = {
    "zebra": 1,
    "env": {"ANTHROPIC_API_KEY": "sk-hush"},
    "hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "echo sayso hook here"}]}]},
    "apple": 2,
}


@pytest.fixture
def ann(tmp_path):
    with Newcomer(tmp_path) as newcomer:
        yield newcomer


def ask_claude_hook(ann, command):
    """What the installed hook answers to a shell command, which is never run."""
    hook = json.loads((ann.home / SETTINGS["claude-code"]).read_text())["hooks"]["PreToolUse"][-1]["hooks"][0]
    call = {"hook_event_name": "PreToolUse", "session_id": "s", "cwd": str(ann.dir), "tool_name": "Bash"}
    line = hook["command"].replace("--wait 280", "--wait 0")
    done = ann.launch(["sh", "-c", line], json.dumps(call | {"tool_input": {"command": command}}))
    assert done.returncode == 0, done
    return json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("permissionDecision")


def failed_checks(ann, *words):
    done = ann.run("doctor", "--json", *words)
    failures = [check["detail"] for check in json.loads(done.stdout)["checks"] if not check["ok"]]
    assert done.returncode == bool(failures), done
    return failures


def test_one_command_leads_from_nothing_to_a_gated_agent(ann):
    with Terminal(ann, "hook", "install", "claude-code", "--listen", ann.listen) as terminal:
        terminal.answer("[y]es:", "")
        terminal.expect("Go ahead?")
        assert not ann.files()
        terminal.expect("[n]o:")
        terminal.type("y\n")
        terminal.expect("signs you in")
    assert "--user enable sayso.service" in (ann.home / "systemctl.log").read_text()
    assert failed_checks(ann) == []
    assert ask_claude_hook(ann, "ls") is None
    assert ask_claude_hook(ann, "git push --force") == "deny"
    (request,) = json.loads(ann.ok("pending", "--json"))["requests"]
    ann.ok("approve", request["id"], "--digest", request["digest"])
    assert ask_claude_hook(ann, "git push --force") == "allow"
    ann.ok("policy", "apply", ann.config / "policy.yaml")
    assert all(path.stat().st_mode & 0o077 == 0 for path in ann.config.rglob("*"))


def test_each_host_is_installed_proven_and_removed(ann):
    for host in SETTINGS:
        ann.install("hook", host, "--service")
    checks = json.loads(ann.ok("doctor", "--json"))["checks"]
    assert [check["host"] for check in checks] == [host for host in SETTINGS for _ in range(3)]
    for host, name in SETTINGS.items():
        assert json.loads(ann.ok("hook", "install", host, "--json"))["steps"] == []
        ann.ok("hook", "uninstall", host, "--yes")
        assert not (ann.home / name).exists()
    assert "no hook is installed" in ann.run("doctor").stderr


def test_what_was_there_stays_and_comes_back(ann):
    original = "\ufeff" + json.dumps(THEIRS, indent="\t").replace("\n", "\r\n")
    target = ann.write("dotfiles/claude.json", original)
    target.chmod(0o640)
    link = ann.home / SETTINGS["claude-code"]
    link.parent.mkdir()
    link.symlink_to(target)

    shown = ann.install("hook", "claude-code")
    assert re.search(r'^ +\+ +"onFailure": "block"', shown, re.MULTILINE)
    assert "sk-hush" not in shown
    assert "Every call is blocked until the gate runs" in shown
    merged = json.loads(link.read_bytes())
    assert list(merged) == list(THEIRS)
    assert merged["hooks"]["PreToolUse"][:-1] == THEIRS["hooks"]["PreToolUse"]
    assert (link.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert b"\n" not in target.read_bytes().replace(b"\r\n", b"")
    assert original.encode() in [data for path, data in ann.files().items() if "backups" in path.parts]

    ann.ok("hook", "uninstall", "claude-code", "--yes")
    assert target.read_bytes() == original.encode()


def test_removing_the_hook_leaves_a_gateway_in_the_same_file(ann):
    settings = ann.write(SETTINGS["gemini"], {"mcpServers": {"notes": {"command": "notes-server"}}})
    ann.install("mcp", "cursor", "--file", settings)
    gated = json.loads(settings.read_text())
    ann.install("hook", "gemini")
    ann.ok("hook", "uninstall", "gemini", "--yes")
    assert json.loads(settings.read_text()) == gated


def test_undo_keeps_later_changes_and_comments(ann):
    original = '{\n  // 私の設定\n  "theme": "dark" // for now\n}\n'
    settings = ann.write(SETTINGS["gemini"], original)
    ann.install("hook", "gemini")
    settings.write_text(settings.read_text().replace("dark", "light"))
    ann.ok("hook", "uninstall", "gemini", "--yes")
    assert settings.read_text() == original.replace("dark", "light")


@pytest.mark.parametrize(
    ("content", "flags", "said"),
    [
        ("{}", ["--dry-run"], "Nothing was changed"),
        ("{}", [], "add --yes"),
        ('{"a": 1', ["--yes"], "settings.json: "),
        ("{} // note", ["--yes"], "it has comments"),
        ('{"hooks": []}', ["--yes"], '"/hooks" is an array'),
        ('{"disableAllHooks": true}', ["--yes"], "turns the hook off"),
    ],
)
def test_nothing_is_touched_unless_all_is_well(ann, content, flags, said):
    ann.write(SETTINGS["claude-code"], content)
    before = ann.files()
    done = ann.run("hook", "install", "claude-code", "--listen", ann.listen, *flags)
    assert said in done.stdout + done.stderr
    assert (done.returncode == 0) == ("--dry-run" in flags)
    assert ann.files() == before


def test_a_file_that_changes_while_the_plan_is_read_is_not_overwritten(ann):
    settings = ann.write(SETTINGS["claude-code"], "{}")
    with Terminal(ann, "hook", "install", "claude-code", "--listen", ann.listen, "--no-service") as terminal:
        terminal.expect("[n]o:")
        settings.write_text('{"new": 1}')
        terminal.type("y\n")
        terminal.expect("this again")
    assert settings.read_text() == '{"new": 1}'


def test_a_service_that_does_not_start_leaves_the_agent_working(ann):
    (ann.dir / "bin/systemctl").write_text("#!/bin/sh\necho Failed to connect to bus >&2\nexit 1\n")
    done = ann.run("hook", "install", "codex", "--listen", ann.listen, "--service", "--yes")
    assert (done.returncode, "Failed to connect to bus" in done.stderr) == (1, True)
    assert not (ann.home / SETTINGS["codex"]).exists()
    ann.install("hook", "codex")


def test_doctor_finds_each_way_in_which_the_hook_stops_guarding(ann):
    ann.install("hook", "claude-code", "--service")
    settings = ann.home / SETTINGS["claude-code"]
    sound = settings.read_text()
    for old, new, said in [
        ('"matcher": "*"', '"matcher": "Bash"', "not as it was installed"),
        ('"onFailure": "block",', "", "not as it was installed"),
        ('"timeout": 300', '"timeout": 5', "not as it was installed"),
        ("/sayso-hook", "/gone/sayso-hook", "not found"),
    ]:
        settings.write_text(sound.replace(old, new))
        assert said in failed_checks(ann)[0]
        ann.install("hook", "claude-code")
        assert json.loads(settings.read_text()) == json.loads(sound)

    ann.ok("agent", "rotate", "claude-code")
    assert "not by the policy" in failed_checks(ann)[0]
    ann.install("hook", "claude-code")
    ann.ok("policy", "apply", "-", stdin="mode: auto_approve")
    assert "did not block" in failed_checks(ann)[0]
    ann.install("hook", "claude-code")
    assert "no longer includes preset:coding" in ann.run("policy", "apply", "-", stdin="version: 1").stderr
    assert "should deny it" in failed_checks(ann)[0]
    assert json.loads(ann.ok("pending", "--json"))["requests"] == []
    ann.install("hook", "claude-code")
    assert failed_checks(ann) == []

    (ann.dir / ".claude").mkdir()
    (ann.dir / ".claude/settings.local.json").write_text('{"disableAllHooks": true}')
    assert "turns the hook off" in failed_checks(ann)[0]


def test_doctor_knows_when_the_host_would_skip_the_hook(ann):
    for host in ("cursor", "gemini"):
        ann.install("hook", host, "--service")
    cursor, gemini = (ann.home / SETTINGS[host] for host in ("cursor", "gemini"))
    cursor.symlink_to(cursor.rename(ann.home / "dotfile"))
    assert "Cursor ignores" in failed_checks(ann, "cursor")[0]
    settings = json.loads(gemini.read_text())
    command = settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"]
    gemini.write_text(json.dumps(settings | {"hooksConfig": {"disabled": [command]}}))
    assert "hooksConfig.disabled" in failed_checks(ann, "gemini")[0]


def test_a_shared_gate_keeps_its_policy_and_takes_only_an_agents_token(ann, gate):
    assert "already runs" in ann.run("hook", "install", "codex", "--listen", f"127.0.0.1:{gate.port}", "-y").stderr
    given = ["hook", "install", "codex", "--url", gate.url, "--token-file", "-", "--yes"]
    assert "a person's token" in ann.run(*given, stdin=gate.tokens["root"]).stderr
    shown = ann.ok(*given, stdin=gate.tokens["bot"])
    assert "The policy is left as it is" in shown
    assert gate.tokens["bot"] not in shown
    assert failed_checks(ann, "codex")

    before = gate.get("/v1/policy")["text"]
    ann.ok("login", "--url", gate.url, stdin=gate.tokens["root"])
    ann.ok("hook", "install", "cursor", "--yes")
    assert gate.get("/v1/policy")["text"].replace("include: [preset:coding]\n", "", 1).startswith(before)
    assert "root-cursor" in [agent["name"] for agent in gate.get("/v1/agents")["agents"]]
    assert failed_checks(ann, "cursor") == []
    assert not (ann.home / ".local/share/sayso").exists()
