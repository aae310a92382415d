/** Wakes a paused thread when people have decided. LangGraph never does so by itself. */

import { Command, type LangGraphRunnableConfig, type StateSnapshot } from "@langchain/langgraph";
import { clientOf, enclosing, patienceOf, waitFor, type Patience } from "../adapter/index.ts";
import { parseJson, scope, type Client, type Scope } from "../index.ts";
import { isOurs, type OurInterrupt } from "./pauses.ts";

type Config = LangGraphRunnableConfig;

/** A compiled graph, or what `createAgent` gives. */
export interface Graph<Output> {
  invoke(input: never, config: never): Promise<Output>;
  getState(config: Config): unknown;
}

export interface WakeOptions<Output> {
  client?: Client;
  /** Runs the thread on, as to stream it. Pass `input` on as it is. By default, `graph.invoke`. */
  run?: (input: Command<unknown, never, never>, config: Config) => Promise<Output>;
}

/**
 * Waits for each request that the thread is paused on, and resumes it, until it no longer waits for the gate. Any
 * process with the same checkpointer may call this. Gives what the last run did, or the thread's state if nothing was
 * waiting. Throws `StillPending` after `timeoutMs`, or `Unavailable`; the thread then stays paused, so call again.
 */
export async function resume<Output, Ran = Output>(
  graph: Graph<Output>,
  config: Config,
  options: WakeOptions<Ran> & { timeoutMs?: number } = {},
): Promise<Output | Ran> {
  const patience = patienceOf({ timeoutMs: options.timeoutMs, signal: config.signal });
  // An old checkpoint keeps its interrupts for ever, so following one would never end.
  const latest = { ...config, configurable: { ...config.configurable, checkpoint_id: undefined } };
  let state = await stateOf(graph, latest);
  let output = state.values as Output | Ran;
  for (; pausesOf(state).length > 0; state = await stateOf(graph, latest)) {
    const pause = await firstDecided(clientOf(options), pausesOf(state), patience);
    output = await runOn<Output | Ran>(graph, wakeUpFor(pause), latest, pause.value.scope, options);
  }
  return output;
}

export function wakeUpFor(pause: OurInterrupt): object {
  return new Command({ resume: { [pause.id]: "wake up" } });
}

/** Runs the thread in the scope in which it was invoked. */
export function runOn<Output>(
  graph: Graph<Output>,
  input: object | null,
  config: Config,
  invokedIn: string,
  { run }: WakeOptions<Output>,
): Promise<Output> {
  // A caller's own scope stands whole: mixed with the paused one, it would be an identity that nobody gave.
  const restored = Object.keys(enclosing()).length === 0 ? (parseJson(invokedIn) as Scope) : {};
  return scope(restored, () => (run ? run(input as never, config) : graph.invoke(input as never, config as never)));
}

async function firstDecided(client: Client, pauses: OurInterrupt[], patience: Patience): Promise<OurInterrupt> {
  const settled = new AbortController();
  const signal = AbortSignal.any([settled.signal, ...(patience.signal ? [patience.signal] : [])]);
  try {
    return await Promise.any(
      pauses.map((pause) => waitFor(client, pause.id, { ...patience, signal }).then(() => pause)),
    );
  } catch (error) {
    throw (error as AggregateError).errors[0];
  } finally {
    settled.abort();
  }
}

export async function stateOf(graph: Graph<unknown>, config: Config): Promise<StateSnapshot> {
  return (await graph.getState(config)) as StateSnapshot;
}

export function pausesOf(state: StateSnapshot): OurInterrupt[] {
  // A task that has since finished still lists the interrupt that it had.
  const unfinished = state.tasks.filter(({ result }) => result === undefined);
  return unfinished.flatMap(({ interrupts }) => interrupts).filter(isOurs);
}
