// The dialog through which every operator's action passes.

import { h } from "../lib/dom.js";
import { button, field, form, input, submit } from "./controls.js";
import { toast } from "./toast.js";

/** @import { Child } from "../lib/dom.js" */
/**
 * @typedef {object} Action
 * @property {string} title
 * @property {string} verb on the button
 * @property {Child} content what will happen, and any fields; while a part of it is aria-busy, as a preview is, nothing runs
 * @property {(reason: string) => Promise<string>} run says what it did; its failure is shown in the dialog, which stays open
 * @property {boolean} [danger]
 * @property {boolean} [wide]
 */

const resentNote = " The answer to an earlier try was lost; the two took effect only once.";

/**
 * Asks for a reason, and runs the action. What was typed comes back when the same dialog is next opened, unless the
 * action was carried out or Cancel was pressed.
 * @param {Action} action
 * @returns {Promise<boolean>} whether it was carried out
 */
export function confirmAction(action) {
  return new Promise((resolve) => {
    const reason = input("reason", { maxlength: 200, spellcheck: "true" });
    const dialog = h("dialog", { class: action.wide && "wide", "aria-labelledby": "dialog-title" });
    let running = Promise.resolve(false);
    let note = "";
    const noteResent = () => (note = resentNote);

    async function run() {
      if (dialog.querySelector("[aria-busy=true]")) throw new Error("Nothing was done yet. Read what would happen, and press again.");
      const outcome = action.run(reason.value.trim());
      running = outcome.then(() => true, () => false);
      // Closing the dialog does not call the request back, so its failure must still be seen.
      outcome.catch((error) => dialog.open || toast(error.message, "bad"));
      toast(await outcome + note, note ? "warn" : "good");
      finish();
    }
    function finish() {
      fields.reset();
      dialog.close();
    }
    const fields = form(run,
      h("h2", { id: "dialog-title" }, action.title),
      action.content,
      field("Reason", reason, "Optional. It goes into the audit log."),
      h("footer", "row", button("Cancel", finish), submit(action.verb, { class: action.danger ? "primary danger" : "primary" })));

    addEventListener("resent", noteResent);
    dialog.addEventListener("close", () => {
      removeEventListener("resent", noteResent);
      dialog.remove();
      resolve(running);
    });
    dialog.append(fields);
    document.body.append(dialog);
    dialog.showModal();
  });
}
