// A part of a page that keeps itself up to date.

import { Refusal } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { messageOf } from "../lib/format.js";
import { stringify } from "../lib/json.js";
import { empty, notice } from "./widgets.js";

/** @import { Child } from "../lib/dom.js" */

/**
 * Loads and draws, then does so again until the signal ends it. After a failure the last drawing stays, under a warning.
 * @template T
 * @param {object} options
 * @param {AbortSignal} options.signal
 * @param {number} [options.everyMs] by default it loads again only when asked
 * @param {() => Promise<T>} options.load
 * @param {(data: T, refresh: () => Promise<void>) => Child} options.draw
 */
export function live({ signal, everyMs, load, draw }) {
  const failure = h("div");
  const content = h("div", "stack", empty("Loading…"));
  const element = h("div", { class: "stack live", "aria-busy": "true" }, failure, content);
  /** @type {string | undefined} */
  let drawn;
  let latest = 0;

  /** @param {boolean} asked by the user, who then expects a change under their hands */
  async function update(asked) {
    const turn = ++latest;
    try {
      const data = await load();
      if (turn !== latest || signal.aborted) return;
      fill(failure);
      const text = stringify(data) ?? "";
      if (text === drawn || (!asked && inUse(content))) return;
      redraw(content, draw(data, refresh));
      drawn = text;
    } catch (error) {
      if (turn !== latest) return;
      if (drawn === undefined) fill(content);
      // The alarm at the top of the page names the cause of an outage once.
      const cause = drawn !== undefined && error instanceof Refusal && error.status === 503 ? "This cannot be read now." : messageOf(error);
      const message = cause + (drawn === undefined ? "" : " What follows may be out of date.");
      if (failure.textContent !== message) fill(failure, notice("bad", message));
    } finally {
      element.ariaBusy = null;
    }
  }
  const refresh = () => update(true);

  (async () => {
    await refresh();
    while (everyMs && !signal.aborted) {
      await new Promise((resolve) => setTimeout(resolve, everyMs));
      if (!document.hidden && !signal.aborted) await update(false);
    }
  })();
  return { element, refresh };
}

/**
 * Reports whether a redraw would take away a selection, a click, or the button that a dialog returns to.
 * @param {HTMLElement} content
 */
function inUse(content) {
  const selection = getSelection();
  const selecting = selection && !selection.isCollapsed && content.contains(selection.anchorNode);
  return selecting || content.querySelector(":active") !== null || document.querySelector("dialog[open]")?.contains(content) === false;
}

/**
 * Replaces the content, but keeps the keyboard's place, how far things are scrolled, and which details, by data-key, are open.
 * @param {HTMLElement} content
 * @param {Child} next
 */
function redraw(content, next) {
  const stops = () => [...content.querySelectorAll("a, button, summary, .scroll, [tabindex]")].map((stop) => /** @type {HTMLElement} */ (stop));
  const nameOf = (/** @type {Element} */ stop) => stop.ariaLabel ?? stop.textContent;
  const focused = stops().find((stop) => stop === document.activeElement);
  const namesakes = () => stops().filter((stop) => focused && nameOf(stop) === nameOf(focused));
  const place = focused ? namesakes().indexOf(focused) : -1;
  const scrolled = [...content.querySelectorAll(".scroll")].map((box) => box.scrollLeft);
  const opened = new Set([...content.querySelectorAll("details")].filter(({ open }) => open).map(({ dataset }) => dataset.key));

  fill(content, next);
  content.querySelectorAll("details").forEach((details) => (details.open = opened.has(details.dataset.key)));
  content.querySelectorAll(".scroll").forEach((box, i) => scrolled[i] && (box.scrollLeft = scrolled[i]));
  if (!focused) return;
  // If its control is gone, the focus rests on nothing that a key press could set off.
  content.tabIndex = -1;
  (namesakes()[place] ?? content).focus({ preventScroll: true });
}
