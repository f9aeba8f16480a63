// The live catalog's quests, and which require which.

import { getOutline } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { counted, exact } from "../lib/format.js";
import { href } from "../lib/place.js";
import { getModes, getStats } from "../lib/stats.js";
import { censusNote, stateBar, stateLegend } from "../parts/census.js";
import { input } from "../parts/controls.js";
import { prerequisiteGraph } from "../parts/graph.js";
import { live } from "../parts/live.js";
import { badge, card, muted, pageHead, questLink, table } from "../parts/widgets.js";

/** @import { Visit } from "../lib/place.js" */

const maxRows = 200;

/** @param {Visit} visit */
export async function questsPage({ signal }) {
  const outline = await getOutline();
  const search = input("search", { type: "search", placeholder: "Name, id, class or area", "aria-label": "Search the quests" });
  const matches = () => {
    const wanted = search.value.trim().toLowerCase();
    return outline.quests.filter((quest) => [quest.id, quest.name, quest.class, quest.area].join("\n").toLowerCase().includes(wanted));
  };
  const graph = h("div", "", prerequisiteGraph(outline.quests));

  const list = live({
    signal,
    everyMs: 10_000,
    load: async () => {
      const [stats, { modes }] = await Promise.all([getStats(), getModes()]);
      return { stats, modes, search: search.value };
    },
    draw: ({ stats, modes }) => {
      const found = matches();
      const counts = new Map(stats.quests.map((count) => [count.id, count]));
      const states = (/** @type {{id: number}} */ quest) => counts.get(quest.id)?.states ?? {};
      return [
        table(found.slice(0, maxRows), outline.quests.length ? "No quest matches." : "No quests are published yet.", [
          ["Id", (quest) => muted(String(quest.id))],
          ["Quest", questLink],
          ["Class", (quest) => quest.class],
          ["Model", (quest) => quest.model],
          ["Resets", (quest) => (quest.reset === "none" ? muted("never") : `each ${quest.reset}`)],
          ["Mode", (quest) => badge(modes.find((mode) => mode.quest === quest.id)?.mode ?? (quest.ended ? "ended" : "live"))],
          ["Players", (quest) => stateBar(states(quest)), "wide"],
          ["Started", (quest) => exact(counts.get(quest.id)?.started ?? 0), "right"],
          ["Done", (quest) => exact(states(quest).done ?? 0), "right"],
        ]),
        found.length > maxRows && h("p", "muted small", `These are the first ${maxRows} of ${exact(found.length)}. Search to see others.`),
        h("div", "row apart", censusNote(stats), stateLegend()),
      ];
    },
  });

  let typing = 0;
  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(() => {
      graph.replaceChildren(prerequisiteGraph(matches()));
      list.refresh();
    }, 200);
  });
  return [
    pageHead("Quests", `${counted(outline.quests.length, "quest")} in catalog version ${outline.version}.`,
      h("a", { class: "button", href: href("catalog") }, "Edit the catalog")),
    card(null, search, list.element),
    card("Prerequisites", graph),
  ];
}
