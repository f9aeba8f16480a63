// How a player stands in each quest and why, beside their boxes, grants and profile.

import { getOutline } from "../../lib/catalog.js";
import { h } from "../../lib/dom.js";
import { exact } from "../../lib/format.js";
import { stringify } from "../../lib/json.js";
import { getOwed } from "../../lib/owed.js";
import { getBoxes, getProfile } from "../../lib/player.js";
import { may } from "../../lib/session.js";
import { explain } from "../../lib/support.js";
import { fixQuest, reissue, retryDelivery } from "../../parts/actions.js";
import { button, input } from "../../parts/controls.js";
import { live } from "../../parts/live.js";
import { badge, card, empty, facts, muted, nameOf, notice, progress, questLink, sentence, time, toneOf } from "../../parts/widgets.js";
import { deliveryView } from "../grants.js";

/** @import { Outline } from "../../lib/catalog.js" */
/** @import { Owed } from "../../lib/owed.js" */
/** @import { Box } from "../../lib/player.js" */
/** @import { QuestFinding, TaskFinding } from "../../lib/support.js" */

const everyMs = 4000;
const maxQuests = 100;
const noCap = 2n ** 63n - 1n;

/**
 * It reads the explanation and not the game's lobby, which leaves out hidden quests, and starts those that it shows.
 * @param {string} player
 * @param {AbortSignal} signal
 */
export async function questsTab(player, signal) {
  const outline = await getOutline();
  const search = input("search", { type: "search", placeholder: "Quest's name, id or state", "aria-label": "Search this player's quests" });
  const quests = live({
    signal,
    everyMs,
    load: async () => {
      const wanted = search.value.trim().toLowerCase();
      return (await explain(player)).quests.filter((quest) => [quest.id, quest.name, quest.state].join("\n").toLowerCase().includes(wanted));
    },
    draw: (found) => [
      h("div", "columns", found.slice(0, maxQuests).map((quest) => questCard(player, quest, refresh))),
      found.length === 0 && empty("No quest matches."),
      found.length > maxQuests && h("p", "muted", `These are the first ${maxQuests} of ${exact(found.length)}. Search to see others.`),
    ],
  });
  const belongings = live({
    signal,
    everyMs,
    load: () => Promise.all([getOwed(player), getBoxes(player), getProfile(player)]),
    draw: ([owed, { boxes }, profile]) => [grantsCard(owed, outline, refresh), boxesCard(boxes), profileCard(profile)],
  });
  async function refresh() {
    await Promise.all([quests.refresh(), belongings.refresh()]);
  }

  let typing = 0;
  search.addEventListener("input", () => {
    clearTimeout(typing);
    typing = setTimeout(quests.refresh, 200);
  });
  return h("div", "with-aside", h("div", "stack", search, quests.element), belongings.element);
}

/**
 * @param {string} player
 * @param {QuestFinding} quest
 * @param {() => Promise<void>} refresh
 */
function questCard(player, quest, refresh) {
  const aside = [
    badge(quest.state),
    may("support") && button("Change", () => fixQuest(player, quest).then(refresh), { class: "small", "aria-label": `Change ${nameOf(quest, "Quest")}` }),
  ];
  const open = quest.state === "active" || quest.state === "done";
  return card({ title: questLink(quest), aside },
    !open && h("p", "", sentence(quest.why.text)),
    quest.tasks.filter((task) => task.state !== "undealt").map((task) => taskRow(task, open)),
    open && quest.period && h("p", "muted small", sentence(quest.why.text)),
    quest.fixes?.map((fix) => h("p", "muted small", sentence(fix.text))));
}

/**
 * @param {TaskFinding} task
 * @param {boolean} open whether its quest is; if not, the quest's reason is the task's too
 */
function taskRow(task, open) {
  return h("div", "task",
    h("span", "", nameOf(task, "Task"), " ", task.state !== "active" && badge(task.state)),
    h("span", "muted", `${exact(task.progress)} / ${exact(task.target)}`),
    progress(task.progress, task.target, toneOf(task.state)),
    task.state !== "done" && (open || task.state !== "locked") && h("p", "muted small", sentence(task.why)));
}

/**
 * @param {Owed} owed
 * @param {Outline} outline
 * @param {() => Promise<void>} refresh
 */
function grantsCard(owed, outline, refresh) {
  const { player, grants, pending } = owed;
  return card("Pending grants",
    grants.length === 0 && muted("The game has acknowledged every grant."),
    owed.tries > 0 && notice("bad", "The game has not taken these. The delivery was ", deliveryView(owed)),
    grants.map((grant) => h("div", "",
      h("b", "", `${exact(grant.amount)} ${grant.item}`), " from ",
      grant.quest ? questLink(outline.quests.find(({ id }) => id === grant.quest) ?? { id: grant.quest }) : `the box ${grant.box}`,
      h("p", "muted small", time(grant.time)),
      h("p", "muted small", h("code", "", grant.id)))),
    pending > grants.length && muted(`and ${exact(pending - grants.length)} more`),
    may("support") && h("div", "row",
      grants.length > 0 && button("Retry delivery", () => retryDelivery(player).then(refresh), { class: "small" }),
      button("Reissue a grant", () => reissue(player).then(refresh), { class: "small" })));
}

/** @param {Box[]} boxes */
function boxesCard(boxes) {
  return boxes.length > 0 && card("Boxes", boxes.map((box) => h("div", "task",
    h("span", "", box.name),
    muted(`${exact(box.amount)}${box.cap === noCap ? "" : ` / ${exact(box.cap)}`} ${box.item}`),
    progress(box.amount, box.cap === noCap ? box.opens_from : box.cap, "accent"),
    h("p", "muted small", `It opens from ${exact(box.opens_from)}.`))));
}

/** @param {Record<string, unknown>} profile */
function profileCard(profile) {
  const fields = Object.entries(profile);
  return card("Profile", fields.length ? facts(fields.map(([name, value]) => [name, h("code", "", stringify(value))])) : muted("It is empty."));
}
