"""OpenID Connect, against a small provider that can be told to misbehave."""

import base64
import hashlib
import hmac
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.utils import decode_dss_signature

from harness import PATIENCE_SECONDS, Gate, eventually, nonce, transfer
from test_passkeys import Passkey, add_passkey, b64, new_key, public_numbers, sign, sign_in_with, spki
from test_sign_in import Browser

SECRET = "s3cret: +/&=%"
SETTINGS = """\
issuer: {issuer}
client_id: sayso
client_secret: {{file: oidc.secret}}
label: Example SSO
groups:
  finance: [approver, cfo]
  managers: manager
"""


class Provider(ThreadingHTTPServer):
    """Enforces the client's secret, PKCE, the redirect URI and single use of a code. None removes a member."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ProviderHandler)
        self.issuer = f"http://127.0.0.1:{self.server_port}"
        self.behave()

    def behave(self):
        self.user = {"sub": nonce(), "email": f"{nonce()}@example.com", "email_verified": True, "groups": ["finance"]}
        self.claims, self.header, self.info, self.jwk, self.metadata, self.codes = {}, {}, {}, {}, {}, {}
        self.forge = self.broken = None
        self.secret, self.stalled, self.resume = SECRET, [], threading.Event()
        self.rotate("ES256")

    def rotate(self, algorithm, key=None):
        self.algorithm, self.key, self.kid = algorithm, key or new_key(algorithm), nonce()

    def authorize(self, url):
        """Signs the user in, and returns the callback's query."""
        asked = dict(parse_qsl(urlsplit(url).query))
        assert url.startswith(f"{self.issuer}/authorize?tenant=1&")
        assert (asked["response_type"], asked["code_challenge_method"]) == ("code", "S256")
        assert (asked["client_id"], asked["scope"]) == ("sayso", "openid email profile")
        self.codes[code := nonce()] = asked
        return {"code": code, "state": asked["state"], "iss": self.issuer}

    def id_token(self, asked):
        now = int(time.time())
        usual = {"iss": self.issuer, "aud": "sayso", "iat": now, "exp": now + 300, "nonce": asked["nonce"]}
        parts = {"alg": self.algorithm, "kid": self.kid} | self.header, usual | self.user | self.claims
        message = ".".join(b64(json.dumps(present(part)).encode()) for part in parts).encode()
        signature = self.forge(self, message) if self.forge else jws_signature(self.key, self.algorithm, message)
        return f"{message.decode()}.{b64(signature)}"

    def answer(self, path, headers, form):
        if path == self.broken:
            return 500, {"error": "server_error", "error_description": SECRET}
        if path == "/.well-known/openid-configuration":
            names = {"authorization_endpoint": "authorize?tenant=1", "token_endpoint": "token"}
            names |= {"jwks_uri": "keys", "userinfo_endpoint": "userinfo"}
            return 200, {"issuer": self.issuer} | {k: f"{self.issuer}/{v}" for k, v in names.items()} | self.metadata
        if path == "/keys":
            kind = {"ES256": {"kty": "EC", "crv": "P-256"}, "EdDSA": {"kty": "OKP", "crv": "Ed25519"}}
            jwk = kind.get(self.algorithm, {"kty": "RSA"}) | {k: b64(v) for k, v in public_numbers(self.key).items()}
            return 200, {"keys": [{"kty": "oct", "k": b64(SECRET.encode())}, jwk | {"kid": self.kid} | self.jwk]}
        if path == "/userinfo" and headers["Authorization"] == "Bearer access":
            return 200, self.user | self.info
        client = [form.get("client_id"), form.get("client_secret")]
        if form["code"] == "stall":
            self.stalled.append(form)
            self.resume.wait(PATIENCE_SECONDS)
        if self.secret and "token_endpoint_auth_methods_supported" not in self.metadata:
            client = list(map(unquote, base64.b64decode(headers["Authorization"].split()[1]).decode().split(":")))
        asked = self.codes.pop(form["code"], {})
        proof = b64(hashlib.sha256(form["code_verifier"].encode()).digest()), form["redirect_uri"]
        if client != ["sayso", self.secret] or proof != (asked.get("code_challenge"), asked.get("redirect_uri")):
            return 400, {"error": "invalid_grant"}
        return 200, {"id_token": self.id_token(asked), "access_token": "access", "token_type": "Bearer"}


class ProviderHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()))
        status, document = self.server.answer(self.path, self.headers, form)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(present(document)).encode())

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        pass


def present(members):
    return {key: value for key, value in members.items() if value is not None}


def jws_signature(key, algorithm, message):
    signature = sign(key, message)
    return b"".join(n.to_bytes(32) for n in decode_dss_signature(signature)) if algorithm == "ES256" else signature


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        folder = tmp_path_factory.mktemp("oidc")
        (folder / "oidc.secret").write_text(SECRET + "\r\n")
        (folder / "oidc.yaml").write_text("\ufeff" + SETTINGS.format(issuer=provider.issuer), newline="\r\n")
        with Gate(flags=["--oidc", folder / "oidc.yaml"]) as gate:
            yield provider, gate
        provider.shutdown()


@pytest.fixture
def provider(running):
    running[0].behave()
    return running[0]


@pytest.fixture
def gate(running):
    """Restarted, so that it has neither the provider's metadata nor earlier tests' failures in mind."""
    running[1].restart()
    yield running[1]
    assert SECRET not in running[1].log_file.read_text()


def set_out(browser, provider, then="/history"):
    return provider.authorize(browser.get("/v1/session/oidc?next=" + quote(then, safe="")).headers["Location"])


def come_back(browser, query):
    """The path on which the browser ends."""
    reply = browser.get("/v1/session/oidc/callback?" + urlencode(present(query)), {"Sec-Fetch-Site": "cross-site"})
    assert (reply.status, reply.headers["Location"].startswith(browser.origin + "/")) == (303, True), reply
    return reply.headers["Location"].removeprefix(browser.origin)


def signed_in(gate, provider):
    browser = Browser(gate)
    assert come_back(browser, set_out(browser, provider)) == "/history", gate.logs()[-3:]
    assert browser.name is not None
    return browser


def assert_turned_away(gate, provider, word, why=""):
    browser = Browser(gate)
    assert (come_back(browser, set_out(browser, provider)), browser.name) == (f"/sign-in?error={word}", None)
    assert why in [line for line in gate.logs() if line["event"] == "sign_in_failed"][-1]["detail"]


def test_groups_become_roles_whichever_key_signs(gate, provider):
    assert Browser(gate).get("/v1/session")["oidc"] == {"label": "Example SSO"}
    provider.user["groups"] = ["managers", "unmapped", "finance", "admin"]
    for algorithm in ("RS256", "ES256", "EdDSA"):
        provider.rotate(algorithm)
        person = signed_in(gate, provider).get("/v1/session")["person"]
        assert person == {"name": provider.user["email"], "roles": ["approver", "cfo", "manager"]}
    events = gate.events(type="signed_in", actor=person["name"])
    assert [(e["method"], e["issuer"], e["subject"]) for e in events] == [
        ("oidc", provider.issuer, provider.user["sub"])
    ] * 3


@pytest.mark.parametrize(
    "habit",
    [
        {"claims": {"groups": None, "email": None}},
        {"claims": {"email_verified": None}},
        {"claims": {"groups": "finance"}, "broken": "/userinfo"},
        {"claims": {"aud": ["sayso", "api"], "azp": "sayso"}},
        {"header": {"kid": None}},
        {"metadata": {"token_endpoint_auth_methods_supported": ["client_secret_post"]}},
    ],
    ids=str,
)
def test_the_ways_in_which_providers_differ(gate, provider, habit):
    vars(provider).update(habit)
    assert signed_in(gate, provider).get("/v1/me")["roles"] == ["approver", "cfo"]


UNSIGNED = "not signed by one of its keys"
FAULTS = {
    "issuer": ({"claims": {"iss": "https://other.example"}}, "another issuer"),
    "audience": ({"claims": {"aud": "other"}}, "another audience"),
    "no audience": ({"claims": {"aud": None}}, "another audience"),
    "shared audience": ({"claims": {"aud": ["sayso", "other"]}}, "another audience"),
    "party": ({"claims": {"azp": "other"}}, "another audience"),
    "nonce": ({"claims": {"nonce": "other"}}, "nonce"),
    "no nonce": ({"claims": {"nonce": None}}, "nonce"),
    "expired": ({"claims": {"exp": int(time.time()) - 200}}, "at this time"),
    "no expiry": ({"claims": {"exp": None}}, "at this time"),
    "issued later": ({"claims": {"iat": 2**40}}, "at this time"),
    "valid later": ({"claims": {"nbf": 2**40}}, "at this time"),
    "no subject": ({"claims": {"sub": None}}, "subject"),
    "alg none": ({"header": {"alg": "none"}, "forge": lambda *_: b""}, UNSIGNED),
    "alg of another kind": ({"header": {"alg": "RS256"}}, UNSIGNED),
    "HMAC by the public key": (
        {"header": {"alg": "HS256"}, "forge": lambda p, text: hmac.digest(spki(p.key), text, "sha256")},
        UNSIGNED,
    ),
    "HMAC by the secret": (
        {
            "header": {"alg": "HS256", "kid": None},
            "forge": lambda _, text: hmac.digest(SECRET.encode(), text, "sha256"),
        },
        UNSIGNED,
    ),
    "another key": ({"forge": lambda _, text: jws_signature(new_key("ES256"), "ES256", text)}, UNSIGNED),
    "zero signature": ({"forge": lambda *_: bytes(64)}, UNSIGNED),
    "withdrawn key": ({"jwk": {"kid": "newer"}}, UNSIGNED),
    "encryption key": ({"jwk": {"use": "enc"}}, UNSIGNED),
    "weak key": ({"algorithm": "RS256", "key": rsa.generate_private_key(65537, 1024)}, UNSIGNED),
    "extension": ({"header": {"crit": ["b64"]}}, "extension"),
    "userinfo of another": ({"claims": {"groups": None}, "info": {"sub": "other"}}, "somebody else"),
    "userinfo down": ({"claims": {"groups": None}, "broken": "/userinfo"}, "500"),
    "tokens down": ({"broken": "/token"}, "server_error"),
    "keys down": ({"broken": "/keys"}, "500"),
    "unencrypted endpoint": ({"metadata": {"token_endpoint": "ftp://127.0.0.1/token"}}, "not https"),
    "unverified email": ({"claims": {"email_verified": False}, "info": {"email_verified": "no"}}, "unverified"),
    "hidden characters": ({"claims": {"email": "ann\u200b"}}, "cannot be a name"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_provider_that_misbehaves_signs_nobody_in(gate, provider, fault):
    before = len(gate.events())
    vars(provider).update(FAULTS[fault][0])
    assert_turned_away(gate, provider, "provider", FAULTS[fault][1])
    assert len(gate.events()) == before


@pytest.mark.parametrize(
    "fault", [{"metadata": {"issuer": "https://other.example"}}, {"broken": "/.well-known/openid-configuration"}]
)
def test_failed_discovery_is_tried_again(gate, provider, fault):
    vars(provider).update(fault)
    assert Browser(gate).get("/v1/session/oidc").headers["Location"].endswith("/sign-in?error=provider")
    provider.behave()
    signed_in(gate, provider)


def test_a_callback_counts_only_in_the_browser_that_set_out(gate, provider):
    browser, victim = Browser(gate), Browser(gate)
    query = set_out(browser, provider)
    assert come_back(victim, query) == "/sign-in?error=expired"
    own = set_out(victim, provider)
    assert come_back(victim, query) == "/sign-in?error=expired"
    # A code that was taken from another's callback fails PKCE.
    assert come_back(victim, own | {"code": query["code"]}) == "/sign-in?error=provider"
    assert come_back(victim, own | {"state": None}) == "/sign-in?error=expired"
    assert come_back(victim, own | {"iss": "https://other.example"}) == "/sign-in?error=provider"
    assert come_back(victim, own | {"code": None, "error": "access_denied"}) == "/sign-in?error=denied"
    assert victim.name is None
    assert come_back(victim, own) == "/history"
    assert come_back(victim, own) == "/sign-in?error=expired"


def test_strangers_who_tie_up_the_provider_do_not_keep_out_a_known_browser(gate, provider):
    known, stranger = signed_in(gate, provider), Browser(gate)
    known.open("DELETE", "/v1/session").assert_ok()
    stranger.cookies[f"sayso_known_{gate.port}"] = b64(
        b'{"purpose":"known_browser","expires_at":"2200-01-01T00:00:00Z"}'
    )
    junk = set_out(stranger, provider) | {"code": "stall"}
    with ThreadPoolExecutor(12) as pool:
        flood = [pool.submit(come_back, stranger, junk) for _ in range(12)]
        eventually(lambda: len(provider.stalled) >= 4, "the flood to reach the provider")
        ended, stalled = come_back(known, set_out(known, provider)), len(provider.stalled)
        provider.resume.set()
    assert (ended, stalled, {call.result() for call in flood}) == ("/history", 4, {"/sign-in?error=provider"})


@pytest.mark.parametrize(("line", "secret"), [("client_secret: {env: OIDC_SECRET}", "another"), ("", None)])
def test_a_secret_from_the_environment_or_none(start_gate, provider, tmp_path, monkeypatch, line, secret):
    monkeypatch.setenv("OIDC_SECRET", "another")
    provider.secret, provider.user["hd"], provider.user["login"] = secret, "managers", "zoë"
    settings = SETTINGS.format(issuer=provider.issuer).replace("client_secret: {file: oidc.secret}", line)
    (tmp_path / "oidc.yaml").write_text(settings + "name_claim: login\ngroups_claim: hd\n")
    gate = start_gate(flags=["--oidc", tmp_path / "oidc.yaml"])
    assert signed_in(gate, provider).get("/v1/session")["person"] == {"name": "zoë", "roles": ["manager"]}
    assert gate.stop() == 0


def test_next_stays_on_this_site(gate, provider):
    browser = Browser(gate)
    for hostile in (
        "//evil.example",
        "https://evil.example",
        "/\\evil.example",
        "@evil.example",
        "/\t/x",
        "/\r\nA: b",
        "",
    ):
        assert come_back(browser, set_out(browser, provider, hostile)) == "/"
    assert come_back(browser, set_out(browser, provider, "/history?q=a%20b&x=1")) == "/history?q=a%20b&x=1"


def test_a_user_is_their_subject_and_never_takes_over_a_name(gate, provider):
    name = signed_in(gate, provider).name
    provider.user["email"] = "root"
    assert signed_in(gate, provider).name == name
    for taken in (name, "root"):
        provider.user |= {"sub": nonce(), "email": taken}
        assert_turned_away(gate, provider, "name_taken")


def test_a_user_with_no_role_is_not_added(gate, provider):
    provider.user["groups"] = ["other"]
    assert_turned_away(gate, provider, "no_role")
    assert provider.user["email"] not in [person["name"] for person in gate.get("/v1/people")["people"]]


@pytest.mark.parametrize("groups", [["managers"], []])
def test_a_lost_role_stops_counting(gate, provider, groups):
    name = signed_in(gate, provider).name
    token = gate.cli("person", "rotate", name).strip()
    earlier = signed_in(gate, provider)
    large, small = transfer(20_000, session=nonce()), transfer(session=nonce())
    waiting, approved = earlier.approve(gate.propose(large)), earlier.approve(gate.propose(small))
    approved.assert_state("approved")

    provider.user["groups"] = groups
    if groups:
        assert signed_in(gate, provider).get("/v1/me")["roles"] == ["manager"]
    else:
        assert_turned_away(gate, provider, "no_role")
    change = gate.events(type="roles_changed")[-1]
    assert (change["name"], change["previous_roles"], change["roles"]) == (
        name,
        ["approver", "cfo"],
        ["manager"] * len(groups),
    )
    assert (earlier.name, gate.get("/v1/me", token).status) == (None, 401)
    gate.approve(waiting, "meg").assert_state("pending")
    assert not gate.claim(approved, small).may_run


def test_a_removed_user_stays_out_and_is_readmitted_without_their_votes(gate, provider):
    browser, name = signed_in(gate, provider), provider.user["email"]
    request = browser.approve(gate.propose(transfer(20_000, session=nonce())))
    assert gate.run("person", "readmit", name, person="root").returncode == 1
    gate.cli("person", "remove", name)
    assert_turned_away(gate, provider, "denied", "readmit")
    assert gate.run("person", "readmit", name, person="ann").returncode == 3
    gate.cli("person", "readmit", name)
    browser = signed_in(gate, provider)
    gate.approve(request, "meg").assert_state("pending")
    browser.approve(request).assert_state("approved")


def test_a_passkey_does_not_get_round_the_provider(gate, provider):
    passkey = Passkey()
    add_passkey(signed_in(gate, provider), passkey).assert_ok()
    assert "provider" in sign_in_with(Browser(gate), passkey).assert_refused(401, "unauthenticated")["detail"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("{file: oidc.secret}", "hunter2", "oidc.yaml:3:16: a secret is never written in this file"),
        ("{file: oidc.secret}", "{env: SAYSO_UNSET}", "oidc.yaml:3:22: this variable is unset or empty"),
        ("oidc.secret", "missing.secret", "oidc.yaml:3:23: this file cannot be read"),
        ("https:", "http:", "not encrypted"),
        ("label:", "lable:", 'did you mean "label"'),
        ("manager\n", "requester\n", "not a role"),
    ],
)
def test_a_bad_file_stops_the_server(shared_gate, old, new, message):
    (shared_gate.dir / "oidc.secret").write_text(SECRET)
    (shared_gate.dir / "oidc.yaml").write_text(SETTINGS.format(issuer="https://login.example").replace(old, new))
    done = shared_gate.run("serve", "--data", shared_gate.data, "--listen", "127.0.0.1:0", "--oidc", "oidc.yaml")
    assert (done.returncode, message in done.stderr, "hunter2" in done.stderr) == (1, True, False), done


def test_without_a_provider_there_is_no_such_sign_in(shared_gate):
    assert Browser(shared_gate).get("/v1/session")["oidc"] is None
    Browser(shared_gate).get("/v1/session/oidc").assert_refused(404, "not_found")
