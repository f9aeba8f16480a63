// One quest: its state machines, with the players in each state, and its mode.

import { getQuest } from "../lib/catalog.js";
import { fill, h } from "../lib/dom.js";
import { counted, exact } from "../lib/format.js";
import { href } from "../lib/place.js";
import { may } from "../lib/session.js";
import { getCountedOutline, getMode, setMode } from "../lib/stats.js";
import { censusNote, stateBar, stateLegend } from "../parts/census.js";
import { confirmAction } from "../parts/confirm.js";
import { segments } from "../parts/controls.js";
import { funnelCard } from "../parts/funnel.js";
import { prerequisiteGraph, prerequisiteWords, requiredBy } from "../parts/graph.js";
import { live } from "../parts/live.js";
import { machine } from "../parts/machine.js";
import { phases, standing } from "../parts/standing.js";
import { amounts, card, facts, muted, nameOf, notice, pageHead, time } from "../parts/widgets.js";

/** @import { QuestOutline, QuestWords, TaskWords } from "../lib/catalog.js" */
/** @import { Visit } from "../lib/place.js" */

/** @type {Record<string, {verb: string, effect: string}>} */
const modes = {
  live: { verb: "Make live", effect: "Players see it, and it counts and pays." },
  paused: { verb: "Pause", effect: "It is hidden, and nothing in it moves. Players keep their progress." },
  shadow: { verb: "Shadow", effect: "It is hidden and pays nothing, but counts, and reports what it would pay." },
};

/** @param {Visit} visit */
export async function questPage({ params, signal }) {
  let quest = await getQuest(params.get("id") ?? "");
  const [title, about] = [h("span", "", nameOf(quest, "Quest")), h("span")];
  const defined = h("div");

  const machines = live({
    signal,
    everyMs: 10_000,
    load: async () => {
      const { outline, stats } = await getCountedOutline();
      return { outline, stats, words: outline.quests.some(({ id }) => id === quest.id) && await getQuest(quest.id) };
    },
    draw: ({ outline, stats, words }) => {
      if (!words) {
        fill(defined);
        return notice("warn", `This quest is not in catalog version ${outline.version}, which is live now.`);
      }
      quest = words;
      const byID = new Map(outline.quests.map((other) => [other.id, other]));
      const near = outline.quests.filter((other) =>
        other.id === quest.id || requiredBy(quest).includes(other.id) || requiredBy(other).includes(quest.id));
      const count = stats.quests.find(({ id }) => id === quest.id);
      title.textContent = nameOf(quest, "Quest");
      about.textContent = `Quest ${quest.id} · ${counted(quest.tasks.length, "task")} · catalog version ${outline.version}`;
      fill(defined, definition(quest, byID));
      return [
        count && card("Players", stateBar(count.states), stateLegend(count.states), censusNote(stats)),
        ...quest.tasks.map((task) => taskCard(task, count?.tasks.find(({ id }) => id === task.id)?.states)),
        near.length > 1 && card("Prerequisites", prerequisiteGraph(near, byID, quest.id)),
      ];
    },
  });
  return [
    pageHead(title, about,
      may("operator") && h("a", { class: "button", href: href("jobs", { quest: quest.id }) }, "Act on many players")),
    h("div", "with-aside",
      machines.element,
      h("div", "stack", card("State", modeControl(quest, signal)), funnelCard(quest.id, signal), card("Definition", defined))),
  ];
}

/**
 * @param {TaskWords} task
 * @param {Record<string, number> | undefined} players
 */
function taskCard(task, players) {
  return card({ title: nameOf(task, "Task"), aside: muted(`Task ${task.id}`) },
    machine(task.rules.map(({ rule }) => rule), players),
    facts([
      ["description", task.description],
      ["shown", task.show !== "always" && `once ${task.show}`],
      ["opens", task.opens_day && task.opens_day > 1 ? `on day ${task.opens_day}` : null],
      ...task.rules.map((rule) => /** @type {[string, Node]} */ ([rule.rule, h("span", "", h("code", "", rule.when), rule.do && [muted(" → "), h("code", "", rule.do)])])),
      ["options", task.options && h("code", "", task.options)],
      ["runs", task.times ? `${exact(task.times)} in a period` : null],
      ["loops", task.loops_from && `only when ${task.loops_from}`],
      ["carry", task.carry && "what passes the target starts the next run"],
    ]));
}

/**
 * @param {QuestWords} quest
 * @param {Map<number, QuestOutline>} byID
 */
function definition(quest, byID) {
  const unlessNone = (/** @type {string} */ text) => text !== "none" && text;
  return facts([
    ["Description", quest.description],
    ["Class", quest.class],
    ["Area", quest.area],
    ["Model", quest.dealing],
    ["Needs", quest.need ? counted(quest.need, "task") : null],
    ["Resets", quest.reset === "none" ? "never" : `each ${quest.reset}`],
    ["Calendar", quest.calendar],
    ["Window", unlessNone(quest.window)],
    ["Requires", prerequisiteWords(quest, byID)],
    ["Shown", quest.show.startsWith("always") ? quest.show : `once ${quest.show}`],
    ["Audience", quest.audience],
    ["At the finish", unlessNone(quest.finish)],
    ["Unclaimed", quest.unclaimed],
    ["Epoch", exact(quest.epoch)],
  ]);
}

/**
 * @param {QuestWords} quest
 * @param {AbortSignal} signal
 */
function modeControl(quest, signal) {
  const change = (/** @type {string} */ mode) => confirmAction({
    title: `${modes[mode]?.verb}: ${nameOf(quest, "Quest")}`,
    verb: modes[mode]?.verb ?? mode,
    content: h("p", "", `${modes[mode]?.effect} This applies to every player, on all nodes.`),
    run: async (reason) => `Quest ${quest.id} is now in ${(await setMode(quest.id, mode, reason)).mode} mode.`,
  });
  return live({
    signal,
    everyMs: 5000,
    load: () => getMode(quest.id),
    draw: ({ mode, phase = "ended", since, shadow }, refresh) => [
      h("p", "", standing(mode, phase), " ", muted(phases[phase].meaning, " ", (mode !== "live" || phase === "open") && modes[mode]?.effect)),
      h("div", "", segments("Mode", Object.keys(modes), mode, may("designer") && ((next) => change(next).then(refresh)))),
      facts([
        ["Since", time(since)],
        shadow && ["Players", exact(shadow.players)],
        shadow && ["Finished", exact(shadow.finished)],
        shadow && ["Would pay", amounts(shadow.would_pay) || "nothing"],
        shadow && ["Would deposit", amounts(shadow.would_deposit)],
      ]),
    ],
  }).element;
}
