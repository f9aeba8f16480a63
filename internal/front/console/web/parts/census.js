// Shows how many players are in each state.

import { h } from "../lib/dom.js";
import { counted, exact, moment, share } from "../lib/format.js";
import { bar, toneOf } from "./widgets.js";

/** @import { QuestStats } from "../lib/stats.js" */

const order = ["done", "active", "expired", "locked", "hidden"];

/** @param {Record<string, number>} states of a quest */
export function stateBar(states) {
  const all = Object.values(states).reduce((sum, n) => sum + n, 0);
  return bar(order.map((state) => `${exact(states[state] ?? 0)} ${state}`).join(", "),
    order.filter((state) => state !== "hidden").map((state) => ({ fraction: share(states[state] ?? 0, all), tone: toneOf(state) })));
}

/** @param {Record<string, number>} [states] of a quest; without them it only names the colours */
export function stateLegend(states) {
  return h("div", "row legend", order.map((state) =>
    h("span", state === "hidden" ? "" : `tone-${toneOf(state)}`, `${state} `, states && h("b", "", exact(states[state] ?? 0)))));
}

/** @param {QuestStats} stats */
export function censusNote(stats) {
  const how = stats.estimate ? `Estimated from ${exact(stats.sampled)} of` : "Counted over";
  return h("p", "muted small", `${how} ${counted(stats.players, "player")} at ${moment(stats.time)}. Players in the cold tier are left out.`);
}
