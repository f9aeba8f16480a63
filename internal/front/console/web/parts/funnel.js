// A funnel in brief, and the pieces that it shares with the funnel's own page.

import { h } from "../lib/dom.js";
import { duration, exact, percent } from "../lib/format.js";
import { attempts, getFunnel } from "../lib/funnel.js";
import { href } from "../lib/place.js";
import { live } from "./live.js";
import { card, facts, muted, notice, progress } from "./widgets.js";

/** @import { Funnel, Outcome, Stages } from "../lib/funnel.js" */
/** @import { Tone } from "./widgets.js" */

/**
 * A card for a quest's page, which links to the whole funnel.
 * @param {number} quest
 * @param {AbortSignal} signal
 */
export function funnelCard(quest, signal) {
  const brief = live({
    signal,
    everyMs: 30_000,
    load: () => getFunnel(quest),
    draw: (funnel) => [
      ...coverage(funnel),
      stageBars(funnel.total, []),
      facts([["Median time", median(funnel.total)], ["Paid", paid(funnel.total)]]),
    ],
  });
  return card({ title: "Funnel", aside: h("a", { href: href("funnel", { quest }) }, "By task, day and arm") }, brief.element);
}

/**
 * Says what the figures leave out, if anything.
 * @param {Funnel} funnel
 */
export function coverage({ covers, missing = [] }) {
  const alone = "Without MySQL each node counts by itself, and this is only what one node has recorded.";
  const sentences = covers === "node" ? [alone, ...missing] : missing;
  return sentences.length > 0 ? [notice(missing.length > 0 ? "warn" : "info", sentences.join(" "))] : [];
}

/** @typedef {[label: string, count: number, tone: Tone]} Stage */

/**
 * @param {Stages} total
 * @param {Stage[]} between what comes after the start
 */
export function stageBars(total, between) {
  const all = attempts(total);
  /** @type {Stage[]} */
  const stages = [
    [total.imported ? "Started or imported" : "Started", all, "accent"],
    ...between,
    ["Completed", total.completed, "warn"],
    ["Done", total.done, "good"],
  ];
  const longest = Math.max(...stages.map(([, count]) => count));
  return h("div", "funnel", stages.map(([label, count, tone]) =>
    [h("span", "", label), progress(count, longest, tone), h("span", "right nowrap", ...countOf(count, all))]));
}

/**
 * Shows a count with its share, which passes 100% if attempts started before the days that are shown.
 * @param {number} count
 * @param {number} all
 */
export const countOf = (count, all) => [exact(count), all > 0 && muted(` (${percent(count / all)})`)];

/** @param {number} seconds */
export const span = (seconds) => (seconds === 0 ? "0 s" : duration(seconds));

/** @param {Outcome} outcome */
export const median = ({ median_seconds: seconds }) => (seconds === undefined ? "–" : span(seconds));

/** @param {Outcome} outcome */
export const paid = (outcome) =>
  outcome.paid.map(({ item, box, amount }) => `${exact(amount)} ${item}${box ? ` into ${box}` : ""}`).join(", ") || "nothing";
