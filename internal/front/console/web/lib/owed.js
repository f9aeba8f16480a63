// The routes about grants that the game has not acknowledged.

import { get, path, send } from "./api.js";

/** @import { Int } from "./json.js" */
/** @import { Grant } from "./player.js" */
/** @typedef {{player: string, due?: string, tries: number, refusal?: string, pending: number, grants: Grant[]}} Owed */
/** @typedef {{search?: string, failing?: boolean}} OwedFilter */
/** @typedef {{players: number, failing: number, grants: number, items: Record<string, Int>, partial?: boolean}} OwedTotal */

/** @type {(player: string) => Promise<Owed>} */
export const getOwed = (player) => get(path`v1/admin/players/${player}/owed`);

/** @type {(filter: OwedFilter, cursor?: string) => Promise<{owed: Owed[], next?: string}>} */
export const listOwed = (filter, cursor) => get("v1/admin/owed", { ...filter, cursor });

/** @type {(filter: OwedFilter) => Promise<OwedTotal>} */
export const totalOwed = (filter) => get("v1/admin/owed/total", filter);

/** @type {(body: OwedFilter & {dry_run?: boolean}, reason?: string) => Promise<OwedTotal>} */
export const retryOwed = (body, reason) => send("POST", "v1/admin/owed/retry", { body, reason });
