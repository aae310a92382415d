/** The conversation with the gate about one request. */

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client, Message } from "./client.ts";
import * as errors from "./errors.ts";
import { sameJson, type Json, type JsonObject } from "./json.ts";
import type { Proposal, ProposedAction, Version } from "./proposal.ts";
import { claimOf, isSpent, parseRequest, pathOf, textAt, type Claim, type GateRequest } from "./request.ts";
import { editNote } from "./words.ts";

const LONG_POLL_MS = 25_000; // Under the idle time-outs of common proxies.
const SHORT_POLL_MS = 250;
const MAX_LOST_RACES = 5;

export type Status = "succeeded" | "failed" | "unknown";

/** Made only from a reply that carries a receipt for these very arguments. */
export interface Admission<A> {
  args: A;
  claim: Claim;
  attempt: string;
}

export interface Patience {
  /** On the clock of `performance.now()`. */
  deadline: number;
  signal?: AbortSignal | undefined;
}

export function patienceOf({ timeoutMs, signal }: { timeoutMs?: number; signal?: AbortSignal }): Patience {
  return { deadline: performance.now() + (timeoutMs ?? Infinity), signal };
}

/**
 * Proposes, waits and claims. Throws `Refused` unless the body may run. `extras` go with the proposal alone.
 *
 * One `attempt` serves every message, the first included. So even without a `call_id`, repeating a proposal whose
 * reply was lost finds the request that it claimed, or joins the one that it opened.
 */
export async function admit<A>(
  client: Client,
  proposal: Proposal<A>,
  extras: JsonObject,
  patience: Patience,
  whenPending: () => Promise<void>,
): Promise<Admission<A>> {
  const attempt = randomUUID();
  let version: Version<A> = proposal;
  patience.signal?.throwIfAborted();
  let { request, receipt } = await claiming(client, "/v1/requests", { ...proposal.action, ...extras, attempt });
  for (let lostRaces = 0; receipt === undefined;) {
    // From here on the request is followed by its id. Proposing again would reopen one that has closed.
    if (request.state === "pending") {
      await whenPending();
      request = await decisionOn(client, request, patience);
      continue;
    }
    if (request.state !== "approved" || request.frozen != null) throw refusal(request);
    if (lostRaces++ === MAX_LOST_RACES) {
      throw new errors.Unavailable("it keeps refusing to let an approved request be claimed", request);
    }
    version = await approvedVersion(client, proposal, request);
    patience.signal?.throwIfAborted();
    try {
      ({ request, receipt } = await claiming(client, `${pathOf(request.id)}/claim`, { ...version.action, attempt }));
    } catch (error) {
      if (!(error instanceof errors.Unavailable && error.status === 409)) throw error;
      request = await read(client, request.id);
    }
  }
  if (request.state !== "claimed" || !isAbout(request, version.action)) {
    throw new errors.Unavailable("its receipt is not for this call", request);
  }
  return { args: version.args, claim: claimOf(request, receipt, editNote(proposal, request)), attempt };
}

/** Never throws: the body has run, and its caller is owed what it returned or threw. */
export async function report(
  client: Client,
  admission: Admission<unknown>,
  status: Status,
  result: Json,
): Promise<void> {
  const { claim, attempt } = admission;
  const send = (kept: JsonObject) => post(client, `${pathOf(claim.requestId)}/outcome`, { attempt, status, ...kept });
  try {
    await send(result === null ? {} : { result }).catch((error: unknown) => {
      const isAnswered = !(error instanceof errors.Unavailable) || error.status !== undefined;
      if (result === null || !isAnswered) throw error;
      return send({}); // A result that is refused must not cost the status.
    });
  } catch (error) {
    errors.warn(`The outcome of request ${claim.requestId} was not recorded: ${errors.messageOf(error)}`);
  }
}

export function post(client: Client, path: string, body: JsonObject): Promise<GateRequest> {
  return client.exchange({ path, body }, parseRequest);
}

export async function read(
  client: Client,
  requestId: string,
  holding: Pick<Message, "heldForMs" | "signal"> = {},
): Promise<GateRequest> {
  const query = holding.heldForMs ? `?wait=${(holding.heldForMs / 1000).toFixed(3)}` : "";
  const request = await client.exchange({ path: pathOf(requestId) + query, ...holding }, parseRequest);
  if (request.id !== requestId) throw new errors.Unavailable("it answered about another request");
  return request;
}

/** The request, once it is no longer pending. Throws `StillPending` at the deadline. */
export async function decisionOn(client: Client, seen: GateRequest, patience: Patience): Promise<GateRequest> {
  if (seen.state !== "pending") return seen;
  if (performance.now() >= patience.deadline) throw new errors.StillPending(seen);
  errors.warn(`${seen.action.tool} is waiting for a person in the inbox: ${seen.url}`);
  return waitFor(client, seen.id, patience);
}

/** As `decisionOn`, for a request that is known by its id alone. */
export async function waitFor(client: Client, requestId: string, { deadline, signal }: Patience): Promise<GateRequest> {
  for (;;) {
    const started = performance.now();
    const heldForMs = Math.max(0, Math.min(LONG_POLL_MS, deadline - started));
    const request = await read(client, requestId, { heldForMs, signal });
    if (request.state !== "pending") return request;
    // A gate that is shutting down answers at once.
    await sleep(Math.max(0, Math.min(started + SHORT_POLL_MS, deadline) - performance.now()), undefined, { signal });
    if (performance.now() >= deadline) throw new errors.StillPending(request);
  }
}

/** Gives another try, which holds the claim, the client's time-out in which to report. */
export async function outcomeOf(client: Client, spent: GateRequest): Promise<GateRequest> {
  const { deadline } = patienceOf(client);
  let request = spent;
  for (let pauseMs = 10; request.state === "claimed" && performance.now() < deadline; pauseMs *= 2) {
    await sleep(Math.min(pauseMs, SHORT_POLL_MS));
    request = await read(client, spent.id).catch(() => request); // An error would read as "it did not run".
  }
  return request;
}

export function refusal(request: GateRequest): errors.Refused {
  switch (request.state) {
    case "pending":
      return new errors.StillPending(request);
    case "approved":
      return new errors.Frozen(request.frozen ?? "", request);
    case "denied":
      return new errors.Denied(request.reason, request);
    case "rejected": {
      const said = request.votes
        .filter(({ vote }) => vote === "reject")
        .map(({ person, comment }) => `${person} said no${comment ? `: ${comment}` : ""}`);
      return new errors.Rejected(said.join("; ") || request.reason, request);
    }
    case "expired":
      return new errors.Expired(`request ${request.id} was not approved and used in time`, request);
    case "cancelled":
      return new errors.Cancelled(`request ${request.id} was withdrawn`, request);
  }
  if (isSpent(request)) {
    return new errors.AlreadyClaimed(`request ${request.id} is spent, and its state is ${request.state}`, request);
  }
  return new errors.Unavailable(`the state ${JSON.stringify(request.state)} is new to this SDK; upgrade it`, request);
}

function claiming(client: Client, path: string, body: JsonObject) {
  return client.exchange({ path, body }, (reply) => ({
    request: parseRequest(reply),
    receipt: (reply as JsonObject).receipt == null ? undefined : textAt(reply, "receipt"),
  }));
}

async function approvedVersion<A>(client: Client, proposal: Proposal<A>, request: GateRequest): Promise<Version<A>> {
  if (sameJson(request.action.args, proposal.action.args)) return proposal;
  try {
    return await proposal.edited(request.action.args);
  } catch (cause) {
    // Left open, the request would answer every repeat of this call with the same edit.
    const cancelled = await post(client, `${pathOf(request.id)}/cancel`, {}).catch(() => request);
    // The model reads the reason, and a validator's words may quote a value that was masked from it.
    const hasMaskedValues = proposal.masked !== undefined || request.masked === true;
    const reason = hasMaskedValues ? "it does not fit the tool's parameters" : errors.messageOf(cause);
    throw new errors.InvalidEdit(reason, cancelled, { cause });
  }
}

function isAbout({ action }: GateRequest, sent: ProposedAction): boolean {
  // The token may pin the person.
  return sameJson(action, { ...sent, agent: action.agent, on_behalf_of: sent.on_behalf_of ?? action.on_behalf_of });
}
