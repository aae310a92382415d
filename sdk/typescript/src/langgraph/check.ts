/** The start-up check of an agent or a graph. */

import { Runnable } from "@langchain/core/runnables";
import { tool } from "@langchain/core/tools";
import { GraphInterrupt, isGraphInterrupt } from "@langchain/langgraph";
import { conclude, hosted, isGuarded, isObject, swallowsInterrupts, unguarded } from "../adapter/index.ts";
import type { CheckOptions, Finding } from "../index.ts";
import { hasTools, nameOf } from "./guard.ts";

interface Middleware {
  name: string;
  tools?: unknown[];
  wrapToolCall?: (request: object, handler: () => never) => unknown;
}

/**
 * Names the unguarded tools of an agent, a graph and its subgraphs, a `ToolNode` or a list. Of an agent, it also names
 * provider-hosted tools, and middleware that swallows interrupts: each `wrapToolCall` is tried on a stand-in tool that
 * pauses. Tools that a node's own code calls cannot be seen.
 */
export async function check(target: object, options?: CheckOptions): Promise<Finding[]> {
  const agent = "graph" in target && "options" in target ? (target.options as Omit<Middleware, "name">) : {};
  const middleware = (agent as { middleware?: Middleware[] }).middleware ?? [];
  const tools = [...toolsOf(target), ...[agent, ...middleware].flatMap((owner) => owner.tools ?? [])];
  if (tools.length === 0 && !Array.isArray(target) && !isObject((target as { builder?: unknown }).builder)) {
    throw new TypeError("check takes an agent, a compiled graph, a ToolNode or a list of tools");
  }
  const findings = tools
    .filter((one) => !isGuarded(one))
    .map((one) => (Runnable.isRunnable(one) ? unguarded : hosted)(nameOf(one)));
  const guardedNames = new Set(tools.filter(isGuarded).map(nameOf));
  for (const layer of middleware) {
    const swallowed = await Promise.all([...guardedNames].map((name) => swallows(layer, name)));
    if (swallowed.includes(true)) findings.push(swallowsInterrupts(layer.name));
  }
  return conclude(findings, options);
}

function toolsOf(target: unknown): unknown[] {
  if (Array.isArray(target)) return target;
  if (hasTools(target)) return target.tools;
  const nodes = isObject(target) && isObject(target.builder) ? target.builder.nodes : undefined;
  return Object.values((nodes ?? {}) as Record<string, { runnable: unknown; subgraphs?: unknown[] }>).flatMap((node) =>
    [node.runnable, ...(node.subgraphs ?? [])].flatMap(toolsOf),
  );
}

async function swallows({ wrapToolCall }: Middleware, name: string): Promise<boolean> {
  let hasPaused = false;
  const pause = () => {
    hasPaused = true;
    throw new GraphInterrupt([]);
  };
  const request = {
    toolCall: { type: "tool_call", id: "sayso-check", name, args: {} },
    tool: tool(pause, { name, schema: { type: "object" } }),
    state: { messages: [] },
    runtime: { context: {}, configurable: {} },
  };
  try {
    await wrapToolCall?.(request, (async () => pause()) as () => never);
  } catch (error) {
    if (isGraphInterrupt(error)) return false;
  }
  return hasPaused;
}
