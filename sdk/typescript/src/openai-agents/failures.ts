/** The SDK turns what a body throws into a result, through the tool's `errorFunction`, and tells only the trace. */

import { getCurrentTraceContext, getGlobalTraceProvider, NoopTrace, withTraceContext } from "@openai/agents";
import type { SpanError } from "@openai/agents";
import { looseText } from "../adapter/index.ts";

/** Tells one call's failure from its result, whether or not tracing is on. */
export class FailureWatch {
  readonly #tool: string;
  #hasFailed = false;

  constructor(tool: string) {
    this.#tool = tool;
  }

  /** Runs `body` under a stand-in for the current span, which passes everything on. */
  over<T>(body: () => Promise<T>): Promise<T> {
    const current = getCurrentTraceContext();
    const [trace, span] = [current?.trace ?? new NoopTrace(), current?.span ?? unrecordedSpan()];
    const setError = (error: SpanError) => {
      this.#hasFailed ||= error.data?.tool_name === this.#tool;
      span.setError(error);
    };
    const standIn = new Proxy(span, {
      get(_, key) {
        const member: unknown = key === "setError" ? setError : Reflect.get(span, key);
        return typeof member === "function" ? member.bind(span) : member;
      },
      set: (_, key, value) => Reflect.set(span, key, value),
    });
    return withTraceContext({ trace, span: standIn }, body);
  }

  failureIn(output: unknown): string | undefined {
    if (!this.#hasFailed) return undefined;
    return typeof output === "string" ? output : looseText(output);
  }
}

function unrecordedSpan() {
  return getGlobalTraceProvider().createSpan({ data: { type: "custom", name: "sayso", data: {} }, disabled: true });
}
