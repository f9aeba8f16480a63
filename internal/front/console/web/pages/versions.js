// The scheduled and the published versions of the catalog, and the way back to one.

import { getVersions, rollBack } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { href } from "../lib/place.js";
import { may } from "../lib/session.js";
import { button, tabs } from "../parts/controls.js";
import { paged } from "../parts/paged.js";
import { confirmReport } from "../parts/report.js";
import { scheduledList } from "../parts/scheduled.js";
import { toast } from "../parts/toast.js";
import { badge, card, muted, pageHead, table, time } from "../parts/widgets.js";

/** @import { Version } from "../lib/catalog.js" */
/** @import { Visit } from "../lib/place.js" */

const perPage = 50;

/** @param {"catalog" | "versions"} current */
export const catalogTabs = (current) =>
  tabs([["Edit", href("catalog"), current === "catalog"], ["Versions", href("versions"), current === "versions"]]);

/** @param {Visit} visit */
export function versionsPage({ signal }) {
  const list = paged({
    signal,
    everyMs: 5000,
    load: async (cursor) => {
      const { versions } = await getVersions();
      const [start, end] = [Number(cursor ?? 0), Number(cursor ?? 0) + perPage];
      return { versions: versions.slice(start, end), next: end < versions.length ? String(end) : undefined };
    },
    draw: ({ versions }, refresh) => table(versions, "Nothing is published yet.", [
      ["Version", (one) => [h("b", "", `${one.version} `), one.live && badge("live")], "nowrap"],
      ["Published", (one) => time(one.time)],
      ["Quests", (one) => exact(one.quests)],
      ["Note", noteOf],
      ["", (one) => !one.live && may("designer") && button("Roll back to this", () => review(one.version).then(refresh),
        { class: "small", "aria-label": `Roll back to version ${one.version}` }), "right"],
    ]),
  });
  return [
    pageHead("Catalog", "A rollback publishes an earlier version again, under a new number."),
    catalogTabs("versions"),
    card("Scheduled", scheduledList(signal)),
    card("Published", list.element),
  ];
}

/** @param {Version} version */
const noteOf = ({ rollback_to: to, scheduled, note, rewritten }) => [
  to ? muted(`Rolled back to version ${to}. `) : null,
  scheduled ? muted(`Scheduled publish ${scheduled}. `) : null,
  note,
  rewritten && h("div", "muted small", `In merging, ${rewritten}.`),
];

/** @param {number} to */
async function review(to) {
  const report = await rollBack(to, { dry_run: true });
  if (!report.changed) {
    toast(`Version ${to} means the same as the live one, so there is nothing to roll back.`, "info");
    return;
  }
  await confirmReport({
    title: `Roll back to version ${to}`,
    verb: "Roll back",
    report,
    send: (change) => rollBack(to, change),
    done: ({ version }) => `Version ${version} is live, with the content of version ${to}.`,
  });
}
