/** `guard`, for LangChain's tools and LangGraph's ToolNode. */

import { DynamicStructuredTool, DynamicTool, StructuredTool, Tool } from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { hasFixedDefaults, isGuarded, isObject, waitOf } from "../adapter/index.ts";
import { gatedCopy } from "./gated-tool.ts";
import type { GraphOptions } from "./task.ts";

interface HasTools {
  tools: unknown[];
}

const STOCK_KINDS = [StructuredTool, Tool, DynamicTool, DynamicStructuredTool];
const optionsOf = new WeakMap<object, GraphOptions>();

/**
 * Gives guarded copies of a tool or a list of them, or changes a `ToolNode` in place.
 * The originals stay unguarded, so hand out only the copies.
 */
export function guard<const T extends readonly StructuredTool[]>(tools: T, options?: GraphOptions): [...T];
export function guard<T extends StructuredTool | HasTools>(target: T, options?: GraphOptions): T;
export function guard(target: unknown, options: GraphOptions = {}): unknown {
  waitOf(options, true);
  const guarded = (tool: unknown) => guardedTool(tool, options);
  if (Array.isArray(target)) return target.map(guarded);
  return hasTools(target) ? Object.assign(target, { tools: target.tools.map(guarded) }) : guarded(target);
}

/** Whether this is a `ToolNode`, of LangGraph's or of `createAgent`'s. */
export function hasTools(value: unknown): value is HasTools {
  return isObject(value) && Array.isArray(value.tools) && "runTool" in value;
}

/** What a guarded tool was made with. */
export function settingsOf(tool: object): GraphOptions | undefined {
  return optionsOf.get(tool);
}

export function nameOf(tool: unknown): string {
  return String((isObject(tool) ? (tool.name ?? tool.type ?? Object.keys(tool)[0]) : undefined) ?? "this tool");
}

function guardedTool(tool: unknown, options: GraphOptions): StructuredTool {
  if (!(tool instanceof StructuredTool)) {
    throw new TypeError(
      `cannot guard ${nameOf(tool)}: it has no function of its own; make it with \`tool()\`, ` +
        "or, if the model's provider runs it, route it through `sayso mcp`",
    );
  }
  if (isGuarded(tool) || isGuarded((tool as { func?: unknown }).func)) {
    throw new TypeError(`${tool.name} is already guarded, and would ask twice for each call`);
  }
  if (
    tool.invoke !== StructuredTool.prototype.invoke ||
    !STOCK_KINDS.some((kind) => kind.prototype.call === tool.call)
  ) {
    throw new TypeError(
      `cannot guard ${tool.name}: its own \`invoke\` or \`call\` could go round the gate; use \`_call\``,
    );
  }
  if (!hasFixedDefaults(tool.schema, (schema) => toJsonSchema(schema, { unrepresentable: "any" }))) {
    throw new TypeError(
      `cannot guard ${tool.name}: a default in its schema is new each time, so a resumed call would never match its ` +
        "approval; fill it in inside the tool, where `current().requestId` is a ready idempotency key",
    );
  }
  const copy = gatedCopy(tool, options);
  optionsOf.set(copy, options);
  return copy;
}
