// The routes of scheduled publishes.

import { get, path, send } from "./api.js";

/** @import { Folder } from "./catalog.js" */
/**
 * @typedef {{id: number, at: string, state: "waiting" | "made" | "failed" | "cancelled", note?: string, by?: string, base: number,
 *   after?: number, changes: string[], problem?: string, ended?: string, version?: number}} Scheduled
 */

/** @returns {Promise<{scheduled: Scheduled[]}>} those that wait, soonest first; then those that have ended */
export const getScheduled = () => get("v1/admin/catalog/scheduled");

/** @type {(id: number) => Promise<Folder>} */
export const getScheduledFiles = (id) => get(path`v1/admin/catalog/scheduled/${id}/files`);

/** @type {(id: number, reason: string) => Promise<Scheduled>} */
export const cancelScheduled = (id, reason) => send("DELETE", path`v1/admin/catalog/scheduled/${id}`, { reason });
