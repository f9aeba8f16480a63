// The grants that the game has not acknowledged, and why their delivery fails.

import { h } from "../lib/dom.js";
import { counted, exact } from "../lib/format.js";
import { listOwed, retryOwed, totalOwed } from "../lib/owed.js";
import { go } from "../lib/place.js";
import { may } from "../lib/session.js";
import { retryDelivery } from "../parts/actions.js";
import { confirmAction } from "../parts/confirm.js";
import { button, field, form, input, select, submit } from "../parts/controls.js";
import { live } from "../parts/live.js";
import { paged } from "../parts/paged.js";
import { preview } from "../parts/preview.js";
import { amounts, badge, card, facts, muted, pageHead, playerLink, table, time } from "../parts/widgets.js";

/** @import { Owed, OwedFilter, OwedTotal } from "../lib/owed.js" */
/** @import { Visit } from "../lib/place.js" */

const namedGrants = 4;

/** @param {Visit} visit */
export function grantsPage({ params, signal }) {
  const filter = { search: params.get("search") ?? "", failing: params.has("failing") };
  const filtered = filter.search !== "" || filter.failing;
  const search = input("search", { type: "search", value: filter.search, placeholder: "Player, item, grant id or refusal" });
  const which = select("which", [["", "All"], ["failing", "Refused"]], filter.failing ? "failing" : "");

  const list = paged({
    signal,
    everyMs: 5000,
    load: (cursor) => listOwed(filter, cursor),
    draw: ({ owed, next }) => table(owed.toSorted((a, b) => b.tries - a.tries),
      next ? "None so far. The next page looks further." : filtered ? "No pending grant matches." : "No grants are pending.", [
        ["Player", (one) => playerLink(one.player)],
        ["Owed", owedView],
        ["Oldest", (one) => time(one.grants[0]?.time)],
        ["Delivery", deliveryView],
        ["", (one) => may("support") && button("Retry", () => retryDelivery(one.player).then(refresh),
          { class: "small", "aria-label": `Retry for ${one.player}` }), "right"],
      ]),
  });
  const total = live({
    signal,
    everyMs: 10_000,
    load: () => totalOwed(filter),
    draw: (sum) => card(
      {
        title: filtered ? "Total of those that match" : "Total",
        aside: may("operator") && (sum.players > 0 || sum.partial) &&
          button(filtered ? "Retry all that match" : "Retry all", () => retryAll(filter).then(refresh)),
      },
      totalView(sum)),
  });
  async function refresh() {
    await Promise.all([list.refresh(), total.refresh()]);
  }

  return [
    pageHead("Grants", "A grant is pending until the game acknowledges it. Refused ones come first on each page."),
    total.element,
    card(null,
      form(() => go("grants", { search: search.value.trim(), failing: which.value !== "" }),
        h("div", "row bottom", h("div", "grow", field("Search", search)), field("Deliveries", which), submit("Search"))),
      list.element),
  ];
}

/** @param {Owed} one */
function owedView(one) {
  const named = one.grants.slice(0, namedGrants);
  return [named.map((grant) => `${exact(grant.amount)} ${grant.item}`).join(", "), one.pending > named.length && muted(` and ${exact(one.pending - named.length)} more`)];
}

/** @param {Owed} one */
export function deliveryView(one) {
  return one.tries === 0 ? badge("pending", "info") : [
    badge(`refused ${one.tries === 1 ? "once" : `${exact(one.tries)} times`}`, "bad"),
    h("p", "small", one.refusal),
    h("p", "muted small", "Next try: ", time(one.due)),
  ];
}

/** @param {OwedTotal} sum */
function totalView(sum) {
  return facts([
    ["Pending", `${counted(sum.grants, "grant")} of ${counted(sum.players, "player")}`],
    sum.failing > 0 && ["Refused", counted(sum.failing, "player")],
    ["Worth", amounts(sum.items)],
    sum.partial && ["Not counted", "Those after the first 10,000 players who are owed something"],
  ]);
}

/** @param {OwedFilter} filter */
function retryAll(filter) {
  return confirmAction({
    title: "Retry these deliveries",
    verb: "Retry",
    content: [
      h("p", "", "They go to the reward URL now, under their ids, so a game that has paid one will not pay twice."),
      preview(async () => totalView(await retryOwed({ ...filter, dry_run: true }))),
    ],
    run: async (reason) => `Delivery is due now for ${counted((await retryOwed(filter, reason)).players, "player")}.`,
  });
}
