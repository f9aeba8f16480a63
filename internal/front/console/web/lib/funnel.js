// How far players come in a quest.

import { get, path } from "./api.js";

/** @import { Query } from "./api.js" */
/** @import { Int } from "./json.js" */

/** @typedef {{item: string, box?: string, amount: Int}} Payment */
/** @typedef {{completed: number, fixed?: number, median_seconds?: number, paid: Payment[]}} Outcome */
/** @typedef {Outcome & {id: number, name?: string, claimed: number, repeated?: number}} TaskStages */
/** @typedef {Outcome & {started: number, imported?: number, done: number, tasks: TaskStages[]}} Stages */
/** @typedef {Stages & {day: string}} Day */
/** @typedef {{total: Stages, days: Day[]}} Series */
/** @typedef {Series & {from: number, until: number, quest: number, name?: string}} Arm */
/**
 * @typedef {Series & {quest: number, name?: string, epoch: number, epochs: number[], covers: "fleet" | "node",
 *   missing?: string[], experiment?: string, experiments?: string[], arms?: Arm[]}} Funnel
 */

/**
 * @param {string | number} quest
 * @param {Query} [query]
 * @returns {Promise<Funnel>}
 */
export const getFunnel = (quest, query) => get(path`v1/admin/quests/${quest}/funnel`, query);

/**
 * Counts all who could have come further.
 * @param {Stages} stages
 */
export const attempts = (stages) => stages.started + (stages.imported ?? 0);

/**
 * Lists every date from the first of these to the last, so that a plot shows the days on which nothing happened.
 * @param {Day[]} days in any order
 */
export function everyDate(days) {
  const dayMs = 86_400_000;
  const times = days.map(({ day }) => Date.parse(day)).sort((a, b) => a - b);
  const [first = 0, last = -dayMs] = [times[0], times.at(-1)];
  return Array.from({ length: (last - first) / dayMs + 1 }, (_, i) => new Date(first + i * dayMs).toISOString().slice(0, 10));
}
