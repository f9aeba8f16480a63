// The routes that show what a player has.

import { get, ifFound, path, send } from "./api.js";

/** @import { Int } from "./json.js" */
/** @typedef {{name: string, item: string, amount: Int, cap: Int, opens_from: Int}} Box */
/** @typedef {{id: string, item: string, amount: Int, time: string, reason: string, quest?: number, box?: string}} Grant */
/** @typedef {{tier: "hot" | "cold" | "none", active_at?: string}} Tier */

/** @type {(player: string) => Promise<Tier>} */
export const getTier = (player) => get(path`v1/admin/players/${player}/tier`);

/** @type {(player: string) => Promise<{boxes: Box[]}>} */
export const getBoxes = (player) => get(path`v1/players/${player}/boxes`);

/** @type {(player: string) => Promise<Record<string, string | Int | boolean>>} */
export const getProfile = (player) => get(path`v1/players/${player}/profile`);

/** @type {(player: string) => Promise<unknown>} undefined if nothing is stored */
export const getStored = (player) => ifFound(get(path`v1/admin/players/${player}`));

/** @type {(player: string, partial: boolean, reason: string) => Promise<{left_out?: string[]}>} unlike getStored, it is audited */
export const getExport = (player, partial, reason) => send("POST", path`v1/admin/players/${player}/export`, { query: { partial }, reason, reads: true });
