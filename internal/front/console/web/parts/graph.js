// Draws which quests require which.

import { h, svg } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { href } from "../lib/place.js";
import { arrowTip } from "./machine.js";
import { empty, nameOf, scroller } from "./widgets.js";

/** @import { QuestOutline } from "../lib/catalog.js" */

const maxNodes = 150;
const box = { width: 200, height: 48, gapX: 72, gapY: 16 };

/** @param {QuestOutline} quest */
export const requiredBy = (quest) => [...(quest.requires ?? []), ...(quest.requires_any ?? []), ...(quest.unlocked_by ?? [])];

/**
 * @param {QuestOutline[]} quests those with no link to another of them are left out
 * @param {number} [current] the id of one to stand out
 */
export function prerequisiteGraph(quests, current) {
  const given = new Set(quests.map((quest) => quest.id));
  const required = new Set(quests.flatMap(requiredBy));
  const linked = quests.filter((quest) => required.has(quest.id) || requiredBy(quest).some((id) => given.has(id)));
  if (linked.length === 0) return empty("None of these quests requires another of them.");
  const shown = linked.slice(0, maxNodes);
  const places = layOut(shown);

  const arrow = (/** @type {number} */ fromID, /** @type {number} */ toID, /** @type {string} */ className) => {
    const [from, to] = [places.get(fromID), places.get(toID)];
    if (!from || !to) return null;
    const [x1, y1, x2, y2] = [from.x + box.width, from.y + box.height / 2, to.x - 2, to.y + box.height / 2];
    const bend = x2 - box.gapX / 2;
    return svg("path", { class: className, d: `M${x1} ${y1}H${x2 - box.gapX + 2}C${bend} ${y1} ${bend} ${y2} ${x2 - 8} ${y2}h8`, "marker-end": "url(#tip)" });
  };
  const width = Math.max(...[...places.values()].map(({ x }) => x)) + box.width + 4;
  const height = Math.max(...[...places.values()].map(({ y }) => y)) + box.height + 4;
  return h("div", "stack tight",
    scroller("Prerequisite graph", svg("svg", { class: "graph", width, height },
      arrowTip(),
      shown.map((quest) => (quest.requires ?? []).map((id) => arrow(id, quest.id, "arrow"))),
      shown.map((quest) => [...(quest.requires_any ?? []), ...(quest.unlocked_by ?? [])].map((id) => arrow(id, quest.id, "arrow dashed"))),
      shown.map((quest) => node(quest, places.get(quest.id), quest.id === current)))),
    h("p", "muted small", "A quest needs all of its solid arrows. Of its dashed ones it needs one, or what its unlock says.",
      linked.length > maxNodes && ` Only the first ${maxNodes} of ${exact(linked.length)} are drawn; narrow the search to see others.`));
}

/**
 * Puts each quest one column after the last that it requires, and no higher than the first of those.
 * @param {QuestOutline[]} quests with no cycle, as the catalog's rules ensure
 */
function layOut(quests) {
  const byID = new Map(quests.map((quest) => [quest.id, quest]));
  /** @type {Map<number, {x: number, y: number}>} */
  const places = new Map();
  /** @type {Map<number, number>} */
  const nextFree = new Map();
  /** @type {(quest: QuestOutline) => {x: number, y: number}} */
  const place = (quest) => {
    const known = places.get(quest.id);
    if (known) return known;
    const before = requiredBy(quest).flatMap((id) => byID.get(id) ?? []).map(place);
    const x = Math.max(2, ...before.map((at) => at.x + box.width + box.gapX));
    const y = Math.max(nextFree.get(x) ?? 2, before.length ? Math.min(...before.map((at) => at.y)) : 0);
    nextFree.set(x, y + box.height + box.gapY);
    places.set(quest.id, { x, y });
    return { x, y };
  };
  quests.forEach(place);
  return places;
}

/**
 * @param {QuestOutline} quest
 * @param {{x: number, y: number} | undefined} at
 * @param {boolean} current
 */
function node(quest, at, current) {
  const name = nameOf(quest, "Quest");
  return at && svg("a", { href: href("quest", { id: quest.id }), class: `node tone-${current ? "good" : "accent"}`, "aria-label": name },
    svg("title", "", name),
    svg("rect", { ...at, width: box.width, height: box.height, rx: 10 }),
    // An inner drawing clips a long name.
    svg("svg", { x: at.x + 12, y: at.y, width: box.width - 22, height: box.height },
      svg("text", { class: "name", y: 20 }, name),
      svg("text", { class: "muted", y: 37 }, `${quest.id} · ${quest.model}`)));
}
