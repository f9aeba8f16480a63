// Calls the HTTP API.

import { parse, stringify } from "./json.js";
import { keyFor } from "./keys.js";

/**
 * @typedef {{file: string, line: number, column: number, path: string, message: string,
 *   table?: string, row?: number, heading?: string, table_line?: number}} CatalogProblem
 */
/** @typedef {Record<string, string | number | bigint | boolean | undefined>} Query */
/**
 * @typedef {object} Options
 * @property {Query} [query] empty values are left out
 * @property {unknown} [body] sent as JSON
 * @property {string} [reason] for the audit log
 * @property {Record<string, string>} [headers]
 * @property {AbortSignal} [signal]
 * @property {boolean} [reads] it changes nothing, although it is no GET and has no dry_run
 */

const tokenKey = "questd.token";
const readTimeoutMs = 30_000;
/** These statuses, like those from 500, do not say what became of an earlier try. */
const undecided = [401, 403, 408, 429];

/** Refusal is an answer that is not a success. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {{code?: string, detail?: string, errors?: CatalogProblem[]}} problem
   */
  constructor(status, problem) {
    super(problem.detail ?? `The server answered with status ${status}.`);
    this.status = status;
    this.code = problem.code;
    this.errors = problem.errors ?? [];
  }
}

/** The token lasts as long as the browser's tab. */
export const token = {
  get: () => sessionStorage.getItem(tokenKey),
  set: (/** @type {string} */ value) => sessionStorage.setItem(tokenKey, value),
  forget: () => sessionStorage.removeItem(tokenKey),
};

/**
 * Tags a template, so that each value becomes one segment of the path.
 * @param {TemplateStringsArray} parts
 * @param {...(string | number)} values
 */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map((value) => {
    // A browser resolves these, even if they are percent-encoded, and would call some other route.
    if (value === "." || value === "..") throw new Error(`A browser cannot ask about “${value}”. Use the command line.`);
    return encodeURIComponent(value);
  }));
}

/** @param {Query} query */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== "" && value !== false);
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : "";
}

/** @type {(method: string, options: Options) => boolean} */
const changes = (method, { reads, query, body }) => method !== "GET" && !reads && !query?.dry_run && !Object(body).dry_run;

/**
 * A change has an Idempotency-Key, which stays the same until its outcome is known, so sending it again is safe.
 * @template T the answer, which the caller declares
 * @param {string} method
 * @param {string} route relative to the page, so that a proxy may add a prefix
 * @param {Options} [options]
 * @returns {Promise<T>}
 */
export async function send(method, route, options = {}) {
  const headers = new Headers(options.headers);
  if (token.get()) headers.set("Authorization", `Bearer ${token.get()}`);
  if (options.reason) headers.set("Questd-Reason", encodeURIComponent(options.reason.toWellFormed()));
  const body = options.body === undefined ? undefined : stringify(options.body);
  if (body && !headers.has("Content-Type")) headers.set("Content-Type", "application/json");

  const address = route + queryString(options.query ?? {});
  const attempt = changes(method, options) && !headers.has("Idempotency-Key") ? keyFor(method, address, body) : undefined;
  if (attempt) headers.set("Idempotency-Key", attempt.key);

  let response, text;
  try {
    response = await fetch(address, { method, headers, body, signal: options.signal });
    text = await response.text();
  } catch (cause) {
    const doubt = changes(method, options) ? " The request may have been carried out. Sending it again is safe: it takes effect once." : "";
    throw new Error(`The server does not answer.${doubt}`, { cause });
  }
  if (response.status < 500 && !undecided.includes(response.status)) attempt?.settle();
  if (response.ok && attempt?.resent) dispatchEvent(new Event("resent"));
  if (response.ok) return /** @type {T} */ (parse(text));
  if (response.status === 401) dispatchEvent(new Event("unauthorized"));
  const isProblem = response.headers.get("Content-Type")?.startsWith("application/problem+json");
  throw new Refusal(response.status, isProblem ? /** @type {object} */ (parse(text)) : {});
}

/**
 * @template T
 * @param {string} route
 * @param {Query} [query]
 * @returns {Promise<T>}
 */
export const get = (route, query) => send("GET", route, { query, signal: AbortSignal.timeout(readTimeoutMs) });

/**
 * Turns "not found" into undefined.
 * @template T
 * @param {Promise<T>} answer
 */
export function ifFound(answer) {
  return answer.catch((error) => {
    if (error instanceof Refusal && error.status === 404) return undefined;
    throw error;
  });
}
