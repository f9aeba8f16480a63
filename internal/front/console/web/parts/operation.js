// The fields that describe an operator's action, for one player or for a job.

import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { readInt } from "../lib/json.js";
import { field, input, select } from "./controls.js";
import { nameOf } from "./widgets.js";

/** @import { Operation } from "../lib/support.js" */

const labels = new Map([["admit", "Admit, whatever the audience"], ["unlock", "Unlock"], ["grant_reward", "Grant its reward"]]);

/**
 * @param {string[]} actions those on offer
 * @param {{id: number, tasks: {id: number, name?: string}[]} | string} quest a known one, or what its field starts with
 */
export function operationFields(actions, quest) {
  const known = typeof quest === "string" ? undefined : quest;
  const action = select("action", actions.map((name) => [name, labels.get(name) ?? words(name)]));
  const questID = input("quest", { inputmode: "numeric", value: typeof quest === "string" ? quest : quest.id });
  /** @type {[string, string][]} */
  const tasks = known?.tasks.map((task) => [String(task.id), nameOf(task, "Task")]) ?? [];
  const task = known ? select("task", tasks) : input("task", { inputmode: "numeric" });
  const scope = known ? select("scope", [...tasks, ["", "The whole quest"]]) : input("scope", { inputmode: "numeric", placeholder: "The whole quest" });
  const progress = input("progress", { inputmode: "numeric" });
  const part = input("part", { inputmode: "numeric", placeholder: "Only if it counts several" });
  const claim = select("claim", [["", "Left to claim"], ["yes", "Claimed for the player"]]);
  const again = select("again", [["", "Choose…"], ["no", "Are not paid again"], ["yes", "Can be earned again"]]);
  const period = input("period", { placeholder: "The present one", pattern: String.raw`\s*\d{4}-\d\d-\d\d\s*`, title: "A date such as 2027-03-01" });

  const inPeriod = ["set_progress", "complete", "grant_reward"];
  const onQuest = [...inPeriod, "reset", "admit", "unlock"];
  const fields = [
    { label: "Quest id", control: questID, on: known ? [] : onQuest, required: true },
    { label: known ? "Task" : "Task id", control: task, on: ["set_progress"], required: true },
    { label: known ? "Task" : "Task id", control: scope, on: ["complete", "grant_reward"] },
    { label: "Progress", control: progress, on: ["set_progress"], required: true },
    { label: "Part, from 1", control: part, on: ["set_progress"] },
    { label: "Rewards", control: claim, on: ["complete"] },
    { label: "Period", control: period, on: inPeriod, hint: "Or a date, as 2027-03-01." },
    { label: "Rewards already paid", control: again, on: ["reset"], required: true },
  ].map((one) => ({ ...one, element: field(one.label, one.control, one.hint) }));

  function showFields() {
    for (const { element, control, on, required = false } of fields) {
      const unused = !on.includes(action.value);
      [element.hidden, control.disabled, control.required] = [unused, unused, required];
    }
  }
  action.addEventListener("input", showFields);
  showFields();

  return {
    element: h("div", "fields", field("Action", action), fields.map(({ element }) => element)),
    /** @returns {Operation} */
    read() {
      if (!onQuest.includes(action.value)) return { action: action.value };
      const base = { action: action.value, quest: readInt("The quest id", questID.value) };
      if (action.value === "reset") return { ...base, rewards_again: again.value === "yes" };
      if (!inPeriod.includes(action.value)) return base;
      const dated = { ...base, period: period.value.trim() || undefined };
      if (action.value === "grant_reward") return { ...dated, task: readInt("The task id", scope.value) };
      if (action.value === "complete") return { ...dated, task: readInt("The task id", scope.value), claim: claim.value === "yes" };
      return { ...dated, task: readInt("The task id", task.value), progress: readInt("Progress", progress.value), part: readInt("Part", part.value) };
    },
  };
}
