/** The application's own hooks and permission callback, which can rewrite a call. */

import type { CanUseTool, HookCallback, HookCallbackMatcher } from "@anthropic-ai/claude-agent-sdk";
import type { PreToolUseHookInput, SyncHookJSONOutput } from "@anthropic-ai/claude-agent-sdk";
import { encodeLoosely, sameJson } from "../adapter/index.ts";
import type { Gate, Ruling } from "./gate.ts";

const STRICTEST_FIRST = ["deny", "defer", "ask", "allow"] as const;
/** These gather a person's answer in their input. */
const ANSWERED = ["AskUserQuestion", "ExitPlanMode"];

/** Claude Code runs hooks side by side, each on the model's input. Here the gate comes last, and sees any rewrite. */
export function afterOwnHooks(matchers: readonly HookCallbackMatcher[], gate: Gate["before"]): HookCallback {
  return async (given, toolUseId, options) => {
    let input = given as PreToolUseHookInput;
    let output: SyncHookJSONOutput = {};
    let ruling: Ruling = {};
    for (const hook of matchers.flatMap(({ matcher, hooks }) => (matches(matcher, input.tool_name) ? hooks : []))) {
      // A copy, since a change in place would reach the gate and not Claude Code.
      const own = (await hook(structuredClone(input), toolUseId, options)) as SyncHookJSONOutput;
      ruling = stricter(ruling, (own.hookSpecificOutput ?? {}) as Ruling);
      if (own.decision === "block") ruling = { permissionDecision: "deny", permissionDecisionReason: own.reason };
      const { continue: goesOn, stopReason, systemMessage = output.systemMessage } = own;
      output = { ...output, systemMessage, ...(goesOn === false && { continue: false, stopReason }) };
      input = { ...input, tool_input: ruling.updatedInput ?? input.tool_input };
    }
    const isStopped = ruling.permissionDecision === "deny" || ruling.permissionDecision === "defer";
    if (!isStopped) ruling = stricter(ruling, await gate(input, options.signal));
    return { ...output, hookSpecificOutput: { ...ruling, hookEventName: "PreToolUse" } };
  };
}

/** `canUseTool` comes after the claim, so what it rewrites would run unseen. */
export function withoutRewrites(canUseTool: CanUseTool, gate: Gate): CanUseTool {
  return async (tool, input, options) => {
    const claimed = encodeLoosely(input);
    const result = await canUseTool(tool, input, options);
    if (result?.behavior !== "allow" || !gate.hasClaimed(options.toolUseID) || ANSWERED.includes(tool)) return result;
    if (sameJson(claimed, encodeLoosely(result.updatedInput ?? input))) return result;
    const message = `${tool} did not run: \`canUseTool\` changed it after the gate. Rewrite calls in \`PreToolUse\`.`;
    return { behavior: "deny", message };
  };
}

/** A list of plain names matches exactly. Anything else is a regular expression. */
function matches(matcher: string | undefined, tool: string): boolean {
  if (!matcher || matcher === "*") return true;
  const names = tool === "Agent" ? [tool, "Task"] : [tool]; // Its earlier name still matches.
  const isList = /^[\w|, -]+$/.test(matcher);
  return names.some((name) => (isList ? matcher.split(/[|, ]+/).includes(name) : new RegExp(matcher).test(name)));
}

function stricter(earlier: Ruling, later: Ruling): Ruling {
  const decisions = [earlier.permissionDecision, later.permissionDecision];
  return {
    ...earlier,
    ...later,
    permissionDecision: STRICTEST_FIRST.find((decision) => decisions.includes(decision)),
    additionalContext: [earlier.additionalContext, later.additionalContext].filter(Boolean).join("\n") || undefined,
  };
}
