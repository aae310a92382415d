/** A default that is new at each parse, such as an id or the time, would never match its approval after a pause. */

import { looseText } from "../encoding.ts";

interface Describable {
  "~standard"?: { jsonSchema?: { input(options: object): unknown } };
}

const CLOCK_TICK_MS = 2; // Long enough for a default that reads the time to change.

/** Zod does not say whether a default is a function, but calls it for each description. For set-up: it sleeps. */
export function hasFixedDefaults(schema: unknown, describe: (schema: never) => unknown = described): boolean {
  const text = () => looseText(describe(schema as never));
  const first = text();
  if (!first.includes('"default":')) return true;
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, CLOCK_TICK_MS);
  return first === text();
}

function described(schema: unknown): unknown {
  const options = { target: "draft-07", libraryOptions: { unrepresentable: "any" } };
  return (schema as Describable | undefined)?.["~standard"]?.jsonSchema?.input(options);
}
