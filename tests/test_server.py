"""The server's manners: limits, slow clients, shutdown, TLS and logs."""

import http.client
import json
import signal
import socket
import ssl
import subprocess
import time
from contextlib import ExitStack, closing, suppress

import pytest

from harness import PATIENCE_SECONDS, Reply, at_once, call, eventually, nonce, transfer
from stores import only_on_sqlite

MAX_BODY_BYTES = 8 << 20


def dial(gate):
    return socket.create_connection(("127.0.0.1", gate.port), PATIENCE_SECONDS)


def head(gate, *more):
    lines = ["POST /v1/requests HTTP/1.1", "Host: localhost", f"Authorization: Bearer {gate.tokens['bot']}", *more]
    return "\r\n".join([*lines, "", ""]).encode()


def reply_on(link):
    response = http.client.HTTPResponse(link)
    response.begin()
    return Reply.checked("POST", "/v1/requests", response)


def read_to_end(link):
    received = b""
    with suppress(ConnectionResetError):
        while chunk := link.recv(65_536):
            received += chunk
    return received


def body_of_size(size):
    empty = json.dumps(call("lookup", {"padding": ""}))
    return json.dumps(call("lookup", {"padding": "x" * (size - len(empty))})).encode()


def test_a_body_may_be_8_mib_and_no_more(gate):
    gate.send("POST", "/v1/check", "bot", body_of_size(MAX_BODY_BYTES)).assert_ok()
    gate.send("POST", "/v1/requests", "bot", body_of_size(MAX_BODY_BYTES + 1)).assert_refused(413, "too_large")
    assert gate.requests() == []


def test_a_body_announced_as_too_large_is_refused_unread(gate):
    with dial(gate) as link:
        link.sendall(head(gate, f"Content-Length: {1 << 40}"))
        reply_on(link).assert_refused(413, "too_large")


def test_the_token_is_checked_before_the_size(gate):
    gate.send("POST", "/v1/requests", None, body_of_size(MAX_BODY_BYTES + 1)).assert_refused(401, "unauthenticated")


@pytest.mark.parametrize(("size", "status"), [(1000, 200), (MAX_BODY_BYTES + 1, 413)])
def test_a_chunked_body_has_the_same_limit(gate, size, status):
    with dial(gate) as link:
        link.sendall(head(gate, "Transfer-Encoding: chunked") + b"%x\r\n%s\r\n0\r\n\r\n" % (size, body_of_size(size)))
        assert reply_on(link).status == status


def test_a_client_that_asks_before_sending_is_told_to_continue(gate):
    with dial(gate) as link:
        link.sendall(head(gate, "Expect: 100-continue", "Content-Length: 1000"))
        assert link.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL) == b"HTTP/1.1 100"
        link.sendall(body_of_size(1000))
        reply_on(link).assert_state("approved")


@pytest.mark.parametrize(
    "lines",
    [
        ["Content-Length: many"],
        ["Content-Length: 2", "Content-Length: 3"],
        ["Content-Length: 2", "Transfer-Encoding: chunked"],
        ["No colon here"],
        ["Padding: " + "x" * 200_000],
    ],
    ids=lambda lines: lines[-1][:20],
)
def test_a_malformed_head_is_refused(shared_gate, lines):
    with dial(shared_gate) as link:
        link.sendall(head(shared_gate, *lines))
        assert reply_on(link).status in (400, 413)
    shared_gate.get("/readyz", None).assert_ok()


def test_a_refused_body_is_not_read_as_the_next_request(gate):
    inner = head(gate, "Content-Length: 1000") + body_of_size(1000)
    with dial(gate) as link:
        link.sendall(
            b"POST /v1/requests HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n\r\n" % len(inner) + inner
        )
        link.shutdown(socket.SHUT_WR)
        assert read_to_end(link).count(b"HTTP/1.1 ") == 1
    assert gate.requests() == []


def test_one_connection_serves_many_requests_each_on_its_own_token(gate):
    with closing(gate.connect()) as link:
        link.connect()
        first_socket = link.sock
        for who, name in (("root", "root"), ("bot", "bot"), (None, None), ("ann", "ann")):
            link.request("GET", "/v1/me", headers=gate.headers(who))
            assert Reply.checked("GET", "/v1/me", link.getresponse()).body.get("name") == name
        assert link.sock is first_socket


def test_slow_clients_are_dropped_and_hold_nobody_up(start_gate):
    gate = start_gate(flags=["--client-timeout", "2s", "--threads", "1"])
    whole = head(gate, "Content-Length: 1000") + body_of_size(1000)
    with ExitStack() as stack:
        links = [stack.enter_context(dial(gate)) for _ in range(3)]
        for link, sent in zip(links, (0, 30, len(whole) - 1), strict=True):
            link.sendall(whole[:sent])
        gate.check(transfer()).assert_ok()
        for link in links:
            assert not read_to_end(link).startswith(b"HTTP/1.1 200")
    assert gate.requests() == []


def test_dripping_bytes_does_not_reset_the_time_out(start_gate):
    gate = start_gate(flags=["--client-timeout", "2s"])

    def drip(link):
        for _ in range(PATIENCE_SECONDS * 10):
            link.sendall(b" ")
            time.sleep(0.1)

    with dial(gate) as link:
        link.sendall(head(gate, "Content-Length: 100000"))
        with pytest.raises(ConnectionError):
            drip(link)


def test_a_long_poll_is_no_slow_client(start_gate):
    gate = start_gate(flags=["--client-timeout", "2s"])
    gate.read(gate.propose(transfer()), wait=2.5).assert_state("pending")


def start_waiting(gate, request, stack):
    """Opens a long poll. The exchange before it proves that the server has taken the connection."""
    link = stack.enter_context(closing(gate.connect()))
    link.request("GET", "/readyz")
    Reply.checked("GET", "/readyz", link.getresponse()).assert_ok()
    link.request("GET", f"/v1/requests/{request['id']}?wait=3600", headers=gate.headers("bot"))
    return link


def test_connections_are_limited_and_a_client_that_hangs_up_frees_its_place(start_gate):
    gate = start_gate()
    request = gate.propose(transfer())
    gate.flags = ["--max-connections", "4"]
    gate.restart()
    with ExitStack() as stack:
        for _ in range(4):
            start_waiting(gate, request, stack)
        assert int(gate.attempt(call("lookup")).assert_refused(429, "too_many_requests").headers["Retry-After"]) > 0
    eventually(lambda: gate.get("/readyz", None).status == 200, "a free connection")


def test_pending_requests_are_limited_for_each_agent(start_gate):
    gate = start_gate(flags=["--max-pending", "3"])
    replies = at_once([lambda n=n: gate.propose(transfer(100 + n)) for n in range(8)])
    assert sorted(reply.status for reply in replies) == [200] * 3 + [429] * 5
    gate.restart()
    assert int(gate.propose(transfer()).assert_refused(429, "too_many_requests").headers["Retry-After"]) > 0

    first = gate.pending()[0]
    assert gate.propose(transfer(first["action"]["args"]["amount"]))["id"] == first["id"]
    gate.attempt(call("lookup")).assert_runs()
    gate.propose(transfer(), "other").assert_state("pending")
    gate.approve(first)
    gate.propose(transfer()).assert_state("pending")


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT])
def test_a_shutdown_answers_those_who_wait(gate, signal_number):
    request = gate.propose(transfer())
    with ExitStack() as stack:
        stack.enter_context(dial(gate))
        link = start_waiting(gate, request, stack)
        gate.read(request, wait=0.5)
        assert gate.stop(signal_number) == 0
        Reply.checked("GET", f"/v1/requests/{request['id']}", link.getresponse()).assert_state("pending")
    gate.start()
    gate.approve(request).assert_state("approved")


def test_a_shutdown_lets_a_request_under_way_finish(gate):
    with dial(gate) as link:
        link.sendall(head(gate, "Expect: 100-continue", "Content-Length: 1000"))
        link.recv(1, socket.MSG_PEEK)

        def finish():
            time.sleep(0.2)
            link.sendall(body_of_size(1000))
            return reply_on(link)

        status, reply = at_once([gate.stop, finish])
    assert status == 0
    gate.start()
    gate.read(reply).assert_state("approved")


def test_a_taken_address_is_an_error_that_names_it(gate):
    done = gate.run("serve", "--data", gate.data, "--listen", f"127.0.0.1:{gate.port}")
    assert done.returncode > 0
    assert f"127.0.0.1:{gate.port}" in done.stderr


@only_on_sqlite
def test_a_data_folder_that_cannot_be_made_leaves_the_gate_unavailable(gate, tmp_path):
    (tmp_path / "a-file").touch()
    done = gate.run("serve", "--data", tmp_path / "a-file/data")
    assert done.returncode == 4
    assert "a-file" in done.stderr


def test_links_use_the_public_url_and_never_the_host_header(start_gate):
    gate = start_gate(flags=["--public-url", "https://sayso.example/"])
    request = gate.send("POST", "/v1/requests", "bot", transfer(), {"Host": "elsewhere.example"})
    assert request["url"].startswith("https://sayso.example/")
    assert "//" not in request["url"].removeprefix("https://")


@pytest.fixture
def certificate(tmp_path):
    command = "openssl req -x509 -newkey ed25519 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-out", "cert", "-keyout", "key"], cwd=tmp_path, capture_output=True, check=True)
    return tmp_path / "cert", tmp_path / "key"


def test_tls_serves_everything_and_nothing_in_the_clear(start_gate, certificate):
    cert, key = certificate
    gate = start_gate(flags=["--tls-cert", cert, "--tls-key", key], trust=cert)
    assert gate.url.startswith("https://")
    with dial(gate) as link:
        link.sendall(head(gate, "Content-Length: 1000") + body_of_size(1000))
        assert b"HTTP/1.1 200" not in read_to_end(link)
    with dial(gate) as link, pytest.raises(ssl.SSLCertVerificationError):
        ssl.create_default_context().wrap_socket(link, server_hostname="127.0.0.1")
    assert gate.requests() == []
    gate.claimed(transfer())
    assert gate.stop() == 0


def test_a_faulty_tls_setting_never_falls_back_on_plain_http(gate, certificate):
    cert, key = certificate
    for flags in (["--tls-cert", cert], ["--tls-key", key], ["--tls-cert", key, "--tls-key", cert]):
        assert gate.run("serve", "--data", gate.data, "--listen", "127.0.0.1:0", *flags).returncode > 0


def test_logs_are_json_lines_without_arguments_or_tokens(start_gate):
    gate = start_gate(flags=["--log-level", "debug"])
    secret = "s3cret" + nonce()
    action = transfer(to=secret, context={"key": secret})
    request, attempt = gate.claimed(action, note=secret)
    gate.report(request, attempt, result=secret)
    gate.claim(gate.approved(action), transfer(to=secret + "x"))
    gate.edit(gate.propose(transfer()), {"to": [secret], "amount": secret}, comment=secret)
    gate.propose(transfer(secret))
    gate.send("POST", "/v1/requests", "bot", f'{{"args":{{"{secret}":1,"{secret}":2}}}}'.encode())
    gate.get("/v1/me", secret)
    gate.get("/v1/me", access_token=secret)
    gate.get("/v1/%0A%22%ff")
    gate.stop()

    assert len(gate.logs()) > 10
    logged = gate.log_file.read_text()
    assert [text for text in (secret, attempt, request["receipt"], *gate.tokens.values()) if text in logged] == []
