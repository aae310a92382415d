/** A guarded tool is a Mastra tool in its own right, whose body asks the gate and then calls the original. */

import { createTool, isValidationError, Tool, validateToolInput } from "@mastra/core/tools";
import type { ToolExecutionContext } from "@mastra/core/tools";
import {
  Bookmarks,
  callReporting,
  encodeLoosely,
  enterLate,
  enterTool,
  hasFixedDefaults,
  heldError,
  injectedDigest,
  isGuarded,
  isObject,
  markGuarded,
  noted,
  notedModelOutput,
  waitOf,
} from "../adapter/index.ts";
import type { Call } from "../adapter/index.ts";
import { digest, type GateRequest, type GuardOptions } from "../index.ts";

type Args = Record<string, unknown>;
type Context = ToolExecutionContext & { runId?: string };

/** What a body that suspended itself is resumed with. */
interface Resumption {
  resumeData?: unknown;
  suspendPayload?: unknown;
}

/** The `suspendPayload` of a call that waits for people. */
interface Pause extends Pick<GateRequest, "url" | "summary" | "reason"> {
  type: "sayso.approval";
  requestId: string;
  argsDigest: string;
  own: Resumption;
}

// What Mastra itself puts in a run's `requestContext` changes from one pass to the next.
const MASTRAS_OWN_KEY = /^(__mastra|mastra__|Mastra)/;
const ANYTHING = { description: "Why the call is suspended." };

export const bookmarks: Bookmarks<null> = new Bookmarks("mastra");

export function isPause(payload: unknown): payload is Pause {
  return isObject(payload) && payload.type === "sayso.approval";
}

export function guardTool(name: string, tool: object, options: GuardOptions): unknown {
  if (!("execute" in tool && tool.execute) || isGuarded(tool.execute)) return tool;
  if (!(tool instanceof Tool)) throw new TypeError(`cannot guard ${name}: make it with Mastra's \`createTool\``);
  const { toModelOutput } = tool;
  const isRepeatable = hasFixedDefaults(tool.inputSchema);
  const guarded = createTool({
    ...(tool as Tool),
    // The original checks these for itself, and a pause, a wake-up or an edit's note would not fit them.
    outputSchema: undefined,
    resumeSchema: undefined,
    requestContextSchema: undefined,
    // Mastra cannot resume one of two suspended calls. It runs calls one by one if a tool has this.
    suspendSchema: waitOf(options, true) === "pause" || tool.suspendSchema ? ANYTHING : undefined,
    toModelOutput: toModelOutput && ((output) => notedModelOutput(output, toModelOutput)),
    execute: (input, context) => execute(name, tool as Tool, input, context as Context, options, isRepeatable),
  });
  markGuarded(guarded.execute!);
  return guarded;
}

async function execute(
  name: string,
  tool: Tool,
  input: unknown,
  context: Context,
  options: GuardOptions,
  isRepeatable: boolean,
) {
  const { agent, workflow } = context;
  const host = agent ?? workflow;
  const pause = isPause(host?.suspendPayload) ? host.suspendPayload : undefined;
  const parse = (value: unknown) => validateToolInput(tool.inputSchema, value, name);

  // Mastra validates nothing in a call that has `resumeData`, which the model too can supply.
  const isResumed = (host?.resumeData ?? (context as Resumption).resumeData) != null;
  const { data, error } = isResumed ? reparsed(input, parse, pause) : { data: input, error: undefined };
  if (error) return error;

  const own = pause?.own ?? resumptionOf(tool, host);
  const given = [...(context.requestContext?.entries() ?? [])].filter(([key]) => !MASTRAS_OWN_KEY.test(key));
  const call: Call = {
    tool: name,
    args: (data ?? {}) as Args,
    schema(edited) {
      const { data, error } = parse(edited);
      if (error) throw new Error(error.message);
      return data;
    },
    id: agent?.toolCallId ? `${context.runId}/${agent.toolCallId}` : undefined,
    defaults: { session: agent?.threadId },
    // Each start of a body that suspends itself is a request of its own, and shows what it goes on with.
    bound: {
      context: { injected: injectedDigest(given, options), resumed: own.resumeData === undefined ? undefined : own },
    },
    canPause: Boolean(agent?.toolCallId) && isRepeatable,
    signal: context.abortSignal,
  };
  const pauses = call.canPause && waitOf(options, true) === "pause";
  const entry = await (pauses
    ? enterTool({ ...call, checkpoint: bookmarks.write(null) }, options, pause !== undefined)
    : enterLate(call, options));

  if (entry.kind === "pause") {
    const { id: requestId, url, summary, reason } = entry.request;
    const argsDigest = digest(encodeLoosely(data));
    return agent?.suspend({ type: "sayso.approval", requestId, url, summary, reason, argsDigest, own } satisfies Pause);
  }
  if (entry.kind === "stored") return noted(entry.note, entry.result);
  if (entry.kind !== "admitted") throw heldError(entry, name);

  const resumption = { resumeData: own.resumeData, suspendPayload: own.suspendPayload };
  const inner = { ...context, ...(agent && { agent: { ...agent, ...resumption } }) };
  const failureIn = (output: unknown) => (isValidationError(output) ? output.message : undefined);
  return noted(entry.note, await callReporting(entry, (args) => unvalidated(tool, args, inner), failureIn));
}

/** Some agents do validate at a resume, and a transform must not be applied twice. */
function reparsed(input: unknown, parse: (value: unknown) => ReturnType<typeof validateToolInput>, pause?: Pause) {
  const isAsShown = (value: unknown) => digest(encodeLoosely(value)) === pause?.argsDigest;
  const parsed = parse(input);
  return isAsShown(input) && !isAsShown(parsed.data) ? { data: input, error: undefined } : parsed;
}

/** A tool that never suspends has no use for `resumeData`, and does not get it. */
function resumptionOf(tool: Tool, { resumeData, suspendPayload }: Resumption = {}): Resumption {
  return resumeData != null && (tool.resumeSchema || suspendPayload != null) ? { resumeData, suspendPayload } : {};
}

/** The original would validate again, and so run what nobody saw. It reads its schema before its first `await`. */
function unvalidated(tool: Tool, args: Args, context: Context): unknown {
  const { inputSchema } = tool;
  tool.inputSchema = undefined;
  try {
    return tool.execute?.(args, context);
  } finally {
    tool.inputSchema = inputSchema;
  }
}
