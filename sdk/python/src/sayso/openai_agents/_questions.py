"""A tool with which the model asks a person."""

from __future__ import annotations

from typing import Any

from agents import FunctionTool, RunContextWrapper
from agents.function_schema import function_schema
from agents.tool_context import ToolContext

from sayso._adapter import GUARDED, Options
from sayso._client import Client, adrive
from sayso._errors import Refused, StillPending
from sayso._questions import ASK_TOOL_DESCRIPTION, ASK_TOOL_NAME, answer_text, asking, no_answer_text, question_action
from sayso._scope import TextOption
from sayso._waiting import Wait
from sayso.openai_agents._call import or_pausing, scoped_id
from sayso.openai_agents._functions import json_object


def ask_tool(
    *, wait: Wait | None = None, timeout: float | None = None, session: TextOption = None, client: Client | None = None
) -> FunctionTool:
    """The tool `ask_person`, which waits as a guarded tool does, and answers in words."""
    settings = Options.of(wait=wait, timeout=timeout, session=session, client=client)

    def ask_person(question: str, options: list[str] | None = None) -> None: ...

    async def ask(context: RunContextWrapper[Any], args: dict[str, Any], call_id: str, how: Wait) -> str:
        scope = settings.scope.resolve({**args, "run_context": context})
        action = question_action(args.get("question", ""), args.get("options") or None, None, scope)
        steps = asking(action, how, timeout, scoped_id(action["session"], call_id))
        return str(answer_text(await adrive(settings.gate(), steps)))

    async def waits_for(context: RunContextWrapper[Any], args: dict[str, Any], call_id: str) -> str | None:
        try:
            await ask(context, args, call_id, "pause")
        except Refused as refused:
            if refused.request is None:
                raise
            return refused.request.id if isinstance(refused, StillPending) else None
        return None

    async def invoke(context: ToolContext[Any], text: str) -> str:
        try:
            return await ask(context, json_object(text, ASK_TOOL_NAME), context.tool_call_id, settings.late_wait())
        except Refused as refused:
            return no_answer_text(refused)

    schema, needs_approval = function_schema(ask_person).params_json_schema, or_pausing(False, settings, waits_for)
    tool = FunctionTool(ASK_TOOL_NAME, ASK_TOOL_DESCRIPTION, schema, invoke, needs_approval=needs_approval)
    setattr(tool, GUARDED, True)
    return tool
