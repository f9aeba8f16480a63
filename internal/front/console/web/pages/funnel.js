// One quest's funnel: in total, by task, by day and by experiment arm.

import { h } from "../lib/dom.js";
import { exact, rough } from "../lib/format.js";
import { attempts, everyDate, getFunnel } from "../lib/funnel.js";
import { go, href } from "../lib/place.js";
import { chart } from "../parts/chart.js";
import { field, form, input, select, submit } from "../parts/controls.js";
import { countOf, coverage, median, paid, span, stageBars } from "../parts/funnel.js";
import { live } from "../parts/live.js";
import { card, empty, muted, nameOf, pageHead, table } from "../parts/widgets.js";

/** @import { Arm, Day, Funnel, Outcome, Stages, TaskStages } from "../lib/funnel.js" */
/** @import { Visit } from "../lib/place.js" */
/** @import { Stage } from "../parts/funnel.js" */
/** @import { Column, Tone } from "../parts/widgets.js" */

/** @type {Tone[]} */
const armTones = ["accent", "good", "warn", "info", "bad", "plain"];

/** @param {Visit} visit */
export async function funnelPage({ params, signal }) {
  const quest = params.get("quest");
  if (!quest) throw new Error("Open a funnel from its quest's page.");
  const query = Object.fromEntries(["since", "until", "epoch", "experiment"].map((name) => [name, params.get(name) ?? ""]));
  const load = () => getFunnel(quest, query);
  const loading = load();
  let first = true;
  const figures = live({
    signal,
    everyMs: 30_000,
    load: () => {
      const answer = first ? loading : load();
      first = false;
      return answer;
    },
    draw: (funnel) => [
      ...coverage(funnel),
      ...(funnel.days.length > 0 ? [stages(funnel), byDay(funnel, Number(params.get("task")))] : [card("", empty("Nothing was counted on these days."))]),
      byArm(funnel),
    ],
  });
  // After a refusal, which the figures show, the filters are still there to be mended.
  const funnel = await loading.catch(() => undefined);
  return [
    pageHead(`Funnel: ${funnel?.name || `Quest ${quest}`}`,
      "It counts attempts: a player's go at one period, from their first progress on. Each step counts on the day on which it was taken, by the quest's calendar.",
      h("a", { class: "button", href: href("quest", { id: quest }) }, "The quest")),
    card("", filters(quest, params, funnel)),
    figures.element,
  ];
}

/**
 * @param {string} quest
 * @param {URLSearchParams} params
 * @param {Funnel | undefined} funnel
 */
function filters(quest, params, funnel) {
  const date = (/** @type {string} */ name) => input(name, { type: "date", value: params.get(name) ?? "" });
  const choice = (/** @type {string} */ name, /** @type {string} */ usual, /** @type {[string, string][]} */ others) =>
    others.length > 0 && select(name, [["", usual], ...others], params.get(name));
  const experiments = new Set([...funnel?.experiments ?? [], funnel?.experiment ?? ""].filter(Boolean));
  const restarted = funnel && (params.has("epoch") || funnel.epochs.some((epoch) => epoch !== funnel.epoch));
  const controls = Object.entries({
    From: date("since"),
    Before: date("until"),
    "Days of": choice("task", "The whole quest", funnel?.total.tasks.map((task) => [String(task.id), nameOf(task, "Task")]) ?? []),
    Epoch: choice("epoch", "The live one", restarted ? funnel.epochs.map((epoch) => [String(epoch), String(epoch)]) : []),
    Experiment: choice("experiment", "The quest's own, if any", [...experiments].map((name) => [name, name])),
  }).flatMap(([label, control]) => (control ? { label, control } : []));
  const show = () => go("funnel", { quest, ...Object.fromEntries(controls.map(({ control }) => [control.name, control.value])) });
  return form(show, h("div", "row bottom", controls.map(({ label, control }) => h("div", "grow", field(label, control))), submit("Show")));
}

/**
 * @param {number | undefined} n
 * @param {string} what
 */
const beside = (n, what) => (n ? muted(` · ${exact(n)} ${what}`) : null);

/**
 * @template T
 * @param {(row: T) => Outcome} of
 * @returns {Column<T>[]}
 */
const outcomeColumns = (of) => [["Median time", (row) => median(of(row)), "right nowrap"], ["Paid", (row) => paid(of(row))]];

/**
 * @template T
 * @param {(row: T) => Stages} of
 * @param {boolean} shares false for one day, whose steps need not be those of the attempts that started on it
 * @returns {Column<T>[]}
 */
function stageColumns(of, shares) {
  const count = (/** @type {T} */ row, /** @type {"completed" | "done"} */ stage) => countOf(of(row)[stage], shares ? attempts(of(row)) : 0);
  return [
    ["Started", (row) => [exact(of(row).started), beside(of(row).imported, "imported")], "right nowrap"],
    ["Completed", (row) => [...count(row, "completed"), beside(of(row).fixed, "fixed")], "right nowrap"],
    ["Done", (row) => count(row, "done"), "right nowrap"],
    ...outcomeColumns(of),
  ];
}

/**
 * @template T
 * @param {(row: T) => TaskStages} of
 * @param {number} all the attempts that shares are of, or 0 for no shares
 * @returns {Column<T>[]}
 */
const taskColumns = (of, all) => [
  ["Completed", (row) => [...countOf(of(row).completed, all), beside(of(row).fixed, "fixed"), beside(of(row).repeated, "repeated")], "right nowrap"],
  ["Claimed", (row) => countOf(of(row).claimed, all), "right nowrap"],
  ...outcomeColumns(of),
];

/** @param {Funnel} funnel */
function stages({ total }) {
  /** @type {Stage[]} */
  const tasks = total.tasks.map((task) => [nameOf(task, "Task"), task.completed, "info"]);
  return card("How far attempts came",
    stageBars(total, tasks),
    table([total], "", [["Quest", () => "All tasks"], ...stageColumns((/** @type {Stages} */ row) => row, true)]),
    table(total.tasks, "", [["Task", (task) => nameOf(task, "Task")], ...taskColumns((/** @type {TaskStages} */ task) => task, attempts(total))]));
}

/**
 * @template {{day: string}} T
 * @param {string[]} dates
 * @param {T[]} days
 * @param {(day: T | undefined) => number | undefined} value
 */
function valuesOn(dates, days, value) {
  const byDate = new Map(days.map((day) => [day.day, day]));
  return dates.map((date) => value(byDate.get(date)));
}

/** @param {number} n half of a small round number may not be whole */
const wholeCount = (n) => (Number.isInteger(n) ? rough(n) : "");

/**
 * @param {Funnel} funnel
 * @param {number} taskID 0 for the whole quest
 */
function byDay({ total, days }, taskID) {
  const dates = everyDate(days);
  const task = total.tasks.find(({ id }) => id === taskID);
  const ofTask = (/** @type {Day} */ day) => day.tasks.find(({ id }) => id === taskID) ?? { id: taskID, completed: 0, claimed: 0, paid: [] };
  const outcome = (/** @type {Day} */ day) => (task ? ofTask(day) : day);
  const counts = (/** @type {string} */ name, /** @type {Tone} */ tone, /** @type {(day: Day) => number} */ count) =>
    ({ name, tone, values: valuesOn(dates, days, (day) => (day ? count(day) : 0)) });
  const medians = valuesOn(dates, days, (day) => day && outcome(day).median_seconds);
  // Plotted in a unit that suits them, so that the axis has round numbers.
  const unit = [86400, 3600, 60].find((seconds) => medians.some((one) => one !== undefined && one >= 2 * seconds)) ?? 1;
  const inUnits = medians.map((seconds) => seconds && seconds / unit);
  return card(task ? `By day: ${nameOf(task, "Task")}` : "By day",
    h("div", "halves",
      chart(dates, [
        counts(task ? "quest started" : "started", "accent", (day) => day.started),
        counts("completed", "warn", (day) => outcome(day).completed),
        task ? counts("claimed", "good", (day) => ofTask(day).claimed) : counts("done", "good", (day) => day.done),
      ], wholeCount),
      chart(dates, [{ name: "median time to complete", tone: "info", values: inUnits }], (n) => span(n * unit))),
    table(days.toReversed(), "", [
      ["Day", ({ day }) => day, "nowrap"],
      ...(task ? taskColumns(ofTask, 0) : stageColumns((/** @type {Day} */ day) => day, false)),
    ]));
}

/** @param {Funnel} funnel */
function byArm({ quest, experiment, arms = [] }) {
  if (!experiment) return null;
  const buckets = (/** @type {Arm} */ arm) => `${arm.from}–${arm.until - 1}`;
  const questOf = (/** @type {Arm} */ arm) => nameOf({ id: arm.quest, name: arm.name }, "Quest");
  const dates = everyDate(arms.flatMap(({ days }) => days));
  const plotted = arms.slice(0, armTones.length);
  const plot = (/** @type {"started" | "done"} */ stage) => chart(dates, plotted.map((arm, i) => ({
    name: `${stage} in ${buckets(arm)}${arm.quest === quest ? "" : ` (${questOf(arm)})`}`,
    tone: armTones[i] ?? "plain",
    values: valuesOn(dates, arm.days, (day) => day?.[stage] ?? 0),
  })), wholeCount);
  return card({ title: `By arm of ${experiment}`, aside: plotted.length < arms.length && muted(`The plots show the first ${plotted.length}.`) },
    arms.length > 0 && h("div", "halves", plot("started"), plot("done")),
    table(arms, "Nothing was counted in this experiment on these days.", [
      ["Buckets", buckets, "nowrap"],
      ["Quest", (arm) => (arm.quest === quest ? questOf(arm) : h("a", { href: href("funnel", { quest: arm.quest }) }, questOf(arm)))],
      ...stageColumns((/** @type {Arm} */ arm) => arm.total, true),
    ]));
}
