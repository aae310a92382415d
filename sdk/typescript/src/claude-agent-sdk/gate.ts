/** The hooks. `PreToolUse` decides on the pause, and claims for each tool whose body is not in this process. */

import type { HookCallback, PreToolUseHookInput, PreToolUseHookSpecificOutput } from "@anthropic-ai/claude-agent-sdk";
import {
  Bookmarks,
  canonicalText,
  enclosing,
  encodeLoosely,
  enterLate,
  heldText,
  looseText,
  pauseFor,
  sameJson,
} from "../adapter/index.ts";
import type { Call, Run } from "../adapter/index.ts";
import type { GuardOptions } from "../index.ts";
import { expected, type OwnTool } from "./handlers.ts";

type Args = Record<string, unknown>;
export type Ruling = Omit<PreToolUseHookSpecificOutput, "hookEventName">;

/** What Claude Code says to itself when it takes up a deferred call. */
const CONTINUATION = "Continue from where you left off.";
/** Models reword these from one try to the next. */
const INCIDENTALS: Record<string, string[]> = { Bash: ["description", "timeout"], Agent: ["description"] };

/** They hold the id of Claude Code's session. */
export const bookmarks: Bookmarks<string> = new Bookmarks("claude-agent-sdk");

/** Claude Code reads JSON as JavaScript does, so an edit that it would round is refused. */
const asWritten = (edited: Args): unknown => JSON.parse(looseText(edited));

export class Gate {
  readonly #settings: GuardOptions;
  readonly #ownTools: ReadonlyMap<string, OwnTool>;
  readonly #isSaved: boolean;
  /** By session. */
  readonly #userTexts = new Map<string, string>();
  /** By session, the id of the tool use that is deferred. */
  readonly #deferred = new Map<string, Promise<string | undefined>>();
  /** By the id of the tool use, from the claim to the report. */
  readonly #runs = new Map<string, Run<Args>>();

  constructor(settings: GuardOptions, ownTools: ReadonlyMap<string, OwnTool>, isSaved: boolean) {
    this.#settings = settings;
    this.#ownTools = ownTools;
    this.#isSaved = isSaved;
  }

  hasClaimed(toolUseId: string): boolean {
    return this.#runs.has(toolUseId);
  }

  readonly before = async (input: PreToolUseHookInput, signal: AbortSignal): Promise<Ruling> => {
    const { tool_name: tool, tool_use_id: id, session_id: session } = input;
    const own = this.#ownTools.get(tool);
    const ignore = [...(this.#settings.ignore ?? []), ...(INCIDENTALS[tool] ?? [])];
    const settings = { ...this.#settings, ignore };
    const call: Call = {
      tool,
      args: input.tool_input as Args,
      id,
      exclusive: true, // A fork of the session keeps the id.
      defaults: { session },
      bound: own ? undefined : { context: { cwd: input.cwd } },
      userText: this.#userTexts.get(session),
    };
    // In a subagent, Claude Code drops a deferred call and carries on.
    const args = this.#isSaved && input.agent_id === undefined && (own ? await own.repeatable(call.args) : call.args);
    if (args && (await this.#defers(session, { ...call, args }, settings))) return { permissionDecision: "defer" };
    if (own) {
      expected.set(id, { call, settings, around: enclosing() });
      return {};
    }
    return this.#claim({ ...call, signal }, settings, id);
  };

  readonly observe: HookCallback = async (input) => {
    if (input.hook_event_name === "UserPromptSubmit") {
      this.#deferred.delete(input.session_id);
      const isUsers = ["user", "sdk"].includes(input.source ?? "sdk") && input.prompt !== CONTINUATION;
      if (isUsers) this.#userTexts.set(input.session_id, input.prompt);
    } else if (input.hook_event_name === "Stop") {
      this.#deferred.delete(input.session_id);
      this.#userTexts.delete(input.session_id);
    } else if (input.hook_event_name === "PostToolUse") {
      await this.#take(input.tool_use_id)?.report("succeeded", input.tool_response);
    } else if (input.hook_event_name === "PostToolUseFailure") {
      await this.#take(input.tool_use_id)?.report(input.is_interrupt ? "unknown" : "failed", { error: input.error });
    } else if (input.hook_event_name === "PostToolBatch") {
      // What is left was stopped after the claim, as by Claude Code's own permission rules.
      for (const { tool_use_id: id, tool_response: error } of input.tool_calls) {
        await this.#take(id)?.report("failed", { error });
      }
    }
    return {};
  };

  /** Of a turn's deferred calls Claude Code keeps the first, and has the model repeat the rest. Those ask nobody yet. */
  async #defers(session: string, call: Call, settings: GuardOptions): Promise<boolean> {
    const earlier = this.#deferred.get(session)?.catch(() => undefined);
    const deferring = Promise.resolve(earlier).then(async (first) => {
      if (first !== undefined && first !== call.id) return first;
      return (await pauseFor({ ...call, checkpoint: bookmarks.write(session) }, settings)) && call.id;
    });
    this.#deferred.set(session, deferring);
    return (await deferring) !== undefined;
  }

  async #claim(call: Call, settings: GuardOptions, id: string): Promise<Ruling> {
    const entry = await enterLate({ ...call, schema: asWritten }, settings);
    if (entry.kind !== "admitted") {
      const reason =
        entry.kind === "stored"
          ? `This call has already run, and gave: ${canonicalText(entry.result)}`
          : heldText(entry, call.tool);
      return { permissionDecision: "deny", permissionDecisionReason: reason };
    }
    const { run, note } = entry;
    this.#runs.set(id, run);
    const isAsGiven = sameJson(encodeLoosely(run.args), encodeLoosely(call.args)); // No edit, and no placeholder.
    return {
      // A person's approval stands in for Claude Code's own prompt. The policy's does not.
      ...(run.claim.request.votes.length > 0 && { permissionDecision: "allow" }),
      ...(!isAsGiven && { updatedInput: run.args, additionalContext: note }),
    };
  }

  #take(id: string): Run<Args> | undefined {
    const run = this.#runs.get(id);
    this.#runs.delete(id);
    expected.delete(id);
    return run;
  }
}
