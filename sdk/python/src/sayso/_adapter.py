"""What every framework's adapter needs of the core: its options, the way in, and the words for the model."""

from __future__ import annotations

import inspect
import json
import threading
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

from sayso._arguments import Arguments, Signature
from sayso._client import Client, default_client, network_timeout
from sayso._encoding import Json, same_json
from sayso._errors import AlreadyClaimed, Refused, StillPending, Unavailable
from sayso._proposal import Proposal
from sayso._protocol import Admission, CallId, Steps, admit, deadline_after, wait_for_outcome
from sayso._request import Request
from sayso._scope import ContextOption, Scope, ScopeOptions, TextOption
from sayso._waiting import Pending, Wait, checked_wait, in_force, patience

# Set on every function that asks the gate, so that an adapter does not ask twice.
GUARDED = "__sayso_guarded__"

NOT_KEPT = "This call has already run and succeeded, but its result was not kept."


class GuardOptions(TypedDict, total=False):
    """What every adapter's `guard` takes."""

    client: Client | None
    wait: Wait | None
    timeout: float | None
    session: TextOption
    on_behalf_of: TextOption
    context: ContextOption
    ignore: Collection[str]


@dataclass(frozen=True)
class Options:
    client: Client | None
    wait: Wait | None
    timeout: float | None
    scope: ScopeOptions
    ignore: frozenset[str]

    @staticmethod
    def of(
        *,
        client: Client | None = None,
        wait: Wait | None = None,
        timeout: float | None = None,
        session: TextOption = None,
        on_behalf_of: TextOption = None,
        context: ContextOption = None,
        ignore: Collection[str] = (),
    ) -> Options:
        return Options(client, checked_wait(wait), timeout, ScopeOptions(session, on_behalf_of, context), names(ignore))

    def gate(self) -> Client:
        return self.client or default_client()

    def waiting(self, can_pause: bool) -> Wait:
        return in_force(self.wait, can_pause)

    def late_wait(self) -> Wait:
        """Once the framework has started a tool, it is too late to pause."""
        return "pending" if self.wait == "pending" else "block"


def names(given: Collection[str]) -> frozenset[str]:
    """A string is a collection too, of letters."""
    return frozenset([given] if isinstance(given, str) else given)


async def settled(value: Any) -> Any:
    """The result of a callback that may be sync or async."""
    return await value if inspect.isawaitable(value) else value


_ANY_KEYWORDS = Signature(lambda **args: args)


def json_proposal(tool: str, args: Mapping[str, Any], scope_of: Callable[[Mapping[str, Any]], Scope]) -> Proposal:
    """For a call with no function here. What may run is the admission's `arguments.encoded`."""
    return Proposal(tool, Arguments.of(_ANY_KEYWORDS, 0, args, ()), scope_of)


@dataclass(frozen=True)
class Spent:
    """An earlier try at this very call claimed its request."""

    request: Request

    def value(self) -> Json:
        """The result that was reported. Raises `AlreadyClaimed` unless the run succeeded."""
        result = self.request.result
        if self.request.state == "failed":
            cause = result.get("error") if isinstance(result, dict) else None
            raise AlreadyClaimed(f"it ran and failed: {cause or 'no cause was recorded'}", self.request)
        if self.request.state != "succeeded":
            raise AlreadyClaimed("it was started, and may have taken effect; check before repeating it", self.request)
        return result


def enter(
    client: Client,
    proposal: Proposal,
    wait: Wait,
    timeout: float | None,
    call: CallId | None = None,
    abandoned: threading.Event | None = None,
    when_pending: Callable[[], Steps[None]] | None = None,
) -> Steps[Admission | Spent | Pending]:
    """Only an `Admission` lets the body run. Under "pause", `StillPending` is the adapter's cue to pause."""
    if wait == "pending":
        call = None  # The model collects the approval by a later call, which has another id.
    try:
        return (yield from admit(proposal, patience(wait, timeout), call, abandoned, when_pending))
    except StillPending as pending:
        if wait != "pending" or pending.request is None:
            raise
        return Pending.of(
            pending.request,
            f"{proposal.fixed['tool']} has not run: it is waiting for a person's approval (request "
            f"{pending.request.id}). Get on with other work, and later make the same call, with the same arguments, "
            "to run it.",
        )
    except AlreadyClaimed as spent:
        if call is None or spent.request is None:
            raise
        return Spent((yield from wait_for_outcome(spent.request, deadline_after(network_timeout(client)))))


def edited_args(proposal: Proposal, request: Request) -> Json:
    """What a reviewer made of the arguments, or None. It is for the model, so it shows no value that was masked."""
    ran, proposed = request.action["args"], proposal.arguments.encoded
    return None if same_json(ran, proposed) else _still_masked(ran, proposed, proposal.as_given)


def _still_masked(ran: Json, proposed: Json, given: Json) -> Json:
    """`given` is `proposed` as the model wrote it, with placeholders."""
    if same_json(given, proposed):
        return ran
    if same_json(ran, proposed):
        return given
    if not all(isinstance(each, dict) for each in (ran, proposed, given)):
        return "[edited]"
    return {key: _still_masked(value, proposed.get(key), given.get(key)) for key, value in ran.items()}


def edit_note(args: Json) -> str:
    return f"A reviewer edited this call. It ran with these arguments instead: {json.dumps(args, ensure_ascii=False)}"


def refusal_text(refusal: Refused, tool: str) -> str:
    if isinstance(refusal, AlreadyClaimed):
        return str(refusal)
    if isinstance(refusal, Unavailable):  # Only the gate could say that this is not a repeat of a call that ran.
        return f"{tool} did not run, unless an earlier try at this call did. {refusal}"
    return f"{tool} did not run. {refusal}"
