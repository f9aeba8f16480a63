// The band that marks every page of a test store, and moves its clock.

import { get, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { duration, moment } from "../lib/format.js";
import { may } from "../lib/session.js";
import { confirmAction } from "./confirm.js";
import { button, field, input } from "./controls.js";

/** @typedef {{test_clock: boolean, now: string, ahead_ms: number}} Reading */

const route = "v1/admin/clock";

/** The band without the time, which takes a token to read. */
export const testStoreBand = () => h("aside", { class: "test-store", "aria-label": "Test store" }, h("strong", "", "Test store"));

/**
 * @param {() => unknown} onMoved
 * @param {AbortSignal} signal aborted once the page has let go of the band
 */
export function testClock(onMoved, signal) {
  const reading = h("span", "grow");
  const band = testStoreBand();
  /** @type {number | undefined} */
  let aheadMs;

  async function read() {
    try {
      /** @type {Reading} */
      const clock = await get(route);
      const ahead = clock.ahead_ms > 0 ? `, ${duration(clock.ahead_ms / 1000)} ahead of the real time` : "";
      reading.textContent = `It is ${moment(clock.now)} here${ahead}.`;
      if (aheadMs !== undefined && clock.ahead_ms !== aheadMs) onMoved();
      aheadMs = clock.ahead_ms;
    } catch {
      reading.textContent = "Its clock cannot be read now.";
    }
  }
  const poll = setInterval(() => (signal.aborted ? clearInterval(poll) : read()), 1000);
  read();

  band.append(reading);
  if (may("operator")) band.append(button("Move the clock", () => askForMove().then(read), { class: "small" }));
  return band;
}

function askForMove() {
  const by = input("by", { placeholder: "3d" });
  const to = input("to", { type: "datetime-local" });
  return confirmAction({
    title: "Move the clock forward",
    verb: "Move",
    content: [
      h("p", "", "Every player's resets, windows and timers up to then take effect, and pay what they pay. It cannot be moved back."),
      field("By", by, "A span, such as 3d or 1h30m."),
      field("Or to", to, "A time, in this browser's zone."),
    ],
    run: async (reason) => {
      if (Boolean(by.value.trim()) === Boolean(to.value)) throw new Error("Give either a span or a time.");
      const body = to.value ? { to: new Date(to.value).toISOString() } : { by: by.value.trim() };
      /** @type {Reading} */
      const clock = await send("POST", route, { body, reason });
      return `It is now ${moment(clock.now)}.`;
    },
  });
}
