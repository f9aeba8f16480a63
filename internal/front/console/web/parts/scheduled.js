// Lists the scheduled publishes, cancels one, or opens its files in the editor.

import { h } from "../lib/dom.js";
import { draft } from "../lib/draft.js";
import { moment } from "../lib/format.js";
import { go } from "../lib/place.js";
import { cancelScheduled, getScheduled, getScheduledFiles } from "../lib/scheduled.js";
import { may } from "../lib/session.js";
import { confirmAction } from "./confirm.js";
import { button } from "./controls.js";
import { live } from "./live.js";
import { badge, muted, notice, table, time } from "./widgets.js";

/** @import { Scheduled } from "../lib/scheduled.js" */

const [endedShown, changesShown] = [5, 4];

/** @param {AbortSignal} signal */
export function scheduledList(signal) {
  return live({
    signal,
    everyMs: 5000,
    load: getScheduled,
    draw: ({ scheduled }, refresh) => {
      const waiting = scheduled.filter(({ state }) => state === "waiting");
      return table(scheduled.slice(0, waiting.length + endedShown), "Nothing is scheduled. To schedule an edit, give it a time under Edit.", [
        ["Publish", (one) => [h("b", "", `${one.id} `), stateOf(one)], "nowrap"],
        ["At", (one) => time(one.at)],
        ["Changes", (one) => [changesOf(one), one.problem && h("div", "toned tone-bad", one.problem)]],
        ["Note", (one) => [one.note, one.by && muted(` by ${one.by}`)]],
        ["", (one) => may("designer") && h("div", "row", actionsOf(one, scheduled, refresh)), "right"],
      ]);
    },
  }).element;
}

/** @param {Scheduled} one */
function stateOf({ state, problem, version }) {
  if (state === "waiting") return problem ? badge("will fail", "bad") : badge(state, "info");
  if (state === "made") return badge(version ? `made version ${version}` : "was live already", "good");
  return badge(state);
}

/** @param {Scheduled} one */
const changesOf = ({ changes }) => changes.slice(0, changesShown).join(", ") + (changes.length > changesShown ? ", …" : "");

/**
 * @param {Scheduled} one
 * @param {Scheduled[]} all
 * @param {() => Promise<void>} refresh
 */
function actionsOf(one, all, refresh) {
  const waiting = all.filter(({ state }) => state === "waiting");
  const followed = all.find(({ id, state }) => id === one.after && (state === "waiting" || state === "made"));
  /** @type {(label: string, onPress: () => unknown) => HTMLElement} */
  const small = (label, onPress) => button(label, onPress, { class: "small", "aria-label": `${label}: scheduled publish ${one.id}` });
  if (one.state === "made") return [];
  if (one.state !== "waiting") return [small("Edit again", () => edit(one.id, followed?.id))];
  return [small("Follow up", () => edit(one.id, one.id)), small("Cancel", () => cancel(one, waiting).then(refresh))];
}

/**
 * Makes a scheduled publish's files this tab's draft.
 * @param {number} id
 * @param {number} [after] the scheduled publish from whose files the draft's changes count
 */
async function edit(id, after) {
  await draft.open();
  if (draft.edited() && !confirm("Discard the unpublished changes in the editor?")) return;
  await draft.keep({ ...await getScheduledFiles(id), after });
  go("catalog");
}

/**
 * @param {Scheduled} one
 * @param {Scheduled[]} waiting
 */
const cancel = (one, waiting) => confirmAction({
  title: `Cancel scheduled publish ${one.id}`,
  verb: "Cancel the publish",
  danger: true,
  content: h("div", "stack",
    h("p", "", `These changes will not be made at ${moment(one.at)}:`),
    h("ul", "list", one.changes.map((change) => h("li", "", change))),
    waiting.filter(({ after }) => after === one.id).map(({ id }) => notice("warn", `Scheduled publish ${id} builds on this one, and may fail without it.`))),
  run: (reason) => cancelScheduled(one.id, reason).then(() => `Scheduled publish ${one.id} is cancelled.`),
});
