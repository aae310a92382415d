"""The SDK on a bad network, in front of a real gate."""

import asyncio
import json
import os
import subprocess
import sys
import threading
import traceback

import httpx
import pytest

import sayso
from harness import PATIENCE_SECONDS, ROOT, at_once, eventually
from sdk_support import in_background, states, the_pending


@pytest.fixture(autouse=True)
def short_delays(monkeypatch):
    monkeypatch.setattr("sayso._protocol._RETRY_DELAYS", (0.01, 0.01, 0.01))
    monkeypatch.setattr("sayso._client._MAX_IDLE_SECONDS", 3600)  # So a stall costs no connection.


@pytest.fixture(params=["sync", "sync, as if remote", "async"])
def call(request, runs, monkeypatch):
    """Calls a guarded function under the given tool name."""
    if "remote" in request.param:
        monkeypatch.setattr(sayso.Client, "_new_pool", lambda client: httpx.Client(**client._settings))

    def body(n):
        runs.append(n)
        return "result"

    async def async_body(n):
        return body(n)

    if request.param != "async":
        return lambda tool="lookup", **options: sayso.guard(body, name=tool, **options)(1)
    return lambda tool="lookup", **options: asyncio.run(sayso.guard(async_body, name=tool, **options)(1))


def lose_first_reply_to(ending):
    lost = []

    def fault(path, forward):
        reply = forward()
        if path.endswith(ending) and not lost:
            return lost.append(path)
        return reply

    return fault


def test_a_lost_first_reply_costs_nothing(gate, relay, call, runs):
    relay.fault = lose_first_reply_to("/requests")
    assert call() == "result"
    assert relay.bodies[0] == relay.bodies[1]
    assert (runs, states(gate)) == ([1], ["succeeded"])


@pytest.mark.parametrize("ending", ["/requests", "/claim", "/outcome"])
def test_a_lost_reply_on_the_way_through_an_approval(gate, relay, call, runs, ending):
    relay.fault = lose_first_reply_to(ending)
    result = in_background(call, "pay")
    request = the_pending(gate)
    eventually(lambda: "wait=" in relay.paths[-1], "the caller to wait")
    gate.approve(request)
    assert result() == "result"
    assert sum(path.endswith(ending) for path in relay.paths) == 2
    assert (runs, states(gate)) == ([1], ["succeeded"])


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_gate_is_tried_again_with_the_same_attempt(relay, call, runs, status):
    relay.fault = lambda _, forward: (status, {"Retry-After": "0"}, b"") if len(relay.paths) < 3 else forward()
    call()
    assert (runs, len(set(relay.bodies[:3]))) == ([1], 1)


@pytest.mark.parametrize("reply", [None, (503, {"Retry-After": "soon"}, b"{}")], ids=["lost", "busy"])
def test_retries_end(relay, call, runs, reply):
    relay.fault = lambda *_: reply
    with pytest.raises(sayso.Unavailable):
        call()
    assert (runs, len(relay.paths)) == ([], 4)


def test_an_unreachable_gate_denies(gate, call, runs):
    gate.crash()
    with pytest.raises(sayso.Denied, match="sayso serve"):
        call()
    assert runs == []


def test_a_gate_that_does_not_answer_in_time_denies(relay, call, runs):
    release = threading.Event()
    relay.fault = lambda *_: None if release.wait(PATIENCE_SECONDS) else (500, {}, b"")
    with sayso.Client(timeout=0.05) as client, pytest.raises(sayso.Unavailable, match="no reply"):
        call(client=client)
    release.set()
    assert runs == []


SPOILED = {
    "not JSON": lambda _: b"<html>",
    "not UTF-8": lambda _: b"\xff",
    "too deep": lambda _: b"[" * 100_000,
    "an array": lambda _: [],
    "a receipt alone": lambda reply: {"receipt": reply["receipt"]},
    "no receipt": lambda reply: reply | {"receipt": None},
    "an empty receipt": lambda reply: reply | {"receipt": ""},
    "a receipt of true": lambda reply: reply | {"receipt": True},
    "a receipt while pending": lambda reply: reply | {"state": "pending"},
    "an unknown state": lambda reply: reply | {"state": "allowed", "receipt": None},
    "a path for an id": lambda reply: reply | {"id": "../policy"},
    "other arguments": lambda reply: reply | {"action": reply["action"] | {"args": {"n": True}}},
    "unreadable arguments": lambda reply: reply | {"action": reply["action"] | {"args": {"n": float("nan")}}},
    "another tool": lambda reply: reply | {"action": reply["action"] | {"tool": "other"}},
}


@pytest.mark.parametrize("spoil", SPOILED.values(), ids=SPOILED)
def test_a_reply_that_makes_no_sense_runs_nothing(relay, runs, spoil):
    def fault(_, forward):
        spoiled = spoil(json.loads(forward()[2]))
        return 200, {}, spoiled if isinstance(spoiled, bytes) else json.dumps(spoiled).encode()

    relay.fault = fault
    with pytest.raises(sayso.Refused):
        sayso.guard(lambda n: runs.append([n]), name="lookup")(1)
    assert runs == []


def test_a_redirect_is_not_followed(gate, relay, call, runs):
    relay.fault = lambda path, _: (307, {"Location": gate.url + path}, b"")
    with pytest.raises(sayso.Unavailable, match="307"):
        call()
    assert (runs, states(gate)) == ([], [])


def test_a_failure_to_report_loses_nothing(gate, relay, call, runs, caplog):
    relay.fault = lambda path, forward: None if path.endswith("/outcome") else forward()
    assert call() == "result"
    assert (runs, states(gate)) == ([1], ["claimed"])
    assert "was not recorded" in caplog.text


def test_connections_are_kept_alive(relay):
    lookup = sayso.guard(lambda: None, name="lookup")

    @sayso.guard(name="lookup")
    async def async_lookup():
        pass

    async def thrice():
        for _ in range(3):
            await async_lookup()

    for _ in range(3):
        lookup()
    asyncio.run(thrice())
    asyncio.run(thrice())
    assert (len(relay.paths), len(relay.connections)) == (18, 3)


def test_few_connections_stay_open_after_a_burst(relay, monkeypatch):
    monkeypatch.setattr("sayso._client._MAX_IDLE_CONNECTIONS", 2)
    together = threading.Barrier(5, timeout=PATIENCE_SECONDS)
    relay.fault = lambda _, forward: (together.wait(), forward())[1]
    with sayso.Client(timeout=PATIENCE_SECONDS) as client:
        for _ in range(2):
            at_once([lambda: sayso.record_input("Hello", client=client)] * 5)
    assert len(relay.connections) >= 5 + 3


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_call_that_waits_costs_the_others_no_connection(gate, relay, monkeypatch, is_remote):
    monkeypatch.setattr("sayso._client._MAX_IDLE_CONNECTIONS", 1)
    if is_remote:
        monkeypatch.setattr(sayso.Client, "_new_pool", lambda client: httpx.Client(**client._settings))
    with sayso.Client() as client:
        result = in_background(sayso.guard(lambda: "paid", name="pay", client=client))
        eventually(lambda: any("wait=" in path for path in relay.paths), "the caller to wait")
        for _ in range(3):
            sayso.record_input("Hello", client=client)
        assert len(relay.connections) == 2
        gate.approve(the_pending(gate))
        assert result() == "paid"


def test_an_async_call_that_waits_costs_the_others_no_connection(gate, relay, monkeypatch):
    monkeypatch.setattr("sayso._client._MAX_IDLE_CONNECTIONS", 1)

    async def tool(n):
        return n

    async def look_up_while_paying(client):
        paying = asyncio.create_task(sayso.guard(tool, name="pay", client=client)(7))
        await asyncio.to_thread(eventually, lambda: any("wait=" in path for path in relay.paths), "the caller to wait")
        for n in range(3):
            await sayso.guard(tool, name="lookup", client=client)(n)
        connections = len(relay.connections)
        gate.approve(the_pending(gate))
        return connections, await paying

    assert asyncio.run(look_up_while_paying(sayso.Client())) == (2, 7)


FORKING = """
import os, sayso
sayso._client._MAX_IDLE_SECONDS = 3600
sayso.record_input("parent")
if os.fork() == 0:
    sayso.record_input("child")
    sayso._client.default_client().close()
else:
    assert os.wait()[1] == 0
    sayso.record_input("parent")
"""


def test_a_forked_process_leaves_its_parents_connection_alone(relay):
    env = os.environ | {"PYTHONPATH": str(ROOT / "sdk/python/src")}
    subprocess.run([sys.executable, "-c", FORKING], env=env, check=True, timeout=4 * PATIENCE_SECONDS)
    assert (len(relay.paths), len(relay.connections)) == (3, 2)


def test_connections_that_a_restart_has_cut_cost_one_retry_in_all(gate, runs):
    pay = sayso.guard(lambda n: runs.append(n), name="pay", timeout=0.2)  # noqa: PLW0108 - names the parameter.

    def wait_in_vain(n):
        with pytest.raises(sayso.StillPending):
            pay(n)

    at_once([lambda n=n: wait_in_vain(n) for n in range(6)])
    gate.restart()
    gate.approve(next(request for request in gate.pending() if request["action"]["args"] == {"n": 0}))
    pay(0)
    assert runs == [0]


def test_a_local_gate_is_not_reached_through_a_proxy(gate, relay, call, runs, monkeypatch):
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("http_proxy", relay.url)
    with sayso.Client(gate.url) as client:
        call(client=client)
    assert (runs, relay.paths) == ([1], [])


def test_the_token_is_never_shown(gate, relay, call, runs, monkeypatch):
    token = gate.tokens["bot"]
    assert token not in repr(sayso.Client())
    relay.fault = lambda *_: (400, {}, json.dumps({"code": "echo", "detail": f"Bearer {token}"}).encode())
    for given, cause in [(token, "echo"), (f"{token}\nx", "SAYSO_TOKEN"), ("", "SAYSO_TOKEN")]:
        monkeypatch.setenv("SAYSO_TOKEN", given)
        with pytest.raises(sayso.Unavailable, match=cause) as caught:
            call()
        assert token not in "".join(traceback.format_exception(caught.value))
    assert runs == []


@pytest.mark.parametrize(("who", "code"), [("ann", "forbidden"), (None, "unauthenticated")])
def test_a_wrong_token_denies(gate, call, runs, monkeypatch, who, code):
    monkeypatch.setenv("SAYSO_TOKEN", gate.tokens.get(who, "wrong"))
    with pytest.raises(sayso.Denied, match=code):
        call()
    assert runs == []


@pytest.mark.parametrize(
    "url", ["127.0.0.1:7797", "ftp://localhost", "http://", "http://me:hush@localhost", "http://localhost:port"]
)
def test_a_malformed_url_is_named(url):
    with pytest.raises(ValueError, match="SAYSO_URL") as caught:
        sayso.Client(url, "token")
    assert "hush" not in str(caught.value)
