// Finds a player.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { go, href } from "../lib/place.js";
import { getTraces } from "../lib/support.js";
import { field, form, input, submit } from "../parts/controls.js";
import { live } from "../parts/live.js";
import { paged } from "../parts/paged.js";
import { badge, card, empty, idText, pageHead, playerLink, table, time } from "../parts/widgets.js";

/** @import { Visit } from "../lib/place.js" */

/** @type {(cursor: string | undefined) => Promise<{players: string[], next?: string}>} */
const getPlayers = (cursor) => get("v1/admin/players", { cursor });

const byNumber = new Intl.Collator("en", { numeric: true }).compare;

/** @param {Visit} visit */
export function playersPage({ signal }) {
  const id = input("player", { required: true });
  const traces = live({
    signal,
    everyMs: 10_000,
    load: getTraces,
    draw: (all) => all.traces.length > 0 && card("Traced", table(all.traces, "", [
      ["Player", (one) => h("a", { href: href("player", { id: one.player, tab: "trace" }) }, idText(one.player))],
      ["Trace", (one) => badge(one.active ? "running" : "ended")],
      ["Until", (one) => time(one.until)],
    ])),
  });
  const list = paged({
    signal,
    load: getPlayers,
    draw: ({ players }) => (players.length
      ? h("ul", "names", [...new Set(players)].sort(byNumber).map((player) => h("li", "", playerLink(player))))
      : empty("There are no players here.")),
  });
  return [
    pageHead("Players", "Ids are exact: 007 is not 7, and case and spaces count."),
    card(null, form(() => go("player", { id: id.value }), h("div", "row bottom", h("div", "grow", field("Player id", id)), submit("Open")))),
    traces.element,
    card("All players", list.element),
  ];
}
