// The grants that the game has not acknowledged, and why their delivery fails.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { may } from "../lib/session.js";
import { retryDelivery } from "../parts/actions.js";
import { button } from "../parts/controls.js";
import { paged } from "../parts/paged.js";
import { badge, card, muted, pageHead, playerLink, table, time } from "../parts/widgets.js";

/** @import { Visit } from "../lib/place.js" */
/** @import { Grant } from "../lib/player.js" */
/** @typedef {{player: string, due: string, tries: number, refusal?: string, pending: number, grants: Grant[]}} Owed */

const namedGrants = 4;

/** @type {(cursor: string | undefined) => Promise<{owed: Owed[], next?: string}>} */
const getOwed = (cursor) => get("v1/admin/owed", { cursor });

/** @param {Visit} visit */
export function grantsPage({ signal }) {
  const list = paged({
    signal,
    everyMs: 5000,
    load: getOwed,
    draw: ({ owed }, refresh) => table(owed.toSorted((a, b) => b.tries - a.tries), "No grants are pending.", [
      ["Player", (one) => playerLink(one.player)],
      ["Owed", (one) => {
        const named = one.grants.slice(0, namedGrants);
        return [named.map((grant) => `${exact(grant.amount)} ${grant.item}`).join(", "), one.pending > named.length && muted(` and ${exact(one.pending - named.length)} more`)];
      }],
      ["Oldest", (one) => time(one.grants[0]?.time)],
      ["Delivery", (one) => (one.tries === 0 ? badge("pending", "info") : [
        badge(`refused ${one.tries === 1 ? "once" : `${exact(one.tries)} times`}`, "bad"),
        h("p", "small", one.refusal),
        h("p", "muted small", "Next try: ", time(one.due)),
      ])],
      ["", (one) => may("support") && button("Retry", () => retryDelivery(one.player).then(refresh),
        { class: "small", "aria-label": `Retry for ${one.player}` }), "right"],
    ]),
  });
  return [pageHead("Grants", "A grant is pending until the game acknowledges it. Refused ones come first on each page."), card(null, list.element)];
}
