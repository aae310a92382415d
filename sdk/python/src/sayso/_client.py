"""The connection to the gate."""

from __future__ import annotations

import asyncio
import functools
import os
import re
import time
from collections.abc import AsyncGenerator
from http.client import HTTPException
from typing import Any, TypeVar

import httpx

from sayso._errors import Unavailable
from sayso._loopback import Loopback, Response
from sayso._protocol import Lost, Reply, Send, Sleep, Steps
from sayso._url import DEFAULT_URL, checked_url, is_loopback

T = TypeVar("T")
_LoopKey = tuple[asyncio.AbstractEventLoop, bool]

_TOKEN = re.compile(r"[!-~]+")
_MAX_IDLE_CONNECTIONS = 20
_MAX_IDLE_SECONDS = 5  # The gate hangs up on an idle connection, by default after 30.


class Client:
    """An agent's connection to one gate. Threads and event loops may share it.

    `url` and `token` default to SAYSO_URL and SAYSO_TOKEN. `timeout` bounds each network operation, in seconds.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, timeout: float = 10) -> None:
        self._url = checked_url(url or os.environ.get("SAYSO_URL") or DEFAULT_URL)
        self._token = (os.environ.get("SAYSO_TOKEN", "") if token is None else token).strip()
        if not _TOKEN.fullmatch(self._token):
            raise ValueError("the token is missing or malformed; set SAYSO_TOKEN to what `sayso agent add` printed")
        self._headers = {"Authorization": f"Bearer {self._token}", "Content-Type": "application/json"}
        self._timeout = timeout
        # A connection belongs to the process, and the event loop, that opened it. Long-polls have a pool to themselves,
        # since httpx counts busy connections as idle ones, and would keep no other alive while many wait.
        self._pools: dict[tuple[int, bool], httpx.Client | Loopback] = {}
        self._async_pools: dict[_LoopKey, tuple[httpx.AsyncClient, AsyncGenerator[None, None]]] = {}

    def __repr__(self) -> str:
        return f"sayso.Client({str(self._url)!r})"

    def __enter__(self) -> Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closes the sync connections. Async ones close with their event loop."""
        for is_long_poll in (False, True):
            if pool := self._pools.pop((os.getpid(), is_long_poll), None):
                pool.close()

    def _send(self, send: Send) -> Reply | Lost:
        key = os.getpid(), send.held_for > 0
        # No lock, which a fork could leave held for ever. A pool that loses the race has opened nothing.
        pool = self._pools.get(key) or self._pools.setdefault(key, self._new_pool())
        try:
            return self._reply(pool.request(send.method, send.path, **self._arguments(send)))
        except (httpx.HTTPError, HTTPException, OSError) as problem:
            return self._lost(problem)

    def _new_pool(self) -> httpx.Client | Loopback:
        # Both are needed: only httpx has TLS, proxies and async, but it takes over twice the CPU for each call.
        if self._url.scheme == "http" and is_loopback(self._url.host):
            return Loopback(self._url, self._headers, _MAX_IDLE_CONNECTIONS, _MAX_IDLE_SECONDS)
        return httpx.Client(**self._settings)

    async def _asend(self, send: Send) -> Reply | Lost:
        key = asyncio.get_running_loop(), send.held_for > 0
        if key not in self._async_pools:
            self._async_pools[key] = (httpx.AsyncClient(**self._settings), keeper := self._close_with_loop(key))
            await anext(keeper)
        pool, _ = self._async_pools[key]
        try:
            return self._reply(await pool.request(send.method, send.path, **self._arguments(send)))
        except httpx.HTTPError as problem:
            return self._lost(problem)

    async def _close_with_loop(self, key: _LoopKey) -> AsyncGenerator[None, None]:
        """A loop closes its suspended generators as it shuts down, and offers no other hook for that moment."""
        try:
            yield
        finally:
            pool, _ = self._async_pools.pop(key)
            await pool.aclose()

    @functools.cached_property
    def _settings(self) -> dict[str, Any]:
        return {
            "base_url": self._url,
            "headers": self._headers,
            "follow_redirects": False,
            "verify": httpx.create_ssl_context(),
            "trust_env": not is_loopback(self._url.host),  # A proxy has no business with a local gate's token.
            "limits": httpx.Limits(
                max_connections=None,  # Waiters must starve nobody.
                max_keepalive_connections=_MAX_IDLE_CONNECTIONS,
                keepalive_expiry=_MAX_IDLE_SECONDS,
            ),
        }

    def _arguments(self, send: Send) -> dict[str, Any]:
        return {"content": send.body, "timeout": httpx.Timeout(self._timeout, read=self._timeout + send.held_for)}

    def _reply(self, response: httpx.Response | Response) -> Reply:
        body = response.content
        if response.status_code != 200:  # Something in between may echo our headers on its error page.
            body = body.replace(self._token.encode(), b"...")
        return Reply(response.status_code, body, response.headers.get("Retry-After", ""))

    def _lost(self, problem: Exception) -> Lost:
        cause = (str(problem) or type(problem).__name__).replace(self._token, "...")
        return Lost(f"no reply from {self._url} ({cause}); check that `sayso serve` is running there")


def drive(client: Client, steps: Steps[T]) -> T:
    answer: Reply | Lost | None = None
    while True:
        try:
            step = steps.send(answer)
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
        if isinstance(step, Sleep):
            time.sleep(step.seconds)
        else:
            answer = client._send(step)


async def adrive(client: Client, steps: Steps[T]) -> T:
    answer: Reply | Lost | None = None
    while True:
        try:
            step = steps.send(answer)
        except StopIteration as done:
            return done.value  # type: ignore[no-any-return]
        if isinstance(step, Sleep):
            await asyncio.sleep(step.seconds)
        else:
            answer = await client._asend(step)


def network_timeout(client: Client) -> float:
    return client._timeout


def credentials(client: Client) -> dict[str, str]:
    """The variables through which the `sayso` program reaches the same gate as the same agent."""
    return {"SAYSO_URL": str(client._url), "SAYSO_TOKEN": client._token}


def default_client() -> Client:
    """Follows the environment at the time of the call, since guards are often made before it is loaded."""
    try:
        return _shared_client(os.environ.get("SAYSO_URL"), os.environ.get("SAYSO_TOKEN", ""))
    except ValueError as problem:
        raise Unavailable(str(problem)) from None


_shared_client = functools.cache(Client)
