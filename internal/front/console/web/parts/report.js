// Shows what a publish or a rollback changes.

import { cellOf } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { notice } from "./widgets.js";

/** @import { Report } from "../lib/catalog.js" */

const maxDiffLines = 5000;

/** @type {[RegExp, string][]} */
const lineTones = [[/^(---|\+\+\+) /, "tone-plain"], [/^@@/, "tone-info"], [/^\+/, "tone-good"], [/^-/, "tone-bad"]];

/** @param {Report} report */
export function reportView(report) {
  const lines = report.diff.trimEnd().split("\n");
  const urgent = report.changes.slice(0, report.urgent);
  const others = report.changes.slice(report.urgent);
  return h("div", "stack",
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
