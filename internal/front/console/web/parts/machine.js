// Draws a task as its state machine.

import { svg } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { scroller, toneOf } from "./widgets.js";

/** @import { Int } from "../lib/json.js" */

const width = 112;
const height = 52;
const top = 34;
const bottom = 132;

/** Each state's corner, and the rule without which a task never gets there. */
const states = [
  { name: "locked", x: 2, y: top },
  { name: "available", x: 162, y: top },
  { name: "active", x: 346, y: top },
  { name: "claimable", x: 530, y: top },
  { name: "done", x: 714, y: top },
  { name: "abandoned", x: 270, y: bottom, rule: "abandon" },
  { name: "expired", x: 422, y: bottom, rule: "timeout" },
];

/** Each arrow's path, and where its rule's name goes. One that leaves a state which is not drawn is left out. */
const arrows = [
  { d: "M114 60H160" },
  { d: "M274 60H344", rule: "accept", x: 309, y: 52 },
  { d: "M458 60H528", rule: "complete", x: 493, y: 52 },
  { d: "M642 60H712", rule: "claim", x: 677, y: 52 },
  { d: "M364 86V130", rule: "abandon", x: 334, y: 112 },
  { d: "M440 86V130", rule: "timeout", x: 468, y: 112 },
  { d: "M770 34V26q0-8-8-8H226q-8 0-8 8V32", rule: "loop", x: 494, y: 12 },
  { d: "M270 158H242q-8 0-8-8V88", rule: "loop", from: "abandoned", x: 253, y: 151 },
  { d: "M478 184V192q0 8-8 8H210q-8 0-8-8V88", rule: "loop", from: "expired", x: 184, y: 146 },
];

/** The tip of an arrow of class "arrow", for any drawing on the page. */
export const arrowTip = () => svg("defs", "",
  svg("marker", { id: "tip", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
    svg("path", { class: "arrow-head", d: "M0 0L8 4L0 8z" })));

/**
 * @param {string[]} rules the names of those that can fire
 * @param {Record<string, Int> | undefined} players in each state, if known
 */
export function machine(rules, players) {
  // A race or the end of a window puts players in these states with no rule.
  const shown = states.filter(({ name, rule }) => !rule || rules.includes(rule) || players?.[name]);
  const drawn = arrows.filter(({ rule, from }) => (!rule || rules.includes(rule)) && (!from || shown.some(({ name }) => name === from)));
  const count = (/** @type {string} */ name) => (players ? exact(players[name] ?? 0) : "–");
  const from = rules.includes("loop") ? 0 : top - 4;
  const until = shown.some(({ y }) => y === bottom) ? bottom + height + 20 : top + height + 4;
  const label = `Players in each state: ${shown.map(({ name }) => `${name} ${count(name)}`).join(", ")}`;

  return scroller("State machine", svg("svg", { class: "machine", viewBox: `0 ${from} 828 ${until - from}`, role: "img", "aria-label": label },
    arrowTip(),
    drawn.map(({ d, rule, x, y }) => [
      svg("path", { class: "arrow", d, "marker-end": "url(#tip)" }),
      x !== undefined && svg("text", { class: "muted", x, y, "text-anchor": "middle" }, rule),
    ]),
    shown.map(({ name, x, y }) => svg("g", { class: `node tone-${toneOf(name)}`, transform: `translate(${x} ${y})`, "text-anchor": "middle" },
      svg("rect", { width, height, rx: 10 }),
      svg("text", { class: "name", x: width / 2, y: 20 }, name),
      svg("text", { class: "count", x: width / 2, y: 41 }, count(name)))),
  ));
}
