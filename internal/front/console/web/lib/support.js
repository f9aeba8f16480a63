// The routes that explain, trace and act on a player.

import { get, path, send } from "./api.js";

/** @import { Int } from "./json.js" */
/** @typedef {{code: string, task?: number, text: string}} Cause */
/** @typedef {{id: number, name?: string, state: string, progress: Int, target: Int, why: string}} TaskFinding */
/** @typedef {{id: number, name?: string, state: string, period?: string, why: Cause, counted: boolean, fixes?: Cause[], steps: Cause[], tasks: TaskFinding[]}} QuestFinding */
/** @typedef {{quest: number, task?: number, from: string, to: string, reason: string, shadow?: boolean}} Transition */
/** @typedef {{item: string, amount: Int, quest?: number, task?: number, box?: string, id?: string, withheld?: string}} Payout */
/** @typedef {{quests: QuestFinding[], moves: Transition[], grants: Payout[]}} Effects */
/** @typedef {Effects & {time: string, catalog: number, event?: unknown, request?: string, outcome: string, summary: string}} Explanation */
/** @typedef {Effects & {changed: boolean, unknown?: boolean, warnings?: Cause[]}} ActionResult */
/** @typedef {{player: string, until?: string, active: boolean}} TraceStatus */
/** @typedef {TraceStatus & {entries: Explanation[], dropped: number}} Trace */
/** @typedef {{player: string, attr: string, id?: string, delta?: Int, value?: Int, tags?: unknown}} GameEvent */
/**
 * @typedef {object} Operation
 * @property {string} action
 * @property {Int} [quest]
 * @property {Int} [task]
 * @property {string} [period]
 * @property {Int} [progress]
 * @property {Int} [part]
 * @property {boolean} [claim]
 * @property {boolean} [rewards_again]
 * @property {string} [grant]
 * @property {boolean} [dry_run]
 */

/** @type {(player: string, event?: GameEvent) => Promise<Explanation>} with no event, it says how the player stands */
export const explain = (player, event) => send("POST", path`v1/admin/players/${player}/explain`, { body: event, reads: true });

/** @type {(player: string, operation: Operation, reason?: string) => Promise<ActionResult>} */
export const act = (player, operation, reason) => send("POST", path`v1/admin/players/${player}/actions`, { body: operation, reason });

/** @type {(player: string) => Promise<Trace>} */
export const getTrace = (player) => get(path`v1/admin/players/${player}/trace`);

/** @type {(player: string, span: string, reason: string) => Promise<TraceStatus>} a span of 0s stops it */
export const setTrace = (player, span, reason) => send("PUT", path`v1/admin/players/${player}/trace`, { body: { for: span }, reason });

/** @returns {Promise<{traces: TraceStatus[]}>} */
export const getTraces = () => get("v1/admin/traces");
