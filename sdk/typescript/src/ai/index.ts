/** The Vercel AI SDK. A tool's `needsApproval` decides on the pause, and its `execute` claims. */

import { asSchema, type ModelMessage, type Tool, type ToolApprovalResponse, type ToolSet } from "ai";
import {
  Bookmarks,
  clientOf,
  conclude,
  enclosing,
  enterLate,
  forget,
  gatedExecute,
  hasFixedDefaults,
  hosted,
  isGuarded,
  markGuarded,
  notedModelOutput,
  pauseFor,
  read,
  unguarded,
  waitOf,
} from "../adapter/index.ts";
import type { Call, PausedCall, ResumeOptions } from "../adapter/index.ts";
import { current, type CheckOptions, type Finding, type GateRequest, type GuardOptions } from "../index.ts";

type Args = Record<string, unknown>;

interface Surroundings {
  toolCallId: string;
  messages?: ModelMessage[];
  context?: unknown;
  abortSignal?: AbortSignal;
}

/** What `generateText` gives, or `streamText` will. */
interface Result {
  steps: readonly Step[] | PromiseLike<readonly Step[]>;
}
interface Step {
  content: readonly { type: string; approvalId?: string; isAutomatic?: boolean; toolCall?: { input: unknown } }[];
  response: { messages: readonly ModelMessage[] };
}

interface Pause extends PausedCall {
  before: ModelMessage[];
}

/** By the call's input, which is the one object that both the hook and the result are given. */
const pauses = new WeakMap<object, Pause>();
const bookmarks = new Bookmarks<{ messages: ModelMessage[]; requestIds: string[] }>("ai");

/** Guarded copies of the tools. One with no `execute` is left as it is, and `check` names it. */
export function guard<Tools extends ToolSet>(tools: Tools, options: GuardOptions = {}): Tools {
  waitOf(options, true);
  const entries = Object.entries(tools).map(([name, tool]) => [name, guarded(name, tool as Tool, options)]);
  return Object.fromEntries(entries) as Tools;
}

/** Names the tools that are not guarded, or that the provider runs. */
export function check(tools: ToolSet, options?: CheckOptions): Finding[] {
  const open = Object.entries(tools).filter(([, tool]) => !isGuarded(tool.execute));
  return conclude(
    open.map(([name, tool]) => (tool.isProviderExecuted ? hosted(name) : unguarded(name))),
    options,
  );
}

/** If the run has paused, leaves its messages with the gate for `resume`. Gives the requests that it waits for. */
export async function park(result: Result): Promise<GateRequest[]> {
  const step = (await result.steps).at(-1);
  const asked = step?.content.filter((part) => part.type === "tool-approval-request" && !part.isAutomatic) ?? [];
  const waiting = asked.flatMap((part) => pauses.get(part.toolCall?.input as object) ?? []);
  if (!step || !waiting[0]) return [];
  if (waiting.length < asked.length) {
    throw new TypeError("this run also waits for a `toolApproval` of your own; store and answer its messages yourself");
  }
  const wakeUps = asked.map(({ approvalId }) => ({ type: "tool-approval-response", approvalId, approved: true }));
  const answer: ModelMessage = { role: "tool", content: wakeUps as ToolApprovalResponse[] };
  const messages = [...waiting[0].before, ...step.response.messages, answer];
  return bookmarks.park({ messages, requestIds: waiting.map(({ request }) => request.id) }, waiting);
}

/**
 * Waits until the request is decided, has `run` go on from the parked messages, and parks its result in turn.
 * Gives nothing if the run has gone on already, or if another call of the same step is still undecided.
 */
export function resume<R extends Result>(
  request: { id: string },
  run: (messages: ModelMessage[]) => R | PromiseLike<R>,
  options: ResumeOptions = {},
): Promise<R | undefined> {
  return bookmarks.wake(request, options, async ({ messages, requestIds }) => {
    const requests = await Promise.all(requestIds.map((id) => read(clientOf(options), id)));
    if (requests.some(({ state }) => state === "pending")) return undefined;
    const result = await run(messages);
    await park(result);
    await forget(requestIds, options);
    return result;
  });
}

function guarded(name: string, tool: Tool, options: GuardOptions): Tool {
  const { execute, toModelOutput } = tool;
  if (!execute || isGuarded(execute)) return tool;
  if (tool.needsApproval) {
    throw new TypeError(`${name} has a \`needsApproval\` of its own; remove it, and say when to ask in the policy`);
  }
  const isRepeatable = hasFixedDefaults(tool.inputSchema);
  const callOf = (args: Args, { toolCallId, messages = [], context, abortSignal }: Surroundings): Call => ({
    tool: name,
    args,
    schema: (edited) => validated(tool, edited),
    id: toolCallId ? `${toolCallId}/${resultsUnder(toolCallId, messages)}` : undefined,
    bound: context === undefined ? undefined : { context: { injected: injected(context, options) } },
    signal: abortSignal,
  });
  const gated = gatedExecute(tool as { execute: typeof execute }, async (args: Args, around) => {
    return [await enterLate(callOf(args, around), options, isWoken(around)), name];
  });
  return {
    ...tool,
    execute: markGuarded(gated),
    async needsApproval(args: Args, around: Surroundings) {
      if (!around.toolCallId || !isRepeatable || isInsideATool() || isWoken(around)) return false;
      const request = await pauseFor(callOf(args, around), options);
      if (request) pauses.set(args, { request, before: [...(around.messages ?? [])], around: enclosing(), options });
      return request !== undefined;
    },
    toModelOutput:
      toModelOutput && ((given) => notedModelOutput(given.output, (output) => toModelOutput({ ...given, output }))),
  } as Tool;
}

async function validated(tool: Tool, value: unknown): Promise<unknown> {
  const result = (await asSchema(tool.inputSchema).validate?.(value)) ?? { success: true, value };
  if (!result.success) throw result.error;
  return result.value;
}

/** What `toolsContext` hands to a tool can choose its target, so an approval binds that too. */
function injected(context: unknown, { ignore = [] }: GuardOptions): unknown {
  return Object.fromEntries(Object.entries(context ?? {}).filter(([key]) => !ignore.includes(key)));
}

/** Some providers give every turn's call the same id. */
function resultsUnder(toolCallId: string, messages: ModelMessage[]): number {
  const parts = messages.flatMap((message) => (message.role === "tool" ? message.content : []));
  return parts.filter((part) => part.type === "tool-result" && part.toolCallId === toolCallId).length;
}

function isWoken({ messages }: Surroundings): boolean {
  const last = messages?.at(-1);
  return last?.role === "tool" && last.content.some(({ type }) => type === "tool-approval-response");
}

/** A subagent's pause would end its run, and its parent would take that for an answer. */
function isInsideATool(): boolean {
  try {
    return Boolean(current());
  } catch {
    return false;
  }
}
