// A line chart over time.

import { h } from "../lib/dom.js";
import { uPlot } from "../libraries/uplot.js";

/** @import { Tone } from "./widgets.js" */
/** @typedef {{name: string, tone: Tone, values: (number | undefined)[]}} Series a value for each time; undefined is a gap */
/** @typedef {(value: number) => string} Format */

const height = 180;
const daySeconds = 86400;

/**
 * The legend shows the values under the pointer, or else the latest.
 * @param {string[]} times oldest first; if they are dates, such as 2027-03-01, they are shown as such in any zone
 * @param {Series[]} series
 * @param {Format} format
 */
export function chart(times, series, format) {
  const daily = times.length > 0 && times.every((time) => !time.includes("T"));
  const seconds = times.map((time) => Date.parse(time) / 1000);
  const figures = series.map(() => h("b"));
  const keys = series.map((one, i) => h("span", `tone-${one.tone}`, `${one.name} `, figures[i]));
  const when = h("i", "when");

  /** @param {number | null | undefined} index */
  function showValues(index) {
    const pointed = index ?? undefined;
    series.forEach(({ values }, i) => {
      const value = pointed === undefined ? values.findLast((one) => one !== undefined) : values[pointed];
      figures[i]?.replaceChildren(value === undefined ? "–" : format(value));
    });
    when.textContent = pointed === undefined ? "" : label(seconds[pointed] ?? 0, daily);
  }
  showValues(undefined);

  const plot = new Plot((element, width) => {
    const paint = (/** @type {string} */ name) => () => colour(element, name);
    const axis = { stroke: paint("--muted"), font: "11.5px system-ui, sans-serif", ticks: { show: false } };
    return new uPlot({
      width,
      height,
      padding: [10, 36, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false, y: false } },
      scales: { x: { time: false, range: timeRange(seconds, daily) }, y: { range: (_plot, _least, most) => [0, roundUp(most)] } },
      axes: [
        { ...axis, size: 26, space: 90, grid: { show: false }, incrs: daily ? daySteps : clockSteps, values: (_plot, ticks) => ticks.map((at) => label(at, daily)) },
        { ...axis, size: 56, grid: { stroke: paint("--line"), width: 1 }, splits: (_plot, _axis, _least, most) => [0, most / 2, most], values: (_plot, ticks) => ticks.map(format) },
      ],
      series: [{}, ...keys.map((key, i) => {
        const stroke = () => colour(key, "--paint");
        const values = series[i]?.values ?? [];
        // A line that a later one would hide is wider.
        const hidden = series.slice(i + 1).some((later) => values.some(Boolean) && values.every((value, at) => value === later.values[at]));
        const dots = daily && times.length <= 60 ? null : lonePoints(values);
        return { stroke, width: hidden ? 5 : 2, points: { show: dots === null, filter: dots, size: hidden ? 10 : 6, fill: stroke } };
      })],
      hooks: { setCursor: [({ cursor }) => showValues(cursor.idx)] },
    }, [seconds, ...series.map(({ values }) => values.map((value) => value ?? null))], element);
  });
  plot.className = "chart";
  plot.ariaHidden = "true";
  plot.style.height = `${height}px`;
  return h("figure", "stack", h("figcaption", "row legend", keys, when), plot);
}

/** Plot holds a uPlot only while it is on the page, since one that is not destroyed is never freed. */
class Plot extends HTMLElement {
  /** @type {uPlot | undefined} */
  #plot;
  #make;
  #repaint = () => this.#plot?.redraw(false, true);
  #sizes = new ResizeObserver(() => this.#fit());
  #themes = new MutationObserver(this.#repaint);
  #system = matchMedia("(prefers-color-scheme: dark)");

  /** @param {(element: HTMLElement, width: number) => uPlot} make */
  constructor(make) {
    super();
    this.#make = make;
  }

  connectedCallback() {
    this.#sizes.observe(this);
    this.#themes.observe(document.documentElement, { attributeFilter: ["data-theme"] });
    this.#system.addEventListener("change", this.#repaint);
  }

  disconnectedCallback() {
    this.#sizes.disconnect();
    this.#themes.disconnect();
    this.#system.removeEventListener("change", this.#repaint);
    this.#plot?.destroy();
    this.#plot = undefined;
  }

  #fit() {
    const width = this.clientWidth;
    if (this.#plot) this.#plot.setSize({ width, height });
    else if (width > 0) this.#plot = this.#make(this, width);
  }
}
customElements.define("questd-plot", Plot);

/**
 * Works out a colour of the theme, which a canvas cannot do.
 * @param {HTMLElement} element
 * @param {string} name of a CSS variable
 */
function colour(element, name) {
  element.style.outlineColor = `var(${name})`;
  return getComputedStyle(element).outlineColor;
}

/**
 * Finds the values that have a gap on either side, which no line shows.
 * @param {Series["values"]} values
 */
const lonePoints = (values) =>
  values.flatMap((value, i) => (value !== undefined && values[i - 1] === undefined && values[i + 1] === undefined ? i : []));

const daySteps = [1, 2, 7, 14, 28, 91, 182, 364, 3640].map((days) => days * daySeconds);
const clockSteps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 6 * 3600, ...daySteps];

/**
 * @param {number} seconds
 * @param {boolean} daily
 */
function label(seconds, daily) {
  const at = new Date(seconds * 1000);
  return daily ? at.toISOString().slice(0, 10) : at.toLocaleTimeString("sv");
}

/**
 * Leaves room on either side of a lone time.
 * @param {number[]} seconds
 * @param {boolean} daily
 * @returns {[number | null, number | null]}
 */
function timeRange(seconds, daily) {
  const [first, last] = [seconds[0], seconds.at(-1)];
  if (first === undefined || last === undefined) return [null, null];
  const room = daily ? daySeconds / 2 : Number(first === last);
  return [first - room, last + room];
}

/**
 * Finds a round number, at or above n, whose half is round too.
 * @param {number | null} n
 */
function roundUp(n) {
  if (!n || n <= 0) return 2;
  const power = 10 ** Math.floor(Math.log10(n));
  return power * ([1, 2, 4, 6, 8].find((step) => step * power >= n) ?? 10);
}
