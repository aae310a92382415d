"""The gate's public keys, followed as they change."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable

import httpx
import jwt

from sayso._protocol import log
from sayso._url import checked_url, is_loopback
from sayso.receipts._refusal import ReceiptRefused

_TRUSTED_SECONDS = 300  # So a key that the gate has withdrawn stops working.
_REST_SECONDS = 1  # So made-up key ids cannot make a service flood the gate.


class Keys:
    def __init__(self, url: str, clock: Callable[[], float]) -> None:
        self._url = checked_url(url.strip().rstrip("/") + "/.well-known/jwks.json")
        if self._url.scheme != "https" and not is_loopback(self._url.host):
            raise ValueError("anyone on the network could swap keys that come by plain HTTP; give the gate's HTTPS URL")
        self._clock = clock
        self._fetching = threading.Lock()
        self._keys: dict[str | None, jwt.PyJWK] = {}
        self._fetched_at = self._tried_at = -math.inf

    def named(self, key_id: str) -> jwt.PyJWK:
        if key := self._trusted(key_id):
            return key
        with self._fetching:
            if not self._trusted(key_id) and not self._is_within(_REST_SECONDS, self._tried_at):
                self._fetch()
            if key := self._trusted(key_id):
                return key
            if self._fetched_at != self._tried_at:
                raise ReceiptRefused("unavailable", "the gate's keys cannot be fetched; try again")
        raise ReceiptRefused("receipt_invalid", "the receipt's key is not one of the gate's; ask that gate for one")

    def _trusted(self, key_id: str) -> jwt.PyJWK | None:
        return self._keys.get(key_id) if self._is_within(_TRUSTED_SECONDS, self._fetched_at) else None

    def _is_within(self, seconds: float, since: float) -> bool:
        return 0 <= self._clock() - since < seconds  # A clock that is set back prolongs nothing.

    def _fetch(self) -> None:
        try:
            reply = httpx.get(self._url, trust_env=not is_loopback(self._url.host)).raise_for_status()
            self._keys = {key.key_id: key for key in jwt.PyJWKSet(reply.json()["keys"])}
            self._fetched_at = self._tried_at = self._clock()
        except (httpx.HTTPError, jwt.PyJWTError, ValueError, LookupError, TypeError) as problem:
            self._tried_at = self._clock()
            log.warning("No receipt keys came from %s: %s", self._url, problem)
