// The routes that count players by state, and that pause or shadow a quest.

import { get, path, send } from "./api.js";
import { getOutline } from "./catalog.js";

/** @import { Phase } from "./catalog.js" */
/** @import { Int } from "./json.js" */
/** @typedef {{id: number, started: number, states: Record<string, number>, tasks: {id: number, states: Record<string, number>}[]}} QuestCount */
/** @typedef {{time: string, catalog: number, players: number, sampled: number, estimate: boolean, quests: QuestCount[]}} QuestStats */
/** @typedef {{players: number, finished: number, would_pay: Record<string, Int> | null, would_deposit: Record<string, Int> | null}} ShadowReport */
/** @typedef {{quest: number, mode: string, phase?: Phase, since?: string, shadow?: ShadowReport}} QuestMode */

/** @returns {Promise<QuestStats>} */
const getStats = () => get("v1/admin/stats/quests");

/** The live catalog's outline, with counts that are of that same version. */
export async function getCountedOutline() {
  for (let tries = 3; tries > 0; tries--) {
    const [outline, stats] = await Promise.all([getOutline(), getStats()]);
    if (stats.catalog === outline.version) return { outline, stats };
  }
  throw new Error("A new catalog is on its way to all nodes.");
}

/** @returns {Promise<{modes: QuestMode[]}>} those that are not live */
export const getModes = () => get("v1/admin/quests/modes");

/** @type {(quest: number) => Promise<QuestMode>} */
export const getMode = (quest) => get(path`v1/admin/quests/${quest}/mode`);

/** @type {(quest: number, mode: string, reason: string) => Promise<QuestMode>} */
export const setMode = (quest, mode, reason) => send("PUT", path`v1/admin/quests/${quest}/mode`, { body: { mode }, reason });
