/** What the kinds of tool have in common. A tool's `needsApproval` decides on the pause, and its body claims. */

import { AsyncLocalStorage } from "node:async_hooks";
import type { RunContext } from "@openai/agents";
import { enclosing, enterLate, pauseFor, type Call, type Entry, type PausedCall } from "../adapter/index.ts";
import type { GuardOptions } from "../index.ts";

export interface Pause extends PausedCall {
  /** Whether the tool's own `needsApproval` asks too. That is the application's to answer. */
  asksToo: boolean;
}

/** The context of the outermost run, within an agent that is used as a tool. */
const outermost = new AsyncLocalStorage<RunContext>();
const pauses = new WeakMap<RunContext, Map<string, Pause>>();

export function within<T>(context: RunContext, body: () => T): T {
  return outermost.run(outermost.getStore() ?? context, body);
}

/** By call id. A run that went on in this context may have left some behind. */
export function pausesOf(context: RunContext): Map<string, Pause> {
  if (!pauses.has(context)) pauses.set(context, new Map());
  return pauses.get(context)!;
}

export async function mustPause(
  context: RunContext,
  call: Call,
  options: GuardOptions,
  asksToo: boolean,
): Promise<boolean> {
  if (!call.id) return asksToo;
  const request = await pauseFor(call, options);
  const known = pausesOf(outermost.getStore() ?? context);
  if (request) known.set(call.id, { request, around: enclosing(), options, asksToo });
  else known.delete(call.id);
  return asksToo || request !== undefined;
}

/** `state.approve` takes a call past `needsApproval`, and from there it cannot pause again. */
export function enterInBody(
  context: RunContext | undefined,
  call: Call,
  options: GuardOptions,
): Promise<Entry<Call["args"]>> {
  const woken = call.id !== undefined && context?.isToolApproved({ toolName: call.tool, callId: call.id }) === true;
  return enterLate(call, options, woken);
}
