/** Wakes whichever thread a decision is for. */

import { HumanMessage, type BaseMessage } from "@langchain/core/messages";
import type { LangGraphRunnableConfig, StateSnapshot } from "@langchain/langgraph";
import { answerText, isSpent, QUESTION, refusal } from "../adapter/index.ts";
import { NotYet, ResumeDriver, type Decided, type DriverOptions } from "../index.ts";
import { readBookmark, type Bookmark } from "./pauses.ts";
import { pausesOf, runOn, stateOf, wakeUpFor, type Graph, type WakeOptions } from "./resume.ts";

export interface GraphDriverOptions extends DriverOptions, WakeOptions<unknown> {
  /** The `context` and `configurable` keys that the request's run was invoked with, if it had any. */
  config?: (request: Decided) => LangGraphRunnableConfig | Promise<LangGraphRunnableConfig>;
}

/**
 * A driver for all the agent's threads, which must be this graph's. It resumes a thread that is paused on the decided
 * request, and gives one that was told "pending" a message with the decision.
 */
export function resumeDriver(graph: Graph<unknown>, options: GraphDriverOptions = {}): ResumeDriver {
  const failedPartWay = new Set<string>();
  return new ResumeDriver(async (request) => {
    const bookmark = readBookmark(request.checkpoint);
    if (!bookmark) return;
    const given = await options.config?.(request);
    const config = { ...given, configurable: { ...given?.configurable, thread_id: bookmark.thread_id } };
    const state = await stateOf(graph, config);
    const goesOn = failedPartWay.has(request.id) && state.tasks.some(({ error }) => error !== undefined);
    const input = goesOn ? null : inputFor(request, bookmark, state);
    if (input === undefined) return;
    failedPartWay.add(request.id);
    await runOn(graph, input, config, bookmark.scope, options);
    failedPartWay.delete(request.id);
  }, options);
}

/** Undefined if the thread does not wait for this decision. */
function inputFor(request: Decided, bookmark: Bookmark, state: StateSnapshot): object | undefined {
  const own = pausesOf(state).find(({ id }) => id === request.id);
  if (!own && isSpent(request)) return undefined;
  // People can decide before the run has saved its pause. Checkpoint ids rise with time.
  const latest = String(state.config.configurable?.checkpoint_id ?? "");
  if (latest < bookmark.checkpoint_id) throw new NotYet("the thread has not been saved as far as the call");
  if (bookmark.wait === "pending") return noticeFor(request, state);
  if (bookmark.wait !== "pause" || latest !== bookmark.checkpoint_id) return own && wakeUpFor(own);
  if (state.tasks.some(({ interrupts, result, error }) => interrupts.length === 0 && !result && !error)) {
    throw new NotYet("the thread has not finished pausing");
  }
  // A plain ToolNode shows only one of its calls that wait.
  const pause = own ?? (request.state === "approved" ? pausesOf(state)[0] : undefined);
  return pause && wakeUpFor(pause);
}

function noticeFor(request: Decided, state: StateSnapshot): object | undefined {
  const id = `sayso-${request.id}-${request.state}`;
  const { messages } = state.values as { messages?: BaseMessage[] };
  if (!messages || messages.some((message) => message.id === id)) return undefined;
  if (state.tasks.length > 0) throw new NotYet("the thread is in the middle of a turn");
  const subject = request.action.tool === QUESTION ? "your question" : request.action.tool;
  const content = `Request ${request.id} (${subject}) has been decided. ${newsOf(request)}`;
  // `lc_source` marks a message that the user did not write.
  return { messages: [new HumanMessage({ id, content, additional_kwargs: { lc_source: "sayso" } })] };
}

function newsOf(request: Decided): string {
  if (request.state === "answered") return answerText(request);
  if (request.state === "approved") return "It is approved. Make the same call again, with the same arguments.";
  return refusal(request).message;
}
