"""Wakes a paused run. The framework's `approve` is only the wake-up: the tool then asks the gate for itself."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any

from agents import (
    Agent,
    ApplyPatchTool,
    CustomTool,
    ModelBehaviorError,
    RunContextWrapper,
    Runner,
    RunResult,
    RunState,
    ShellTool,
    ToolApprovalItem,
)
from agents.result import RunResultBase
from agents.run_internal.tool_execution import coerce_apply_patch_operations, coerce_shell_call
from agents.run_state import ContextDeserializer

from sayso._adapter import settled
from sayso._client import Client, adrive, default_client
from sayso._driver import ResumeDriver
from sayso._errors import Refused
from sayso._parking import Parking
from sayso._protocol import deadline_after, log, wait_for_any
from sayso.openai_agents._call import Pausing
from sayso.openai_agents._functions import json_object


async def resume(
    agent: Agent[Any],
    paused: RunResultBase | RunState[Any],
    *,
    client: Client | None = None,
    timeout: float | None = None,  # noqa: ASYNC109 - it bounds the waiting alone, and never cancels a tool.
    **run_options: Any,
) -> Any:
    """Waits for people and runs on, until the run no longer waits for the gate. Gives the last result.

    Call it in the `sayso.scope` in which the run paused. After `timeout` seconds, or if the gate goes away, it gives
    the result that is still paused, so look at `interruptions`. `run_options` go to `Runner.run`.
    """
    deadline = deadline_after(timeout)
    result, waiting = await _run_on(agent, paused, run_options)
    while waiting:
        try:
            await adrive(client or default_client(), wait_for_any(waiting, deadline))
        except Refused:  # Raising would lose the run as it now stands.
            break
        result, waiting = await _run_on(agent, result, run_options)
    return result


async def wake(state: RunState[Any]) -> bool:
    """Lets each paused call that the gate has decided go on when `state` is next run. Says whether there was any."""
    return (await _wake(state))[0]


async def run_or_park(
    agent: Agent[Any], given: Any, /, *, client: Client | None = None, **run_options: Any
) -> RunResult:
    """`Runner.run`, but a run that pauses for the gate is left there for `resume_driver`. It may be given a `RunState`.

    The saved run, with its history and context, must fit in 1 MiB.
    """
    return (await _run_or_park(agent, given, client, run_options))[0]


def resume_driver(
    agent: Agent[Any],
    on_result: Callable[[RunResult], object],
    *,
    cursor: str | os.PathLike[str] | None = None,
    client: Client | None = None,
    context_deserializer: ContextDeserializer | None = None,
    **run_options: Any,
) -> ResumeDriver:
    """Resumes the runs of `run_or_park` as people decide, in any process, each in the scope that it began in.

    `on_result`, sync or async, gets each run that no longer waits for the gate. `context_deserializer` rebuilds a
    context that is not a dict.
    """

    async def go_on(run: str) -> list[str]:
        state = await RunState.from_string(agent, run, context_deserializer=context_deserializer)
        result, waiting = await _run_or_park(agent, state, client, run_options)
        if not waiting:
            try:
                await settled(on_result(result))
            except Exception:  # Trying again would have the model take its turns again.
                log.exception("on_result failed for a resumed run")
        return waiting

    return _parking(agent, client).driver(go_on, cursor)


def _parking(agent: Agent[Any], client: Client | None) -> Parking:
    return Parking(f"openai-agents/{agent.name}", client)


async def _run_or_park(
    agent: Agent[Any], given: Any, client: Client | None, run_options: dict[str, Any]
) -> tuple[RunResult, list[str]]:
    result, waiting = await _run_on(agent, given, run_options)
    if waiting:
        await _parking(agent, client).park(json.dumps(result.to_state().to_json(), separators=(",", ":")), waiting)
    return result, waiting


async def _run_on(agent: Agent[Any], given: Any, run_options: dict[str, Any]) -> tuple[Any, list[str]]:
    """Runs until every paused call is waiting. Gives the result, and the requests for which it waits."""
    if isinstance(given, RunState):
        await _wake(given)
    result: Any = given if isinstance(given, RunResultBase) else await Runner.run(agent, given, **run_options)
    while result.interruptions:
        woken, waiting = await _wake(state := result.to_state())
        if not woken:
            return result, waiting
        result = await Runner.run(agent, state, **run_options)
    return result, []


async def _wake(state: RunState[Any]) -> tuple[bool, list[str]]:
    """Whether any paused call was let go on, and the requests for which the others wait."""
    context: Any = state._context  # A restored run has no other way to it.
    woken, waiting = False, []
    for item in state.get_interruptions():
        tools = await item.agent.get_all_tools(context)
        names = (item.qualified_name, item.name)
        tool = next((t for name in names for t in tools if getattr(t, "qualified_name", t.name) == name), None)
        if not isinstance(pausing := getattr(tool, "needs_approval", None), Pausing):
            continue
        calls = [(context, args, item.call_id) for args in _arguments(tool, item, context)]
        pending = [request_id for call in calls if (request_id := await pausing.pending(*call))]
        waiting += pending
        if not pending and not any([await pausing.is_held_by_own(*call) for call in calls]):
            state.approve(item)
            woken = True
    return woken, waiting


def _arguments(tool: object, item: ToolApprovalItem, context: RunContextWrapper[Any]) -> list[Any]:
    """What the framework gave to `needs_approval` for this call."""
    if isinstance(tool, ShellTool):
        return [coerce_shell_call(item.raw_item).action]
    if isinstance(tool, ApplyPatchTool):
        return [*coerce_apply_patch_operations(item.raw_item, context_wrapper=context)]
    if isinstance(tool, CustomTool):
        return [item.arguments or ""]
    try:
        return [json_object(item.arguments or "", item.name or "")]
    except ModelBehaviorError:  # The framework pauses for any call that it cannot read. Let go on, this one just fails.
        return []
