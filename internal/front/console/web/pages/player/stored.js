// All that is stored about a player, on screen or as a file.

import { h } from "../../lib/dom.js";
import { stringify } from "../../lib/json.js";
import { getExport, getStored } from "../../lib/player.js";
import { confirmAction } from "../../parts/confirm.js";
import { field, select } from "../../parts/controls.js";
import { card, empty, idText, raw } from "../../parts/widgets.js";

/** @param {string} player */
export async function storedTab(player) {
  const stored = await getStored(player);
  return card(null, stored === undefined ? empty("Nothing is stored about this player.") : raw(stored));
}

/** @param {string} player */
export function exportPlayer(player) {
  const reach = select("reach", [["", "Fail, so that the export is whole"], ["partial", "Leave it out, and name it in the file"]]);
  return confirmAction({
    title: "Export this player",
    verb: "Export",
    content: [h("p", "", "All that is stored about ", h("b", "", idText(player)), " goes into a file."), field("If a place cannot be reached", reach)],
    run: async (reason) => {
      const stored = await getExport(player, reach.value === "partial", reason);
      const url = URL.createObjectURL(new Blob([stringify(stored, 2), "\n"], { type: "application/json" }));
      h("a", { href: url, download: `player-${encodeURIComponent(player)}.json` }).click();
      setTimeout(() => URL.revokeObjectURL(url), 60_000);
      return stored.left_out ? `The export leaves out: ${stored.left_out.join("; ")}.` : "The player has been exported.";
    },
  });
}
