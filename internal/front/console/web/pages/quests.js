// The live catalog's quests, and which require which.

import { fill, h } from "../lib/dom.js";
import { counted, exact } from "../lib/format.js";
import { href } from "../lib/place.js";
import { getCountedOutline, getModes } from "../lib/stats.js";
import { censusNote, stateBar, stateLegend } from "../parts/census.js";
import { input } from "../parts/controls.js";
import { prerequisiteGraph } from "../parts/graph.js";
import { live } from "../parts/live.js";
import { standing } from "../parts/standing.js";
import { card, muted, pageHead, questLink, table } from "../parts/widgets.js";

/** @import { QuestOutline } from "../lib/catalog.js" */
/** @import { Visit } from "../lib/place.js" */
/** @import { QuestMode, QuestStats } from "../lib/stats.js" */

const maxRows = 200;

/** @param {Visit} visit */
export function questsPage({ signal }) {
  const search = input("search", { type: "search", placeholder: "Name, id, class or area", "aria-label": "Search the quests" });
  const about = h("span");
  const graph = h("div");
  let graphed = "";

  const list = live({
    signal,
    everyMs: 10_000,
    load: async () => {
      const [{ outline, stats }, { modes }] = await Promise.all([getCountedOutline(), getModes()]);
      return { outline, stats, modes, wanted: search.value.trim().toLowerCase() };
    },
    draw: ({ outline, stats, modes, wanted }) => {
      const found = outline.quests.filter((quest) => [quest.id, quest.name, quest.class, quest.area].join("\n").toLowerCase().includes(wanted));
      about.textContent = `${counted(outline.quests.length, "quest")} in catalog version ${outline.version}.`;
      // The layout is costly, and new counts do not change it.
      if (graphed !== `${outline.version} ${wanted}`) fill(graph, prerequisiteGraph(found, new Map(outline.quests.map((quest) => [quest.id, quest]))));
      graphed = `${outline.version} ${wanted}`;
      return [
        questTable(found.slice(0, maxRows), outline.quests.length ? "No quest matches." : "No quests are published yet.", stats, modes),
        found.length > maxRows && h("p", "muted small", `These are the first ${maxRows} of ${exact(found.length)}. Search to see others.`),
        h("div", "row apart", censusNote(stats), stateLegend()),
      ];
    },
  });

  let typing = 0;
  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(list.refresh, 200);
  });
  return [
    pageHead("Quests", about, h("a", { class: "button", href: href("catalog") }, "Edit the catalog")),
    card(null, search, list.element),
    card("Prerequisites", graph),
  ];
}

/**
 * @param {QuestOutline[]} quests
 * @param {string} ifNone
 * @param {QuestStats} stats
 * @param {QuestMode[]} modes
 */
function questTable(quests, ifNone, stats, modes) {
  const counts = new Map(stats.quests.map((count) => [count.id, count]));
  const states = (/** @type {QuestOutline} */ quest) => counts.get(quest.id)?.states ?? {};
  return table(quests, ifNone, [
    ["Id", (quest) => muted(String(quest.id))],
    ["Quest", questLink],
    ["Class", (quest) => quest.class],
    ["Model", (quest) => quest.model],
    ["Resets", (quest) => (quest.reset === "none" ? muted("never") : `each ${quest.reset}`)],
    ["State", (quest) => standing(modes.find((mode) => mode.quest === quest.id)?.mode ?? "live", quest.phase)],
    ["Players", (quest) => stateBar(states(quest)), "wide"],
    ["Started", (quest) => exact(counts.get(quest.id)?.started ?? 0), "right"],
    ["Done", (quest) => exact(states(quest).done ?? 0), "right"],
  ]);
}
