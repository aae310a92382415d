/** The OpenAI Agents SDK. */

import { Agent, getHandoff, run, RunContext, RunState } from "@openai/agents";
import type {
  FunctionTool,
  Handoff,
  NonStreamRunOptions,
  Runner,
  RunResult,
  RunToolApprovalItem,
  Tool,
} from "@openai/agents";
import {
  Bookmarks,
  clientOf,
  conclude,
  enterLate,
  forget,
  heldText,
  hosted,
  isGuarded,
  looseText,
  markGuarded,
  read,
  unguarded,
  waitOf,
  warn,
} from "../adapter/index.ts";
import type { ResumeOptions } from "../adapter/index.ts";
import { parseJson, type CheckOptions, type Finding, type GateRequest, type GuardOptions } from "../index.ts";
import { guardFunction, isAgent } from "./function-tools.ts";
import { pausesOf } from "./gate.ts";
import { guardComputer, guardPatches, guardShell, noteStart } from "./local-tools.ts";

/* eslint-disable @typescript-eslint/no-explicit-any -- The SDK's types are invariant in their context and output. */
type AnyAgent = Agent<any, any>;
type AnyState = RunState<any, any>;
/* eslint-enable */

/** The agent behind each tool that `asTool` made of a guarded agent. The SDK does not tell. */
const agentsBehind = new WeakMap<object, AnyAgent>();
const bookmarks = new Bookmarks<{ state: string; calls: { callId: string; id: string; asksToo: boolean }[] }>(
  "openai-agents",
);

/** Guards, in place, the agent's tools, MCP tools and handoffs, and the agents that it can hand off to. */
export function guard<A extends AnyAgent>(agent: A, options: GuardOptions = {}): A {
  waitOf(options, true);
  for (const reached of reachedFrom(agent)) {
    reached.tools = reached.tools.map((tool) => guardTool(tool, options));
    reached.handoffs = reached.handoffs.map((item) => guardHandoff(reached, getHandoff(item), options));
    if (isGuarded(reached.getMcpTools)) continue;
    reached.on("agent_tool_start", noteStart);
    const [getMcpTools, asTool] = [reached.getMcpTools.bind(reached), reached.asTool.bind(reached)];
    reached.getMcpTools = markGuarded(async (...args: Parameters<typeof getMcpTools>) =>
      (await getMcpTools(...args)).map((tool) => guardTool(tool, options)),
    );
    reached.asTool = ((config: Parameters<typeof asTool>[0]) => {
      const tool = asTool(config);
      agentsBehind.set(tool, reached);
      return tool;
    }) as AnyAgent["asTool"];
  }
  return agent;
}

/** Names what this agent, or one that it reaches, could do without the gate. */
export function check(agent: AnyAgent, options?: CheckOptions): Finding[] {
  return conclude([...reachedFrom(agent)].flatMap(findingsIn), options);
}

/** If the run has paused, leaves its state with the gate for `resume`. Gives the requests that it waits for. */
export async function park({ state }: { state: AnyState }): Promise<GateRequest[]> {
  const known = pausesOf(state._context);
  const waiting = state.getInterruptions().flatMap((item) => {
    const pause = known.get(callIdOf(item));
    return pause ? { ...pause, callId: callIdOf(item) } : [];
  });
  if (!waiting[0]) return [];
  const calls = waiting.map(({ callId, request, asksToo }) => ({ callId, id: request.id, asksToo }));
  return bookmarks.park({ state: state.toString(), calls }, waiting);
}

/**
 * Waits until the request is decided, runs on from the parked state, and parks the result in turn. Gives nothing if
 * the run has gone on already. `run.context` replaces the context that was saved as JSON.
 */
export function resume<A extends AnyAgent>(
  request: { id: string },
  agent: A,
  options: ResumeOptions & { runner?: Runner; run?: NonStreamRunOptions } = {},
): Promise<RunResult<unknown, A> | undefined> {
  return bookmarks.wake(request, options, async (place) => {
    const { context, ...rest } = options.run ?? {};
    const live = context instanceof RunContext ? context : new RunContext(context);
    const state: AnyState = await (context === undefined
      ? RunState.fromString(agent, place.state)
      : RunState.fromStringWithContext(agent, place.state, live));
    // Merely running on would do, but that leaves the SDK with a state that it cannot read back.
    for (const item of state.getInterruptions()) {
      const call = place.calls.find(({ callId, asksToo }) => callId === callIdOf(item) && !asksToo);
      if (call && (await read(clientOf(options), call.id)).state !== "pending") state.approve(item);
    }
    const result = await (options.runner ?? { run }).run(agent, state, rest);
    const waiting = (await park(result)).map(({ id }) => id);
    await forget(
      place.calls.map(({ id }) => id).filter((id) => !waiting.includes(id)),
      options,
    );
    return result as RunResult<unknown, A>;
  });
}

function callIdOf({ rawItem }: RunToolApprovalItem): string {
  return "callId" in rawItem ? rawItem.callId : "";
}

function reachedFrom(agent: AnyAgent): Set<AnyAgent> {
  const agents = new Set([agent]);
  for (const { handoffs, tools } of agents) {
    for (const item of handoffs) agents.add(item instanceof Agent ? item : item.agent);
    for (const tool of tools) agents.add(agentsBehind.get(tool) ?? agent);
  }
  return agents;
}

function guardTool(tool: Tool, options: GuardOptions): Tool {
  if (isGuarded(tool)) return tool;
  if (tool.type === "function") return guardFunction(tool as FunctionTool, options);
  if (tool.type === "shell" && tool.shell) return guardShell(tool, options);
  if (tool.type === "apply_patch") return guardPatches(tool, options);
  return tool.type === "computer" ? guardComputer(tool, options) : tool;
}

/** The SDK lets a handoff neither pause nor fail. One that is refused stays with its agent, as the model is told. */
function guardHandoff(source: AnyAgent, handoff: Handoff, options: GuardOptions): Handoff {
  if (isGuarded(handoff.onInvokeHandoff)) return handoff;
  const tool = handoff.toolName;
  const onInvokeHandoff: Handoff["onInvokeHandoff"] = async (context, input) => {
    const entry = await enterLate({ tool, args: parseJson(input || "{}") as never }, options);
    if (entry.kind === "admitted") {
      return entry.run.call((args) => handoff.onInvokeHandoff(context, looseText(args)));
    }
    if (entry.kind !== "stored") warn(heldText(entry, tool));
    return source;
  };
  return handoff.clone({ onInvokeHandoff: markGuarded(onInvokeHandoff) });
}

function findingsIn(agent: AnyAgent): Finding[] {
  const findings = agent.tools.flatMap((tool) => {
    if (tool.type === "hosted_tool" || (tool.type === "shell" && !tool.shell)) return hosted(tool.name);
    if (!isGuarded(tool.type === "function" ? tool.invoke : tool)) return unguarded(tool.name);
    const isUnknownAgent = isAgent(tool) && !agentsBehind.has(tool);
    return isUnknownAgent ? { ...unguarded(tool.name), remedy: "guard its agent before you call `asTool`" } : [];
  });
  const handoffs = agent.handoffs.map(getHandoff).filter(({ onInvokeHandoff }) => !isGuarded(onInvokeHandoff));
  const servers = isGuarded(agent.getMcpTools) ? [] : agent.mcpServers;
  // A sandbox agent gets its tools only once it runs.
  const sandbox = { ...unguarded(agent.name), remedy: "give it local tools in place of a sandbox's capabilities" };
  return [
    ...findings,
    ...handoffs.map(({ toolName }) => unguarded(toolName)),
    ...servers.map(({ name }) => unguarded(name)),
    ...("capabilities" in agent ? [sandbox] : []),
  ];
}
