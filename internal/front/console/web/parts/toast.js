// Brief word of what an action did.

import { h } from "../lib/dom.js";
import { notice } from "./widgets.js";

/** @import { Tone } from "./widgets.js" */

export const toasts = h("div", { class: "toasts", role: "status" });

/**
 * @param {string} text
 * @param {Tone} [tone]
 */
export function toast(text, tone = "good") {
  const element = notice(tone, text);
  toasts.replaceChildren(element);
  setTimeout(() => element.remove(), tone === "good" ? 5000 : 15000);
}
