// JSON in which an int64 keeps every digit. JSON.rawJSON and a reviver's `source` would do, but Node 20 lacks them.

import { QuestdError } from "./error.js";
import { randomId } from "./id.js";

/** A whole number of 64 bits. In an answer it is a bigint only if a number cannot hold it exactly. */
export type Int64 = number | bigint;

/** Begins a text that stands in for a bigint. It is random and never sent, so no real text begins with it. */
let mark: string | undefined;

// Texts are matched too, so that the digits inside them are passed over.
const textOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

export function parse(json: string): unknown {
  if (!/\d{16}/.test(json)) return JSON.parse(json);
  const prefix = (mark ??= randomId());
  const marked = json.replaceAll(textOrNumber, (token) => (isLargeInteger(token) ? `"${prefix}${token}"` : token));
  return JSON.parse(marked, (_name, value: unknown) =>
    typeof value === "string" && value.startsWith(prefix) ? BigInt(value.slice(prefix.length)) : value,
  );
}

function isLargeInteger(token: string): boolean {
  return /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
}

/** Leaves out what is undefined, and refuses what would arrive as another value. */
export function stringify(value: unknown): string {
  const prefix = (mark ??= randomId());
  const marked = JSON.stringify(value, function (this: Record<string, unknown>, name, item: unknown) {
    const given = this[name]; // as it was before any toJSON, which some programs add to BigInt
    refuseInexact(name, given);
    return typeof given === "bigint" ? `${prefix}${given}` : item;
  });
  return marked.replaceAll(new RegExp(`"${prefix}(-?\\d+)"`, "g"), "$1");
}

// JSON turns NaN and an invalid Date into null, which questd reads as "not given": a delta would become 1.
function refuseInexact(name: string, value: unknown): void {
  if (value instanceof Date && Number.isNaN(value.getTime())) {
    throw new QuestdError("invalid_request", `${name} is an invalid Date`);
  }
  if (typeof value !== "number") return;
  if (!Number.isFinite(value)) throw new QuestdError("invalid_request", `${name} is ${value}`);
  if (Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw new QuestdError("invalid_request", `${name} is ${value}, which a number may have rounded; give a bigint`);
  }
}
