"""`guard` and `check`, over an agent and every agent that it can reach."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import agents
from agents import Agent, Handoff, RunContextWrapper

from sayso._adapter import GUARDED, GuardOptions, Options, settled
from sayso._check import Finding, conclude, hosted, unguarded
from sayso.openai_agents import _local
from sayso.openai_agents._call import Call, NotRun
from sayso.openai_agents._functions import guard_function_tool, json_object

if TYPE_CHECKING:
    from typing import Unpack  # Not in Python 3.10.

T = TypeVar("T")

_GUARDS: dict[type, Callable[[Any, Options], None]] = {
    agents.FunctionTool: guard_function_tool,
    agents.ShellTool: _local.guard_shell,
    agents.LocalShellTool: _local.guard_local_shell,
    agents.ApplyPatchTool: _local.guard_apply_patch,
    agents.CustomTool: _local.guard_custom,
    agents.ComputerTool: _local.guard_computer,
}
# These only find other tools, or call them through the framework.
_INERT = (agents.ToolSearchTool, agents.ProgrammaticToolCallingTool)


def guard(target: T, /, *, strict: bool = False, allow: Collection[str] = (), **given: Unpack[GuardOptions]) -> T:
    """Puts an agent's tools, MCP servers' tools and handoffs behind the gate, and those of every agent that it reaches.

    It changes them in place, and returns `target`, which may also be one tool or handoff. What is already guarded keeps
    its options, so guard a tool first to give it its own. `strict` and `allow` go to an agent's `check`.

    The other options are those of `sayso.guard`. Their functions find the run's context as `args["run_context"]`.
    """
    options = Options.of(**given)
    if isinstance(target, Agent):
        _guard_agents(target, options)
        check(target, strict=strict, allow=allow)
    elif isinstance(target, Handoff) or _guard_of(target):
        _guard_part(target, options)
        for agent in _led_to(target):
            _guard_agents(agent, options)
    else:
        raise TypeError(f"cannot guard a {type(target).__name__}: give an Agent, a handoff, or a tool that runs here")
    return target


def check(agent: Agent[Any], *, strict: bool = False, allow: Collection[str] = ()) -> list[Finding]:
    """Names what these agents can do without the gate: unguarded tools, handoffs and MCP servers, and hosted tools.

    Each finding is logged, or with `strict` they are raised as `UnsafeSetup`. `allow` names those that are meant.
    """
    findings = []
    for reached in _reachable(agent):
        guards_late_tools = _is_guarded(type(reached))
        for tool in reached.tools:
            if not _guard_of(tool):
                findings += [] if isinstance(tool, _INERT) else [hosted(tool.name)]
            elif not (guards_late_tools or _is_guarded(tool)):
                findings.append(unguarded(getattr(tool, "qualified_name", tool.name)))
        findings += [unguarded(server.name) for server in reached.mcp_servers if not guards_late_tools]
        findings += [unguarded(_as_handoff(part).tool_name) for part in reached.handoffs if not _is_guarded(part)]
    return conclude(findings, strict=strict, allow=allow)


def _guard_agents(first: Agent[Any], options: Options) -> None:
    for agent in _reachable(first):
        agent.handoffs = [_as_handoff(part) for part in agent.handoffs]
        for part in (*agent.tools, *agent.handoffs):
            _guard_part(part, options)
        if not _is_guarded(type(agent)):
            agent.__class__ = _guarding_late_tools(type(agent), options)
        _require_same_scope(type(agent), options)


def _guarding_late_tools(base: Any, options: Options) -> Any:
    """MCP servers' tools are made anew for each turn. As a subclass, this also holds for the agent's clones."""

    async def get_all_tools(self: Agent[Any], run_context: RunContextWrapper[Any]) -> Any:
        tools = await base.get_all_tools(self, run_context)
        for tool in tools:
            if not _is_guarded(tool):
                _guard_part(tool, options)
                for agent in _led_to(tool):
                    _guard_agents(agent, options)
        return tools

    return type(
        base.__name__, (base,), {"get_all_tools": get_all_tools, GUARDED: options, "__module__": base.__module__}
    )


def _guard_part(part: Any, options: Options) -> None:
    guard_it = _guard_handoff if isinstance(part, Handoff) else _guard_of(part)
    if guard_it and not _is_guarded(part):
        guard_it(part, options)
        setattr(part, GUARDED, options)
    _require_same_scope(part, options)


def _require_same_scope(guarded: object, options: Options) -> None:
    """Agents that are made for each user often share their tools, which would go on asking in the first user's name."""
    if isinstance(earlier := getattr(guarded, GUARDED, None), Options):
        for name, value in vars(options.scope).items():
            if value is not None and value != getattr(earlier.scope, name):
                raise TypeError(f"a tool is already guarded with another `{name}`; set what varies with sayso.scope")


def _guard_handoff(handoff: Handoff[Any, Any], options: Options) -> None:
    """The framework cannot pause for one. A refusal leaves the conversation with the agent that has it."""
    invoke, on_failure = handoff.on_invoke_handoff, handoff.failure_error_function

    async def gated(context: RunContextWrapper[Any], text: str) -> Any:
        chosen = []

        async def body(**args: Any) -> str:
            chosen.append(await invoke(context, json.dumps(args)))
            return str(chosen[0].name)

        said = await Call(handoff.tool_name, options, context, None, body, json_object(text, handoff.tool_name)).run()
        if not chosen:  # It was edited, and failed.
            raise NotRun(said)
        _guard_agents(chosen[0], options)  # A handoff that was written by hand names its agent only now.
        return chosen[0]

    async def failure_text(context: RunContextWrapper[Any], error: Exception) -> str:
        if isinstance(error, NotRun):
            return str(error)
        if on_failure is None:
            raise error
        return str(await settled(on_failure(context, error)))

    handoff.on_invoke_handoff, handoff.failure_error_function = gated, failure_text


def _guard_of(tool: object) -> Callable[[Any, Options], None] | None:
    """None for a tool that has no body here."""
    if isinstance(tool, agents.ShellTool) and tool.executor is None:
        return None
    return next((guard_it for kind, guard_it in _GUARDS.items() if isinstance(tool, kind)), None)


def _is_guarded(part: object) -> bool:
    """An agent in a list of handoffs is a handoff that nothing guards."""
    marked = (part, getattr(part, "__wrapped__", None))
    return not isinstance(part, Agent) and any(getattr(one, GUARDED, False) for one in marked)


def _as_handoff(part: Agent[Any] | Handoff[Any, Any]) -> Handoff[Any, Any]:
    return agents.handoff(part) if isinstance(part, Agent) else part


def _led_to(part: Any) -> Iterator[Agent[Any]]:
    """The framework keeps these references private, and follows the same ones to restore a saved run."""
    agent = getattr(part, "_agent_instance", part)
    if isinstance(part, Handoff) and part._agent_ref:
        agent = part._agent_ref()
    if isinstance(agent, Agent):
        yield agent


def _reachable(first: Agent[Any]) -> list[Agent[Any]]:
    found = [first]
    for agent in found:
        for part in (*agent.tools, *agent.handoffs):
            found.extend(other for other in _led_to(part) if not any(other is seen for seen in found))
    return found
