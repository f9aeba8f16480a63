// The idempotency keys of changes whose answer has not come. They outlive a reload and the tab, so that the same
// change is sent under the same key until the server has said what became of it.

import { digest } from "./digest.js";

const prefix = "questd.key.";
/** For this long the server honours a key. */
const keptMs = 24 * 3600 * 1000;

/** @typedef {{request: string, key: string, at: number}} Kept */

/** @type {(name: string) => Kept | null} */
const read = (name) => JSON.parse(localStorage.getItem(name) ?? "null");

function forgetOld() {
  for (const name of Object.keys(localStorage)) {
    if (name.startsWith(prefix) && Date.now() - (read(name)?.at ?? 0) > keptMs) localStorage.removeItem(name);
  }
}

/**
 * @param {string} method
 * @param {string} address
 * @param {string} [body]
 * @returns {{key: string, resent: boolean, settle: () => void}} settle is for when the outcome is known
 */
export function keyFor(method, address, body = "") {
  forgetOld();
  const request = digest(`${method} ${address} ${body}`);
  // A PUT takes the place of the one before it: pause, make live and pause again are three changes.
  const name = prefix + (method === "PUT" ? digest(address) : request);
  const kept = read(name);
  const resent = kept?.request === request;
  const key = resent ? kept.key : crypto.getRandomValues(new Uint32Array(4)).join("-");
  if (!resent) localStorage.setItem(name, JSON.stringify({ request, key, at: Date.now() }));
  return { key, resent, settle: () => localStorage.removeItem(name) };
}
