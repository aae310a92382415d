/** Screening for `createAgent`. The thread keeps the real text, and only the model reads placeholders. */

import {
  AIMessage,
  HumanMessage,
  SystemMessage,
  ToolMessage,
  type BaseMessage,
  type MessageContent,
} from "@langchain/core/messages";
import type { AgentMiddleware } from "langchain";
import type { VaultOptions } from "../adapter/index.ts";
import { Blocked, mask, screen, unmask } from "../index.ts";
import { currentSession } from "./asking.ts";

type Treat = (text: string) => Promise<string>;

/**
 * Screens and masks each user and tool message on its way to the model, then screens and unmasks the reply.
 * Put it last in the list, so that it sees what other middleware adds. If the gate fails, the model is not called.
 */
export function screeningMiddleware(options: VaultOptions = {}): AgentMiddleware {
  // Every turn of a run sends the whole history again.
  const done = new WeakMap<BaseMessage, { session: string; safe: BaseMessage | Blocked }>();
  return {
    name: "SaysoScreening",
    async wrapModelCall(request, handler) {
      const vault = { client: options.client, session: options.session ?? currentSession() };
      const messages = [];
      for (const message of request.messages) {
        const known = done.get(message);
        const safe = known?.session === vault.session ? known.safe : await blockedOr(inbound(message, vault));
        done.set(message, { session: vault.session, safe });
        const isLatestInput = HumanMessage.isInstance(message) && message === request.messages.at(-1);
        if (safe instanceof Blocked && isLatestInput) return new AIMessage(safe.message);
        messages.push(safe instanceof Blocked ? withContent(message, safe.message) : safe);
      }
      const systemMessage = await maskedAgain(request.systemMessage, vault);
      const reply = await handler({ ...request, messages, systemMessage });
      // With a response format, the reply is not a message.
      if (!AIMessage.isInstance(reply)) return reply;
      const shown = await blockedOr(
        treated(reply, async (text) => unmask((await screen(text, { ...vault, source: "model" })).content, vault)),
      );
      return shown instanceof Blocked ? new AIMessage(shown.message) : shown;
    },
  };
}

async function inbound(message: BaseMessage, vault: VaultOptions): Promise<BaseMessage> {
  if (SystemMessage.isInstance(message) || AIMessage.isInstance(message)) return maskedAgain(message, vault);
  const from = ToolMessage.isInstance(message) ? ({ source: "tool", tool: message.name } as const) : {};
  return treated(message, async (text) => (await screen(text, { ...vault, ...from })).content);
}

/** For the words of the developer and the model, which may speak of placeholders and hold no planted orders. */
function maskedAgain<M extends BaseMessage>(message: M, vault: VaultOptions): Promise<M> {
  return treated(message, (text) => mask(text, { ...vault, keepPlaceholders: true }));
}

/** Blocks that are not text, such as images, pass as they are. */
async function treated<M extends BaseMessage>(message: M, treat: Treat): Promise<M> {
  const treating = async (text: string) => text && treat(text.toWellFormed());
  if (typeof message.content === "string") return withContent(message, await treating(message.content));
  const blocks = [];
  for (const block of message.content) {
    blocks.push(typeof block.text === "string" ? { ...block, text: await treating(block.text) } : block);
  }
  return withContent(message, blocks);
}

function withContent<M extends BaseMessage>(message: M, content: MessageContent): M {
  const copy = Object.create(Object.getPrototypeOf(message) as object) as M;
  // `lc_kwargs` is what a checkpoint and a trace keep.
  return Object.assign(copy, message, { content, lc_kwargs: { ...message.lc_kwargs, content } });
}

async function blockedOr<T>(work: Promise<T>): Promise<T | Blocked> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof Blocked) return error;
    throw error;
  }
}
