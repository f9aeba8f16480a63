// The nodes that serve the store, and the cold tier behind it.

import { get } from "../lib/api.js";
import { exact } from "../lib/format.js";
import { live } from "./live.js";
import { badge, card, facts, muted, notice, table, time } from "./widgets.js";

/**
 * @typedef {{name: string, state: string, http: string, version: string, started: string, catalog: number, streams: number,
 *   partitions: number, self: boolean}} Member
 */
/** @typedef {{started: string, ended?: string, sunk: number, failed: number, partitions_done: number, partitions: number}} Pass */
/** @typedef {{enabled: boolean, mode: string, problem?: string, hot: number, sunk: number, lost_bitmaps: number, running?: Pass, last?: Pass}} Cold */

/** @returns {Promise<{nodes: Member[]}>} */
const getNodes = () => get("v1/admin/nodes");

/** @returns {Promise<Cold>} */
const getCold = () => get("v1/admin/cold");

/** @param {AbortSignal} signal */
export function nodesCard(signal) {
  return card("Nodes", live({
    signal,
    everyMs: 5000,
    load: getNodes,
    draw: ({ nodes }) => table(nodes, "No node has registered.", [
      ["Name", (node) => [node.name, node.self && muted(" (this one)")]],
      ["State", (node) => badge(node.state, node.state === "ready" ? "good" : node.state === "stuck" ? "bad" : "warn")],
      ["Address", (node) => node.http],
      ["Version", (node) => node.version],
      ["Started", (node) => time(node.started)],
      ["Catalog", (node) => String(node.catalog), "right"],
      ["Partitions", (node) => exact(node.partitions), "right"],
      ["Streams", (node) => exact(node.streams), "right"],
    ]),
  }).element);
}

/** @param {AbortSignal} signal */
export function coldCard(signal) {
  return live({
    signal,
    everyMs: 30_000,
    load: getCold,
    draw: ({ enabled, mode, problem, hot, sunk, lost_bitmaps: lost, running, last }) => enabled && card({ title: "Cold tier", aside: badge(mode) },
      problem && notice("bad", problem),
      lost > 0 && notice("bad", `Partitions that have lost their bitmap, and need a rebuild: ${exact(lost)}.`),
      facts([
        ["Players", `${exact(hot)} hot, ${exact(sunk)} sunk`],
        running && ["This pass", `${running.partitions_done} of ${running.partitions} partitions; ${exact(running.sunk)} sunk`],
        last && ["Last pass", [time(last.ended), `: ${exact(last.sunk)} sunk, ${exact(last.failed)} failed`]],
      ])),
  }).element;
}
