// A long list that is read a page at a time.

import { h } from "../lib/dom.js";
import { button } from "./controls.js";
import { live } from "./live.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * @template {{next?: string}} Page
 * @param {object} options
 * @param {AbortSignal} options.signal
 * @param {number} [options.everyMs]
 * @param {(cursor: string | undefined) => Promise<Page>} options.load
 * @param {(page: Page, refresh: () => Promise<void>) => Child} options.draw
 */
export function paged({ signal, everyMs, load, draw }) {
  /** @type {string[]} */
  let cursors = [];
  return live({
    signal,
    everyMs,
    load: async () => ({ trail: cursors, page: await load(cursors.at(-1)) }),
    draw: ({ trail, page }, refresh) => {
      const turnTo = (/** @type {string[]} */ next) => {
        cursors = next;
        return refresh();
      };
      const { next } = page;
      return [
        h("div", "stack", draw(page, refresh)),
        h("div", "row",
          trail.length > 0 && button("Previous page", () => turnTo(trail.slice(0, -1))),
          next && button("Next page", () => turnTo([...trail, next]))),
      ];
    },
  });
}
