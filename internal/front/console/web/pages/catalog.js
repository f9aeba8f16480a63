// Edits the catalog, shows its errors in place and what it would change, and publishes it.

import { Refusal } from "../lib/api.js";
import { getFolder, publish } from "../lib/catalog.js";
import { fill, h } from "../lib/dom.js";
import { draft } from "../lib/draft.js";
import { counted } from "../lib/format.js";
import { go } from "../lib/place.js";
import { may } from "../lib/session.js";
import { confirmAction } from "../parts/confirm.js";
import { button } from "../parts/controls.js";
import { folderEditor } from "../parts/folder.js";
import { reportView } from "../parts/report.js";
import { badge, card, notice, pageHead } from "../parts/widgets.js";
import { catalogTabs } from "./versions.js";

/** @import { Folder } from "../lib/catalog.js" */

export async function catalogPage() {
  const page = h("div", "stack");
  const open = async () => fill(page, workbench(await draft.open(), open));
  await open();
  return page;
}

/**
 * @param {Folder} folder
 * @param {() => Promise<void>} reopen
 */
function workbench(folder, reopen) {
  const verdict = h("div", { class: "stack", "aria-live": "polite" });
  const changes = h("div");
  const edited = badge("unpublished changes", "warn");
  edited.hidden = !draft.edited();
  let edits = 0;
  const files = folderEditor(folder.files, !may("designer"), verdict, () => {
    edits++;
    draft.keep(folder);
    edited.hidden = false;
    fill(verdict);
    fill(changes);
  });

  /** Gives the report of a dry run, if there is something to publish. */
  async function check() {
    const checked = edits;
    const outcome = await publish(folder, { dry_run: true }).catch((error) => {
      if (error instanceof Refusal && (error.code === "invalid_catalog" || error.status === 412)) return error;
      throw error;
    });
    if (checked !== edits) throw new Error("The text changed while it was being checked. Try again.");
    fill(changes);
    if (outcome instanceof Refusal) {
      files.show(outcome.errors, "bad");
      fill(verdict, outcome.status === 412 ? overtaken() : notice("bad", `The catalog has ${counted(outcome.errors.length, "error")}. Nothing was published.`));
      return undefined;
    }
    files.show(outcome.warnings, "warn");
    fill(verdict, notice("good", outcome.changed ? "The catalog is valid." : `The catalog is valid, and means the same as version ${folder.version}.`));
    if (!outcome.changed) return undefined;
    fill(changes, card(`Changes from version ${folder.version}`, reportView({ ...outcome, warnings: [] })));
    return outcome;
  }

  function overtaken() {
    const compare = async () => {
      folder.version = (await getFolder()).version;
      await check();
    };
    return notice("warn", h("div", "row apart",
      `Someone has published since version ${folder.version}, which these files began from. Publishing them would undo that change.`,
      button("Compare with the live version", compare)));
  }

  async function review() {
    const report = await check();
    const published = report && await confirmAction({
      title: `Publish version ${report.version}`,
      verb: "Publish",
      wide: true,
      content: reportView(report),
      run: async (reason) => `Version ${(await publish(folder, { note: reason, reason })).version} is live.`,
    });
    if (!published) return;
    draft.drop();
    go("versions");
  }

  function discard() {
    if (draft.edited() && !confirm("Discard the unpublished changes?")) return undefined;
    draft.drop();
    return reopen();
  }

  return [
    pageHead("Catalog", [folder.version ? `From version ${folder.version}. ` : "Nothing is published yet. ", edited], may("designer") && [
      button("Discard", discard),
      button("Check", check),
      button("Review and publish", review, { class: "primary" }),
    ]),
    catalogTabs("catalog"),
    card(null, files.element),
    changes,
  ];
}
