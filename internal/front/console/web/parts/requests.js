// Some quests as the player's game sees them, with the requests that the player could make.

import { get, ifFound, path, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { exact, words } from "../lib/format.js";
import { may } from "../lib/session.js";
import { confirmAction } from "./confirm.js";
import { button, field, select } from "./controls.js";
import { live } from "./live.js";
import { badge, card, idText, muted, nameOf, questLink, table } from "./widgets.js";

/** @import { Int } from "../lib/json.js" */
/** @import { Grant } from "../lib/player.js" */
/** @typedef {{item?: string, box?: string, amount?: Int, random?: {rewards: Reward[]}[]}} Reward */
/**
 * @typedef {{id: number, name?: string, state: string, run: Int, progress: Int, target: Int, can_claim?: boolean,
 *   rewards?: Reward[], options?: {name: string, rewards: Reward[]}[]}} Task
 */
/** @typedef {{id: number, name?: string, state: string, period?: string, rerolls_left?: number, rewards?: Reward[], tasks: Task[]}} Quest */

const maxQuests = 20;

/** @type {(player: string, id: number) => Promise<Quest>} */
const getQuest = (player, id) => get(path`v1/players/${player}/quests/${id}`);

/**
 * @param {string} player
 * @param {number[]} ids
 */
export function playerRequests(player, ids) {
  const shown = ids.slice(0, maxQuests);
  const { element } = live({
    signal: new AbortController().signal,
    load: () => Promise.all(shown.map((id) => ifFound(getQuest(player, id)))),
    draw: (quests, refresh) => table(quests.flatMap((quest) => quest?.tasks.map((task) => ({ quest, task })) ?? []), "The player sees none of these quests.", [
      ["Quest", ({ quest }) => questLink(quest)],
      ["Task", ({ task }) => nameOf(task, "Task")],
      ["Progress", ({ task }) => `${exact(task.progress)} / ${exact(task.target)}`],
      ["State", ({ task }) => [badge(task.state), task.can_claim === false && muted(" but blocked")]],
      ["", ({ quest, task }) => may("operator") && h("div", "row", requestsOf(quest, task).map((request) =>
        button(words(request), () => ask(player, quest, task, request).then(refresh), { class: "small", "aria-label": `${words(request)} ${nameOf(task, "Task")}` })))],
    ]),
  });
  return card({ title: "As the player sees it", aside: ids.length > maxQuests && muted(`the first ${maxQuests} quests`) }, element);
}

/**
 * @param {Quest} quest
 * @param {Task} task
 */
function requestsOf(quest, { state, can_claim: canClaim }) {
  const open = state === "available" || state === "active";
  return [state === "available" && "accept", canClaim && "claim", state === "active" && "abandon", open && quest.rerolls_left && "reroll"]
    .filter((request) => typeof request === "string");
}

/** @type {(rewards: Reward[] | undefined) => string} */
const rewardWords = (rewards) => (rewards ?? []).map(({ item, box, amount = 1, random }) =>
  (random ? `one of (${random.map((chance) => rewardWords(chance.rewards)).join("; ")})` : `${exact(amount)} ${item ?? `into ${box}`}`)).join(", ") || "nothing";

/**
 * @param {string} player
 * @param {Quest} quest
 * @param {Task} task
 * @param {string} request
 */
function ask(player, quest, task, request) {
  const option = request === "claim" && task.options && select("option", task.options.map(({ name, rewards }) => [name, `${name}: ${rewardWords(rewards)}`]));
  const finish = quest.rewards?.length ? ` If that finishes the quest, it also pays ${rewardWords(quest.rewards)}.` : "";
  /** @type {Record<string, string>} */
  const effects = {
    accept: "The task begins to count.",
    claim: `It pays ${option && !task.rewards?.length ? "what is chosen" : rewardWords(task.rewards)}.${finish}`,
    abandon: `Its progress, ${exact(task.progress)} of ${exact(task.target)}, is given up, if the quest allows that.`,
    reroll: `It is swapped for another, and its progress, ${exact(task.progress)} of ${exact(task.target)}, is given up.`,
  };
  return confirmAction({
    title: `${words(request)}: ${nameOf(task, "Task")}`,
    verb: words(request),
    content: [h("p", "", "As the player ", h("b", "", idText(player)), ` would. ${effects[request]}`), option && field("Choice", option)],
    run: async (reason) => {
      const body = { period: quest.period, run: task.run, option: option ? option.value : undefined };
      /** @type {{grants: Grant[]}} */
      const { grants } = await send("POST", path`v1/players/${player}/quests/${quest.id}/tasks/${task.id}/${request}`, { body, reason });
      return grants.length ? `Paid: ${rewardWords(grants)}.` : "Done. Nothing was paid.";
    },
  });
}
