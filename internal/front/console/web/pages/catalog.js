// Edits the catalog, shows its errors in place and what it would change, and publishes it now or later.

import { Refusal } from "../lib/api.js";
import { getVersions, publish } from "../lib/catalog.js";
import { fill, h } from "../lib/dom.js";
import { draft } from "../lib/draft.js";
import { counted, moment } from "../lib/format.js";
import { go, href, reopen } from "../lib/place.js";
import { getScheduled } from "../lib/scheduled.js";
import { may } from "../lib/session.js";
import { button, field, input } from "../parts/controls.js";
import { live } from "../parts/live.js";
import { confirmReport, reportView } from "../parts/report.js";
import { badge, card, muted, notice, pageHead, sentence } from "../parts/widgets.js";
import { catalogTabs } from "./versions.js";

/** @import { Draft, Kept } from "../lib/draft.js" */
/** @import { Visit } from "../lib/place.js" */

/** @param {Visit} visit */
export async function catalogPage({ signal }) {
  // The editor's library is large, and no other page needs it.
  const [{ folderEditor }, folder, others] = await Promise.all([import("../parts/folder.js"), draft.open(), draft.others()]);
  const verdict = h("div", { class: "stack", "aria-live": "polite" });
  const changes = h("div");
  const edited = badge("unpublished changes", "warn");
  edited.hidden = !draft.edited();
  const unkept = notice("bad", "This browser cannot keep the draft, so a reload would lose it.");
  unkept.hidden = true;
  const leftovers = h("div", "stack", !draft.edited() && others.map(leftover));
  let edits = 0;

  function changed() {
    edits++;
    edited.hidden = false;
    [verdict, changes, leftovers].forEach((part) => fill(part));
    draft.keep(folder).then((kept) => (unkept.hidden = kept));
  }
  const files = folderEditor(folder.files, verdict, changed);
  signal.addEventListener("abort", files.close);
  const news = live({ signal, everyMs: 5000, load: () => loadNews(folder), draw: (found) => newsView(folder, found) });

  const at = input("at", { type: "datetime-local", value: folder.at });
  const proceed = button("", review, { class: "primary" });
  const label = () => (proceed.textContent = at.value || folder.after ? "Review and schedule" : "Review and publish");
  label();
  at.addEventListener("input", () => {
    folder.at = at.value;
    label();
    changed();
  });

  function chosenTime() {
    // A date without its time reads as empty, which would publish now.
    if (at.validity.badInput) throw new Error("The time to publish at is not complete.");
    if (folder.after && !at.value) throw new Error(`Choose a time after that of scheduled publish ${folder.after}.`);
    return at.value ? new Date(at.value).toISOString() : undefined;
  }

  /** Gives the report of a dry run, if there is something to publish. */
  async function check() {
    const checked = edits;
    const outcome = await publish(folder, { dry_run: true, at: chosenTime() }).catch((error) => {
      if (error instanceof Refusal && error.status < 500) return error;
      throw error;
    });
    await news.refresh();
    if (checked !== edits) throw new Error("The text changed while it was being checked. Try again.");
    fill(changes);
    if (outcome instanceof Refusal) {
      files.show(outcome.errors, "bad");
      const count = outcome.errors.length;
      fill(verdict, notice("bad", count > 0 ? `The catalog has ${counted(count, "error")}. Nothing was published.` : sentence(outcome.message)));
      return undefined;
    }
    files.show(outcome.warnings, "warn");
    if (!outcome.changed) {
      const same = outcome.scheduled ? `is scheduled already, as publish ${outcome.scheduled.id}` : `changes nothing in version ${outcome.version}`;
      fill(verdict, notice("good", `The catalog is valid, and ${same}.`));
      return undefined;
    }
    fill(verdict, outcome.conflicts ? notice("warn", "The catalog is valid, but has a conflict: see below.") : notice("good", "The catalog is valid."));
    const title = outcome.scheduled ? `Changes at ${moment(outcome.scheduled.at)}` : `Changes from version ${outcome.previous}`;
    fill(changes, card(title, reportView({ ...outcome, warnings: [] })));
    return outcome;
  }

  async function review() {
    const report = await check();
    const later = report?.scheduled?.at;
    const done = report && await confirmReport({
      title: later ? `Schedule a publish for ${moment(later)}` : `Publish version ${report.version}`,
      verb: later ? "Schedule" : "Publish",
      report,
      send: (change) => publish(folder, { ...change, note: change.reason, at: later }),
      done: ({ version }) => (later ? `It is scheduled for ${moment(later)}.` : `Version ${version} is live.`),
    });
    if (!done) return;
    await draft.drop();
    go("versions");
  }

  async function discard() {
    if (draft.edited() && !confirm("Discard the unpublished changes?")) return;
    await draft.drop();
    reopen();
  }

  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  return [
    pageHead("Catalog", [origin(folder), edited], h("div", "row publishing",
      field(`Publish at (${zone}; empty for now)`, at),
      button("Discard", discard),
      button("Check", check),
      may("designer") && proceed)),
    catalogTabs("catalog"),
    h("div", "stack news", unkept, leftovers, news.element),
    card(null, files.element, muted("Ctrl+F searches, F8 goes to the next problem, Ctrl+] and Ctrl+[ indent, and Tab leaves the editor.")),
    changes,
  ];
}

/** @param {Draft} folder */
function origin({ after, version }) {
  if (after) return `From the files of scheduled publish ${after}. `;
  return version ? `From version ${version}. ` : "Nothing is published yet. ";
}

/** @param {Kept} other */
function leftover(other) {
  const open = async () => {
    if (await draft.keep(other.draft)) await draft.forget(other);
    reopen();
  };
  const remove = () => confirm("Delete that draft?") && draft.forget(other).then(reopen);
  return notice("info", h("div", "row apart", `Another tab left an unpublished draft at ${moment(other.savedMs)}.`,
    h("div", "row", button("Open it here", open, { class: "small" }), button("Delete it", remove, { class: "small" }))));
}

/**
 * Finds what has happened to the catalog since the files were opened.
 * @param {Draft} folder
 */
async function loadNews(folder) {
  const [{ versions }, { scheduled }] = await Promise.all([getVersions(), getScheduled()]);
  const lastEnded = scheduled.find(({ state }) => state !== "waiting");
  return {
    newest: versions.find(({ version }) => version > folder.version),
    waiting: scheduled.filter(({ state }) => state === "waiting").length,
    troubled: scheduled.filter((one) => one.problem && (one.state === "waiting" || one === lastEnded)),
    edited: draft.edited(),
  };
}

/**
 * @param {Draft} folder
 * @param {Awaited<ReturnType<typeof loadNews>>} news
 */
function newsView(folder, { newest, waiting, troubled, edited }) {
  return [
    newest && !folder.after && notice("warn", h("div", "row apart",
      `Someone has published since version ${folder.version}, which these files began from: version ${newest.version} is live. ` +
      "Publishing keeps their changes, and says first if you both changed the same quest.",
      !edited && button(`Open version ${newest.version}`, reopen, { class: "small" }))),
    troubled.map((one) => notice("bad", `Scheduled publish ${one.id} ${one.state === "failed" ? "has failed" : "will fail"}: ${one.problem}.`)),
    waiting > 0 && h("p", "", h("a", { href: href("versions") }, `${waiting} scheduled ${waiting === 1 ? "publish waits" : "publishes wait"}`)),
  ];
}
