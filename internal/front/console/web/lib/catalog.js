// The routes of the catalog.

import { get, path, send } from "./api.js";

/** @import { CatalogProblem } from "./api.js" */
/** @import { Int } from "./json.js" */
/** @typedef {"upcoming" | "open" | "claims" | "between" | "ended"} Phase */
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
 * @property {Phase} phase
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
/**
 * @typedef {{version: number, time: string, quests: number, note?: string, rollback_to?: number, scheduled?: number,
 *   rewritten?: string, live?: boolean}} Version
 */
/**
 * @typedef {{version: number, previous: number, changed: boolean, changes: string[], urgent: number,
 *   warnings: CatalogProblem[], diff: string, conflicts?: string[], merged?: boolean, scheduled?: {id: number, at: string}}} Report
 */
/** @typedef {{dry_run?: boolean, force?: boolean, note?: string, reason?: string, over?: number}} Change over must still be live */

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

/** @param {number | undefined} version */
const ifMatch = (version) => ({ "If-Match": version === undefined ? "*" : `"${version}"` });

/**
 * Publishes what the files change in the version, or the scheduled publish, that they began from.
 * @param {Folder & {after?: number}} folder
 * @param {Change & {at?: string}} change
 * @returns {Promise<Report>}
 */
export function publish({ version, files, after }, { reason, over, ...query }) {
  return send(query.at ? "POST" : "PUT", query.at ? "v1/admin/catalog/scheduled" : "v1/admin/catalog", {
    query: { ...query, after, base: after ? undefined : version },
    reason,
    body: { files },
    headers: { ...ifMatch(over), "Content-Type": "application/vnd.questd.files+json" },
  });
}

/** @type {(to: number, change: Change) => Promise<Report>} */
export const rollBack = (to, { reason, over, ...query }) =>
  send("POST", "v1/admin/catalog/rollback", { query: { to, ...query }, reason, headers: ifMatch(over) });
