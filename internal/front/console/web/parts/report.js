// Shows what a publish or a rollback changes, and asks whether to make it.

import { Refusal } from "../lib/api.js";
import { cellOf } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { confirmAction } from "./confirm.js";
import { notice, sentence } from "./widgets.js";

/** @import { Change, Report } from "../lib/catalog.js" */

const maxDiffLines = 5000;

/** @type {[RegExp, string][]} */
const lineTones = [[/^(---|\+\+\+) /, "tone-plain"], [/^@@/, "tone-info"], [/^\+/, "tone-good"], [/^-/, "tone-bad"]];

/** @param {Report} report */
export function reportView(report) {
  const lines = report.diff.trimEnd().split("\n");
  const urgent = report.changes.slice(0, report.urgent);
  const others = report.changes.slice(report.urgent);
  return h("div", "stack",
    report.conflicts && notice("bad", h("div", "stack tight",
      h("h3", "", "Conflicts"),
      h("ul", "list", report.conflicts.map((conflict) => h("li", "", sentence(conflict)))))),
    report.merged && notice("info", "What others have published meanwhile is kept. These are the changes from the live version."),
    urgent.length > 0 && notice("bad", h("div", "stack tight",
      h("h3", "", "What ends, is dropped or cannot open"),
      h("ul", "list", urgent.map((change) => h("li", "", change))))),
    others.length > 0 && h("div", "stack tight",
      h("h3", "", "What it means for players"),
      h("ul", "list", others.map((change) => h("li", "", change)))),
    report.warnings.map((warning) => notice("warn", [[warning.file, warning.line].filter(Boolean).join(":"), cellOf(warning), warning.message].filter(Boolean).join(": "))),
    report.diff !== "" && h("pre", { class: "diff", tabindex: 0, role: "group", "aria-label": "Diff" },
      lines.slice(0, maxDiffLines).map((line) => h("span", lineTones.find(([start]) => start.test(line))?.[1], line || " ")),
      lines.length > maxDiffLines && h("span", "tone-plain", `and ${exact(lines.length - maxDiffLines)} more lines`)));
}

/**
 * Shows a dry run's report, and makes the change if the live version is still the one that was compared.
 * @param {object} review
 * @param {string} review.title
 * @param {string} review.verb
 * @param {Report} review.report
 * @param {(change: Change) => Promise<Report>} review.send
 * @param {(report: Report) => string} review.done
 */
export function confirmReport({ title, verb, report, send, done }) {
  const force = report.conflicts !== undefined;
  /** @param {unknown} error */
  async function overtaken(error) {
    if (!(error instanceof Refusal && error.status === 412)) throw error;
    // If the answer to an earlier press was lost, the new version is our own.
    const again = await send({ dry_run: true });
    if (again.changed) throw new Error("Someone has published since this review. Nothing was changed: cancel, and review it again.");
    return again;
  }
  return confirmAction({
    title,
    verb: force ? `${verb} anyway` : verb,
    danger: force,
    wide: true,
    content: reportView(report),
    run: (reason) => send({ reason, force, over: report.previous }).catch(overtaken).then(done),
  });
}
