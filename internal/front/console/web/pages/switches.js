// The switches, and what their shadow modes have found.

import { get, path, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { may } from "../lib/session.js";
import { confirmAction } from "../parts/confirm.js";
import { segments } from "../parts/controls.js";
import { live } from "../parts/live.js";
import { badge, card, pageHead } from "../parts/widgets.js";

/** @import { Visit } from "../lib/place.js" */
/** @typedef {{name: string, mode: string, default: string, doc: string, compared: number, differed: number}} Switch */

/** @returns {Promise<{switches: Switch[]}>} */
const getSwitches = () => get("v1/admin/switches");

/** @param {Switch} one its doc has code between backticks */
const purpose = (one) => h("p", "", one.doc.split("`").map((part, i) => (i % 2 ? h("code", "", part) : part)));

/** @param {Visit} visit */
export function switchesPage({ signal }) {
  const list = live({
    signal,
    everyMs: 3000,
    load: getSwitches,
    draw: ({ switches }, refresh) => h("div", "stack divided", switches.map((one) => h("div", "row apart",
      h("div", "grow",
        h("h2", "", h("code", "", one.name)),
        purpose(one),
        h("p", "muted small", `The default is ${one.default}.`)),
      one.compared > 0 && badge(`${exact(one.differed)} of ${exact(one.compared)} differed`, one.differed ? "bad" : "good"),
      segments(one.name, ["off", "shadow", "on"], one.mode, may("operator") && ((mode) => change(one, mode).then(refresh)))))),
  });
  return [
    pageHead("Switches", "A change reaches every node. Shadow runs the new way beside the old, serves the old, and counts the differences."),
    card(null, list.element),
  ];
}

/**
 * @param {Switch} one
 * @param {string} mode
 */
function change(one, mode) {
  return confirmAction({
    title: `Set ${one.name} to ${mode}`,
    verb: "Set",
    content: purpose(one),
    run: async (reason) => {
      await send("PUT", path`v1/admin/switches/${one.name}`, { body: { mode }, reason });
      return `${one.name} is now ${mode}.`;
    },
  });
}
