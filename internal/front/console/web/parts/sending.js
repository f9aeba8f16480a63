// Sends a test event, and shows what it moved and paid.

import { send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { stringify } from "../lib/json.js";
import { keyFor } from "../lib/keys.js";
import { explain } from "../lib/support.js";
import { confirmAction } from "./confirm.js";
import { effectsView, explanationView } from "./explanation.js";
import { playerRequests } from "./requests.js";
import { badge, card, idText, nameOf, notice, playerLink, questLink, table } from "./widgets.js";

/** @import { Int } from "../lib/json.js" */
/** @import { Grant } from "../lib/player.js" */
/** @import { Explanation, GameEvent } from "../lib/support.js" */
/** @typedef {{quest: number, task: number, before: Int, after: Int, target: Int, was: string, state: string}} TaskChange */
/** @typedef {{tasks: TaskChange[], grants: Grant[]}} Changes */
/** @typedef {{late: number, duplicate: number, rejected: {detail: string}[], changes?: Changes[]}} Tally */

/**
 * One that would pay is shown first.
 * @param {GameEvent} event
 */
export async function sendEvent(event) {
  const foreseen = await explain(event.player, event);
  if (!foreseen.grants.some(({ withheld }) => !withheld)) return sendOnce(event, foreseen, "");
  /** @type {HTMLElement | undefined} */
  let outcome;
  await confirmAction({
    title: "Send an event that pays",
    verb: "Send",
    content: [h("p", "", "For the player ", h("b", "", idText(event.player)), ", this would happen:"), effectsView(foreseen)],
    run: async (reason) => {
      outcome = await sendOnce(event, foreseen, reason);
      return "The event has been sent.";
    },
  });
  return outcome;
}

/**
 * An event with no id gets one that stays the same until it has been answered, so a second try counts once.
 * @param {GameEvent} event
 * @param {Explanation} foreseen
 * @param {string} reason
 */
async function sendOnce(event, foreseen, reason) {
  const attempt = keyFor("POST", "test event", stringify(event));
  /** @type {Tally} */
  const tally = await send("POST", "v1/events", { query: { return: "changes" }, body: { ...event, id: event.id ?? `console-${attempt.key}` }, reason });
  attempt.settle();
  if (tally.rejected[0]) return notice("bad", `Rejected: ${tally.rejected[0].detail}`);

  const changes = tally.changes?.[0] ?? { tasks: [], grants: [] };
  const moved = changes.tasks.length + changes.grants.length > 0;
  const open = foreseen.quests.filter(({ state }) => state === "active" || state === "done");
  const quests = new Set([...changes.tasks.map(({ quest }) => quest), ...open.map(({ id }) => id)]);
  return h("div", "stack",
    tally.duplicate ? duplicate(attempt.resent) : moved ? changesCard(event.player, changes, foreseen, tally) : nothingMoved(foreseen),
    quests.size > 0 && playerRequests(event.player, [...quests]));
}

/** @param {boolean} resent */
const duplicate = (resent) => notice("warn", resent
  ? "The earlier try, whose answer was lost, was counted. This one was not counted again."
  : "Duplicate: this event id has been counted already.");

/** @param {Explanation} foreseen */
const nothingMoved = (foreseen) => card("No task of this player's moved, and nothing was paid", explanationView(foreseen));

/**
 * @param {string} player
 * @param {Changes} changes
 * @param {Explanation} foreseen has the names
 * @param {Tally} tally
 */
function changesCard(player, { tasks, grants }, foreseen, tally) {
  const questOf = (/** @type {number} */ id) => foreseen.quests.find((quest) => quest.id === id) ?? { id, tasks: [] };
  return card(["Applied to ", playerLink(player)],
    tally.late > 0 && notice("warn", "It came too late for some quest. Explain says which."),
    table(tasks, "No task moved.", [
      ["Quest", ({ quest }) => questLink(questOf(quest))],
      ["Task", ({ quest, task }) => nameOf(questOf(quest).tasks.find(({ id }) => id === task) ?? { id: task }, "Task")],
      ["Progress", ({ before, after, target }) => `${exact(before)} → ${exact(after)} of ${exact(target)}`],
      ["State", ({ was, state }) => (was === state ? badge(state) : [badge(was), " → ", badge(state)])],
    ]),
    h("p", "", grants.length ? ["Paid: ", h("b", "", grants.map(({ amount, item }) => `${exact(amount)} ${item}`).join(", ")), "."] : "Nothing was paid."));
}
