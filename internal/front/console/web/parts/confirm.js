// The dialog through which every operator's action passes.

import { h } from "../lib/dom.js";
import { button, field, form, input, submit } from "./controls.js";
import { toast } from "./toast.js";

/** @import { Child } from "../lib/dom.js" */
/**
 * @typedef {object} Action
 * @property {string} title
 * @property {string} verb on the button
 * @property {Child} content what will happen, and any fields
 * @property {(reason: string) => Promise<string>} run says what it did; its failure is shown in the dialog, which stays open
 * @property {boolean} [danger]
 * @property {boolean} [wide]
 */

/**
 * Asks for a reason, and runs the action.
 * @param {Action} action
 * @returns {Promise<boolean>} whether it was carried out
 */
export function confirmAction(action) {
  return new Promise((resolve) => {
    const reason = input("reason", { maxlength: 200, spellcheck: "true" });
    const dialog = h("dialog", { class: action.wide && "wide", "aria-labelledby": "dialog-title" });
    let running = Promise.resolve(false);
    dialog.append(form(
      async () => {
        const outcome = action.run(reason.value.trim());
        running = outcome.then(() => true, () => false);
        // Closing the dialog does not call the request back, so its failure must still be seen.
        outcome.catch((error) => dialog.open || toast(error.message, "bad"));
        toast(await outcome);
        dialog.close();
      },
      h("h2", { id: "dialog-title" }, action.title),
      action.content,
      field("Reason", reason, "Optional. It goes into the audit log."),
      h("footer", "row", button("Cancel", () => dialog.close()), submit(action.verb, { class: action.danger ? "primary danger" : "primary" })),
    ));
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(running);
    });
    document.body.append(dialog);
    dialog.showModal();
  });
}
