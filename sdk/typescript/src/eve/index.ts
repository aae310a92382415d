/** Eve. A tool's `approval` decides on the pause, and its `execute` claims. */

import type { Client as EveClient } from "eve/client";
import { APPROVE_OPTION_ID, emptySessionView, foldEvents, openInteractions } from "eve/events";
import type { DeliveryResult } from "eve/sessions";
import { defineTool, type ToolContext, type ToolDefinition } from "eve/tools";
import type { ApprovalConfiguration, ApprovalResponseContext } from "eve/tools/approval";
import {
  Bookmarks,
  conclude,
  enterLate,
  gatedExecute,
  hosted,
  isGuarded,
  markGuarded,
  notedModelOutput,
  onceSaved,
  pauseFor,
  peek,
  unguarded,
  waitOf,
} from "../adapter/index.ts";
import type { Call, ResumeOptions, StandardSchema } from "../adapter/index.ts";
import type { CheckOptions, Finding, GuardOptions } from "../index.ts";

type Args = Record<string, unknown>;
type Principal = ApprovalResponseContext["request"]["principal"];

interface Where {
  callId: string;
  toolName: string;
  session: Pick<ToolContext["session"], "id" | "turn" | "parent">;
}

/** It ends a guarded tool's description, which is all that `check` can see of it from outside the server. */
const MARK = "\n\nA person may have to approve this call.";
const ALLOWED = { status: "allowed" } as const;
const bookmarks = new Bookmarks<{ sessionId: string; callId: string; toolName: string }>("eve");

/** A guarded copy of what `defineTool` made, or of a built-in tool such as `bash`. */
export function guard<T extends Pick<ToolDefinition<never>, "description" | "execute">>(
  definition: T,
  options: GuardOptions<Parameters<T["execute"]>[0]> = {},
): T {
  return guardTool(definition as unknown as ToolDefinition<Args>, options as GuardOptions) as unknown as T;
}

/** Names what the running agent could do without the gate. `eve` needs an operator's credentials. */
export async function check(eve: EveClient, options?: CheckOptions): Promise<Finding[]> {
  const { tools, connections, subagents } = await eve.info();
  const unseen = (name: string, remedy: string) => ({
    ...unguarded(name),
    remedy: `${remedy}, or name it in \`allow\``,
  });
  const open = tools.static.filter(({ description }) => !description.endsWith(MARK));
  const findings = [
    ...open.map(({ name, hasExecute }) => (hasExecute ? unguarded(name) : hosted(name))),
    ...tools.dynamic.map(({ slug }) => unseen(slug, "define its tools statically")),
    ...connections.map(({ connectionName }) => unseen(connectionName, "route it through `sayso mcp`")),
    ...subagents.local.map(({ name }) => unseen(name, "Eve does not show a subagent's tools, so remove it")),
  ];
  return conclude(findings, options);
}

/** Waits until the request is decided, and wakes the session that it paused. Gives nothing if that has been done. */
export function resume(
  request: { id: string },
  eve: EveClient,
  options: ResumeOptions = {},
): Promise<DeliveryResult | undefined> {
  return bookmarks.wake(request, options, ({ sessionId, callId, toolName }) =>
    onceSaved(request, options, async () => {
      const session = eve.sessions.attach(sessionId);
      const view = foldEvents(emptySessionView(), (await session.snapshot()).events);
      const asked = openInteractions(view).filter(({ call }) => call?.callId === callId && call.name === toolName);
      if (asked.length === 0) return undefined;
      const answers = asked.map(({ interactionId }) => ({ interactionId, optionId: APPROVE_OPTION_ID }));
      const result = await (await session.respond(answers)).result(options);
      if (result.status === "failed") throw new Error(`Eve could not resume ${sessionId}: ${result.error.message}`);
      const isRefused = result.interactions.some(({ interactionId }) => interactionId === asked[0]?.interactionId);
      if (isRefused) throw new Error(`Eve did not take the wake-up for ${sessionId}; check that it can reach the gate`);
      return result;
    }),
  );
}

function guardTool(tool: ToolDefinition<Args>, options: GuardOptions): ToolDefinition<Args> {
  const pauses = waitOf(options, true) === "pause";
  if (isGuarded(tool.execute)) return tool;
  if (Symbol.for("eve:workflow-tool-brand") in tool || typeof tool.execute !== "function") {
    throw new TypeError("cannot guard a workflow tool or a provider's: use `defineTool`, or guard the steps it takes");
  }
  if (tool.approval) {
    throw new TypeError("this tool has an `approval` of its own; move that to the policy, or to `defineAgent`");
  }
  const schema = "~standard" in tool.inputSchema ? (tool.inputSchema as StandardSchema) : undefined;
  const callOf = (args: Args | undefined, { callId, toolName, session }: Where, user: Principal): Call => ({
    tool: toolName,
    args: args ?? {},
    schema,
    id: `${session.id}/${session.turn.id}/${callId}`,
    exclusive: true,
    defaults: { session: rootOf(session) },
    bound: { onBehalfOf: user?.principalType === "user" ? user.principalId : undefined },
  });

  const approval: ApprovalConfiguration = {
    async request(context) {
      const { callId, toolName, toolInput, session } = context;
      const checkpoint = bookmarks.write({ sessionId: rootOf(session), callId, toolName });
      return (
        (await pauseFor({ ...callOf(toolInput, context, session.auth.current), checkpoint }, options)) !== undefined
      );
    },
    prompt: ({ toolName }) => `${toolName} is waiting for a person in Sayso's inbox.`,
    // This replaces Eve's rule that only the person who asked may answer. Others may only wake what people decided.
    async response({ request, response, session }) {
      const isRequester = request.principal === null || isSame(request.principal, response.principal);
      const byEvesRule = isRequester ? ALLOWED : ({ status: "rejected", reason: "This is not your call." } as const);
      if (response.decision === "deny" || !pauses) return byEvesRule;
      const call = callOf(request.toolInput, { ...request, session }, request.principal);
      const { state, votes, url } = await peek({ ...call, canPause: true }, options);
      if (state === "pending") return { status: "rejected", reason: `Decide this at ${url}` };
      return state === "approved" && votes.length === 0 ? byEvesRule : ALLOWED;
    },
  };
  const execute = gatedExecute(tool, async (args: Args, context: ToolContext) => {
    const call = { ...callOf(args, context, context.session.auth.current), signal: context.abortSignal };
    return [await enterLate(call, options, context.approval !== undefined), context.toolName];
  });
  // Eve marks the functions of its own tools, as it does `bash`, which may go on in the background.
  for (const key of Object.getOwnPropertySymbols(tool.execute))
    Reflect.set(execute, key, Reflect.get(tool.execute, key));
  const toModelOutput = tool.toModelOutput?.bind(tool);
  return defineTool<Args>({
    ...tool,
    description: tool.description + MARK,
    approval,
    execute: markGuarded(execute),
    toModelOutput:
      toModelOutput && ((output, context) => notedModelOutput(output, (own) => toModelOutput(own, context))),
  });
}

/** A subagent's calls count against the session that a person started. */
function rootOf(session: Where["session"]): string {
  return session.parent?.rootSessionId ?? session.id;
}

function isSame(left: NonNullable<Principal>, right: NonNullable<Principal>): boolean {
  return (["authenticator", "issuer", "principalType", "principalId"] as const).every(
    (key) => left[key] === right[key],
  );
}
