// The small pieces that pages are made of.

import { h } from "../lib/dom.js";
import { exact, moment, share } from "../lib/format.js";
import { stringify } from "../lib/json.js";
import { href } from "../lib/place.js";

/** @import { Child } from "../lib/dom.js" */
/** @import { Int } from "../lib/json.js" */
/** @typedef {"plain" | "accent" | "good" | "warn" | "bad" | "info"} Tone */

/** @type {Map<string, Tone>} */
const stateTones = new Map([
  ["available", "accent"], ["active", "info"], ["claimable", "warn"], ["done", "good"], ["expired", "bad"],
  ["on", "good"], ["live", "good"], ["shadow", "accent"], ["paused", "warn"], ["running", "info"], ["failed", "bad"],
]);

/** @param {string} state of a task, a quest, a switch or a job */
export const toneOf = (state) => stateTones.get(state) ?? "plain";

/**
 * @param {string} text
 * @param {Tone} [tone]
 */
export const badge = (text, tone = toneOf(text)) => h("span", `badge tone-${tone}`, text);

/**
 * @param {Tone} tone
 * @param {...Child} content
 */
export const notice = (tone, ...content) => h("div", { class: `notice tone-${tone}`, role: tone === "bad" && "alert" }, ...content);

/** @param {...Child} content */
export const muted = (...content) => h("span", "muted", ...content);

/** @param {string} text */
export const empty = (text) => h("p", "empty", text);

/**
 * @param {Child} title
 * @param {Child} about
 * @param {...Child} actions
 */
export function pageHead(title, about, ...actions) {
  return h("header", "page-head", h("div", "", h("h1", "", title), h("p", "muted", about)), h("div", "row", ...actions));
}

/**
 * @param {Child | {title: Child, aside: Child}} head
 * @param {...Child} content
 */
export function card(head, ...content) {
  const { title, aside } = head && typeof head === "object" && "aside" in head ? head : { title: head, aside: null };
  return h("section", "card stack", title && h("header", "row apart", h("h2", "", title), h("div", "row", aside)), ...content);
}

/**
 * @param {string} label
 * @param {string} value
 * @param {Child} [note]
 */
export function tile(label, value, note) {
  return h("div", "card tile", muted(label), h("strong", "", value), h("span", "muted small", note));
}

/** @param {([string, Child] | false | undefined | "" | 0)[]} pairs those with no value are left out */
export function facts(pairs) {
  return h("dl", "facts", pairs.map((pair) => (pair && pair[1] ? [h("dt", "", pair[0]), h("dd", "", pair[1])] : null)));
}

/**
 * Lets wide content scroll by itself, by keyboard too, so that the page never does.
 * @param {string} label
 * @param {Node} content
 */
export const scroller = (label, content) => h("div", { class: "scroll", role: "group", "aria-label": label }, content);

/**
 * @template T
 * @typedef {[heading: string, cell: (row: T) => Child, className?: string]} Column
 */

/**
 * @template T
 * @param {T[]} rows
 * @param {string} ifNone
 * @param {Column<T>[]} columns
 */
export function table(rows, ifNone, columns) {
  if (rows.length === 0) return empty(ifNone);
  const headings = columns.map(([heading, , className]) =>
    h("th", { scope: "col", class: className }, heading || h("span", "unseen", "Actions")));
  const body = rows.map((row) => h("tr", "", columns.map(([, cell, className]) => h("td", className, cell(row)))));
  return scroller("Table", h("table", "", h("thead", "", h("tr", "", headings)), h("tbody", "", body)));
}

/**
 * @param {string} label for screen readers
 * @param {{fraction: number, tone: Tone}[]} parts
 */
export function bar(label, parts) {
  return h("div", { class: "bar", role: "img", "aria-label": label, title: label }, parts.map(({ fraction, tone }) => {
    const part = h("span", `tone-${tone}`);
    part.style.width = `${fraction * 100}%`;
    return fraction > 0 && part;
  }));
}

/**
 * @param {Int} n
 * @param {Int} target
 * @param {Tone} tone
 */
export const progress = (n, target, tone) => bar(`${exact(n)} of ${exact(target)}`, [{ fraction: share(n, target), tone }]);

/** @param {string | undefined} at as RFC 3339 writes it */
export const time = (at) => at && h("time", { class: "nowrap", datetime: at, title: at }, moment(at));

/**
 * Shows a sentence of the server's with its times in the browser's zone. What it quotes is someone's own text, and stays as it is.
 * @param {string} text
 */
export const sentence = (text) =>
  text.split(/("(?:[^"\\]|\\.)*")|(\d{4}-\d\d-\d\dT[\d:.]+Z)/).map((part, i) => (i % 3 === 2 ? time(part) : part));

/**
 * Shows an id so that a space at either end can be seen.
 * @param {string} id
 */
export const idText = (id) => h("span", "id", id.split(/(^\s+|\s+$)/).map((part, i) => (i % 2 ? h("mark", "", part) : part)));

/** @param {string} id */
export const playerLink = (id) => h("a", { href: href("player", { id }) }, idText(id));

/**
 * @param {{id: number, name?: string}} thing
 * @param {string} kind
 */
export const nameOf = (thing, kind) => thing.name || `${kind} ${thing.id}`;

/** @param {{id: number, name?: string}} quest */
export const questLink = (quest) => h("a", { href: href("quest", { id: quest.id }) }, nameOf(quest, "Quest"));

/** @param {unknown} value */
export const raw = (value) => h("pre", { class: "raw", tabindex: 0 }, stringify(value, 2));

/** @param {Record<string, Int> | null | undefined} byItem */
export const amounts = (byItem) => Object.entries(byItem ?? {}).map(([item, n]) => `${exact(n)} ${item}`).join(", ");
