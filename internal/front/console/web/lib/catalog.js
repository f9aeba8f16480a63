// The routes of the catalog.

import { get, path, send } from "./api.js";

/** @import { CatalogProblem } from "./api.js" */
/** @import { Int } from "./json.js" */
/**
 * @typedef {object} QuestOutline
 * @property {number} id
 * @property {string} [name]
 * @property {string} [class]
 * @property {string} [area]
 * @property {string} model
 * @property {string} reset
 * @property {number} task_count
 * @property {number[]} [requires]
 * @property {number[]} [requires_any]
 * @property {string} [unlock]
 * @property {number[]} [unlocked_by]
 * @property {boolean} [ended]
 */
/** @typedef {{version: number, attributes: {name: string, statistic?: string}[], quests: QuestOutline[]}} Outline */
/** @typedef {{rule: string, when: string, do?: string}} RuleWords */
/**
 * @typedef {{id: number, name?: string, description?: string, show: string, opens_day?: number, times?: Int, loops_from?: string,
 *   carry?: boolean, options?: string, rules: RuleWords[]}} TaskWords
 */
/**
 * @typedef {QuestOutline & {epoch: Int, dealing: string, need?: number, calendar: string, window: string, audience: string,
 *   description?: string, show: string, unclaimed: string, finish: string, tasks: TaskWords[]}} QuestWords
 */
/** @typedef {{name: string, text: string}} CatalogFile */
/** @typedef {{version: number, files: CatalogFile[]}} Folder */
/** @typedef {{version: number, time: string, quests: number, note?: string, rollback_to?: number, live?: boolean}} Version */
/**
 * @typedef {{version: number, previous: number, changed: boolean, changes: string[], urgent: number,
 *   warnings: CatalogProblem[], diff: string}} Report
 */
/** @typedef {{dry_run?: boolean, note?: string, reason?: string}} Change */

/**
 * Names the row and column that a problem comes from, if it comes from one.
 * @param {CatalogProblem} problem
 * @param {(name: string) => string} brief shortens a file's name
 */
export function cellOf({ table, row, heading }, brief = (name) => name) {
  return [table && brief(table), row && `${table ? "" : "inline "}row ${row}`, heading && `column ${heading}`].filter(Boolean).join(", ");
}

/** @returns {Promise<Outline>} */
export const getOutline = () => get("v1/admin/catalog/outline");

/** @type {(id: string | number) => Promise<QuestWords>} */
export const getQuest = (id) => get(path`v1/admin/catalog/quests/${id}`);

/** @returns {Promise<Folder>} */
export const getFolder = () => get("v1/admin/catalog/files");

/** @returns {Promise<{versions: Version[]}>} */
export const getVersions = () => get("v1/admin/catalog/versions");

/** @type {(folder: Folder, change: Change) => Promise<Report>} the folder's version must still be live */
export const publish = ({ version, files }, { reason, ...query }) => send("PUT", "v1/admin/catalog", {
  query, reason, body: { files }, headers: { "If-Match": `"${version}"`, "Content-Type": "application/vnd.questd.files+json" },
});

/** @type {(from: number, to: number, change: Change) => Promise<Report>} */
export const rollBack = (from, to, { reason, ...query }) => send("POST", "v1/admin/catalog/rollback", {
  query: { to, ...query }, reason, headers: { "If-Match": `"${from}"` },
});
