"""The hook, in each host's dialect, against a real gate."""

import json
import shutil
import signal
import socket
import threading
from types import SimpleNamespace

import pytest

from harness import PROGRAM, Gate
from hook_hosts import HOOK_POLICY, HOSTS, LEAN, Host
from notify_services import Certificate

LIST, DEPLOY, PUSH, WIPE = ({"command": command} for command in ("ls", "deploy eu", "push main", "wipe all"))
FAILURE = "Sayso could not check this call"


@pytest.fixture(scope="module")
def hook_gate():
    with Gate(HOOK_POLICY) as gate:
        yield gate


@pytest.fixture(params=HOSTS)
def host(request, hook_gate, tmp_path):
    return Host(request.param, hook_gate, tmp_path)


def only(*names):
    return pytest.mark.parametrize("host", names, indirect=True)


def assert_fails_closed(heard, cause):
    assert heard.ruling == "deny", heard
    assert heard.reason.startswith(FAILURE), heard
    assert cause in heard.reason


def test_an_allowed_call_is_recorded_and_left_to_the_hosts_own_rules(host):
    assert host.before(LIST).ruling == host.lets_through
    [request] = host.requests()
    action = request["action"]
    assert (request["state"], action["tool"], action["args"]) == ("claimed", host.shell, LIST)
    assert (action["context"]["cwd"], action["context"]["host"]) == (str(host.workspace), host.name)
    assert host.after(LIST, tool_response="a secret").warning == ""
    [request] = host.requests()
    assert (request["state"], request.get("result"), request.get("rewritten")) == ("succeeded", None, None)


@only("claude-code", "gemini", "cursor", "pi")
def test_a_failed_call_is_reported_as_failed(host):
    host.before(LIST)
    host.after(LIST, failed=True)
    assert host.states() == ["failed"]


def test_a_denial_gives_the_policys_reason(host):
    heard = host.before(WIPE)
    assert heard.ruling == "deny"
    assert heard.reason.startswith("Sayso denied this call")
    assert "Never wipe." in heard.reason


def test_the_identical_retry_collects_an_approval_once(host):
    heard = host.before(DEPLOY)
    request = host.waiting()
    assert heard.ruling == "deny"
    assert request["url"] in heard.reason
    assert host.before(DEPLOY).ruling == "deny"
    host.gate.approve(request)
    assert host.before(DEPLOY).ruling == ("pass" if host.name == "codex" else "allow")
    assert host.states() == ["claimed"]
    assert host.before(DEPLOY).ruling == "deny"
    assert host.states() == ["claimed", "pending"]


@only("claude-code")
def test_of_two_waiting_copies_of_a_call_one_runs(host):
    hooks = [host.begin(DEPLOY, flags=("--wait", 2)) for _ in range(2)]
    host.gate.approve(host.waiting())
    assert sorted(host.finish(hook).ruling for hook in hooks) == ["allow", "deny"]


@only("claude-code")
def test_a_rejection_reaches_the_model_as_plain_text(host):
    hook = host.begin(DEPLOY)
    host.gate.reject(host.waiting(), comment='Not "today" \x1b[2J')
    heard = host.finish(hook)
    assert heard.ruling == "deny"
    assert 'ann said no: Not "today" <U+001B>[2J' in heard.reason


@pytest.mark.parametrize(
    ("host", "key"),
    [("claude-code", "description"), ("claude-code", "timeout"), ("gemini", "description"), ("pi", "timeout")],
    indirect=["host"],
)
def test_rewording_makes_no_new_request(host, key):
    host.before(DEPLOY | {key: "1"})
    host.gate.approve(host.waiting())
    assert host.before(DEPLOY | {key: "2"}).ruling == "allow"
    assert host.after(DEPLOY | {key: "2"}).warning == ""
    [request] = host.requests()
    assert (request["action"]["args"], request["note"]) == (DEPLOY, "1" if key == "description" else None)


@only("claude-code")
@pytest.mark.parametrize(
    ("tool", "key"), [("mcp__tracker__file", "description"), ("Bash", "dangerouslyDisableSandbox")]
)
def test_any_other_change_makes_a_new_request(host, tool, key):
    host.before(DEPLOY | {key: "1"}, tool)
    host.gate.approve(host.waiting())
    assert host.before(DEPLOY | {key: "2"}, tool).ruling == "deny"
    assert host.states() == ["approved", "pending"]


def edit_and_approve(host, tool_input, edited):
    hook = host.begin(tool_input)
    host.gate.approve(host.gate.edit(host.waiting(), edited))
    return host.finish(hook)


@only("claude-code", "gemini", "pi")
def test_an_edit_reaches_a_host_that_takes_it(host):
    edited, incidental = {"command": "deploy test"}, {"timeout": 5} if host.name == "pi" else {"description": "Ship"}
    heard = edit_and_approve(host, DEPLOY | incidental, edited)
    assert (heard.ruling, heard.input) == ("allow", edited | incidental)
    assert host.after(heard.input).warning == ""
    assert host.states() == ["succeeded"]


@only("codex", "cursor", "gemini")
def test_an_edit_that_the_host_might_not_take_denies(host):
    heard = edit_and_approve(host, DEPLOY | {"force": True}, DEPLOY)
    assert heard.ruling == "deny"
    assert '{"command":"deploy eu"}' in heard.reason
    assert host.states() == ["failed" if host.name == "gemini" else "cancelled"]


def test_rewritten_arguments_are_flagged(host):
    host.before(LIST)
    assert "other arguments" in host.after(WIPE).warning
    [request] = host.requests()
    assert (request["state"], request["rewritten"]) == ("succeeded", True)


@only("gemini")
def test_calls_without_ids_are_told_apart_by_their_arguments(host):
    for command in ("a", "b", "a"):
        host.before({"command": command})
    for command in ("a", "a", "b"):
        assert host.after({"command": command}, failed=command == "b").warning == ""
    ends = sorted((request["action"]["args"]["command"], request["state"]) for request in host.requests())
    assert ends == [("a", "succeeded"), ("a", "succeeded"), ("b", "failed")]


def test_a_call_that_went_round_the_hook_is_pointed_out(host):
    assert "no note" in host.after(LIST).warning


@only("claude-code")
def test_half_a_character_passes_in_output_and_never_in_arguments(host):
    assert_fails_closed(host.before({"command": "ls \ud83d"}), "input is refused")
    host.before(LIST)
    assert host.after(LIST, tool_response="\\ud83d 😀 \ud83d").warning == ""
    assert host.states() == ["succeeded"]


@only("claude-code", "pi")
def test_a_host_prompt_is_used_and_recorded(host):
    assert host.before(PUSH).ruling == "ask"
    host.after(PUSH)
    [request] = host.requests()
    assert (request["state"], request["approved_at_host"]) == ("succeeded", True)


@pytest.mark.parametrize(
    ("host", "fields"),
    [
        ("codex", {}),
        ("cursor", {}),
        ("gemini", {}),
        ("pi", {"has_ui": False}),
        *(("claude-code", {"permission_mode": mode}) for mode in ("bypassPermissions", "auto", "dontAsk", None)),
    ],
    indirect=["host"],
)
def test_where_nobody_would_see_a_prompt_the_inbox_decides(host, fields):
    assert host.before(PUSH, **fields).ruling == "deny"
    assert host.states() == ["pending"]


@only("codex")
def test_codex_skips_its_prompt_once_and_only_for_what_a_person_approved(host):
    def asks(tool_input):
        return host.send(host.message("PermissionRequest", tool_input | {"description": "Needs the network"})).ruling

    host.before(LIST)
    host.before(DEPLOY)
    assert (asks(LIST), asks(DEPLOY)) == ("pass", "pass")
    host.gate.approve(host.waiting())
    host.before(DEPLOY)
    assert [asks(LIST), asks(DEPLOY), asks(DEPLOY)] == ["pass", "allow", "pass"]
    assert host.after(DEPLOY).warning == ""


@only("cursor")
def test_the_model_cannot_move_cursors_workspace(host):
    host.before(LIST | {"cwd": ""}, cwd=str(host.home))
    action = host.requests()[0]["action"]
    assert (action["args"], action["context"]["cwd"]) == (LIST, str(host.home))
    assert action["context"]["workspace"] == str(host.workspace)


@only("cursor")
def test_claude_codes_hook_gates_cursor_unless_cursor_has_its_own(host):
    host.command[-1] = "claude-code"
    assert host.before(WIPE, cursor_version="3.1").ruling == "deny"
    (host.home / ".cursor").mkdir()
    (host.home / ".cursor/hooks.json").write_text(
        json.dumps({"hooks": {"preToolUse": [{"command": f"{LEAN} cursor"}]}})
    )
    assert host.before(DEPLOY, cursor_version="3.1").ruling == "allow"
    assert host.states() == ["denied"]


OWN = {"command": f"{LEAN} cursor"}


@only("cursor")
@pytest.mark.parametrize(
    ("hooks", "linked"),
    [
        ({"preToolUse": [OWN]}, True),
        ({"postToolUse": [OWN]}, False),
        ({"preToolUse": [OWN | {"matcher": "Read"}]}, False),
        ({"preToolUse": [{"command": "echo no sayso-hook here"}]}, False),
        ({"preToolUse": [OWN], "stop": [{}]}, False),
    ],
)
def test_claude_codes_hook_does_not_stand_aside_for_one_that_cursor_would_not_run(host, hooks, linked):
    host.command[-1] = "claude-code"
    settings = host.home / ".cursor/hooks.json"
    settings.parent.mkdir()
    if linked:
        settings.symlink_to(host.home / "dotfile")
    settings.write_text(json.dumps({"version": 1, "hooks": hooks}))
    assert host.before(WIPE, cursor_version="3.1").ruling == "deny"


@only("pi")
def test_the_policy_sees_the_path_that_pi_opens(host):
    host.before({"path": "@/etc/hosts"}, "read")
    assert host.requests()[0]["action"]["args"] == {"path": "/etc/hosts"}
    assert_fails_closed(host.before({"path": "file:///etc/hosts"}, "read"), "is a URL")


# Failures


@pytest.fixture
def listener():
    """A port of the test's own that accepts nothing until it is told to listen."""
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield SimpleNamespace(socket=bound, url=f"http://127.0.0.1:{bound.getsockname()[1]}")


def test_a_gate_that_is_down_denies(host, listener):
    host.env["SAYSO_URL"] = listener.url
    assert_fails_closed(host.before(LIST), "no reply from")


@only("gemini")
def test_a_gate_that_is_down_after_the_call_only_warns(host, listener):
    host.before(LIST)
    host.env["SAYSO_URL"] = listener.url
    heard = host.after(LIST)
    assert heard.ruling == "pass"
    assert "could not record" in heard.warning


@only("codex")
@pytest.mark.parametrize("body", [b"{}", b"<html>", b'{"request": {"state": "claimed", "receipt": "x"}}'])
def test_a_reply_that_is_not_the_gates_denies(host, listener, body):
    def serve():
        with listener.socket.accept()[0] as link:
            link.recv(65536)
            link.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    listener.socket.listen()
    threading.Thread(target=serve, daemon=True).start()
    host.env["SAYSO_URL"] = listener.url
    assert_fails_closed(host.before(LIST), "")


@pytest.mark.long_wait
@only("codex")
def test_silence_from_the_gate_or_the_host_denies_in_time(host, listener):
    listener.socket.listen()
    host.env["SAYSO_URL"] = listener.url
    for hook in [host.begin(LIST, flags=("--wait", 0)), host.start(None, "--wait", 0)]:
        assert_fails_closed(host.finish(hook), "no answer came in time")


@only("codex")
@pytest.mark.parametrize("command", [[LEAN], [PROGRAM, "hook"]], ids=["lean", "full"])
@pytest.mark.parametrize("number", [signal.SIGSEGV, signal.SIGABRT, signal.SIGTERM])
def test_a_crash_denies(host, command, number):
    host.command = [*command, host.name]
    hook = host.begin(DEPLOY)
    host.waiting()
    hook.send_signal(number)
    assert_fails_closed(host.finish(hook), "stopped by a signal")


def test_bad_input_denies(host):
    for text in (b"", b"[]", b"{", b"\xff", b'{"hook_event_name": "Other"}', b"[" * 100_000):
        assert_fails_closed(host.send(text), "")
    for fields in ({"tool_name": 7}, {"cwd": "here", "workspace_roots": []}, {"session_id": "", "conversation_id": ""}):
        assert_fails_closed(host.before(LIST, **fields), "the hook's input has no")
    assert_fails_closed(host.before(["ls"]), "tool_input")
    assert host.requests() == []


@only("claude-code")
def test_a_call_past_the_gates_limit_denies(host):
    assert_fails_closed(host.before({"command": "x" * (9 << 20)}), "over the limit of 8388608 bytes")


@only("codex")
@pytest.mark.parametrize(("token", "cause"), [("", "no agent's token"), ("wrong", "token"), ("a\r\nb: c", "character")])
def test_a_bad_token_denies(host, token, cause):
    host.env["SAYSO_TOKEN"] = token
    assert_fails_closed(host.before(LIST), cause)


@only("codex")
@pytest.mark.parametrize(
    "words", [[], ["vim"], ["codex", "--wait", "soon"], ["codex", "--wait"], ["codex", "--x", "1"]]
)
def test_bad_usage_denies(host, words):
    host.command = [LEAN, *words]
    assert host.finish(host.start(None)).ruling == "deny"


@pytest.mark.parametrize("folder", ["calls", "undo"])
@only("claude-code")
def test_a_state_folder_that_cannot_be_written_denies(host, folder):
    (host.home / ".local/state/sayso").mkdir(parents=True)
    (host.home / ".local/state/sayso" / folder).write_text("not a folder")
    assert_fails_closed(host.before({"file_path": "notes"}, "Write"), f"sayso/{folder}")
    assert host.states() == ["failed"]


@only("claude-code")
def test_without_a_home_the_hook_keeps_no_state_and_says_so(host):
    del host.env["HOME"]
    heard = host.before(LIST)
    assert (heard.ruling, host.states()) == ("pass", ["claimed"])
    assert "cannot follow this call" in heard.warning


# Finding the gate


def test_the_main_program_speaks_every_dialect_too(host):
    host.command = [PROGRAM, "hook", host.name]
    assert [host.before(WIPE).ruling, host.before(LIST).ruling] == ["deny", host.lets_through]
    host.after(LIST)
    assert host.states() == ["denied", "succeeded"]


@only("claude-code")
def test_a_named_file_outranks_the_environment(host, listener):
    file = host.home / ".config/sayso/agents/claude-code.json"
    file.parent.mkdir(parents=True)
    stored = json.dumps({"url": host.gate.url, "token": host.env.pop("SAYSO_TOKEN")}, indent=2)
    file.write_text("\ufeff" + stored, newline="\r\n")
    assert host.before(LIST).ruling == "pass"
    host.env["SAYSO_URL"] = host.gate.url + "/"
    assert host.before(LIST).ruling == "pass"
    host.env["SAYSO_URL"] = listener.url
    assert_fails_closed(host.before(LIST), "no agent's token for this gate")
    host.env["SAYSO_TOKEN"] = "other"
    assert host.before(LIST, flags=("--config", file)).ruling == "pass"
    file.write_text(stored[:-5])
    assert_fails_closed(host.before(LIST, flags=("--config", file)), "is not JSON")
    assert host.states() == ["claimed"] * 3


def test_https_is_verified_by_the_main_program(start_gate, tmp_path):
    cert, key = Certificate.make(tmp_path).file, tmp_path / "key.pem"
    gate = start_gate(HOOK_POLICY, people={}, flags=["--tls-cert", cert, "--tls-key", key], trust=cert)
    host = Host("claude-code", gate, tmp_path)
    assert_fails_closed(host.before(LIST), "certificate")
    host.env["SAYSO_CA_FILE"] = str(cert)
    assert host.before(LIST).ruling == "pass"

    host.command[0] = shutil.copy(LEAN, tmp_path)
    assert_fails_closed(host.finish(host.start(None)), "install sayso beside sayso-hook")
    assert host.states() == ["claimed"]
