// Who is using the console, and what they may do. The server decides; this only hides what it would refuse.

import { get, Refusal, token } from "./api.js";

/** @typedef {{tokens: boolean, name?: string, roles: string[], test_store?: boolean}} Identity */

/** @type {Identity} */
let identity = { tokens: true, roles: [] };

/** @returns {Promise<Identity>} with no roles, if a token is needed and there is no good one */
export async function identify() {
  try {
    identity = await get("v1/whoami");
  } catch (error) {
    if (!(error instanceof Refusal && error.status === 401)) throw error;
    token.forget();
    identity = { tokens: true, roles: [] };
  }
  return identity;
}

/** @param {"operator" | "designer" | "support" | "read-only" | "ingest"} role */
export function may(role) {
  const enough = role === "read-only" ? [role, "designer", "support", "operator"] : [role, "operator"];
  return enough.some((one) => identity.roles.includes(one));
}
