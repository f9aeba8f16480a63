// The routes that count players by state, and that pause or shadow a quest.

import { get, path, send } from "./api.js";

/** @import { Int } from "./json.js" */
/** @typedef {{id: number, started: number, states: Record<string, number>, tasks: {id: number, states: Record<string, number>}[]}} QuestCount */
/** @typedef {{time: string, players: number, sampled: number, estimate: boolean, quests: QuestCount[]}} QuestStats */
/** @typedef {{players: number, finished: number, would_pay: Record<string, Int> | null, would_deposit: Record<string, Int> | null}} ShadowReport */
/** @typedef {{quest: number, mode: string, ended?: boolean, since?: string, shadow?: ShadowReport}} QuestMode */

/** @returns {Promise<QuestStats>} */
export const getStats = () => get("v1/admin/stats/quests");

/** @returns {Promise<{modes: QuestMode[]}>} those that are not live */
export const getModes = () => get("v1/admin/quests/modes");

/** @type {(quest: number) => Promise<QuestMode>} */
export const getMode = (quest) => get(path`v1/admin/quests/${quest}/mode`);

/** @type {(quest: number, mode: string, reason: string) => Promise<QuestMode>} */
export const setMode = (quest, mode, reason) => send("PUT", path`v1/admin/quests/${quest}/mode`, { body: { mode }, reason });
