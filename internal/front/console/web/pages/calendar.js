// Every window, recurrence, reset and scheduled publish on a time line, in a chosen zone.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted, exact } from "../lib/format.js";
import { go, href } from "../lib/place.js";
import { field, form, input, select, submit } from "../parts/controls.js";
import { live } from "../parts/live.js";
import { badge, card, empty, muted, notice, pageHead, questLink, scroller, table } from "../parts/widgets.js";

/** @import { Visit } from "../lib/place.js" */
/** @typedef {{from?: string, until?: string, claims_until?: string}} Opening */
/**
 * @typedef {{quests: {id: number, name?: string}[], quest_count: number, mode: string, words: string[], player_zone: boolean,
 *   openings: Opening[], unlisted?: string, resets: string[]}} Row
 */
/** @typedef {{id: number, at: string, state: string, note?: string, changes: string[], problem?: string}} Publish */
/** @typedef {{zone: string, now: string, days: string[], until: string, publishes: Publish[], rows: Row[], more_rows: number}} Calendar */

/** @type {[string, string][]} */
const lengths = [["2", "Two days"], ["7", "A week"], ["28", "Four weeks"], ["91", "13 weeks"], ["366", "A year"]];
const maxLabels = 31;
const shownQuests = 3;

/**
 * The server's times have the zone's offset, so they are shown as they read.
 * @param {string} time
 */
const wall = (time) => time.slice(0, 16).replace("T", " ");

/** @param {Visit} visit */
export function calendarPage({ params, signal }) {
  const asked = {
    zone: params.get("zone") ?? Intl.DateTimeFormat().resolvedOptions().timeZone,
    from: params.get("from") ?? "", days: params.get("days") ?? "28", find: params.get("find") ?? "",
  };
  const zone = input("zone", { value: asked.zone, list: "zones", required: true });
  const from = input("from", { type: "date", value: asked.from });
  const days = select("days", lengths, asked.days);
  const find = input("find", { type: "search", value: asked.find, placeholder: "Name, id, class or area" });
  const choices = form(() => go("calendar", { zone: zone.value.trim(), from: from.value, days: days.value, find: find.value }),
    h("div", "row bottom", field("Zone", zone), field("From", from), field("Length", days), field("Quests", find), submit("Show")),
    h("datalist", { id: "zones" }, ["UTC", ...Intl.supportedValuesOf("timeZone")].map((value) => h("option", { value }))));

  const drawing = live({
    signal,
    everyMs: 10_000,
    load: async () => {
      /** @type {Calendar} */
      const calendar = await get("v1/admin/calendar", asked);
      // To the minute, so that it is not redrawn at every poll.
      return { ...calendar, now: calendar.now.replace(/:\d\d(?=Z|[+-])/, ":00") };
    },
    draw: (calendar) => [
      card({ title: `From ${calendar.days[0]?.slice(0, 10)}, in ${calendar.zone}`, aside: turning(calendar, asked) },
        calendar.rows.length + calendar.publishes.length ? timeLine(calendar) : empty("Nothing opens, closes or resets on these days."),
        calendar.more_rows > 0 && notice("warn", `${counted(calendar.more_rows, "more row")} did not fit. Search to see them.`),
        h("div", "row legend", h("span", "tone-accent", "open"), h("span", "tone-warn", "claims only"), h("span", "tone-plain", "paused or in shadow"),
          h("span", "tone-good", "publish"), h("span", "tone-bad", `now, ${wall(calendar.now)}`), h("div", "", "A notch is a reset."))),
      calendar.publishes.length > 0 && card("Scheduled publishes", publishTable(calendar.publishes)),
      calendar.rows.length > 0 && card("In words", rowTable(calendar)),
    ],
  });
  return [pageHead("Calendar", "By the live catalog, and the scheduled publishes that will succeed."), card(null, choices), drawing.element];
}

/**
 * @param {Calendar} calendar
 * @param {Record<string, string>} asked
 */
function turning({ days }, asked) {
  const link = (/** @type {string} */ label, /** @type {number} */ pages) => {
    const first = Date.parse(days[0]?.slice(0, 10) ?? "") + pages * days.length * 86_400_000;
    return h("a", { class: "button small", href: href("calendar", { ...asked, from: pages ? new Date(first).toISOString().slice(0, 10) : "" }) }, label);
  };
  return [link("Earlier", -1), link("Today", 0), link("Later", 1)];
}

/** @param {Calendar} calendar */
function timeLine(calendar) {
  const [start, end] = [Date.parse(calendar.days[0] ?? ""), Date.parse(calendar.until)];
  const percent = (/** @type {number} */ ms) => (100 * (Math.min(Math.max(ms, start), end) - start)) / (end - start);
  /** @type {(className: string, title: string, from?: string, until?: string, text?: string) => HTMLElement} an absent edge is off the page */
  const mark = (className, title, from, until, text) => {
    const element = h("span", { class: className, title }, text);
    const left = percent(from ? Date.parse(from) : start);
    element.style.left = `${left}%`;
    element.style.width = `${percent(until ? Date.parse(until) : end) - left}%`;
    return element;
  };
  const labelled = calendar.days.filter((_, i) => i % Math.ceil(calendar.days.length / maxLabels) === 0);
  const now = Date.parse(calendar.now);
  const lane = (/** @type {(HTMLElement | false | undefined | "")[]} */ marks) => h("div", { class: "lane", "aria-hidden": "true" }, marks);

  const marksOf = (/** @type {Row} */ row) => {
    const tone = row.mode === "live" ? "accent" : "plain";
    return [
      ...row.openings.flatMap(({ from, until, claims_until: claims }) => [
        (!until || Date.parse(until) > start) && mark(`opening tone-${tone}`, openingWords({ from, until }), from, until),
        until && claims !== until && mark("opening tone-warn", `Claims until ${claims ? wall(claims) : "any time"}`, until, claims),
      ]),
      row.unlisted && mark(`opening dense tone-${tone}`, "It goes on recurring", row.unlisted),
      ...row.resets.map((at) => mark("reset", `Resets at ${wall(at)}`, at, at)),
    ];
  };
  return scroller("Time line", h("div", "timeline",
    h("div", { class: "days", "aria-hidden": "true" },
      labelled.map((day, i) => mark("day", day.slice(0, 10), day, labelled[i + 1], dayLabel(day, calendar.days.length))),
      now >= start && now < end && mark("now tone-bad", "Now", calendar.now, calendar.now)),
    calendar.publishes.length > 0 && [h("div", "", "Publishes"), lane(calendar.publishes.map((one) =>
      mark(`publish tone-${one.problem ? "bad" : "good"}`, `${wall(one.at)} ${one.note ?? one.changes.join(", ")}`, one.at, one.at)))],
    calendar.rows.flatMap((row) => [h("div", "", questsOf(row, shownQuests)), lane(marksOf(row))])));
}

/**
 * @param {string} day
 * @param {number} dayCount
 */
function dayLabel(day, dayCount) {
  const above = dayCount <= maxLabels ? { weekday: /** @type {const} */ ("short") } : { month: /** @type {const} */ ("short") };
  return `${new Date(day.slice(0, 10)).toLocaleDateString("en", { ...above, timeZone: "UTC" })}\n${Number(day.slice(8, 10))}`;
}

/** @param {Opening} opening */
const openingWords = ({ from, until }) => [from && `from ${wall(from)}`, until && `until ${wall(until)}`].filter(Boolean).join(" ") || "always";

/**
 * @param {Row} row
 * @param {number} most
 */
function questsOf({ quests, quest_count: count, mode }, most) {
  const shown = quests.slice(0, most);
  return h("span", "",
    shown.flatMap((quest, i) => [i > 0 && ", ", questLink(quest)]),
    count > shown.length && muted(` and ${exact(count - shown.length)} more`), " ", mode !== "live" && badge(mode));
}

/** @param {Publish[]} publishes */
function publishTable(publishes) {
  return table(publishes, "", [
    ["At", (one) => h("a", { class: "nowrap", href: href("versions") }, wall(one.at))],
    ["State", (one) => (one.state === "waiting" && one.problem ? badge("will fail", "bad") : badge(one.state))],
    ["Changes", (one) => [one.changes.join(", "), one.problem && h("p", "muted small", one.problem)]],
    ["Note", (one) => one.note],
  ]);
}

/** @param {Calendar} calendar */
function rowTable({ rows, now }) {
  const isAhead = (/** @type {string | undefined} */ time) => !time || Date.parse(time) > Date.parse(now);
  return table(rows, "", [
    ["Quests", (row) => questsOf(row, row.quests.length)],
    ["Open", ({ openings }) => {
      const next = openings.find(({ until }) => isAhead(until)) ?? openings.at(-1);
      return [next && openingWords(next), openings.length > 1 && muted(` and ${counted(openings.length - 1, "other time")}`)];
    }],
    ["Next reset", (row) => h("span", "nowrap", wall(row.resets.find(isAhead) ?? ""))],
    ["As defined", (row) => muted(row.words.join(". Then: "), row.player_zone && ". It is drawn for the catalog's zone.")],
  ]);
}
