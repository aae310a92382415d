/** What the gate keeps of a tool's run, and what the model is told. */

import { BaseMessage, ToolMessage, type MessageContent } from "@langchain/core/messages";
import { Command, isCommand, isGraphBubbleUp, isGraphInterrupt } from "@langchain/langgraph";
import { isObject, isPlainObject, looseText, type Recording } from "../adapter/index.ts";
import type { GateRequest, Json } from "../index.ts";
import type { Serializer } from "./task.ts";

/** What a tool's function gives. */
export interface Output {
  content: unknown;
  artifact?: unknown;
}

/**
 * Keeps enough for a later pass over the same call to give the same output. Plain content is kept as it is, for plans
 * and provenance to read. Anything else is `{value}` for people, with `exact` in the checkpointer's format.
 */
export function recording(serializer: Serializer): Recording<Output> {
  return {
    unfinished: (error) => (isGraphBubbleUp(error) ? { paused: isGraphInterrupt(error) } : undefined),
    async result({ content, artifact }) {
      const isPlain = content != null && !isCommand(content) && !BaseMessage.isInstance(content);
      if (isPlain && artifact === undefined && !isEnvelope(content)) return content;
      const command = isCommand(content) && { update: content.update, goto: content.goto, graph: content.graph };
      const [kind, data] = await serializer.dumpsTyped(command ? { command, artifact } : { content, artifact });
      return { value: content, exact: [kind, Buffer.from(data).toString("base64")] };
    },
  };
}

export async function storedOutput(result: Json, serializer: Serializer): Promise<Output> {
  if (!isEnvelope(result)) return { content: result };
  const [kind, data] = result.exact as [string, string];
  const { command, ...output } = (await serializer.loadsTyped(kind, Buffer.from(data, "base64"))) as Output & {
    command?: ConstructorParameters<typeof Command>[0];
  };
  return command ? { ...output, content: new Command(command) } : output;
}

/** Whether the body that spent `request` paused part-way, and so starts again from its top. */
export function hasPaused(request: GateRequest | undefined): boolean {
  return request?.state === "unknown" && isObject(request.result) && request.result.paused === true;
}

/** Content that only looks like one is put inside a real one, so a tool's data is never read back as a `Command`. */
function isEnvelope(value: unknown): value is { exact: unknown } {
  return isObject(value) && "exact" in value;
}

/** The content as the model will read it, with any `note` ahead, wherever in a `Command` this call's message is. */
export function forModel(content: unknown, toolCallId: string, note: string | undefined): unknown {
  if (isCommand(content) || BaseMessage.isInstance(content)) return note ? noted(content, toolCallId, note) : content;
  return withNote(isContent(content) ? content : asText(content), note);
}

function noted(part: unknown, toolCallId: string, note: string): unknown {
  const within = (inner: unknown) => noted(inner, toolCallId, note);
  if (isObject(part) && part.tool_call_id === toolCallId && isContent(part.content)) {
    const fields = { ...part, content: withNote(part.content, note), tool_call_id: toolCallId };
    return ToolMessage.isInstance(part) ? new ToolMessage(fields) : fields;
  }
  if (isCommand(part))
    return new Command({ update: within(part.update) as Record<string, unknown>, goto: part.goto, graph: part.graph });
  if (Array.isArray(part)) return part.map(within);
  return isPlainObject(part)
    ? Object.fromEntries(Object.entries(part).map(([key, item]) => [key, within(item)]))
    : part;
}

function withNote(content: MessageContent, note: string | undefined): MessageContent {
  if (note === undefined) return content;
  return typeof content === "string" ? `${note}\n\n${content}` : [{ type: "text", text: note }, ...content];
}

function isContent(value: unknown): value is MessageContent {
  return typeof value === "string" || (Array.isArray(value) && value.every((item) => isObject(item) && "type" in item));
}

/** As LangChain would write it, but for a value with a `bigint`, which it makes "[object Object]". */
function asText(value: unknown): string {
  try {
    return JSON.stringify(value) ?? "";
  } catch {
    return looseText(value);
  }
}
