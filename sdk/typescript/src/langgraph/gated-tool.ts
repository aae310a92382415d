/** The gate inside a tool's own function, where the arguments are final. */

import { AsyncLocalStorage } from "node:async_hooks";
import type { CallbackManagerForToolRun } from "@langchain/core/callbacks/manager";
import { ToolMessage } from "@langchain/core/messages";
import { ensureConfig } from "@langchain/core/runnables";
import { Tool, type StructuredTool, type ToolRunnableConfig } from "@langchain/core/tools";
import { interopParseAsync, isInteropZodSchema } from "@langchain/core/utils/types";
import { Validator } from "@langchain/core/utils/json_schema";
import { isGraphBubbleUp } from "@langchain/langgraph";
import {
  encodeLoosely,
  enter,
  hasPlaceholder,
  isAsyncGenerator,
  isPlainObject,
  markGuarded,
  refusalText,
  restoredProposal,
  warn,
} from "../adapter/index.ts";
import { Refused, type Json } from "../index.ts";
import { forModel, hasPaused, recording, storedOutput, type Output } from "./results.ts";
import { Task, type GraphOptions } from "./task.ts";

type Args = Record<string, unknown>;
type Body = (input: unknown, manager?: CallbackManagerForToolRun, config?: ToolRunnableConfig) => Promise<unknown>;

/** What `call` tells the function, past the LangChain code between them. */
const written = new AsyncLocalStorage<Json | undefined>();

/** A copy of `tool` whose function asks the gate first. */
export function gatedCopy<T extends StructuredTool>(tool: T, options: GraphOptions): T {
  const gate = new ToolGate(tool, options);
  const run: Body = (input, manager, config) => gate.run(input, manager, ensureConfig(config));
  const copy = Object.assign(Object.create(Object.getPrototypeOf(tool) as object) as T, tool, { _call: run });
  if ("func" in tool) Object.assign(copy, { func: run });
  const call = (...given: Parameters<StructuredTool["call"]>) => tool.call.apply(copy, given);
  // Before validation, since a schema that wants an email address refuses its placeholder.
  copy.call = ((input, config, tags) =>
    gate.restoring(input, config as ToolRunnableConfig, (real) => call(real, config, tags))) as T["call"];
  return markGuarded(copy);
}

class ToolGate {
  readonly #tool: StructuredTool;
  readonly #options: GraphOptions;
  readonly #hasArtifact: boolean;

  constructor(tool: StructuredTool, options: GraphOptions) {
    this.#tool = tool;
    this.#options = options;
    this.#hasArtifact = tool.responseFormat === "content_and_artifact";
  }

  async restoring(input: unknown, config: ToolRunnableConfig = {}, call: (real: unknown) => Promise<unknown>) {
    const masked = encodeLoosely(input);
    if (!hasPlaceholder(masked)) return written.run(undefined, call, input);
    const around = new Task(ensureConfig(config)).surroundings(this.#options);
    let real;
    try {
      real = await restoredProposal({ ...around, tool: this.#tool.name, args: named(input) }, this.#options);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      return this.#refused(error, config);
    }
    return written.run(masked, call, isPlainObject(input) ? real.args : real.args.input);
  }

  async run(input: unknown, manager: CallbackManagerForToolRun | undefined, config: ToolRunnableConfig) {
    const task = new Task(config);
    const id = task.callId(this.#toolCallId(config), this.#tool.name, encodeLoosely(input));
    const body = async (args: Args): Promise<Output> => {
      const own = (this.#tool as unknown as { _call: Body })._call.bind(this.#tool);
      const value = await drained(await own(isPlainObject(input) ? args : args.input, manager, config), manager);
      if (!this.#hasArtifact) return { content: value };
      if (!Array.isArray(value) || value.length !== 2) throw new TypeError("it must give [content, artifact]");
      return { content: value[0], artifact: value[1] };
    };
    const { content, artifact } = await task.among(id, () => this.#gated(task, id, input, config, body));
    return this.#hasArtifact ? [content, artifact] : content;
  }

  async #gated(
    task: Task,
    id: string | undefined,
    input: unknown,
    config: ToolRunnableConfig,
    body: (args: Args) => Promise<Output>,
  ): Promise<Output> {
    const toolCallId = this.#toolCallId(config);
    const schema = async (args: Args) => named(await this.#validated(args, !isPlainObject(input)));
    const call = { ...task.surroundings(this.#options), tool: this.#tool.name, args: named(input), schema };
    let entry;
    // A body that pauses, as for a subagent, starts again from its top. Each start is a request of its own.
    for (let start = 1; !entry || (entry.kind === "refused" && hasPaused(entry.refusal.request)); start++) {
      entry = await enter({ ...call, id: id && `${id}/${start}`, isRestored: true }, this.#options);
    }
    if (entry.kind === "pause") return task.pause(entry.request, written.getStore());
    if (entry.kind === "refused") return { content: this.#refused(entry.refusal, config) };
    if (entry.kind === "pending") return { content: toolCallId === undefined ? entry.pending : entry.pending.text };

    let output: Output;
    try {
      output = await (entry.kind === "stored"
        ? storedOutput(entry.result, task.serializer)
        : entry.run.call(body, recording(task.serializer)));
    } catch (error) {
      if (toolCallId === undefined || isGraphBubbleUp(error)) throw error;
      output = { content: this.#failure(error, entry.note, toolCallId) };
    }
    return toolCallId === undefined ? output : { ...output, content: forModel(output.content, toolCallId, entry.note) };
  }

  /** Undefined unless a model made the call. A tool that passes its config on passes its own call with it. */
  #toolCallId({ toolCall }: ToolRunnableConfig): string | undefined {
    return toolCall?.name === this.#tool.name ? (toolCall.id ?? "") : undefined;
  }

  /** Puts edited arguments through the tool's schema, as the model's were. */
  async #validated(args: Args, isBare: boolean): Promise<unknown> {
    const { schema } = this.#tool;
    const input = isBare && !(this.#tool instanceof Tool) ? args.input : args;
    if (isInteropZodSchema(schema)) return interopParseAsync(schema, input);
    // The validator knows no bigint. It is shown the nearest number, and the body gets the digits.
    const json: unknown = JSON.parse(
      JSON.stringify(input, (_, item) => (typeof item === "bigint" ? Number(item) : item)),
    );
    const { valid, errors } = new Validator(schema as object).validate(json);
    if (!valid) throw new Error(errors.map(({ error }) => error).join(" "));
    return input;
  }

  /** Code that invokes a tool with plain arguments gets the exception. */
  #refused(refusal: Refused, config: ToolRunnableConfig): ToolMessage {
    const toolCallId = this.#toolCallId(config);
    if (toolCallId === undefined) throw refusal;
    return this.#errorMessage(refusalText(refusal, this.#tool.name), toolCallId);
  }

  /** An exception is left to the graph's own handlers, unless they would give the model a wrong idea of what ran. */
  #failure(error: unknown, note: string | undefined, toolCallId: string): ToolMessage {
    const { name } = this.#tool;
    if (error instanceof Refused) {
      const text = `${name} stopped part-way, at a call of its own that did not run. ${error.message}`;
      return this.#errorMessage(text, toolCallId);
    }
    if (note === undefined) throw error;
    warn(`${name} failed after a reviewer edited its call: ${error instanceof Error ? error.stack : String(error)}`);
    return this.#errorMessage(`${name} failed: ${String(error)}`, toolCallId);
  }

  #errorMessage(content: string, toolCallId: string): ToolMessage {
    return new ToolMessage({ content, name: this.#tool.name, tool_call_id: toolCallId, status: "error" });
  }
}

/** A tool that takes one string shows it as `input`, as its schema does. */
function named(input: unknown): Args {
  return isPlainObject(input) ? input : { input };
}

/** A tool that yields sends events as it goes, and its result is what it returns. */
async function drained(value: unknown, manager: CallbackManagerForToolRun | undefined): Promise<unknown> {
  if (!isAsyncGenerator(value)) return value;
  for (;;) {
    const step = await value.next();
    if (step.done) return step.value;
    await manager?.handleToolEvent(step.value);
  }
}
