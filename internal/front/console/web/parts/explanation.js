// Shows what an input did or would do, and what stopped it.

import { h } from "../lib/dom.js";
import { exact, words } from "../lib/format.js";
import { badge, muted, nameOf, notice, questLink, sentence } from "./widgets.js";

/** @import { Effects, Explanation, QuestFinding } from "../lib/support.js" */
/** @import { Tone } from "./widgets.js" */

/** @type {(outcome: string) => Tone} */
export const outcomeTone = (outcome) => (outcome === "changed" ? "good" : outcome === "refused" ? "bad" : "warn");

/** @param {Explanation} explanation */
export function explanationView(explanation) {
  return h("div", "stack",
    notice(outcomeTone(explanation.outcome), h("b", "", `${words(explanation.outcome)}. `), sentence(explanation.summary)),
    effectsView(explanation),
    h("div", "stack divided", explanation.quests.map(finding)));
}

/** @param {QuestFinding} quest */
function finding(quest) {
  const taskName = (/** @type {number} */ id) => nameOf(quest.tasks.find((task) => task.id === id) ?? { id }, "Task");
  const steps = quest.steps.length ? quest.steps : [quest.why];
  return h("div", "stack tight",
    h("div", "row", h("h3", "", questLink(quest)), badge(quest.state), badge(quest.counted ? "counted" : "not counted", quest.counted ? "good" : "warn")),
    h("ul", "list", steps.map((step) => h("li", "", step.task !== undefined && muted(`${taskName(step.task)}: `), sentence(step.text)))));
}

/** @param {Effects} effects */
export function effectsView({ quests, moves, grants }) {
  const place = (/** @type {{quest?: number, task?: number}} */ at) => {
    if (!at.quest) return "a box";
    const quest = quests.find(({ id }) => id === at.quest);
    const name = nameOf(quest ?? { id: at.quest }, "Quest");
    return at.task ? `${name} / ${nameOf(quest?.tasks.find(({ id }) => id === at.task) ?? { id: at.task }, "Task")}` : name;
  };
  return h("div", "stack tight",
    grants.map((grant) => h("p", "",
      h("b", "", `${exact(grant.amount)} ${grant.item}`), grant.box && grant.quest ? ` into ${grant.box}` : null, ` from ${place(grant)} `,
      grant.withheld && badge(`withheld: ${words(grant.withheld).toLowerCase()}`, "warn"))),
    moves.filter(({ from, to }) => from !== to).map((move) =>
      h("p", "", badge(move.from), " → ", badge(move.to), ` ${place(move)} `, move.shadow && muted("in shadow"))));
}
