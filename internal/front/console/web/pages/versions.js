// The published versions of the catalog, and the way back to one.

import { getVersions, rollBack } from "../lib/catalog.js";
import { h } from "../lib/dom.js";
import { exact } from "../lib/format.js";
import { href } from "../lib/place.js";
import { may } from "../lib/session.js";
import { confirmAction } from "../parts/confirm.js";
import { button, tabs } from "../parts/controls.js";
import { paged } from "../parts/paged.js";
import { reportView } from "../parts/report.js";
import { toast } from "../parts/toast.js";
import { badge, card, muted, pageHead, table, time } from "../parts/widgets.js";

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
      return { newest: versions[0]?.version ?? 0, versions: versions.slice(start, end), next: end < versions.length ? String(end) : undefined };
    },
    draw: ({ newest, versions }, refresh) => table(versions, "Nothing is published yet.", [
      ["Version", (one) => [h("b", "", `${one.version} `), one.live && badge("live")], "nowrap"],
      ["Published", (one) => time(one.time)],
      ["Quests", (one) => exact(one.quests)],
      ["Note", (one) => (one.rollback_to ? muted(`Rolled back to version ${one.rollback_to}`) : one.note)],
      ["", (one) => !one.live && may("designer") && button("Roll back to this", () => review(newest, one.version).then(refresh),
        { class: "small", "aria-label": `Roll back to version ${one.version}` }), "right"],
    ]),
  });
  return [pageHead("Catalog", "A rollback publishes an earlier version again, under a new number."), catalogTabs("versions"), card(null, list.element)];
}

/**
 * @param {number} from the live version
 * @param {number} to
 */
async function review(from, to) {
  const report = await rollBack(from, to, { dry_run: true });
  if (!report.changed) {
    toast(`Version ${to} means the same as the live one, so there is nothing to roll back.`, "info");
    return;
  }
  await confirmAction({
    title: `Roll back to version ${to}`,
    verb: "Roll back",
    wide: true,
    content: reportView(report),
    run: async (reason) => `Version ${(await rollBack(from, to, { reason })).version} is live, with the content of version ${to}.`,
  });
}
