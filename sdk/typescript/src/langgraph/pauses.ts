/** What a graph and the gate keep of each other while a call waits. */

import type { Interrupt } from "@langchain/langgraph";
import { isObject } from "../adapter/index.ts";
import type { GateRequest, Json, Wait } from "../index.ts";

const TYPE = "sayso.approval";
const BOOKMARK = "sayso/langgraph ";

/** The value of the interrupt. */
export interface Pause {
  type: "sayso.approval";
  request_id: string;
  url: string;
  tool: string;
  /** For display. A checkpoint cannot hold a `bigint`, so an integer past 2^53 is here as text. */
  args: unknown;
  digest: string;
  summary: string | null;
  reason: string;
  /** The scope in which the run was invoked, for `resume`. */
  scope: string;
}

export type OurInterrupt = { id: string; value: Pause };

export function interruptFor(request: GateRequest, args: Json, scope: string): OurInterrupt {
  const { id, url, action, digest, summary = null, reason } = request;
  const shown: unknown = JSON.parse(JSON.stringify(args, (_, item) => (typeof item === "bigint" ? `${item}` : item)));
  return {
    id,
    value: { type: TYPE, request_id: id, url, tool: action.tool, args: shown, digest, summary, reason, scope },
  };
}

/** A tool may pass the model's words to `interrupt()`. That chooses the id itself, so they cannot pass for ours. */
export function isOurs(pause: unknown): pause is OurInterrupt & Interrupt {
  return isObject(pause) && isObject(pause.value) && pause.value.type === TYPE && pause.value.request_id === pause.id;
}

/** What a request carries as its checkpoint, so that a driver can find its thread. */
export interface Bookmark {
  thread_id: string;
  checkpoint_id: string;
  wait: Wait;
  scope: string;
}

export function writeBookmark(bookmark: Bookmark): string {
  return BOOKMARK + JSON.stringify(bookmark);
}

/** The agent's other harnesses have checkpoints of their own. */
export function readBookmark(text: string | undefined): Bookmark | undefined {
  return text?.startsWith(BOOKMARK) ? (JSON.parse(text.slice(BOOKMARK.length)) as Bookmark) : undefined;
}
