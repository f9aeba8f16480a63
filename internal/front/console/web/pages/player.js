// One player: the heading, and a tab for each thing that support asks about.

import { getOutline } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { go, href, reopen } from "../lib/place.js";
import { getTier } from "../lib/player.js";
import { may } from "../lib/session.js";
import { explain } from "../lib/support.js";
import { erase } from "../parts/actions.js";
import { button, tabs } from "../parts/controls.js";
import { eventForm } from "../parts/eventform.js";
import { badge, card, idText, notice, pageHead, time } from "../parts/widgets.js";
import { historyTab } from "./player/history.js";
import { questsTab } from "./player/quests.js";
import { exportPlayer, storedTab } from "./player/stored.js";
import { traceTab } from "./player/trace.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Visit } from "../lib/place.js" */

/** @type {[name: string, label: string, open: (player: string, signal: AbortSignal) => Child | Promise<Child>][]} */
const sections = [
  ["", "Quests", questsTab],
  ["explain", "Explain an event", async (player) => eventForm(await getOutline(), player)],
  ["trace", "Trace", traceTab],
  ["history", "History", historyTab],
  ["stored", "Stored data", storedTab],
];

/** @param {Visit} visit */
export async function playerPage({ params, signal }) {
  const id = params.get("id");
  if (!id) throw new Error("The address names no player.");
  const current = sections.find(([name]) => name === params.get("tab")) ?? sections[0];
  const { tier, active_at: activeAt } = await getTier(id);
  const about = {
    hot: ["Player in the ", badge("hot tier", "good")],
    cold: ["Player in the ", badge("cold tier", "info"), activeAt && h("span", "", ", last active ", time(activeAt))],
    none: "Player with no progress",
  };
  return [
    pageHead(idText(id), about[tier],
      h("a", { class: "button", href: href("audit", { player: id }) }, "Audit log"),
      may("support") && button("Export", () => exportPlayer(id)),
      may("operator") && button("Erase", () => erase(id).then((erased) => erased && go("players")), { class: "danger" })),
    tier === "none" && notice("warn", "No progress is stored under this id, so it looks like a new player's. Ids are exact: 007 is not 7, and case and spaces count."),
    tabs(sections.map((section) => [section[1], href("player", { id, tab: section[0] }), section === current])),
    h("div", "stack", tier === "cold" && current === sections[0] ? sunk(id) : await current?.[2](id, signal)),
  ];
}

/**
 * Reading a sunk player's quests thaws them, which opening a page should not do unasked.
 * @param {string} id
 */
function sunk(id) {
  const thaw = async () => {
    await explain(id);
    reopen();
  };
  return card("This player is sunk",
    h("p", "", "Reading their quests brings them back to the hot tier, as their own return would. History and Stored data leave them where they are."),
    h("div", "", button("Bring back and show", thaw, { class: "primary" })));
}
