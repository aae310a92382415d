/** Plans and questions, which pause a graph as a tool call does. */

import { ToolMessage } from "@langchain/core/messages";
import { tool, type DynamicStructuredTool, type StructuredTool, type ToolRunnableConfig } from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import {
  answerTo,
  asking,
  enclosing,
  encodeLoosely,
  markGuarded,
  pendingOrThrow,
  planning,
  putQuestion,
  sessionOf,
} from "../adapter/index.ts";
import type { ModelTool } from "../adapter/index.ts";
import type { AskOptions, Json, Pending } from "../index.ts";
import { settingsOf } from "./guard.ts";
import { Task, type GraphOptions } from "./task.ts";

/** The session of a guarded call made here: that of `scope`, or else the thread's id. */
export function currentSession(): string {
  return sessionOf({ session: enclosing().session ?? new Task().threadId });
}

/** A tool named `submit_plan`, to give to the model beside these guarded ones. Give it the options that they have. */
export function planTool(tools: readonly StructuredTool[], options: GraphOptions = {}): DynamicStructuredTool {
  const planned = tools.map(
    (one) => [one.name, { defaults: defaultsOf(one), context: settingsOf(one)?.context }] as const,
  );
  return toolOf(planning(new Map(planned)), options);
}

/** A tool named `ask_person`, with which the model gets a missing fact or a choice. */
export function askTool(options: GraphOptions = {}): DynamicStructuredTool {
  return toolOf(asking, options);
}

/** Asks a person from a node or a tool. Gives the answer, or throws a `Refused`. */
export function ask(question: string, options?: AskOptions & { wait?: "block" | "pause" }): Promise<Json>;
export function ask(question: string, options: AskOptions): Promise<Json | Pending>;
export function ask(question: string, options: AskOptions = {}): Promise<Json | Pending> {
  const task = new Task();
  const id = task.callId(undefined, asking.name, question);
  return task.among(id, async () => {
    const entry = await putQuestion(question, { ...task.surroundings(options), id }, options);
    if (entry.kind === "pause") task.pause(entry.request);
    return entry.kind === "reached" ? answerTo(entry.request) : pendingOrThrow(entry);
  });
}

function toolOf(modelTool: ModelTool, options: GraphOptions): DynamicStructuredTool {
  const { name, description, parameters } = modelTool;
  const answer = (input: unknown, config: ToolRunnableConfig) => {
    const task = new Task(config);
    const toolCallId = config.toolCall && (config.toolCall.id ?? "");
    const id = task.callId(toolCallId, name, encodeLoosely(input));
    return task.among(id, async () => {
      const words = await modelTool.answer(input, { ...task.surroundings(options), id }, options);
      if (words.kind === "pause") return task.pause(words.request, encodeLoosely(input));
      if (toolCallId === undefined) return words.text;
      const status = words.isError ? "error" : "success";
      return new ToolMessage({ content: words.text, name, tool_call_id: toolCallId, status });
    });
  };
  return markGuarded(tool(answer, { name, description, schema: parameters as { type: "object" } }));
}

function defaultsOf({ schema }: StructuredTool): Record<string, unknown> {
  const { properties = {} } = toJsonSchema(schema) as { properties?: Record<string, { default?: unknown }> };
  return Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, field.default]));
}
