"""Sessions for subagents."""

from __future__ import annotations

from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager

from sayso._adapter import names
from sayso._client import Client, adrive, default_client, drive
from sayso._protocol import Steps, open_child_session
from sayso._scope import scope, session_of


@contextmanager
def child_session(
    name: str, *, capabilities: Collection[str] | None = None, parent: str | None = None, client: Client | None = None
) -> Iterator[str]:
    """Puts the block's guarded calls in a child session, and yields that. Raises `Unavailable` if it cannot be opened.

    A child shares its parent's budgets and provenance, and has only those of its parent's capabilities that match
    `capabilities`, which are globs. `parent` defaults to the session of `scope`.
    """
    session = drive(client or default_client(), _opening(name, capabilities, parent))
    with scope(session=session):
        yield session


@asynccontextmanager
async def achild_session(
    name: str, *, capabilities: Collection[str] | None = None, parent: str | None = None, client: Client | None = None
) -> AsyncIterator[str]:
    """`child_session`, for async code."""
    session = await adrive(client or default_client(), _opening(name, capabilities, parent))
    with scope(session=session):
        yield session


def _opening(name: str, capabilities: Collection[str] | None, parent: str | None) -> Steps[str]:
    return open_child_session(session_of(parent), name, None if capabilities is None else sorted(names(capabilities)))
