/** The graph task that a tool runs in. Everything that leans on LangGraph's internals is here. */

import { AsyncLocalStorage } from "node:async_hooks";
import { AIMessage, HumanMessage, type BaseMessage } from "@langchain/core/messages";
import {
  getConfig,
  GraphInterrupt,
  interrupt,
  isGraphInterrupt,
  MemorySaver,
  type BaseCheckpointSaver,
  type LangGraphRunnableConfig,
} from "@langchain/langgraph";
import { canonicalText, digestOf, enclosing, encodeAt, isObject, isPlainObject, kindOf } from "../adapter/index.ts";
import type { Surroundings } from "../adapter/index.ts";
import type { GateRequest, GuardOptions, Json, Wait } from "../index.ts";
import { interruptFor, isOurs, writeBookmark } from "./pauses.ts";

export interface GraphOptions<A = Record<string, unknown>> extends GuardOptions<A> {
  /** Keys of the graph's state that decide what a tool does. An approval binds their values, which reviewers see. */
  state?: readonly string[];
  /** Whether the user's latest message goes to the gate before a call is proposed. By default it does. */
  sendInput?: boolean;
}

export type Serializer = BaseCheckpointSaver["serde"];

/** It lives as long as one pass over the task. */
interface Scratchpad {
  nullResume?: unknown;
  consumeNullResume(): unknown;
}

interface Settings {
  thread_id?: string | number;
  checkpoint_ns?: string;
  checkpoint_map?: Record<string, string>;
  langgraph_auth_user?: { identity?: unknown };
  __pregel_task_id?: string;
  __pregel_read?: (keys: readonly string[]) => Record<string, unknown>;
  __pregel_checkpointer?: BaseCheckpointSaver;
  __pregel_scratchpad?: Scratchpad;
}

/** What the calls of one pass know of each other. */
interface Pass {
  occurrences: Map<string, number>;
  calls: Promise<unknown>[];
}

// Settings of LangGraph and its server, which change from one pass to the next.
const PASSING_SETTING = /^(__|checkpoint_|langgraph_|ls_|x-)|^(run_id|thread_id|user-agent)$/;

const passes = new WeakMap<Scratchpad, Pass>();
/** The guarded call whose body is running. */
const caller = new AsyncLocalStorage<{ pass: Pass; id: string | undefined }>();

/** The caller's surroundings. Outside a graph it has no namespace, and cannot pause. */
export class Task {
  readonly threadId: string | undefined;
  readonly #config: LangGraphRunnableConfig;
  readonly #settings: Settings;
  readonly #namespace: string | undefined;
  readonly #pass: Pass;

  constructor(config: LangGraphRunnableConfig = getConfig() ?? {}) {
    this.#config = config;
    this.#settings = config.configurable ?? {};
    const { thread_id, checkpoint_ns, __pregel_read, __pregel_scratchpad: scratchpad } = this.#settings;
    this.threadId = thread_id?.toString();
    this.#namespace = __pregel_read && checkpoint_ns;
    this.#pass = (scratchpad && passes.get(scratchpad)) ?? { occurrences: new Map(), calls: [] };
    if (scratchpad) passes.set(scratchpad, this.#pass);
  }

  get serializer(): Serializer {
    return (this.#settings.__pregel_checkpointer || new MemorySaver()).serde;
  }

  /** What the graph knows about any call made here. */
  surroundings({ ignore = [], state, sendInput = true, wait = "pause" }: GraphOptions): Surroundings {
    const canPause = Boolean(this.#settings.__pregel_checkpointer && this.#namespace);
    const identity = this.#settings.langgraph_auth_user?.identity;
    const injected = { runtime: this.#runtimeDigest(ignore), state: state && this.#settings.__pregel_read?.(state) };
    return {
      canPause,
      // With no thread, nothing but the scope tells one user's conversation from a copy of it.
      exclusive: this.threadId !== undefined,
      defaults: { session: this.threadId },
      bound: {
        onBehalfOf: typeof identity === "string" ? identity : undefined,
        context: injected.runtime || injected.state ? { injected } : {},
      },
      userText: sendInput ? this.#userText() : undefined,
      checkpoint: canPause ? this.#bookmark(wait) : undefined,
      signal: this.#config.signal,
    };
  }

  /**
   * Names this call: the same when its task runs again, in whatever scope, and different for every equal call.
   * The provider's id will not do alone, since providers reuse and omit them.
   */
  callId(toolCallId: string | undefined, tool: string, args: Json): string | undefined {
    if (this.#namespace === undefined) return undefined;
    const thread = this.threadId ?? null;
    if (toolCallId !== undefined) {
      return digestOf([thread, this.#askingMessage(toolCallId) ?? this.#namespace, toolCallId]);
    }
    // Code in a node may make the same call twice, so it is known by its turn among equal calls.
    const place = [thread, this.#namespace, caller.getStore()?.id ?? null];
    const equalCalls = digestOf([place, tool, args, this.#config.executionInfo?.nodeAttempt ?? null]);
    const turn = (this.#pass.occurrences.get(equalCalls) ?? 0) + 1;
    this.#pass.occurrences.set(equalCalls, turn);
    return digestOf([place, turn]);
  }

  /**
   * Runs one call. A ToolNode's calls share a task, which ends at the first interrupt without waiting for the rest. So
   * an interrupt is held until they have ended, lest the graph return while an approved tool is half-way through.
   */
  async among<T>(id: string | undefined, call: () => Promise<T>): Promise<T> {
    const isNested = caller.getStore()?.pass === this.#pass;
    const running = this.#dropWakeUp().then(() => caller.run({ pass: this.#pass, id }, call));
    if (isNested) return running;
    this.#pass.calls.push(running);
    try {
      return await running;
    } catch (error) {
      if (isGraphInterrupt(error)) await Promise.allSettled(this.#pass.calls);
      throw error;
    }
  }

  /** Interrupts the task. The interrupt's id is the request's, so a resume value for it reaches no `interrupt()`. */
  pause(request: GateRequest, args: Json = request.action.args): never {
    try {
      // An answer to a body's own question must outlast this pause.
      for (;;) interrupt(null);
    } catch (error) {
      if (!isGraphInterrupt(error)) throw error;
    }
    throw new GraphInterrupt([interruptFor(request, args, this.#invokedIn())]);
  }

  /** A scope that the graph's own code entered is entered again, and must not spread to the rest of the run. */
  #invokedIn(): string {
    const outside = enclosing(() => {
      const there = new Task();
      return there.#namespace !== undefined && there.threadId === this.threadId;
    });
    return canonicalText(encodeAt(outside, "scope"));
  }

  #bookmark(wait: Wait): string {
    const checkpoint_id = this.#settings.checkpoint_map?.[""] ?? "";
    return writeBookmark({ thread_id: this.threadId ?? "", checkpoint_id, wait, scope: this.#invokedIn() });
  }

  /** A resume value that names no interrupt goes to the next `interrupt()`, which must not get one meant for us. */
  async #dropWakeUp(): Promise<void> {
    const { __pregel_scratchpad: scratchpad, __pregel_checkpointer: saver, ...settings } = this.#settings;
    if (scratchpad?.nullResume === undefined || !saver) return;
    const checkpoint_ns = (this.#namespace ?? "").split("|").slice(0, -1).join("|");
    const checkpoint_id = settings.checkpoint_map?.[checkpoint_ns];
    const saved = await saver.getTuple({ configurable: { thread_id: this.threadId, checkpoint_ns, checkpoint_id } });
    const pause = saved?.pendingWrites?.findLast(
      ([taskId, channel]) => taskId === settings.__pregel_task_id && channel === "__interrupt__",
    );
    if ([pause?.[2]].flat().some(isOurs)) scratchpad.consumeNullResume();
  }

  /** Every tool can read the run's `context` and `configurable`. They may be large or secret, so only this is shown. */
  #runtimeDigest(ignore: readonly string[]): string | undefined {
    const context: unknown = this.#config.context ?? {};
    const parts = [
      Object.entries(isObject(context) ? context : { context }),
      Object.entries(this.#settings).filter(([key]) => !PASSING_SETTING.test(key)),
    ].map((entries) => entries.filter(([key, value]) => value !== undefined && !ignore.includes(key)));
    if (parts.flat().length === 0) return undefined;
    return digestOf(encodeAt(parts.map(Object.fromEntries), "context.injected", describeHandle));
  }

  /** The latest human message. Not a subagent's, nor a summary of the history: a model writes those. */
  #userText(): string | undefined {
    if (this.#namespace?.includes("|")) return undefined;
    return this.#messages().findLast(
      (message) => HumanMessage.isInstance(message) && !("lc_source" in message.additional_kwargs),
    )?.text;
  }

  #messages(): BaseMessage[] {
    const messages = this.#settings.__pregel_read?.(["messages"]).messages;
    return Array.isArray(messages) ? (messages as BaseMessage[]) : [];
  }

  /**
   * A fork of the thread has new namespaces but the same messages, so these name a call better.
   * Positions move when the history is trimmed or a sibling finishes, so they only tell equal ids apart.
   */
  #askingMessage(toolCallId: string): Json | undefined {
    const turns = this.#messages().filter((message) => AIMessage.isInstance(message));
    const last = turns.at(-1);
    const calls = last?.tool_calls?.filter((call) => (call.id ?? "") === toolCallId).length;
    if (!last?.id || !calls) return undefined;
    const namesakes = turns.filter((turn) => turn.id === last.id).length;
    return [last.id, namesakes, calls > 1 ? String(this.#config.metadata?.langgraph_path) : null];
  }
}

/** An instance counts by its class and its own scalars, so two `User`s differ, but a connection's innards are not read. */
function describeHandle(handle: unknown): Json {
  const fields = isObject(handle) && !isPlainObject(handle) ? Object.entries(handle) : [];
  const scalars = fields.filter(([, value]) => ["string", "number", "bigint", "boolean"].includes(typeof value));
  return [kindOf(handle), scalars.map(([key, value]) => [key, String(value)])];
}
