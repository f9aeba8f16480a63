import type { Grant, Reward } from "questd-client";

import { find, h, icon, toast } from "./dom.js";
import { digits, itemName, say } from "./words.js";

const itemsWithIcons = new Set(["gold", "gem", "potion", "chest", "sword", "crown"]);

export function itemIcon(item = ""): SVGElement {
  return icon(itemsWithIcons.has(item) ? item : "star");
}

export function rewardChip({ item, amount = 0 }: Reward, tag: "li" | "span" = "span"): HTMLElement {
  const text = item === undefined ? say("surprise") : `${digits(amount)} × ${itemName(item)}`;
  return h(tag, { class: "reward" }, itemIcon(item), text);
}

/**
 * What the player has been granted. A real game's server stores each grant and acknowledges it. This page stores
 * nothing, so it leaves them pending, and finds them again after a reload.
 */
export class Bag {
  /** By id, since a grant comes both in a claim's answer and in a notice. */
  readonly #grants = new Map<string, Grant>();

  /** Adds grants, and tells the player of the new ones. */
  receive(grants: Grant[]): void {
    const fresh = grants.filter((grant) => !this.#grants.has(grant.id));
    if (fresh.length === 0) return;
    toast("rewards", say("received"), ...totals(fresh).map((total) => rewardChip(total)));
    this.add(fresh);
  }

  add(grants: Grant[]): void {
    for (const grant of grants) this.#grants.set(grant.id, grant);
    this.draw();
  }

  draw(): void {
    const chips = totals([...this.#grants.values()]).map((total) => rewardChip(total, "li"));
    find("#items").replaceChildren(...(chips.length > 0 ? chips : [h("li", { class: "empty" }, say("emptyBag"))]));
  }
}

function totals(grants: Grant[]): Reward[] {
  const sums = new Map<string, bigint>();
  for (const { item, amount } of grants) sums.set(item, (sums.get(item) ?? 0n) + BigInt(amount));
  return Array.from(sums, ([item, amount]) => ({ item, amount }));
}
