// An operator's actions on one player.

import { path, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { act } from "../lib/support.js";
import { confirmAction } from "./confirm.js";
import { field, input } from "./controls.js";
import { effectsView } from "./explanation.js";
import { operationFields } from "./operation.js";
import { preview, warningsView } from "./preview.js";
import { idText, nameOf, notice } from "./widgets.js";

/** @import { ActionResult, QuestFinding } from "../lib/support.js" */

/** @param {ActionResult} result of a dry run */
function outcomeView(result) {
  const more = result.grants.length > 0 || result.moves.some(({ from, to }) => from !== to);
  const verdict = !result.changed ? "This would change nothing." : more ? "This would happen:" : "This would change progress only, and pay this player nothing now.";
  return [
    warningsView(result.warnings),
    result.unknown && notice("warn", "Nothing is stored under this id. Check it before you go on."),
    h("b", "", verdict),
    effectsView(result),
  ];
}

/**
 * Changes one quest of a player. A dry run shows what the choices would do.
 * @param {string} player
 * @param {QuestFinding} quest
 */
export function fixQuest(player, quest) {
  const actions = ["set_progress", "complete", "grant_reward", "reset"];
  if (quest.state === "locked" || quest.why.code === "requires") actions.unshift("unlock");
  if (quest.why.code.startsWith("audience_")) actions.unshift("admit");
  const choices = operationFields(actions, { ...quest, tasks: quest.tasks.filter(({ state }) => state !== "undealt") });
  const dryRun = async () => outcomeView(await act(player, { ...choices.read(), dry_run: true }));

  return confirmAction({
    title: `Change ${nameOf(quest, "Quest")}`,
    verb: "Apply",
    content: [h("p", "", "For the player ", h("b", "", idText(player)), "."), choices.element, preview(dryRun, choices.element)],
    run: async (reason) => {
      const result = await act(player, choices.read(), reason);
      return result.changed ? "The quest has been changed." : "There was nothing to change.";
    },
  });
}

/**
 * @param {string} player
 * @param {string} [grant] its id, if it is known
 */
export function reissue(player, grant) {
  const id = input("grant", { required: true, value: grant });
  const fields = h("div", "", field("Grant id", id));
  const operation = () => ({ action: "reissue_grant", grant: id.value.trim() });
  return confirmAction({
    title: "Reissue a grant",
    verb: "Reissue",
    content: [
      h("p", "", "It becomes pending again under its old id, so a game that has paid it will not pay twice."),
      fields,
      preview(async () => outcomeView(await act(player, { ...operation(), dry_run: true })), fields),
    ],
    run: async (reason) => {
      const result = await act(player, operation(), reason);
      return result.changed ? "The grant is pending again." : "The grant is still pending.";
    },
  });
}

/** @param {string} player */
export function retryDelivery(player) {
  return confirmAction({
    title: "Retry the delivery",
    verb: "Retry",
    content: h("p", "", "The pending grants of ", h("b", "", idText(player)), " go to the reward URL now."),
    run: async (reason) => ((await act(player, { action: "retry_delivery" }, reason)).changed ? "The delivery is due now." : "There was nothing to retry."),
  });
}

/** @param {string} player */
export function erase(player) {
  const again = input("again", { required: true, "data-fresh": true });
  async function dryRun() {
    const result = await act(player, { action: "erase", dry_run: true });
    if (!result.changed) return notice("warn", "Nothing is stored about this id. Ids are exact: 007 is not 7, and case and spaces count.");
    return [h("b", "", "This player's progress, profile and history would go."), result.warnings ? warningsView(result.warnings) : "No grant is pending."];
  }
  return confirmAction({
    title: "Erase this player",
    verb: "Erase",
    danger: true,
    content: [
      h("p", "", "All that is stored about ", h("b", "", idText(player)), " goes, from every tier. It cannot be undone."),
      preview(dryRun),
      field("Type the player's id", again),
    ],
    run: async (reason) => {
      if (again.value !== player) throw new Error("That is not this player's id. Nothing was erased.");
      /** @type {{changed: boolean}} */
      const { changed } = await send("DELETE", path`v1/admin/players/${player}`, { reason });
      return changed ? "The player has been erased." : "Nothing was stored about this id, so nothing was erased.";
    },
  });
}
