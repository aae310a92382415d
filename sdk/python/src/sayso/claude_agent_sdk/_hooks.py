"""The gate as Claude Code's hooks: one claims a call, and another reports how it ended."""

from __future__ import annotations

import asyncio
import copy
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from claude_agent_sdk import CanUseTool, HookMatcher, PermissionResultAllow, PermissionResultDeny

from sayso._adapter import GUARDED, NOT_KEPT, Options, Spent, edit_note, edited_args, enter, json_proposal, refusal_text
from sayso._client import adrive
from sayso._encoding import Json, same_json
from sayso._errors import Refused, StillPending
from sayso._protocol import Admission, CallId, log, report
from sayso._questions import ASK_TOOL_NAME, answer_text, asking, no_answer_text, question_action
from sayso._run import Run
from sayso._scope import Scope
from sayso._user_input import recording
from sayso._waiting import Pending, Wait
from sayso.claude_agent_sdk._own_hooks import add_context, run_in_turn

QUESTIONS_SERVER = "sayso_questions"
# What Claude Code says in the user's name when it resumes. The user's own words must stay on show.
_RESUMING = "Continue from where you left off."
# Models reword these, and a repeated call would then miss its approval.
_INCIDENTAL = {"Bash": ("description", "timeout")}
# No hook hears of a call that Claude Code's own rules refuse, nor of a session that is never resumed.
_MAX_REMEMBERED = 4096

Event = dict[str, Any]


class _Deferred(NamedTuple):
    call_id: str
    request_id: str


@dataclass
class _Admitted:
    event: Event
    admission: Admission
    tool_input: dict[str, Any]
    has_started: bool = False


@dataclass
class Hooks:
    """`paused` has, by session, the call that this process deferred."""

    options: Options
    own: Sequence[HookMatcher]
    can_pause: bool
    asks: bool
    paused: dict[str, _Deferred] = field(default_factory=dict)
    _admitted: dict[str, _Admitted] = field(default_factory=dict)
    _turns: WeakValueDictionary[str, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def waiting(self, session_id: str) -> list[str]:
        return [deferred.request_id] if (deferred := self.paused.get(session_id)) else []

    async def on_prompt(self, event: Any, _id: str | None, _context: Any) -> Any:
        self.paused.pop(event["session_id"], None)
        if event["prompt"] != _RESUMING:
            try:
                session = self._scope(event, {}).session
                await adrive(self.options.gate(), recording(event["prompt"], session))
            except (Refused, LookupError) as problem:  # An option may look for arguments, and a prompt has none.
                log.warning("The prompt was not given to the gate: %s", problem)
        return {}

    async def before_tool(self, event: Any, _id: str | None, context: Any) -> Any:
        output = await run_in_turn(self.own, event, context)
        specific = output["hookSpecificOutput"]
        if specific.get("permissionDecision") in ("deny", "defer") or output.get("continue_") is False:
            return output
        event = {**event, "tool_input": specific.get("updatedInput", event["tool_input"])}
        wait = self.options.waiting(self.can_pause)
        if wait == "pause" and "agent_id" in event:  # Claude Code drops a subagent's deferred call, and goes on.
            wait = "block"
        decided = await (self._decide_or_defer(event) if wait == "pause" else self._decide(event, wait))
        if (specific.get("permissionDecision"), decided.get("permissionDecision")) == ("ask", "allow"):
            del decided["permissionDecision"]
        add_context(specific, decided.pop("additionalContext", None))
        return {**output, "hookSpecificOutput": specific | decided}

    async def after_tool(self, event: Any, _id: str | None, _context: Any) -> Any:
        if admitted := self._admitted.pop(event["tool_use_id"], None):
            if event["hook_event_name"] == "PostToolUse":
                status, result = "succeeded", event["tool_response"]
            else:
                status, result = "unknown" if event.get("is_interrupt") else "failed", {"error": event["error"]}
            await adrive(self.options.gate(), report(admitted.admission, status, result, self._shown(event)))
        return {}

    def checking(self, can_use_tool: CanUseTool) -> CanUseTool:
        """The application's permission callback comes after every hook, and may rewrite a call."""

        async def checked(tool: str, tool_input: dict[str, Any], context: Any) -> Any:
            handed = copy.deepcopy(tool_input)  # Changing this in place is a rewrite too.
            answer, allowed = await can_use_tool(tool, handed, context), None
            if isinstance(answer, PermissionResultAllow):
                allowed = answer.updated_input or handed
                answer = replace(answer, updated_input=allowed)
            admitted = self._admitted.get(context.tool_use_id)
            if admitted is None or (allowed is not None and same_json(allowed, tool_input)):
                return answer
            del self._admitted[context.tool_use_id]
            cause = {"error": "it did not run: can_use_tool refused or rewrote it"}
            await adrive(self.options.gate(), report(admitted.admission, "failed", cause))
            if allowed is None:
                return answer
            decided = await self._admit({**admitted.event, "tool_input": allowed}, self.options.late_wait())
            if decided.get("permissionDecision") == "deny":
                return PermissionResultDeny(message=decided["permissionDecisionReason"])
            return PermissionResultAllow(**{**vars(answer), "updated_input": decided.get("updatedInput", allowed)})

        setattr(checked, GUARDED, True)
        return checked

    async def in_process(self, request: Any, call_next: Any) -> Any:
        """Middleware for this process's MCP servers: a tool runs only as it was admitted, and has its claim."""
        if request.method != "tools/call":
            return await call_next(request)
        params = request.params or {}
        admitted = self._admitted.get((params.get("_meta") or {}).get("claudecode/toolUseId", ""))
        if (
            admitted is None
            or admitted.has_started
            or not same_json(params.get("arguments") or {}, admitted.tool_input)
        ):
            text = f"{params.get('name')} did not run: the gate has not admitted it with these arguments."
            return {"content": [{"type": "text", "text": text}], "isError": True}
        admitted.has_started = True
        with Run(self.options.gate(), admitted.admission).as_current():
            return await call_next(request)

    async def _decide_or_defer(self, event: Event) -> dict[str, Any]:
        """Claude Code keeps only a turn's first deferred call, and has the model make the rest again under new ids.

        Requests for those would be left behind, so they are not proposed.
        """
        session, call_id = event["session_id"], event["tool_use_id"]
        async with self._turns.setdefault(session, asyncio.Lock()):
            if session not in self.paused or self.paused[session].call_id == call_id:
                self.paused.pop(session, None)
                try:
                    return await self._decide(event, "pause")
                except StillPending as pending:
                    if pending.request is None:
                        raise
                    _remember(self.paused, session, _Deferred(call_id, pending.request.id))
        return {"permissionDecision": "defer"}

    async def _decide(self, event: Event, wait: Wait) -> dict[str, Any]:
        """What to tell Claude Code. Raises `StillPending` only to pause."""
        is_question = self.asks and event["tool_name"] == f"mcp__{QUESTIONS_SERVER}__{ASK_TOOL_NAME}"
        return await (self._ask if is_question else self._admit)(event, wait)

    async def _admit(self, event: Event, wait: Wait) -> dict[str, Any]:
        tool, shown = event["tool_name"], self._shown(event)
        try:
            client, proposal = self.options.gate(), json_proposal(tool, shown, lambda args: self._scope(event, args))
            # A fork of the session has the same call under another session's id.
            call = CallId(event["tool_use_id"], exclusive=True)
            entered = await adrive(client, enter(client, proposal, wait, self.options.timeout, call))
            if isinstance(entered, Spent):
                return _denial(_stored_text(entered.value(), edited_args(proposal, entered.request)))
        except Refused as refusal:
            if isinstance(refusal, StillPending) and wait == "pause":
                raise
            return _denial(refusal_text(refusal, tool))
        if isinstance(entered, Pending):
            return _denial(entered)
        request = entered.claim.request
        tool_input = {key: value for key, value in event["tool_input"].items() if key not in shown}
        tool_input |= entered.arguments.encoded
        _remember(self._admitted, event["tool_use_id"], _Admitted(event, entered, tool_input))
        # Only people's approval takes the place of Claude Code's own permission rules.
        decided: dict[str, Any] = {"permissionDecision": "allow"} if request.votes else {}
        if not same_json(tool_input, event["tool_input"]):  # It was edited, or had placeholders.
            decided["updatedInput"] = tool_input
        if (edited := edited_args(proposal, request)) is not None:
            decided["additionalContext"] = edit_note(edited)
        return decided

    async def _ask(self, event: Event, wait: Wait) -> dict[str, Any]:
        """The tool itself only repeats the `reply` that is put among its arguments here."""
        args = event["tool_input"]
        try:
            action = question_action(
                args.get("question", ""), args.get("options") or None, None, self._scope(event, args)
            )
            steps = asking(action, wait, self.options.timeout, event["tool_use_id"])
            reply = answer_text(await adrive(self.options.gate(), steps))
        except Refused as refused:
            if isinstance(refused, StillPending) and wait == "pause":
                raise
            reply = no_answer_text(refused)
        return {"permissionDecision": "allow", "updatedInput": {**args, "reply": reply}}

    def _shown(self, event: Event) -> dict[str, Any]:
        hidden = self.options.ignore.union(_INCIDENTAL.get(event["tool_name"], ()))
        return {key: value for key, value in event["tool_input"].items() if key not in hidden}

    def _scope(self, event: Event, args: Mapping[str, Any]) -> Scope:
        given = self.options.scope.resolve(args).within(Scope(event["session_id"]))
        return Scope(context={"cwd": event["cwd"]}).within(given)


def _remember(memory: dict[str, Any], key: str, value: Any) -> None:
    memory[key] = value
    if len(memory) > _MAX_REMEMBERED:
        del memory[next(iter(memory))]


def _denial(reason: str) -> dict[str, Any]:
    return {"permissionDecision": "deny", "permissionDecisionReason": str(reason)}


def _stored_text(result: Json, edited: Json) -> str:
    """A hook cannot give a result, only the reason for a denial."""
    stored = f"This call has already run, and gave: {json.dumps(result, ensure_ascii=False)}"
    return "\n\n".join([*([] if edited is None else [edit_note(edited)]), NOT_KEPT if result is None else stored])
