"""One call of any kind of tool: whether the run should pause for it, and its one run."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from agents import ApplyPatchResult, RunContextWrapper, ShellCommandOutput, ShellResult
from agents.items import ItemHelpers

from sayso._adapter import NOT_KEPT, Options, Spent, edit_note, edited_args, enter, refusal_text, settled
from sayso._arguments import Arguments, Signature, Validator
from sayso._canonical import digest
from sayso._client import adrive
from sayso._encoding import Json
from sayso._errors import Refused, Unavailable
from sayso._proposal import Proposal
from sayso._protocol import CallId, log, peek
from sayso._run import Run
from sayso._running import acall
from sayso._scope import Scope
from sayso._waiting import Pending


class NotRun(Exception):
    """The body did not run. The text is for the model."""


@dataclass(frozen=True)
class Call:
    """`body(*args, **kwargs)` is what would run, and its annotations say which edits fit."""

    tool: str
    options: Options
    run_context: RunContextWrapper[Any]
    call_id: str | None
    body: Callable[..., Any]
    kwargs: Mapping[str, Any]
    args: tuple[Any, ...] = ()
    hidden: frozenset[str] = frozenset()
    bound: Mapping[str, Json] = field(default_factory=dict)
    validate: Validator | None = None

    def proposal(self) -> Proposal:
        def scope_of(named: Mapping[str, Any]) -> Scope:
            given = self.options.scope.resolve({**named, "run_context": self.run_context})
            return Scope(context=self.bound).within(given)

        signature = Signature(self.body)
        values = signature.bind(self.args, self.kwargs)
        arguments = Arguments.of(signature, len(self.args), values, self.hidden | self.options.ignore)
        return Proposal(self.tool, arguments, scope_of, validate=self.validate)

    async def waits_for(self) -> str | None:
        """The id of its request, while that is pending. None is no permission, since `run` asks the gate for itself."""
        proposal = self.proposal()
        request = await adrive(self.options.gate(), peek(proposal, self._named(proposal)))
        return request.id if request.state == "pending" else None

    async def run(self, reported: Callable[[Any], Any] = lambda result: result) -> Any:
        """The body's result, of which the gate keeps what `reported` gives. Raises `NotRun` in its place."""
        client = self.options.gate
        try:
            proposal = self.proposal()
            steps = enter(client(), proposal, self.options.late_wait(), self.options.timeout, self._named(proposal))
            entered = await adrive(client(), steps)
            if isinstance(entered, Spent):
                stored = entered.value()
                return _noted(NOT_KEPT if stored is None else stored, edited_args(proposal, entered.request))
        except Refused as refusal:
            raise NotRun(refusal_text(refusal, self.tool)) from refusal
        if isinstance(entered, Pending):
            raise NotRun(entered)
        result = None

        async def start() -> Any:
            nonlocal result
            result = await settled(entered.arguments.apply(self.body))
            return reported(result)

        edited = edited_args(proposal, entered.claim.request)
        try:
            await acall(Run(client(), entered), start)
        except Exception:
            if edited is None:
                raise
            # The framework's own words for a failure would let the model think that its arguments were tried.
            log.exception("%s failed, as a reviewer edited it", self.tool)
            result = "It failed."
        return _noted(result, edited)

    async def go_on(self) -> Any:
        """For a subagent that paused part-way. This call was admitted when it began, and its own ask for themselves."""
        proposal, edited = self.proposal(), None
        if self.options.wait != "pending":  # That has no call id by which to find the request.
            with suppress(Refused):
                request = await adrive(self.options.gate(), peek(proposal, self._named(proposal)))
                edited = edited_args(proposal, request)
        return _noted(await proposal.arguments.apply(self.body), edited)

    def _named(self, proposal: Proposal) -> CallId | None:
        return CallId(scoped_id(proposal.fixed["session"], self.call_id), exclusive=True) if self.call_id else None


def scoped_id(session: str, call_id: str) -> str:
    """Some providers number their calls from one in every conversation."""
    return digest([session, call_id])


@dataclass(frozen=True)
class Pausing:
    """A `needs_approval` that pauses for the gate, and then for whatever the tool's `own` one did."""

    own: Any
    waits_for: Callable[..., Awaitable[str | None]]

    async def __call__(self, *given: Any) -> bool:
        with suppress(Unavailable):  # The tool will ask for itself.
            if await self.pending(*given):
                return True
        return await self.is_held_by_own(*given)

    async def pending(self, *given: Any) -> str | None:
        """The request that the call waits for. Raises `Unavailable` if the gate does not say."""
        try:
            return await self.waits_for(*given)
        except Unavailable:
            raise
        except Refused:  # The tool will meet the same refusal, and can put it into words.
            return None

    async def is_held_by_own(self, *given: Any) -> bool:
        return bool(await settled(self.own(*given)) if callable(self.own) else self.own)


def or_pausing(own: Any, options: Options, waits_for: Callable[..., Awaitable[str | None]]) -> Any:
    return Pausing(own, waits_for) if options.waiting(can_pause=True) == "pause" else own


def _noted(result: Any, edited: Json) -> Any:
    if edited is None:
        return result
    note = edit_note(edited)
    if isinstance(result, ShellResult):
        return replace(result, output=[ShellCommandOutput(stdout=note), *result.output])
    if isinstance(result, ApplyPatchResult):
        return replace(result, output=f"{note}\n\n{result.output or ''}")
    if isinstance(ItemHelpers._convert_tool_output(result), list):  # Images and files.
        return [{"type": "text", "text": note}, *(result if isinstance(result, (list, tuple)) else [result])]
    return note if result is None else f"{note}\n\n{result}"
