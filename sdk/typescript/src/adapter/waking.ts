/** How a paused run is found again: its requests carry a checkpoint that says where it is, and in what scope it ran. */

import { setTimeout as sleep } from "node:timers/promises";
import { loadCheckpoint, saveCheckpoint } from "../checkpoints.ts";
import { clientOf, type Client } from "../client.ts";
import { looseText } from "../encoding.ts";
import { warn } from "../errors.ts";
import { parseJson } from "../json.ts";
import type { GuardOptions } from "../proposal.ts";
import { patienceOf, waitFor } from "../protocol.ts";
import type { GateRequest } from "../request.ts";
import { enclosing, scope, type Scope } from "../scope.ts";

export interface ResumeOptions {
  client?: Client;
  /** How long to wait for people. By default, until the request closes. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

/** A call for which a run has paused, with the scope in which it was made and the options of its guard. */
export interface PausedCall {
  request: GateRequest;
  around: Scope;
  options: GuardOptions;
}

// A decision can arrive before the framework has saved its pause.
const SEARCH_DELAYS_MS = [50, 200, 750, 2000, 5000];

/** Checkpoints that hold a `Place`. `owner` keeps one adapter from reading those of another, or of the application. */
export class Bookmarks<Place> {
  readonly #prefix: string;

  constructor(owner: string) {
    this.#prefix = `sayso/${owner} `;
  }

  write(place: Place, around: Scope = enclosing()): string {
    return this.#prefix + looseText({ place, around });
  }

  /** For a place that is known only after the pause. Leaves it with each call's request, and gives those. */
  async park(place: Place, calls: readonly PausedCall[]): Promise<GateRequest[]> {
    const text = this.write(place, calls[0]?.around);
    await Promise.all(calls.map(({ request, options }) => saveCheckpoint(request.id, text, options)));
    return calls.map(({ request }) => request);
  }

  /** Waits for the decision, then calls `wake` in the paused run's scope, unless that run has been woken already. */
  async wake<T>(
    { id }: { id: string },
    options: ResumeOptions,
    wake: (place: Place) => Promise<T>,
  ): Promise<T | undefined> {
    await waitFor(clientOf(options), id, patienceOf(options));
    // An event's own copy is stale once a sibling's decision has moved the run on.
    const text = await loadCheckpoint(id, options);
    if (!text?.startsWith(this.#prefix)) return undefined;
    const { place, around } = parseJson(text.slice(this.#prefix.length)) as unknown as { place: Place; around: Scope };
    return scope(around, () => wake(place));
  }
}

/** Keeps these requests from waking a run that has moved on. */
export async function forget(requestIds: readonly string[], options: ResumeOptions): Promise<void> {
  await Promise.all(requestIds.map((id) => saveCheckpoint(id, null, options)));
}

/** For a framework that keeps its own paused runs. `attempt` gives nothing while it cannot find this request's. */
export async function onceSaved<T>(
  { id }: { id: string },
  options: ResumeOptions,
  attempt: () => Promise<T | undefined>,
): Promise<T | undefined> {
  let woken = await attempt();
  for (const delay of SEARCH_DELAYS_MS) {
    if (woken !== undefined) break;
    await sleep(delay, undefined, { signal: options.signal });
    woken = await attempt();
  }
  if (woken === undefined) warn(`No paused run is waiting for request ${id}.`);
  else await forget([id], options);
  return woken;
}
