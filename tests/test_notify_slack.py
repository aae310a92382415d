"""Cards in Slack, and clicks on them."""

import html
import json

import pytest

import notify_world
from harness import PATIENCE_SECONDS, POLICY, call, eventually, sha256, transfer, voters
from notify_services import HOSTILE, LIVE_MARKUP
from notify_world import drain, given_up, say

world = notify_world.world

SHARED = {"type": "slack", "to": "C0ALL"}


def card_for(world, gate, action):
    count = len(world.slack.received)
    request = gate.propose(action).assert_state("pending")
    return request, world.slack.wait_for(count + 1)[count]


def reaches(gate, request, state):
    eventually(lambda: gate.read(request)["state"] == state, f"the request to be {state}")


def test_two_people_approve_on_a_card_that_shows_everything(world):
    gate = world.gate(slack=SHARED)
    said = say(gate, "Pay Bob.\r\nThe whole invoice.")
    args = {"to": "bob", "amount": 2**60 + 1, "lines": [{"a b": "1\n2"}, []]}
    request, card = card_for(world, gate, call("transfer", args, context={"env": "prod"}))
    assert card.texts("plain_text")[-2:] == [
        f'amount: {2**60 + 1}\nlines › #1 › "a b": "1\\n2"\nlines › #2: []\nto: "bob"\n(context) › env: "prod"',  # noqa: RUF001
        "│ Pay Bob.\n│ The whole invoice.",
    ]
    assert card.texts("mrkdwn")[-1] == f"<{request['url']}|Open in Sayso>"
    assert "confirm" not in card.buttons["approve"]

    world.slack.click(gate, card, "approve", "U0MEG")
    assert "Still needs: cfo" in card.shows("Approved by: meg").text
    world.slack.click(gate, card, "approve", "U0CARL")
    assert card.shows("Approved by: meg, carl").buttons == {}
    gate.read(request).assert_state("approved")
    votes = gate.events(request=request["id"], type="voted")
    assert [(vote["actor"], vote["via"], vote["input"], vote["input_shown"]) for vote in votes] == [
        ("meg", "slack", said, True),
        ("carl", "slack", said, True),
    ]


@pytest.mark.parametrize("end", ["Rejected", "Approved", "Cancelled", "Expired"])
def test_a_card_is_closed_however_the_request_ends(world, end):
    gate = world.gate(POLICY + ("  default: {expires: 3s}\n" if end == "Expired" else ""), slack=SHARED)
    request, card = card_for(world, gate, transfer())
    if end == "Rejected":
        world.slack.click(gate, card, "reject", "U0ANN")
    elif end != "Expired":
        (gate.approve if end == "Approved" else gate.cancel)(request)
    assert card.shows(end).buttons == {}
    assert f"the request is {end.lower()}" in world.slack.refused_click(gate, card, "approve", "U0ABE")


def test_a_click_on_a_card_from_before_an_edit_is_refused(world):
    gate = world.gate(slack=SHARED)
    request, card = card_for(world, gate, transfer())
    # Back to the same digest, so that only the revision tells the two apart.
    gate.edit(gate.edit(request, {"to": "bob", "amount": 600}), transfer()["args"]).assert_ok()
    assert "has changed" in world.slack.refused_click(gate, card, "approve", "U0ANN")
    assert voters(gate.read(request)) == []
    assert card.shows("Out of date").buttons == {}

    def newest():
        last = world.slack.received[-1]
        return last.buttons and json.loads(last.buttons["approve"]["value"])["revision"] == 3 and last

    world.slack.click(gate, eventually(newest, "a card for the last edit"), "approve", "U0ANN")
    reaches(gate, request, "approved")


def test_nobody_approves_on_an_input_that_they_never_saw(world):
    gate = world.gate(slack=SHARED)
    request, card = card_for(world, gate, transfer())
    say(gate, "No, stop!")
    assert "the user has said more" in world.slack.refused_click(gate, card, "approve", "U0ANN")
    fresh = world.slack.wait_for(2)[1].shows("│ No, stop!")
    assert card.shows("Out of date").buttons == {}
    world.slack.click(gate, fresh, "reject", "U0ANN")
    reaches(gate, request, "rejected")


def test_only_an_eligible_person_decides_and_others_are_told_why(world):
    gate = world.gate(slack=SHARED)
    request, card = card_for(world, gate, transfer(on_behalf_of="abe"))
    for member, why in [
        ("U0STRANGER", "belongs to nobody"),
        ("U0ZOE", "belongs to nobody"),
        ("U0MEG", "may not decide"),
        ("U0ABE", "on their behalf"),
    ]:
        assert why in world.slack.refused_click(gate, card, "approve", member)
    assert voters(gate.read(request).assert_state("pending")) == []


def test_only_a_fresh_callback_signed_for_this_app_counts(world):
    gate = world.gate(slack=SHARED)
    request, card = card_for(world, gate, transfer())
    click = world.slack.payload(card, "reject", "U0ANN")
    for payload, flaw in [
        (click, {"secret": "another"}),
        (click, {"age": 310}),
        (click, {"age": -310}),
        (click, {"tamper": lambda body: body.replace("U0ANN", "U0ABE")}),
        (click | {"team": {"id": "T0OTHER"}}, {}),
        (click | {"api_app_id": "A0OTHER"}, {}),
    ]:
        world.slack.call_back(gate, payload, **flaw).assert_refused(401, "unauthenticated")
    gate.send("POST", "/v1/notifications/slack", None, b"payload=1").assert_refused(401, "unauthenticated")
    for actions in ([], [7], [{"action_id": "reject", "value": "{}"}]):
        world.slack.call_back(gate, click | {"actions": actions}).assert_ok()

    approval = world.slack.payload(card, "approve", "U0ABE") | {"team": None}
    world.slack.call_back(gate, approval, age=280).assert_ok()
    reaches(gate, request, "approved")
    assert voters(gate.read(request)) == ["abe"]


def test_a_gate_without_a_signing_secret_takes_no_callback(world, gate):
    world.slack.call_back(gate, {}).assert_refused(404, "not_found")


def test_what_cannot_be_read_whole_on_a_card_gets_only_a_link(world):
    policy = POLICY.replace("tools:\n", "tools:\n  login: {secret: [password]}\n").replace(
        "cfo]}", "cfo], passkey: true}"
    )
    gate = world.gate(policy, slack=SHARED)
    say(gate, "word " * 1000, session="talkative")
    for action, why in [
        (transfer(to="<" * 800), "action is too long"),
        (transfer(session="s" * 200), "action is too long"),
        (transfer(session="talkative"), "user said is too long"),
        (call("login", {"password": "hunter22"}), "are secret"),
        (transfer(20000), "takes a passkey"),
    ]:
        request, card = card_for(world, gate, action)
        assert (why in card.text, card.buttons) == (True, {})
        assert card.texts("mrkdwn") == [f"<{request['url']}|Open in Sayso>"]
        assert "hunter22" not in json.dumps(card.body)


def test_a_card_from_before_a_stricter_policy_no_longer_decides(world):
    gate = world.gate(slack=SHARED)
    request, card = card_for(world, gate, transfer())
    gate.use_policy(POLICY + "  default: {passkey: true}\n")
    assert "passkey" in world.slack.refused_click(gate, card, "approve", "U0ANN")
    eventually(lambda: not card.buttons, "the buttons to go")
    assert "no longer be decided on a card" in world.slack.refused_click(gate, card, "approve", "U0ANN")
    assert voters(gate.read(request)) == []


def test_a_card_stops_showing_what_the_policy_has_made_secret(world):
    gate = world.gate(slack=SHARED)
    _, card = card_for(world, gate, call("login", {"password": "hunter22"}))
    assert "hunter22" in card.text
    gate.use_policy(POLICY.replace("tools:\n", "tools:\n  login: {secret: [password]}\n"))
    assert "hunter22" not in json.dumps(card.shows("are secret").updates[-1])


def test_a_destructive_or_irreversible_action_takes_a_second_step(world):
    gate = world.gate(POLICY.replace("risk: external\n", "risk: external\n    reversible: false\n"), slack=SHARED)
    for action in (call("drop_table"), transfer()):
        assert "confirm" in card_for(world, gate, action)[1].buttons["approve"]


def test_an_agents_text_stays_text_on_a_card(world):
    gate = world.gate(slack=SHARED)
    say(gate, HOSTILE, session=HOSTILE[:60])
    args = {HOSTILE: [HOSTILE], "real": "a.bc", "posing": "a[.]bc", "plain": "at 09:30, 10.50 EUR"}
    _, card = card_for(world, gate, call(HOSTILE[:100], args, session=HOSTILE[:60]))
    assert card.buttons
    assert not LIVE_MARKUP.search(card.text + card.body["text"])
    assert "evil" not in "".join(card.texts("mrkdwn"))
    lines = html.unescape(card.text).splitlines()
    assert {'real: "a[.]bc"', 'posing: "a[[].]bc"', 'plain: "at 09:30, 10.50 EUR"', "│ Bcc: x <U+202E>"} <= set(lines)


def test_a_personal_card_tells_no_more_to_somebody_who_may_no_longer_see_it(world):
    gate = world.gate(slack={"type": "slack", "personal": True})
    request = gate.propose(transfer())
    cards = {card.channel: card for card in world.slack.wait_for(2)}
    gate.send("DELETE", "/v1/people/abe", "root").assert_ok()
    world.slack.click(gate, cards["DU0ANN"], "approve", "U0ANN")
    cards["DU0ANN"].shows("Approved by: ann")
    assert cards["DU0ABE"].shows("No longer yours").text == "No longer yours to decide"
    drain(gate)
    assert (len(world.slack.received), voters(gate.read(request))) == (2, ["ann"])


def test_a_reminder_does_not_repeat_the_card(world):
    gate = world.gate(slack=SHARED | {"remind_every": "2s"})
    gate.propose(transfer())
    card, reminder = world.slack.wait_for(2)
    assert (set(card.buttons), reminder.shows("Still waiting").buttons) == ({"approve", "reject"}, {})


def test_slacks_errors_are_waited_out_or_explained(world):
    gate = world.gate(slack={"type": "slack", "to": "C0NEW"})
    world.slack.answers.append((429, {"Retry-After": "2"}))
    gate.propose(transfer())
    (failure,) = given_up(gate)
    assert failure["error"] == "Slack answered channel_not_found; check the id, and invite the app to the channel"
    assert world.slack.calls[1][0] - world.slack.calls[0][0] > 1.9
    world.slack.channels.add("C0NEW")
    gate.send("POST", "/v1/notifications/retry", "root", {}).assert_ok()
    assert world.slack.wait_for(1)[0].buttons


def test_socket_mode_takes_clicks_and_reconnects(world):
    world.slack_settings = {"app_token": world.secret("app_token")}
    slack = world.slack
    gate = world.gate(slack=SHARED)
    request, card = card_for(world, gate, transfer(20000))

    def click(number, payload):
        eventually(lambda: len(slack.sockets) == number, f"connection {number}")
        slack.sockets[-1].send(json.dumps({"type": "interactive", "envelope_id": f"e{number}", "payload": payload}))
        assert slack.acks.get(timeout=PATIENCE_SECONDS) == {"envelope_id": f"e{number}"}

    click(1, slack.payload(card, "reject", "U0MEG") | {"api_app_id": "A0OTHER"})
    slack.sockets[-1].send("not JSON")
    slack.sockets[-1].send(json.dumps({"type": "disconnect", "reason": "refresh_requested"}))
    click(2, slack.payload(card, "approve", "U0MEG"))
    slack.sockets[-1].close()
    click(3, slack.payload(card, "approve", "U0CARL"))
    reaches(gate, request, "approved")
    slack.call_back(gate, {}).assert_refused(404, "not_found")
    assert gate.stop() == 0


WITH_LOGIN = POLICY.replace("tools:\n", "tools:\n  login: {risk: read, secret: [token]}\n")


def test_an_input_stays_off_the_cards_of_a_session_that_has_a_secret(world):
    gate = world.gate(WITH_LOGIN, slack=SHARED)
    say(gate, "Log in with hunter2hunter2 and pay Bob")
    say(gate, "Pay Bob", session="other")
    _, before = card_for(world, gate, transfer())
    assert "hunter2" in before.text
    gate.propose(call("login", {"token": "hunter2hunter2"})).assert_state("approved")
    assert "hunter2" not in json.dumps(before.shows("may hold a secret").updates[-1])
    _, after = card_for(world, gate, transfer(600))
    assert ("may hold a secret" in after.text, "hunter2" in json.dumps(after.body), after.buttons) == (True, False, {})
    assert "│ Pay Bob" in card_for(world, gate, transfer(session="other"))[1].text


def family_of(gate):
    root = transfer()["session"]
    children = {name: gate.send("POST", "/v1/sessions", "bot", {"parent": root, "name": name}) for name in "ab"}
    return {"root": root} | {name: opened["session"] for name, opened in children.items()}


@pytest.mark.parametrize(("logs_in", "pays"), [("root", "a"), ("a", "root"), ("a", "b")])
def test_a_secret_in_one_session_of_a_family_keeps_the_input_off_the_cards_of_all(world, logs_in, pays):
    gate = world.gate(WITH_LOGIN, slack=SHARED)
    family = family_of(gate)
    say(gate, "Log in with hunter2hunter2 and pay Bob")
    _, before = card_for(world, gate, transfer(session=family[pays]))
    assert "hunter2" in before.text
    gate.propose(call("login", {"token": "hunter2hunter2"}, session=family[logs_in])).assert_state("approved")
    assert "hunter2" not in json.dumps(before.shows("may hold a secret").updates[-1])
    _, after = card_for(world, gate, transfer(600, session=family[pays]))
    assert ("hunter2" in json.dumps(after.body), after.buttons) == (False, {})


def test_a_childs_card_is_replaced_when_the_user_says_more(world):
    gate = world.gate(slack=SHARED)
    _, card = card_for(world, gate, transfer(session=family_of(gate)["a"]))
    say(gate, "No, stop!")
    assert world.slack.wait_for(2)[1].shows("│ No, stop!").buttons
    assert card.shows("Out of date").buttons == {}


def test_a_session_too_long_to_search_for_secrets_keeps_its_input_off_cards(world):
    gate = world.gate(WITH_LOGIN, slack=SHARED)
    say(gate, "Log in with hunter2hunter2")
    gate.propose(call("login", {"token": "hunter2hunter2"}))
    for number in range(101):
        gate.propose(call("login", {"number": number})).assert_state("approved")
    assert "may hold a secret" in card_for(world, gate, transfer())[1].text


def test_a_channel_can_keep_every_input_off_its_cards(world):
    gate = world.gate(slack=SHARED | {"show_input": False})
    assert card_for(world, gate, transfer())[1].buttons
    say(gate, "Between us")
    assert world.slack.wait_for(2)[1].shows("not shown here").buttons == {}
    assert "Between us" not in json.dumps([[card.body, card.updates] for card in world.slack.received])


def test_letters_that_can_pass_for_others_get_only_a_link(world):
    gate = world.gate(slack=SHARED)
    for action in [
        transfer(to="p\u0430ypal"),
        transfer(to="\u0430\u0440\u0435.com"),
        transfer(to="\uff50aypal"),
        call("send", {"all": [{"t\u03bf": 1}]}),
        transfer(on_behalf_of="\u0430nn"),
    ]:
        _, card = card_for(world, gate, action)
        assert ("can pass for others" in card.text, card.buttons) == (True, {})
    assert card_for(world, gate, transfer(to="Zoë\nЖди 山田のPC, 5 m² ქართული አማርኛ"))[1].buttons


def test_a_request_with_an_attachment_gets_only_a_link(world):
    gate = world.gate(slack=SHARED)
    action = transfer(context={"files": {"/pay.sh": sha256("pay")}}, attachments=[{"path": "/pay.sh", "text": "pay"}])
    _, card = card_for(world, gate, action)
    assert ("is attached" in card.text, card.buttons) == (True, {})


def test_a_repeat_of_a_claimed_action_gets_only_a_link(world):
    gate = world.gate(slack=SHARED)
    first, second = (gate.propose(transfer(), call_id=call_id) for call_id in "12")
    early = world.slack.wait_for(2)[1]
    gate.approve(first).assert_ok()
    gate.claim(first, transfer()).assert_ok()
    assert "no longer be decided on a card" in world.slack.refused_click(gate, early, "approve", "U0ANN")
    assert voters(gate.read(second)) == []
    gate.propose(transfer(), call_id="3")
    assert world.slack.wait_for(3)[2].shows("may already have run").buttons == {}


@pytest.mark.parametrize(
    ("graver", "fact"),
    [("risk: external, reversible: false", "Can be undone: no"), ("risk: destructive, reversible: true", "Risk: dest")],
)
def test_a_card_that_shows_a_milder_verdict_than_todays_is_replaced(world, graver, fact):
    def policy(entry):
        return POLICY.replace("tools:\n", f"tools:\n  restart: {{{entry}}}\n")

    gate = world.gate(policy("risk: external, reversible: true"), slack=SHARED)
    request, card = card_for(world, gate, call("restart"))
    gate.use_policy(policy(graver))
    # A request is judged again only when somebody next reads it or acts on it.
    assert "has changed" in world.slack.refused_click(gate, card, "approve", "U0ANN")
    assert card.shows("Out of date").buttons == {}
    fresh = world.slack.wait_for(2)[1].shows(fact)
    assert ("confirm" in fresh.buttons["approve"], voters(gate.read(request))) == (True, [])
    world.slack.click(gate, fresh, "approve", "U0ANN")
    reaches(gate, request, "approved")
