// What operators did, and why.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { go } from "../lib/place.js";
import { field, form, input, submit } from "../parts/controls.js";
import { paged } from "../parts/paged.js";
import { badge, card, pageHead, playerLink, table, time } from "../parts/widgets.js";

/** @import { Query } from "../lib/api.js" */
/** @import { Visit } from "../lib/place.js" */
/** @typedef {{time: string, actor: string, what: string, summary: string, player?: string, detail?: string, reason?: string, status: number}} Entry */

/** @type {(query: Query) => Promise<{entries: Entry[] | null, next?: string}>} */
const getAudit = (query) => get("v1/admin/audit", query);

/** @param {Visit} visit */
export function auditPage({ params, signal }) {
  const filters = [["actor", "Who"], ["what", "Action"], ["player", "Player"]].map(([name = "", label = ""]) =>
    ({ name, label, control: input(name, { value: params.get(name) ?? "" }) }));
  const typed = () => Object.fromEntries(filters.map(({ name, control }) => [name, control.value]));
  const query = typed();
  const list = paged({
    signal,
    everyMs: 3000,
    load: (cursor) => getAudit({ ...query, cursor }),
    draw: ({ entries }) => table(entries ?? [], "Nothing has been recorded.", [
      ["When", (entry) => time(entry.time)],
      ["Who", (entry) => entry.actor],
      ["Action", (entry) => [h("b", "", entry.summary), h("p", "muted small detail", h("code", "", [entry.what, entry.detail].filter(Boolean).join(": ")))]],
      ["Player", (entry) => (entry.what === "erase-player" ? "Not named" : entry.player && playerLink(entry.player))],
      ["Reason", (entry) => entry.reason],
      ["Status", (entry) => badge(String(entry.status), entry.status < 400 ? "good" : "bad"), "right"],
    ]),
  });
  return [
    pageHead("Audit log", "Each operator's request, from the console, the command line or the API. The newest come first."),
    card(null,
      form(() => go("audit", typed()), h("div", "row bottom", filters.map(({ label, control }) => h("div", "grow", field(label, control))), submit("Filter"))),
      list.element),
  ];
}
