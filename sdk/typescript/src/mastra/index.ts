/** Mastra. The gate sits in a tool's `execute`, which suspends the run. */

import type { Agent, AgentExecutionOptions, ToolsInput } from "@mastra/core/agent";
import { isProviderTool } from "@mastra/core/tools";
import { conclude, hosted, isGuarded, isObject, onceSaved, unguarded, waitOf } from "../adapter/index.ts";
import type { ResumeOptions } from "../adapter/index.ts";
import type { CheckOptions, Finding, GuardOptions } from "../index.ts";
import { isBuiltIn } from "./hooks.ts";
import { bookmarks, guardTool, isPause } from "./tools.ts";

export { guardHooks } from "./hooks.ts";

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- An agent's type is invariant in its parameters.
type AnyAgent = Agent<any, any, any, any>;
type Output = Awaited<ReturnType<Agent["generate"]>>;

/** Guarded copies of the tools. One with no `execute` is left as it is, and `check` names it. */
export function guard<Tools extends ToolsInput>(tools: Tools, options: GuardOptions = {}): Tools {
  waitOf(options, true);
  const entries = Object.entries(tools).map(([name, tool]) => [name, guardTool(name, tool, options)]);
  return Object.fromEntries(entries) as Tools;
}

/** Names what the agent, or a subagent, could do without the gate. Dynamic tools depend on `requestContext`. */
export async function check(
  agent: AnyAgent,
  options: CheckOptions & Pick<AgentExecutionOptions, "requestContext"> = {},
): Promise<Finding[]> {
  const given = { requestContext: options.requestContext };
  const findings: Finding[] = [];
  const agents = new Set([agent]);
  for (const reached of agents) {
    const own: Record<string, { execute?: unknown }> = await reached.listTools(given);
    const hasHooks = isGuarded(reached.getConfiguredToolHooks()?.beforeToolCall);
    for (const [name, tool] of Object.entries(await reached.getToolsForExecution(given))) {
      if (isBuiltIn(name) && !hasHooks) findings.push({ ...unguarded(name), remedy: "set `hooks: guardHooks()`" });
      if (isBuiltIn(name) || isGuarded(own[name]?.execute)) continue;
      findings.push(isProviderTool(tool) && !own[name]?.execute ? hosted(name) : unguarded(name));
    }
    for (const subagent of Object.values(await reached.listAgents(given))) {
      if ("getToolsForExecution" in subagent) agents.add(subagent as AnyAgent);
    }
  }
  return conclude(findings, options);
}

/** Waits until the request is decided, and runs on the run that it suspended. Gives nothing if that has been done. */
export function resume(
  request: { id: string },
  agent: AnyAgent,
  options: ResumeOptions & { run?: AgentExecutionOptions } = {},
): Promise<Output | undefined> {
  return bookmarks.wake(request, options, () =>
    onceSaved(request, options, async () => {
      for (const { runId, toolCalls, threadId, resourceId } of (await agent.listSuspendedRuns()).runs) {
        const call = toolCalls.find(({ suspendPayload }) => awaitedBy(suspendPayload) === request.id);
        if (!call) continue;
        const memory = threadId === undefined ? undefined : { thread: threadId, resource: resourceId };
        const where = { runId, toolCallId: call.toolCallId };
        return (await agent.resumeGenerate({}, { memory, ...options.run, ...where })) as Output;
      }
      return undefined;
    }),
  );
}

/** A subagent's pause comes wrapped in its parent's. */
function awaitedBy(payload: unknown): string | undefined {
  if (isPause(payload)) return payload.requestId;
  return isObject(payload) ? awaitedBy(payload.suspendPayload) : undefined;
}
