// Numbers and times in words.

/** @import { Int } from "./json.js" */

const whole = new Intl.NumberFormat("en");
const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/**
 * Shows every digit.
 * @param {Int} n
 */
export const exact = (n) => whole.format(n);

/**
 * Shows three digits, for a measurement.
 * @param {number} n
 */
export const rough = (n) => brief.format(n);

/**
 * @param {Int} n
 * @param {string} noun one that takes an s
 */
export const counted = (n, noun) => `${exact(n)} ${noun}${n === 1 ? "" : "s"}`;

/**
 * @param {Int} part
 * @param {Int} all
 * @returns {number} from 0 to 1
 */
export const share = (part, all) => (all > 0 ? Math.min(1, Math.max(0, Number(part) / Number(all))) : 0);

/** @param {number} fraction */
export const percent = (fraction) => `${rough(fraction * 100)}%`;

/** @type {[string, number][]} */
const units = [["d", 86400], ["h", 3600], ["min", 60], ["s", 1], ["ms", 1e-3], ["µs", 1e-6]];

/** @param {number} seconds */
export function duration(seconds) {
  const unit = units.find(([, size]) => seconds >= size);
  if (!unit) return "0";
  const n = seconds / unit[1];
  return `${n < 10 ? Number(n.toFixed(1)) : Math.round(n)} ${unit[0]}`;
}

/**
 * Shows a time in the browser's zone, year first.
 * @param {string | number} time
 */
export const moment = (time) => new Date(time).toLocaleString("sv");

/**
 * Turns a name such as cold_sink into words.
 * @param {string} name
 */
export const words = (name) => name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
