/** The tools of in-process MCP servers, which claim inside their handlers, on validated arguments. */

import type { Options, SdkMcpToolDefinition } from "@anthropic-ai/claude-agent-sdk";
import {
  callReporting,
  encodeLoosely,
  enterLate,
  heldText,
  isGuarded,
  isObject,
  markGuarded,
  sameJson,
} from "../adapter/index.ts";
import type { Call, StandardSchema } from "../adapter/index.ts";
import { scope, type GuardOptions, type Scope } from "../index.ts";

type Args = Record<string, unknown>;
type Result = Awaited<ReturnType<SdkMcpToolDefinition["handler"]>>;

interface Extra {
  signal?: AbortSignal;
  _meta?: Record<string, unknown>;
}

/** How an MCP server keeps a tool. One with no schema gets no arguments. */
interface Registered {
  inputSchema?: StandardSchema;
  handler: (...given: [Args, Extra] | [Extra]) => Promise<Result>;
}

export interface OwnTool {
  /** The arguments that the handler will get, unless they are invalid or would differ at the next parse. */
  repeatable(input: Args): Promise<Args | undefined>;
}

/** What the hook knows of a call and its handler does not, by the id of the tool use. */
export const expected: Map<string, { call: Call; settings: GuardOptions; around: Scope }> = new Map();

/** By the names that Claude Code gives them. */
export function ownTools({ mcpServers = {} }: Options): [name: string, tool: Registered][] {
  const plain = (name: string) => name.replace(/[^\w-]/g, "_");
  return Object.entries(mcpServers).flatMap(([server, config]) => {
    if (!("instance" in config)) return [];
    const tools = Reflect.get(config.instance, "_registeredTools") as Record<string, Registered>;
    return Object.entries(tools).map(([name, tool]): [string, Registered] => [
      `mcp__${plain(server)}__${plain(name)}`,
      tool,
    ]);
  });
}

export function guardHandlers(options: Options, settings: GuardOptions): Map<string, OwnTool> {
  return new Map(
    ownTools(options).map(([name, tool]) => {
      if (!isGuarded(tool.handler)) tool.handler = markGuarded(gated(name, { ...tool }, settings));
      const parse = async (input: Args) =>
        tool.inputSchema ? await tool.inputSchema["~standard"].validate(input) : { value: {} };
      const repeatable = async (input: Args) => {
        const [{ value, issues }, again] = [await parse(input), await parse(input)];
        return !issues && sameJson(encodeLoosely(value), encodeLoosely(again.value)) ? (value as Args) : undefined;
      };
      return [name, { repeatable }];
    }),
  );
}

function gated(name: string, { inputSchema: schema, handler }: Registered, own: GuardOptions): Registered["handler"] {
  return async (...given) => {
    const [args, extra] = given.length === 2 ? given : [{}, given[0]];
    const hook = expected.get(extra?._meta?.["claudecode/toolUseId"] as string);
    return scope(hook?.around ?? {}, async () => {
      const call = { tool: name, ...hook?.call, args, schema, signal: extra?.signal };
      const entry = await enterLate(call, hook?.settings ?? own);
      if (entry.kind === "stored") return withNote(entry.note, storedResult(entry.result));
      if (entry.kind !== "admitted") {
        return { content: [{ type: "text", text: heldText(entry, name) }], isError: entry.kind !== "pending" };
      }
      const body = (approved: Args) => (schema ? handler(approved, extra) : handler(extra));
      const failureIn = ({ isError, content }: Result) => (isError ? JSON.stringify(content) : undefined);
      return withNote(entry.note, await callReporting(entry, body, failureIn));
    });
  };
}

/** The gate keeps words in place of a result that was too large. */
function storedResult(kept: unknown): Result {
  return isObject(kept) ? (kept as Result) : { content: [{ type: "text", text: String(kept) }] };
}

function withNote(note: string | undefined, result: Result): Result {
  return note === undefined ? result : { ...result, content: [{ type: "text", text: note }, ...result.content] };
}
