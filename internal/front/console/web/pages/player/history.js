// What has happened to a player, newest first.

import { get, path } from "../../lib/api.js";
import { getOutline } from "../../lib/catalog.js";
import { fill, h } from "../../lib/dom.js";
import { exact } from "../../lib/format.js";
import { href } from "../../lib/place.js";
import { may } from "../../lib/session.js";
import { reissue } from "../../parts/actions.js";
import { button, field, select } from "../../parts/controls.js";
import { paged } from "../../parts/paged.js";
import { badge, card, muted, nameOf, questLink, table, time } from "../../parts/widgets.js";

/** @import { Query } from "../../lib/api.js" */
/** @import { Int } from "../../lib/json.js" */
/**
 * @typedef {{kind: string, time: string, quest?: number, task?: number, period?: string, reason?: string, from?: string, to?: string,
 *   grant_id?: string, item?: string, amount?: Int, box?: string, template?: string}} Entry
 */

/** @type {(player: string, query: Query) => Promise<{entries: Entry[] | null, next?: string}>} */
const getHistory = (player, query) => get(path`v1/players/${player}/history`, query);

/**
 * @param {string} player
 * @param {AbortSignal} signal
 */
export async function historyTab(player, signal) {
  const { quests } = await getOutline();
  const kind = select("kind", [["", "All"], ["transition", "Transitions"], ["grant", "Grants"], ["message", "Messages"], ["action", "Operators' actions"]]);
  const quest = select("quest", [["", "All"]]);
  for (const one of quests) quest.append(h("option", { value: one.id }, nameOf(one, "Quest")));
  const holder = h("div");
  let filtered = new AbortController();

  function show() {
    filtered.abort();
    filtered = new AbortController();
    const query = { kind: kind.value, quest: quest.value };
    fill(holder, paged({
      signal: AbortSignal.any([signal, filtered.signal]),
      everyMs: 3000,
      load: (cursor) => getHistory(player, { ...query, cursor }),
      draw: ({ entries }) => table(entries ?? [], "Nothing has been recorded.", [
        ["When", (entry) => time(entry.time)],
        ["Where", ({ quest: id, task, period, box }) => (id
          ? [questLink(quests.find((one) => one.id === id) ?? { id }), task ? muted(`, task ${task}`) : null, period && muted(`, of ${period}`)]
          : box && `Box ${box}`)],
        ["What", (entry) => what(entry, player)],
        ["Cause", (entry) => entry.reason],
        ["", ({ grant_id: grant }) => grant && may("support") &&
          button("Reissue", () => reissue(player, grant), { class: "small", "aria-label": `Reissue ${grant}` }), "right"],
      ]),
    }).element);
  }
  show();
  return card(null, h("div", { class: "fields", change: show }, field("Kind", kind), field("Quest", quest)), holder);
}

/**
 * @param {Entry} entry
 * @param {string} player
 */
function what(entry, player) {
  switch (entry.kind) {
    case "transition":
      return entry.from === entry.to ? "Progress was changed" : h("span", "nowrap", badge(entry.from ?? ""), " → ", badge(entry.to ?? ""));
    case "grant":
      return ["Granted ", h("b", "", `${exact(entry.amount ?? 0)} ${entry.item}`), h("p", "muted small detail", h("code", "", entry.grant_id))];
    case "message":
      return ["Message ", h("code", "", entry.template)];
    default:
      return h("a", { href: href("audit", { player, what: entry.reason }) }, "An operator's request");
  }
}
