"""Kept-alive connections to a gate on this machine, over plain HTTP."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from http.client import HTTPConnection, HTTPMessage
from typing import NamedTuple

from httpx import URL, Timeout


class Response(NamedTuple):
    status_code: int
    content: bytes
    headers: HTTPMessage


class Loopback:
    """Stands in for an `httpx.Client`. Threads may share it. With no reply, raises `OSError` or `HTTPException`."""

    def __init__(self, url: URL, headers: Mapping[str, str], max_idle: int, max_idle_seconds: float) -> None:
        self._address = url.host, url.port or 80
        self._prefix = url.raw_path.decode().rstrip("/")
        self._headers = headers
        self._max_idle = max_idle
        self._max_idle_seconds = max_idle_seconds
        self._idle: deque[tuple[HTTPConnection, float]] = deque()

    def request(self, method: str, path: str, *, content: bytes | None, timeout: Timeout) -> Response:
        connection = self._take()
        try:
            if connection.sock is None:
                connection.timeout = timeout.connect
                connection.connect()
            connection.sock.settimeout(timeout.read)
            connection.request(method, self._prefix + path, content, self._headers)
            response = connection.getresponse()
            reply = Response(response.status, response.read(), response.headers)
        except BaseException:
            connection.close()
            self.close()  # If the gate has restarted, each of the others would cost a retry.
            raise
        self._idle.append((connection, time.monotonic()))
        self._keep_only(self._max_idle)
        return reply

    def close(self) -> None:
        self._keep_only(0)

    def _keep_only(self, newest: int) -> None:
        with suppress(IndexError):  # Another thread took the last.
            while len(self._idle) > newest:
                self._idle.popleft()[0].close()

    def _take(self) -> HTTPConnection:
        try:
            connection, since = self._idle.pop()
        except IndexError:
            return HTTPConnection(*self._address)
        if time.monotonic() - since > self._max_idle_seconds:
            connection.close()  # `request` opens it again.
        return connection
