"""Retention erases what was said, and keeps the proofs and the memory of what has run."""

import json
import time

import pytest

from busy_gate import APPROVED, LASTING, PRIVATE, RAN, REJECTED, make_history
from harness import Gate, eventually, plan, transfer

TABLES = ["requests", "events", "inputs", "attachments", "run_checkpoints", "grants", "session_histories"]


def erase(gate):
    time.sleep(1.05)
    counted = [json.loads(gate.cli("erase", "--older-than", "1s", "--dry-run", "--json")) for _ in range(2)]
    erased = json.loads(gate.cli("erase", "--older-than", "1s", "--json"))
    assert counted == [erased | {"done": False}] * 2
    return erased["requests"]


def is_stored(gate, text):
    return any(text in repr(gate.sql(f"SELECT * FROM {table}")) for table in TABLES)


@pytest.fixture(scope="module")
def erased():
    with Gate(LASTING) as gate:
        history = make_history(gate)
        gate.cancel(gate.propose(plan(transfer(to=PRIVATE))))
        before = {"log": gate.export(), "ran": gate.read({"id": history.ran}).body}
        assert is_stored(gate, PRIVATE)
        assert erase(gate) == 5
        yield gate, history, before


def test_nothing_that_was_said_is_left(erased):
    gate, history, before = erased
    assert not is_stored(gate, PRIVATE)
    ran = gate.read({"id": history.ran}).assert_state("succeeded")
    assert (ran["erased"], ran["action"]["args"], "result" in ran.body) == (True, {}, False)
    assert (ran["digest"], ran["votes"]) == (before["ran"]["digest"], before["ran"]["votes"])
    if not gate.database:
        gate.stop()
        assert not any(PRIVATE.encode() in file.read_bytes() for file in gate.data.iterdir())
        gate.start()


def test_the_log_and_its_proofs_still_verify(erased):
    gate, history, before = erased
    assert gate.export()[: len(before["log"])] == before["log"]
    assert sum(event["requests"] for event in gate.events(type="erased")) == 5
    gate.cli("audit", "prove", history.ran)
    (gate.dir / "log").write_text(gate.cli("audit", "export", "--payloads", "payloads"))
    verify = ["audit", "verify", "log", "--key", gate.cli("audit", "key"), "--payloads", "payloads"]
    assert [gate.run(*verify, *more).returncode for more in ([], ["--allow-missing"])] == [1, 0]


def test_a_repeated_call_is_still_recognised(erased):
    gate, history, _ = erased
    again = gate.attempt(RAN, call_id="c1").assert_state("succeeded")
    assert (again["id"], again["action"]["args"]) == (history.ran, RAN["args"])
    assert gate.attempt(REJECTED).assert_state("rejected")["id"] == history.rejected
    assert not is_stored(gate, PRIVATE)


def test_every_view_copes(erased):
    gate, _, _ = erased
    gate.use_policy(LASTING.replace("risk: external", "risk: external\n    secret: [to]"))
    gone = [request for request in gate.requests() if request.get("erased")]
    assert len(gone) == 5
    for request in gone:
        for part in ("context", "files", "proof"):
            gate.get(f"/v1/requests/{request['id']}/{part}").assert_ok()
        assert "Erased by retention" in gate.cli("show", request["id"])
    (gate.dir / "draft.yaml").write_text(LASTING)
    for words in (["stats"], ["log"], ["pending", "--state", "succeeded"], ["policy", "diff", "draft.yaml"]):
        gate.cli(*words)


def test_a_request_is_kept_until_it_has_ended(gate):
    approved, (unknown, _) = gate.approved(APPROVED), gate.request_in("unknown")
    assert erase(gate) == 0
    gate.claim(approved, APPROVED, attempt="a").assert_runs()
    gate.report(approved, "a")
    gate.resolve(unknown).assert_state("succeeded")
    assert json.loads(gate.cli("erase", "--older-than", "1h", "--json"))["requests"] == 0
    assert erase(gate) == 2


def test_a_server_erases_by_itself_also_what_is_offered_later(start_gate):
    gate = start_gate(flags=["--retention", "1s"])
    request = gate.propose(transfer(to="eve"))
    eventually(lambda: gate.read(request).body.get("erased"), "the erasure")
    gate.claim(request, transfer(to=PRIVATE)).assert_refused(409, "not_approved")
    assert is_stored(gate, PRIVATE)
    eventually(lambda: not is_stored(gate, PRIVATE), "the offered action to be erased")


@pytest.mark.parametrize("in_child", [False, True])
def test_the_last_prompt_stays_while_people_have_yet_to_decide(gate, in_child):
    for session, text in [("s", "Earlier words"), ("s", "Last words"), ("idle", "Idle words")]:
        gate.send("POST", "/v1/inputs", "bot", {"session": session, "text": text}).assert_ok()
    child = gate.send("POST", "/v1/sessions", "bot", {"parent": "s", "name": "helper"})["session"]
    request = gate.propose(transfer(session=child if in_child else "s")).assert_state("pending")
    erase(gate)
    assert gate.read(request, "ann")["input"]["text"] == "Last words"
    assert [is_stored(gate, text) for text in ("Earlier words", "Idle words")] == [False, False]
    gate.cancel(request)
    erase(gate)
    assert not is_stored(gate, "Last words")
