"""Where the gate is."""

from __future__ import annotations

import ipaddress

import httpx

DEFAULT_URL = "http://127.0.0.1:7797"


def checked_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or url.query:
        raise ValueError(f"the gate's URL is malformed; set SAYSO_URL to one like {DEFAULT_URL}, with no password")
    return url


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
