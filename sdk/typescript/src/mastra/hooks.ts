/** The tools that Mastra makes for an agent's subagents, workflows and workspace. Only its hooks can reach those. */

import { isValidationError, type ToolHooks } from "@mastra/core/tools";
import { enterLate, heldText, markGuarded, messageOf, waitOf, type Run } from "../adapter/index.ts";
import type { GuardOptions } from "../index.ts";

interface Execution {
  toolCallId?: string;
  abortSignal?: AbortSignal;
  /** Set by Mastra, when what this call started has suspended and now goes on. */
  suspendedToolRunId?: string;
}

/** Mastra adds these to the arguments. */
const PLUMBING = ["threadId", "resourceId", "suspendedToolRunId"];

export function isBuiltIn(name: string): boolean {
  return /^(agent-|workflow-|mastra_workspace_)/.test(name);
}

/** An agent's `hooks`. They cannot pause, nor change a call: so they run no edit, and restore no placeholder. */
export function guardHooks(options: GuardOptions = {}): ToolHooks {
  waitOf(options, true);
  const runs = new WeakMap<object, Run<unknown>>();
  const settings = { ...options, ignore: [...PLUMBING, ...(options.ignore ?? [])] };
  const schema = () => {
    throw new Error("Mastra's hooks could not tell the model of it; reject the call with a comment instead");
  };
  const beforeToolCall: ToolHooks["beforeToolCall"] = async ({ toolName: tool, input, context }) => {
    const { toolCallId: id, abortSignal: signal, suspendedToolRunId } = context as Execution;
    if (!isBuiltIn(tool)) return undefined;
    const call = { tool, args: input as Record<string, unknown>, schema, id, signal, isRestored: true };
    const entry = await enterLate(call, settings);
    if (entry.kind === "stored") return suspendedToolRunId ? undefined : { proceed: false, output: entry.result };
    if (entry.kind !== "admitted") throw new Error(heldText(entry, tool));
    runs.set(context as object, entry.run);
    return undefined;
  };
  return {
    beforeToolCall: markGuarded(beforeToolCall),
    async afterToolCall({ context, output, error }) {
      const failure = isValidationError(output) ? output.message : error;
      const run = runs.get(context as object);
      await (failure ? run?.report("failed", { error: messageOf(failure) }) : run?.report("succeeded", output));
    },
  };
}
