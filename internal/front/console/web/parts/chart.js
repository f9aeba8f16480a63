// A line chart over time.

import { h, svg } from "../lib/dom.js";

/** @import { Tone } from "./widgets.js" */
/** @typedef {{name: string, tone: Tone, values: (number | undefined)[]}} Series a value for each time; undefined is a gap */

const size = 100;

/**
 * @param {string[]} times oldest first
 * @param {Series[]} series
 * @param {(value: number) => string} format
 */
export function chart(times, series, format) {
  const ms = times.map((time) => Date.parse(time));
  const [start = 0, end = 0] = [ms[0], ms.at(-1)];
  const ceiling = roundUp(Math.max(0, ...series.flatMap(({ values }) => values.map((value) => value ?? 0))));
  const points = (/** @type {Series} */ { values }) => values.flatMap((value, i) =>
    value === undefined ? [] : { x: (((ms[i] ?? 0) - start) / (end - start || 1)) * size, y: size - (value / ceiling) * size });
  const latest = (/** @type {Series} */ { values }) => {
    const value = values.findLast((one) => one !== undefined);
    return value === undefined ? "–" : format(value);
  };
  const clock = (/** @type {number} */ at) => (at ? new Date(at).toLocaleTimeString("sv") : "");

  return h("figure", "stack",
    h("figcaption", "row legend", series.map((one) => h("span", `tone-${one.tone}`, `${one.name} `, h("b", "", latest(one))))),
    h("div", { class: "chart", "aria-hidden": "true" },
      h("div", "y", [ceiling, ceiling / 2, 0].map((tick) => h("span", "", format(tick)))),
      svg("svg", { viewBox: `0 0 ${size} ${size}`, preserveAspectRatio: "none" },
        svg("path", { class: "grid", d: `M0 0H${size}M0 ${size / 2}H${size}M0 ${size}H${size}` }),
        series.toReversed().map((one) => line(points(one), one.tone))),
      h("div", "x", h("span", "", clock(start)), h("span", "", clock(end)))));
}

/**
 * @param {{x: number, y: number}[]} points
 * @param {Tone} tone
 */
function line(points, tone) {
  const [first] = points;
  if (!first) return null;
  const d = `M${points.map(({ x, y }) => `${x.toFixed(2)} ${y.toFixed(2)}`).join("L")}h0`;
  return svg("g", `tone-${tone}`, svg("path", { class: "area", d: `${d}V${size}H${first.x}z` }), svg("path", { class: "line", d }));
}

/**
 * Finds a round number, at or above n, whose half is round too.
 * @param {number} n
 */
function roundUp(n) {
  if (n <= 0) return 2;
  const power = 10 ** Math.floor(Math.log10(n));
  return power * ([1, 2, 3, 4, 6, 8].find((step) => step * power >= n) ?? 10);
}
