// Draws which quests require which, and says it in words.

import { h, svg } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { href } from "../lib/place.js";
import { graphlib, layout } from "../libraries/dagre.js";
import { arrowTip } from "./machine.js";
import { empty, nameOf, questLink, scroller } from "./widgets.js";

/** @import { QuestOutline } from "../lib/catalog.js" */
/** @typedef {{x: number, y: number}} Point */
/** @typedef {{from: number, to: number, dashed: boolean}} Link */

// Past these the layout takes seconds, and the drawing says nothing.
const maxNodes = 150;
const maxLinks = 300;
const box = { width: 200, height: 48 };

/** @param {QuestOutline} quest */
export const requiredBy = (quest) => [...(quest.requires ?? []), ...(quest.requires_any ?? []), ...(quest.unlocked_by ?? [])];

/**
 * @param {QuestOutline} quest
 * @param {Map<number, QuestOutline>} byID
 */
export function prerequisiteWords(quest, byID) {
  const named = (/** @type {number[]} */ ids, /** @type {string} */ joint) =>
    ids.flatMap((id, i) => [i > 0 && joint, questLink(byID.get(id) ?? { id })]);
  const needs = [
    quest.requires && h("span", "", named(quest.requires, " and ")),
    quest.requires_any && h("span", "", quest.requires_any.length > 1 && "one of ", named(quest.requires_any, " or ")),
    quest.unlock && h("code", "", quest.unlock),
  ].filter(Boolean);
  return needs.length > 0 && h("span", "", needs.flatMap((need, i) => [i > 0 && ", and ", need]));
}

/**
 * @param {QuestOutline[]} quests those with no link to another of them are left out
 * @param {Map<number, QuestOutline>} byID all quests
 * @param {number} [current] the id of one to stand out
 */
export function prerequisiteGraph(quests, byID, current) {
  const given = new Set(quests.map((quest) => quest.id));
  const required = new Set(quests.flatMap(requiredBy));
  const linked = quests.filter((quest) => required.has(quest.id) || requiredBy(quest).some((id) => given.has(id)));
  if (linked.length === 0) return empty("None of these quests requires another of them.");
  const shown = linked.slice(0, maxNodes);
  const links = linksAmong(shown);
  const sentences = shown.flatMap((quest) => {
    const words = prerequisiteWords(quest, byID);
    return words ? h("li", "", questLink(quest), " needs ", words, ".") : [];
  });
  return h("div", "stack tight",
    links.length <= maxLinks && drawing(shown, links, current),
    h("p", "muted small",
      links.length <= maxLinks ? "A quest needs all of its solid arrows. Of its dashed ones it needs one, or what its unlock says." : "There are too many links to draw.",
      linked.length > maxNodes && ` Only the first ${maxNodes} of ${exact(linked.length)} quests are shown; narrow the search to see others.`),
    h("details", { "data-key": "prerequisites", open: links.length > maxLinks }, h("summary", "", "In words"), h("ul", "list", sentences)));
}

/**
 * @param {QuestOutline[]} quests
 * @returns {Link[]}
 */
function linksAmong(quests) {
  const ids = new Set(quests.map((quest) => quest.id));
  return quests.flatMap((quest) => [...new Set(requiredBy(quest))]
    .filter((id) => ids.has(id) && id !== quest.id)
    .map((id) => ({ from: id, to: quest.id, dashed: !quest.requires?.includes(id) })));
}

/**
 * @param {QuestOutline[]} quests
 * @param {Link[]} links
 * @param {number} [current]
 */
function drawing(quests, links, current) {
  const graph = new graphlib.Graph().setGraph({ rankdir: "LR", nodesep: 16, edgesep: 14, ranksep: 64, marginx: 2, marginy: 2 });
  for (const { id } of quests) graph.setNode(String(id), { ...box });
  for (const { from, to } of links) graph.setEdge(String(from), String(to), {});
  layout(graph);

  const arrow = (/** @type {Link} */ { from, to, dashed }) => {
    const [start, end] = [graph.node(String(from)), graph.node(String(to))];
    const between = graph.edge(String(from), String(to)).points.slice(1, -1);
    return svg("path", { class: dashed ? "arrow dashed" : "arrow", d: route(start, between, end), "marker-end": "url(#tip)" });
  };
  const { width, height } = graph.graph();
  return scroller("Prerequisite graph", svg("svg", { class: "graph", width, height },
    arrowTip(),
    links.map(arrow),
    quests.map((quest) => node(quest, graph.node(String(quest.id)), quest.id === current))));
}

/**
 * The layout gives a point in each gap and in each column that an arrow passes, where it has kept a lane free.
 * The arrow stays level through a column and bends only in the gaps, so it never runs behind a box.
 * @param {Point} start
 * @param {Point[]} between gap, column, gap and so on
 * @param {Point} end
 */
function route(start, between, end) {
  const half = Math.sign(end.x - start.x) * (box.width / 2);
  let at = { x: start.x + half, y: start.y };
  let path = `M${at.x} ${at.y}`;
  const bendTo = (/** @type {number} */ x, /** @type {number} */ y) => `C${(at.x + x) / 2} ${at.y} ${(at.x + x) / 2} ${y} ${x} ${y}`;
  for (const { x, y } of between.filter((_, i) => i % 2 === 1)) {
    path += `${bendTo(x - half, y)}H${x + half}`;
    at = { x: x + half, y };
  }
  return `${path}${bendTo(end.x - half * 1.1, end.y)}H${end.x - half * 1.02}`;
}

/**
 * @param {QuestOutline} quest
 * @param {Point} centre
 * @param {boolean} current
 */
function node(quest, centre, current) {
  const name = nameOf(quest, "Quest");
  const at = { x: centre.x - box.width / 2, y: centre.y - box.height / 2 };
  return svg("a", { href: href("quest", { id: quest.id }), class: `node tone-${current ? "good" : "accent"}`, "aria-label": name },
    svg("title", "", name),
    svg("rect", { ...at, ...box, rx: 10 }),
    // An inner drawing clips a long name.
    svg("svg", { x: at.x + 12, y: at.y, width: box.width - 22, height: box.height },
      svg("text", { class: "name", y: 20 }, name),
      svg("text", { class: "muted", y: 37 }, `${quest.id} · ${quest.model}`)));
}
