/** The Claude Agent SDK. */

import type { Options, SDKMessage, SDKResultMessage } from "@anthropic-ai/claude-agent-sdk";
import { conclude, isGuarded, markGuarded, onceSaved, unguarded, waitOf } from "../adapter/index.ts";
import type { ResumeOptions } from "../adapter/index.ts";
import type { CheckOptions, Finding, GuardOptions } from "../index.ts";
import { bookmarks, Gate } from "./gate.ts";
import { guardHandlers, ownTools } from "./handlers.ts";
import { afterOwnHooks, withoutRewrites } from "./own-hooks.ts";
import { wake } from "./wake.ts";

/** The longest that a timer can wait. Claude Code's own default would cut the wait for people short. */
const HOOK_TIMEOUT_SECONDS = Math.floor((2 ** 31 - 1) / 1000);

/** Options for `query` under which every tool call asks the gate. The tools of in-process servers change in place. */
export function guard(options: Options = {}, settings: GuardOptions = {}): Options {
  waitOf(settings, true);
  if (hasGate(options)) throw new TypeError("these options are guarded already; guard the original ones");
  if (options.extraArgs && "bare" in options.extraArgs) {
    throw new TypeError("with --bare, Claude Code would skip the gate; remove it from `extraArgs`");
  }
  const gate = new Gate(settings, guardHandlers(options, settings), options.persistSession !== false);
  const before = markGuarded(afterOwnHooks(options.hooks?.PreToolUse ?? [], gate.before));
  const hooks: Options["hooks"] = {
    ...options.hooks,
    PreToolUse: [{ hooks: [before], onFailure: "block", timeout: HOOK_TIMEOUT_SECONDS }],
  };
  for (const event of ["UserPromptSubmit", "PostToolUse", "PostToolUseFailure", "PostToolBatch", "Stop"] as const) {
    hooks[event] = [...(hooks[event] ?? []), { hooks: [gate.observe] }];
  }
  return { ...notBare(options), hooks, canUseTool: options.canUseTool && withoutRewrites(options.canUseTool, gate) };
}

/** Names what could run without the gate, or be rewritten after it, as by a hook that was added after `guard`. */
export function check(options: Options, settings?: CheckOptions): Finding[] {
  const findings = ownTools(options).flatMap(([name, { handler }]) => (isGuarded(handler) ? [] : unguarded(name)));
  if (!hasGate(options)) {
    findings.push({ ...unguarded("Claude Code"), remedy: "pass the options through `guard`" });
  } else if (options.hooks?.PreToolUse?.flatMap(({ hooks }) => hooks).length !== 1) {
    findings.push({ ...unguarded("PreToolUse"), remedy: "add your hooks before you call `guard`" });
  }
  if (options.hooks?.PermissionRequest?.length) {
    findings.push({ ...unguarded("PermissionRequest"), remedy: "use `canUseTool`, whose rewrites `guard` can refuse" });
  }
  return conclude(findings, settings);
}

/** Waits until the request is decided, and runs on the session that it paused. Gives nothing if that has been done. */
export function resume(
  request: { id: string },
  options: Options,
  settings: ResumeOptions & { onMessage?: (message: SDKMessage) => unknown } = {},
): Promise<SDKResultMessage | undefined> {
  if (!hasGate(options)) throw new TypeError("`resume` takes the options that `guard` gave");
  return bookmarks.wake(request, settings, (sessionId) =>
    onceSaved(request, settings, () => wake(sessionId, options, settings.onMessage)),
  );
}

/** In its bare mode Claude Code skips hooks. Settings files outrank the environment, and `settings` outranks them. */
function notBare({ env = process.env, settings = {}, ...options }: Options): Options {
  const pin = { CLAUDE_CODE_SIMPLE: "0" };
  if (typeof settings === "string") throw new TypeError("give `settings` as an object, so that it can keep hooks on");
  return { ...options, env: { ...env, ...pin }, settings: { ...settings, env: { ...settings.env, ...pin } } };
}

function hasGate({ hooks }: Options): boolean {
  return hooks?.PreToolUse?.some((matcher) => matcher.hooks.some(isGuarded)) ?? false;
}
