// Records a player's real inputs for a while, and explains each.

import { h } from "../../lib/dom.js";
import { exact } from "../../lib/format.js";
import { stringify } from "../../lib/json.js";
import { may } from "../../lib/session.js";
import { getTrace, setTrace } from "../../lib/support.js";
import { confirmAction } from "../../parts/confirm.js";
import { button, field, select } from "../../parts/controls.js";
import { explanationView, outcomeTone } from "../../parts/explanation.js";
import { live } from "../../parts/live.js";
import { badge, card, empty, muted, time } from "../../parts/widgets.js";

/** @import { Explanation } from "../../lib/support.js" */

/**
 * @param {string} player
 * @param {AbortSignal} signal
 */
export function traceTab(player, signal) {
  return live({
    signal,
    everyMs: 2000,
    load: () => getTrace(player),
    draw: (trace, refresh) => card(
      {
        title: trace.active ? ["Tracing until ", time(trace.until)] : "Not tracing",
        aside: may("support") && (trace.active
          ? button("Stop the trace", () => stop(player).then(refresh))
          : button("Start a trace", () => start(player).then(refresh), { class: "primary" })),
      },
      trace.entries.length === 0 && empty(trace.active ? "Waiting for this player's next input." : "A trace records what each of this player's inputs did, on every node."),
      h("div", "stack tight", trace.entries.map((entry, i) => entryView(entry, trace.dropped + i)).reverse()),
      trace.dropped > 0 && muted(`Older entries that made room: ${exact(trace.dropped)}.`)),
  }).element;
}

/**
 * @param {Explanation} entry
 * @param {number} number its place among all that were recorded
 */
function entryView(entry, number) {
  return h("details", { class: "entry", "data-key": number },
    h("summary", "", time(entry.time), " ", badge(entry.outcome, outcomeTone(entry.outcome)), " ", h("code", "", entry.request ?? stringify(entry.event))),
    explanationView(entry));
}

/** @param {string} player */
function start(player) {
  const span = select("span", [["15m", "15 minutes"], ["1h", "1 hour"], ["6h", "6 hours"], ["24h", "24 hours"]]);
  return confirmAction({
    title: "Start a trace",
    verb: "Start",
    content: field("For", span),
    run: (reason) => setTrace(player, span.value, reason).then(() => "The trace has started."),
  });
}

/** @param {string} player */
function stop(player) {
  return confirmAction({
    title: "Stop the trace",
    verb: "Stop",
    content: h("p", "", "What it has recorded is kept."),
    run: (reason) => setTrace(player, "0s", reason).then(() => "The trace has stopped."),
  });
}
