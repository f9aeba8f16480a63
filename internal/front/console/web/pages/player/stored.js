// All that is stored about a player, on screen or as a file.

import { h } from "../../lib/dom.js";
import { stringify } from "../../lib/json.js";
import { getStored } from "../../lib/player.js";
import { card, empty, raw } from "../../parts/widgets.js";

const nothing = "Nothing is stored about this player.";

/** @param {string} player */
export async function storedTab(player) {
  const stored = await getStored(player);
  return card(null, stored === undefined ? empty(nothing) : raw(stored));
}

/** @param {string} player */
export async function exportPlayer(player) {
  const stored = await getStored(player);
  if (stored === undefined) throw new Error(nothing);
  const url = URL.createObjectURL(new Blob([stringify(stored, 2), "\n"], { type: "application/json" }));
  h("a", { href: url, download: `player-${encodeURIComponent(player)}.json` }).click();
  setTimeout(() => URL.revokeObjectURL(url), 60_000);
}
