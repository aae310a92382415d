/** Questions: a missing fact, or a choice, from a person. */

import { randomUUID } from "node:crypto";
import { pendingOrThrow, reach, waitOf } from "./entry.ts";
import { Denied, Unavailable } from "./errors.ts";
import { canonicalText, isObject, type Json, type JsonObject } from "./json.ts";
import {
  blockingByDefault,
  heldWords,
  plainTool,
  type ModelTool,
  type PlainTool,
  type Surroundings,
} from "./model-tools.ts";
import type { GuardOptions } from "./proposal.ts";
import { QUESTION, type GateRequest } from "./request.ts";
import type { Pending } from "./words.ts";

export interface AskOptions extends Omit<GuardOptions, "ignore"> {
  /** The answer is one of these. */
  options?: readonly string[];
  /** Or: the answer is any JSON that fits this JSON Schema. With neither, it is text. */
  schema?: JsonObject;
  /** Tells equal questions apart. Without it, one that does not block gets the answer that the session got before. */
  callId?: string;
  signal?: AbortSignal;
}

const NAME = "ask_person";

/** Gives the answer, which the gate has checked, and throws a `Refused` if there is none. */
export function ask(question: string, options?: AskOptions & { wait?: "block" | "pause" }): Promise<Json>;
export function ask(question: string, options: AskOptions): Promise<Json | Pending>;
export async function ask(question: string, given: AskOptions = {}): Promise<Json | Pending> {
  const entry = await putQuestion(question, { canPause: true, signal: given.signal }, blockingByDefault(given));
  return entry.kind === "reached" ? answerTo(entry.request) : pendingOrThrow(entry);
}

/** A function named `ask_person` to give to a model. It answers in words. */
export function askTool(options: Omit<GuardOptions, "ignore"> = {}): PlainTool {
  return plainTool(asking, options);
}

/** The tool by which a model asks a person. */
export const asking: ModelTool = {
  name: NAME,
  description:
    "Asks a person for a fact that you lack, or for a choice among `options`. " +
    "It approves nothing: tools that need approval ask for it themselves.",
  parameters: {
    type: "object",
    properties: { question: { type: "string" }, options: { type: "array", items: { type: "string" } } },
    required: ["question"],
  },
  async answer(input, surroundings, options) {
    const headline = "There is no answer.";
    if (!isObject(input) || typeof input.question !== "string") {
      return heldWords({ kind: "refused", refusal: new Denied("`question` must be text") }, headline);
    }
    const choices = Array.isArray(input.options) && input.options.length > 0 ? (input.options as string[]) : undefined;
    const entry = await putQuestion(input.question, surroundings, { ...options, options: choices });
    if (entry.kind !== "reached") return heldWords(entry, headline);
    return { kind: "words", text: answerText(entry.request), isError: false };
  },
};

/** As `enter`, for a question. Once it is `reached`, `answerTo` reads the answer. */
export async function putQuestion(question: string, around: Surroundings, given: AskOptions): ReturnType<typeof reach> {
  const args = { question, options: given.options, schema: given.schema };
  // A person answers about placeholders as the model wrote them.
  const call = { ...around, tool: QUESTION, args, exclusive: false, isRestored: true };
  const under = (id: string) => reach("answered", { ...call, id }, { ...given, ignore: [] }, NAME);
  const wait = waitOf(given, around.canPause);
  const named = given.callId ?? (wait === "pending" ? undefined : around.id);
  if (named !== undefined || wait === "block") return under(named ?? randomUUID());
  // The gate gives an answer back only under the id that asked. One that lapsed is asked anew.
  for (let turn = 1; ; turn++) {
    const entry = await under(`question/${turn}`);
    const state = entry.kind === "refused" ? entry.refusal.request?.state : undefined;
    if (state !== "expired" && state !== "cancelled") return entry;
  }
}

export function answerText(request: GateRequest): string {
  return `The answer: ${canonicalText(answerTo(request))}`;
}

export function answerTo(request: GateRequest): Json {
  if (request.answer?.value === undefined) throw new Unavailable("it gave no answer", request);
  return request.answer.value;
}
