// What an action would do, from a dry run of the same request, for a dialog to show before it acts.

import { fill, h } from "../lib/dom.js";
import { messageOf } from "../lib/format.js";
import { muted, notice, sentence } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Cause } from "../lib/support.js" */

const typingMs = 400;

/** @param {Cause[] | undefined} warnings */
export const warningsView = (warnings = []) => warnings.map((warning) => notice("warn", sentence(warning.text)));

/**
 * @param {() => Promise<Child>} dryRun its failure is shown in its place
 * @param {HTMLElement} [fields] it runs again when these change, once they are valid
 */
export function preview(dryRun, fields) {
  const element = h("div", { class: "preview stack tight", tabindex: 0, role: "group", "aria-label": "What would happen", "aria-live": "polite" });
  let latest = 0;
  let timer = 0;

  /** @param {number} delayMs */
  function schedule(delayMs) {
    const turn = ++latest;
    clearTimeout(timer);
    const ready = !fields?.querySelector(":invalid");
    element.ariaBusy = ready ? "true" : null;
    fill(element, muted(ready ? "Working out what would happen…" : "Once the fields are filled in, a dry run shows here what would happen."));
    if (!ready) return;
    timer = setTimeout(async () => {
      if (!element.isConnected) return;
      const view = await dryRun().catch((error) => notice("warn", messageOf(error)));
      if (turn !== latest) return;
      fill(element, view);
      element.ariaBusy = null;
    }, delayMs);
  }
  fields?.addEventListener("input", () => schedule(typingMs));
  schedule(0);
  return element;
}
