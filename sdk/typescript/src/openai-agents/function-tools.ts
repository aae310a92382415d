/** Function tools, which include MCP tools and agents that are used as tools. */

import type { FunctionTool, RunContext } from "@openai/agents";
import { getFunctionToolDisplayName } from "@openai/agents-core/utils";
// A built tool keeps its schema to itself. This is how the SDK's own runners validate once, and hand the result in.
import { prepareFunctionToolInput, setFunctionToolPreparedInput } from "@openai/agents-core/utils/internal";
import {
  callReporting,
  encodeLoosely,
  heldText,
  injectedDigest,
  isGuarded,
  isObject,
  looseText,
  markGuarded,
  noted,
  sameJson,
} from "../adapter/index.ts";
import type { Call } from "../adapter/index.ts";
import { parseJson, type GuardOptions } from "../index.ts";
import { FailureWatch } from "./failures.ts";
import { enterInBody, mustPause, within } from "./gate.ts";

type Args = Record<string, unknown>;

/** Whether `asTool` made it. */
export function isAgent(tool: object): boolean {
  return "on" in tool;
}

/** Changes the tool in place, since the SDK knows an agent that is used as a tool by that very object. */
export function guardFunction(tool: FunctionTool, options: GuardOptions): FunctionTool {
  if (isGuarded(tool.invoke)) return tool;
  const own = { invoke: tool.invoke, needsApproval: tool.needsApproval };
  const name = getFunctionToolDisplayName(tool) ?? tool.name; // With its namespace.

  /** A tool that was not made by `tool()` parses its own input, and may keep every digit. */
  function prepare(input: string) {
    const prepared = prepareFunctionToolInput(own, input);
    return { prepared, result: prepared?.result ?? { success: true as const, value: parseJson(input) } };
  }
  function validated(json: unknown): unknown {
    const { result } = prepare(looseText(json));
    if (!result.success) throw result.error;
    return result.value;
  }
  function callOf({ context }: RunContext, args: unknown, id?: string, signal?: AbortSignal): Call {
    // An agent's own tools bind the context, and may change it while the agent's call is under way.
    const given = isAgent(tool) ? [] : Object.entries(isObject(context) ? context : { context });
    const bound = { context: { injected: injectedDigest(given, options) } };
    return { tool: name, args: args as Args, schema: validated, id: id || undefined, bound, signal };
  }

  tool.needsApproval = async (context, json, callId) => {
    const { prepared, result } = prepare(JSON.stringify(json));
    if (!result.success) return false;
    // A call blocks if its body would propose other arguments: a default that is new at each parse, or the digits
    // that the SDK has rounded here.
    const again = prepared ? validated(json) : JSON.parse(JSON.stringify(json), withoutLongIntegers);
    const isRepeatable = sameJson(encodeLoosely(result.value), encodeLoosely(again));
    const asksToo = await own.needsApproval(context, result.value as never, callId);
    return isRepeatable ? mustPause(context, callOf(context, result.value, callId), options, asksToo) : asksToo;
  };

  tool.invoke = markGuarded(
    async (context: RunContext, input: string, details: Parameters<typeof own.invoke>[2] = {}) => {
      const { prepared, result } = prepare(input);
      const invoke = (text: string, parsed: typeof result) => {
        if (prepared) setFunctionToolPreparedInput(details, { ...prepared, input: text, result: parsed });
        return within(context, () => own.invoke.call(tool, context, text, details));
      };
      if (!result.success) return invoke(input, result);

      const call = callOf(context, result.value, details.toolCall?.callId, details.signal);
      const entry = await enterInBody(context, call, options);
      if (entry.kind === "stored") {
        // An agent that paused part-way goes on under the approval that started it.
        const goesOn = isAgent(tool) && details.resumeState;
        return withNote(entry.note, goesOn ? await invoke(input, result) : entry.result);
      }
      if (entry.kind !== "admitted") return heldText(entry, name);
      const watch = new FailureWatch(tool.name);
      // The text is written afresh, so that a tool which parses for itself can read nothing else into it.
      const body = (value: Args) => watch.over(() => invoke(looseText(value), { success: true, value }));
      return withNote(entry.note, await callReporting(entry, body, (output) => watch.failureIn(output)));
    },
  );
  return tool;
}

function withoutLongIntegers(_key: string, value: unknown): unknown {
  return Number.isInteger(value) && !Number.isSafeInteger(value) ? null : value;
}

function withNote(note: string | undefined, output: unknown): unknown {
  const parts = [output].flat();
  const isContent = parts.every((part) => isObject(part) && ["text", "image", "file"].includes(part.type as string));
  return note && isContent ? [{ type: "text", text: note }, ...parts] : noted(note, output);
}
