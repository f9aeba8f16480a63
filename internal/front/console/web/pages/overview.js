// What this node is doing now, and the state of the fleet around it.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration, exact, percent, rough, share, words } from "../lib/format.js";
import { failingNames, getStatus } from "../parts/alarm.js";
import { chart } from "../parts/chart.js";
import { live } from "../parts/live.js";
import { badge, card, muted, pageHead, progress, questLink, table, tile } from "../parts/widgets.js";
import { coldCard, nodesCard } from "../parts/fleet.js";

/** @import { Visit } from "../lib/place.js" */
/** @import { Status } from "../parts/alarm.js" */
/** @import { Tone } from "../parts/widgets.js" */
/** @typedef {{quest: number, name?: string, compute_seconds: number, writes: number}} Cost */
/** @typedef {{count: number, p50_seconds: number, p99_seconds: number}} Latency */
/** @typedef {{time: string, events: Record<string, number>, rates: Record<string, number>, stages: Record<string, Latency>, queues: Record<string, number>}} Point */
/**
 * @typedef {object} Overview
 * @property {string} node
 * @property {number} players
 * @property {{name: string, count: number}[]} funnel
 * @property {Record<string, Latency>} stages
 * @property {{name: string, depth: number, age_seconds: number}[] | null} queues
 * @property {(Latency & {name: string, state: string, failures: number, dropped: number})[] | null} downstreams
 * @property {Cost[] | null} costs
 * @property {Point[] | null} points
 */

/** @type {Record<string, Tone>} */
const healthTones = { ok: "good", degraded: "warn", down: "bad" };
/** @type {Tone[]} */
const queueTones = ["accent", "warn", "info", "good"];

/** @returns {Promise<Overview>} */
const getOverview = () => get("v1/admin/overview");

/** @param {Visit} visit */
export function overviewPage({ signal }) {
  const about = h("span");
  const node = live({
    signal,
    everyMs: 2000,
    load: () => Promise.all([getOverview(), getStatus()]),
    draw: ([overview, status]) => {
      about.textContent = `As node ${overview.node} sees it. The charts cover the last five minutes.`;
      return [tiles(overview, status), charts(overview), tables(overview)];
    },
  });
  return [pageHead("Overview", about), node.element, nodesCard(signal), coldCard(signal)];
}

/**
 * @param {Overview} overview
 * @param {Status} status
 */
function tiles({ players, points, stages, queues, downstreams }, status) {
  const recent = (points ?? []).slice(-2);
  const rate = (/** @type {(point: Point) => number | undefined} */ of) => recent.reduce((sum, point) => sum + (of(point) ?? 0) / recent.length, 0);
  const refused = rate(({ events }) => (events.refused ?? 0) + (events.dropped ?? 0));
  const taken = Math.max(0, rate(({ rates }) => rates.events) - refused);
  const owed = queues?.find(({ name }) => name === "owed");
  const unwell = new Set([
    ...(status.store_down ? ["store"] : failingNames(status)),
    ...(downstreams ?? []).filter(({ state }) => state === "degraded" || state === "down").map(({ name }) => name),
  ]);
  return h("div", "tiles",
    tile("Events", status.store_down ? "–" : rough(taken), refused > 0 ? `a second, and ${rough(refused)} refused` : "a second"),
    tile("Grants", status.store_down ? "–" : rough(rate(({ rates }) => rates.grants)), "a second"),
    tile("Latency, p99", stages.pipeline ? duration(stages.pipeline.p99_seconds) : "–", "from read to commit"),
    tile("Players", exact(players), owed ? `${exact(owed.depth)} with pending grants` : "in the hot tier"),
    tile("Downstreams", unwell.size ? `${unwell.size} failing` : "Healthy", [...unwell].join(", ") || "no failed calls"));
}

/** @param {Overview} overview */
function charts(overview) {
  const points = overview.points ?? [];
  const times = points.map(({ time }) => time);
  const series = (/** @type {string} */ name, /** @type {Tone} */ tone, /** @type {(point: Point) => number | undefined} */ value) =>
    ({ name, tone, values: points.map(value) });
  const peak = (/** @type {string} */ queue) => Math.max(0, ...points.map((point) => point.queues[queue] ?? 0));
  const deepest = (overview.queues ?? []).map(({ name }) => name).sort((a, b) => peak(b) - peak(a));
  const received = overview.funnel[0]?.count ?? 0;

  return h("div", "halves",
    card("Rates, a second", chart(times, [
      series("events", "accent", (point) => point.rates.events),
      series("applied", "info", (point) => point.events.applied),
      series("grants", "good", (point) => point.rates.grants),
      series("busy", "bad", (point) => point.rates.busy),
    ], rough)),
    card("Latency", chart(times, [
      series("p99", "warn", (point) => point.stages.pipeline?.p99_seconds),
      series("p50", "accent", (point) => point.stages.pipeline?.p50_seconds),
      series("queue wait, p99", "info", (point) => point.stages.queue_wait?.p99_seconds),
    ], duration)),
    card({ title: "The filter's funnel", aside: muted("since the node started") }, h("div", "funnel", overview.funnel.map(({ name, count }) => [
      h("span", "", words(name)),
      progress(count, received, name === "changed" ? "good" : "accent"),
      h("span", "right", `${exact(count)} `, muted(percent(share(count, received)))),
    ]))),
    card("Deepest backlogs", chart(times, queueTones.flatMap((tone, i) => {
      const name = deepest[i];
      return name === undefined ? [] : series(name, tone, (point) => point.queues[name]);
    }), rough)));
}

/** @param {Overview} overview */
function tables(overview) {
  return h("div", "halves",
    card("Downstreams", table(overview.downstreams ?? [], "There are none.", [
      ["Name", (one) => one.name],
      ["State", (one) => badge(one.state, healthTones[one.state] ?? "plain")],
      ["p99", (one) => (one.count ? duration(one.p99_seconds) : "–"), "right"],
      ["Failed", (one) => exact(one.failures), "right"],
      ["Dropped", (one) => exact(one.dropped), "right"],
    ])),
    card("Backlogs", table(overview.queues ?? [], "There are none.", [
      ["Queue", (one) => one.name],
      ["Depth", (one) => exact(one.depth), "right"],
      ["Oldest", (one) => (one.depth ? duration(one.age_seconds) : "–"), "right"],
    ])),
    card({ title: "Stages", aside: muted("over the last minute") }, table(Object.entries(overview.stages), "Nothing has run.", [
      ["Stage", ([name]) => name],
      ["Runs", ([, one]) => exact(one.count), "right"],
      ["p50", ([, one]) => duration(one.p50_seconds), "right"],
      ["p99", ([, one]) => duration(one.p99_seconds), "right"],
    ])),
    card("Costliest quests", table((overview.costs ?? []).slice(0, 6), "Nothing has been sampled yet.", [
      ["Quest", ({ quest, name }) => questLink({ id: quest, name })],
      ["Compute", (one) => duration(one.compute_seconds), "right"],
      ["Writes", (one) => rough(one.writes), "right"],
    ])));
}
