// JSON in which an int64 keeps every digit.

/** @typedef {number | bigint} Int a bigint if a number cannot hold it */

/**
 * @param {string} text
 * @returns {unknown}
 */
export function parse(text) {
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_key, value, context) => {
    if (typeof value !== "number" || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value;
    if (!context?.source) throw new Error("This browser would round a large number. Use a newer one.");
    return /^-?\d+$/.test(context.source) ? BigInt(context.source) : value;
  });
}

/**
 * @param {unknown} value
 * @param {number} [indent]
 */
export function stringify(value, indent) {
  return JSON.stringify(value, (_key, item) => (typeof item === "bigint" ? JSON.rawJSON(String(item)) : item), indent);
}

/**
 * Reads a whole number that someone typed. An empty field gives undefined.
 * @param {string} label the field's, for the error
 * @param {string} text
 * @returns {Int | undefined}
 */
export function readInt(label, text) {
  const digits = text.trim();
  if (digits === "") return undefined;
  if (!/^[-+]?\d+$/.test(digits)) throw new Error(`${label} must be a whole number in plain digits, not “${digits}”.`);
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : BigInt(digits);
}
