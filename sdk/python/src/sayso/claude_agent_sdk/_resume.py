"""Wakes a session whose call was deferred. Claude Code then puts that call to the hooks again."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions, Message, query

from sayso._adapter import settled
from sayso._client import adrive
from sayso._driver import ResumeDriver
from sayso._parking import Parking
from sayso._protocol import deadline_after, wait_for_any
from sayso.claude_agent_sdk._guard import hooks_of
from sayso.claude_agent_sdk._hooks import Hooks


async def resume(
    options: ClaudeAgentOptions,
    session_id: str,
    *,
    timeout: float | None = None,  # noqa: ASYNC109 - it bounds the waiting alone, and never cancels a tool.
) -> AsyncIterator[Message]:
    """Waits for people and runs the session on, until it no longer waits for the gate. Yields its messages.

    Call it with guarded options, in the `sayso.scope` in which the session paused. Raises `StillPending` after
    `timeout` seconds, or `Unavailable`; the session then stays paused, so call again.
    """
    gate, deadline = _gate(options), deadline_after(timeout)
    while True:
        if waiting := gate.waiting(session_id):  # Another process's pause is found by waking it.
            await adrive(gate.options.gate(), wait_for_any(waiting, deadline))
        async for message in _wake(options, session_id):
            yield message
        if not gate.waiting(session_id):
            return


async def park(options: ClaudeAgentOptions, session_id: str) -> bool:
    """Once a query has ended: if it paused for the gate, leaves it there for `resume_driver`, and returns True."""
    return bool(await _park(options, session_id))


def resume_driver(
    options: ClaudeAgentOptions,
    on_message: Callable[[Message], object],
    *,
    cursor: str | os.PathLike[str] | None = None,
) -> ResumeDriver:
    """Resumes the sessions of `park` as people decide, each in the scope that it began in.

    Any process that has their transcripts may run it. `on_message`, sync or async, gets what they yield.
    """

    async def go_on(session_id: str) -> list[str]:
        async for message in _wake(options, session_id):
            await settled(on_message(message))
        return await _park(options, session_id)

    return _parking(options).driver(go_on, cursor)


async def _park(options: ClaudeAgentOptions, session_id: str) -> list[str]:
    waiting = _gate(options).waiting(session_id)
    await _parking(options).park(session_id, waiting)
    return waiting


def _wake(options: ClaudeAgentOptions, session_id: str) -> AsyncIterator[Message]:
    async def no_prompt() -> AsyncIterator[dict[str, Any]]:
        nothing: list[dict[str, Any]] = []
        for prompt in nothing:
            yield prompt

    _gate(options).paused.pop(session_id, None)
    latest = replace(options, session_id=None, continue_conversation=False, resume_session_at=None, fork_session=False)
    return query(prompt=no_prompt(), options=replace(latest, resume=session_id))


def _parking(options: ClaudeAgentOptions) -> Parking:
    return Parking(f"claude-agent-sdk/{options.cwd or ''}", _gate(options).options.client)


def _gate(options: ClaudeAgentOptions) -> Hooks:
    if (gate := hooks_of(options)) is None:
        raise TypeError("these options would run the paused call ungated; give those that `guard` returned")
    return gate
