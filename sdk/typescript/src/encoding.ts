/** JavaScript values as the JSON that policy judges and people see. */

import { Unencodable } from "./errors.ts";
import { canonicalText, digestOf, isObject, type Json, type JsonObject } from "./json.ts";

/** Stands in for a part that has no faithful JSON form. */
export type Fallback = (part: unknown) => Json;

// The gate's limits. A message nests 64 levels, of which the message itself is one.
const MAX_DEPTH = 63;
const INTEGER_LIMIT = 10n ** 80n;

/** The JSON form in which `value` travels. Throws `Unencodable` where no form is faithful. */
export function encode(value: unknown): Json {
  return encodeAt(value, "value");
}

/** The canonical bytes of `value`, as text. */
export function canonical(value: unknown): string {
  return canonicalText(encode(value));
}

/** `sha256:` and the hex SHA-256 of the canonical bytes of `value`. */
export function digest(value: unknown): string {
  return digestOf(encode(value));
}

/** `path` names the value in errors. */
export function encodeAt(value: unknown, path: string, fallback?: Fallback, depth = 0): Json {
  const problem = problemWith(value);
  if (problem !== undefined) {
    if (fallback) return fallback(value);
    throw new Unencodable(`${path} ${problem}`);
  }
  if (typeof value !== "object" || value === null) return value as Json;
  if (value instanceof Date) return value.toISOString();
  if (value instanceof URL) return value.href;
  if (value instanceof Uint8Array) return Buffer.from(value).toString("base64");
  if (depth === MAX_DEPTH)
    throw new Unencodable(`${path.slice(0, 80)}... contains itself or nests too deeply; flatten it`);
  if (Array.isArray(value) || value instanceof Set) {
    const items = Array.from(value, (item, index) => encodeAt(item, `${path}[${index}]`, fallback, depth + 1));
    // Equal sets may have been filled in different orders, and their digests must not differ.
    return value instanceof Set ? items.sort((a, b) => (canonicalText(a) < canonicalText(b) ? -1 : 1)) : items;
  }
  const present = membersOf(value).filter(([, item]) => item !== undefined);
  return Object.fromEntries(
    present.map(([key, item]) => [key, encodeAt(item, `${path}.${String(key)}`, fallback, depth + 1)]),
  ) as JsonObject;
}

/** For a result, which is a record of what happened and decides nothing: it takes what form it can. */
export function encodeLoosely(value: unknown): Json {
  return encodeAt(value, "result", (part) => {
    const text = typeof part === "object" ? JSON.stringify(part, (_, item) => asWritable(item)) : undefined;
    if (text !== undefined) return JSON.parse(text) as Json;
    return part === undefined ? null : String(part).toWellFormed();
  });
}

/** The canonical text of what `encodeLoosely` gives. */
export function looseText(value: unknown): string {
  return canonicalText(encodeLoosely(value));
}

function asWritable(item: unknown): unknown {
  return typeof item === "bigint" || typeof item === "string" ? item.toString().toWellFormed() : item;
}

/** A deep copy of a value that can be encoded. `structuredClone` knows no URL, and makes a Buffer a plain array. */
export function copy<T>(value: T): T {
  return copied(value) as T;
}

function copied(value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Date) return new Date(value);
  if (value instanceof URL) return new URL(value);
  if (value instanceof Uint8Array) return Uint8Array.prototype.slice.call(value);
  if (Array.isArray(value)) return value.map(copied);
  if (value instanceof Set) return new Set([...value].map(copied));
  const members = membersOf(value).map(([key, item]) => [key, copied(item)] as const);
  return value instanceof Map ? new Map(members) : Object.fromEntries(members);
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  return isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value) as object | null);
}

function membersOf(value: object): [unknown, unknown][] {
  return value instanceof Map ? [...(value as Map<unknown, unknown>)] : Object.entries(value);
}

/** What keeps the outermost level of `value` from being shown faithfully, with the remedy. */
function problemWith(value: unknown): string | undefined {
  switch (typeof value) {
    case "boolean":
      return undefined;
    case "string":
      return value.isWellFormed() ? undefined : "holds a lone surrogate, which is not Unicode text; pass bytes instead";
    case "number":
      return Number.isFinite(value) ? undefined : "is NaN or infinite, which JSON cannot say; pass null or a string";
    case "bigint":
      return -INTEGER_LIMIT < value && value < INTEGER_LIMIT
        ? undefined
        : "has more than 80 digits; pass it as a string";
    case "undefined":
      return "is undefined, which JSON cannot say; pass null";
  }
  if (value === null || [Array, Set, URL, Uint8Array].some((kind) => value instanceof kind)) return undefined;
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? "is an invalid date; pass null" : undefined;
  if (value instanceof Map || isPlainObject(value)) {
    const isText = membersOf(value).every(([key]) => typeof key === "string" && key.isWellFormed());
    return isText ? undefined : "has a key that is not Unicode text; use strings";
  }
  // Not its `toJSON`, which could show something other than what the body reads.
  return (
    `is a ${kindOf(value)}, which has no JSON form; ` +
    "pass plain data, or name the argument in `ignore` if it does not decide what the call does"
  );
}

export function kindOf(value: unknown): string {
  if (value === null) return "null";
  if (typeof value !== "object") return typeof value;
  return isPlainObject(value) ? "object" : (value.constructor as { name?: string } | undefined)?.name || "instance";
}
