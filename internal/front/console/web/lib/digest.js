// A short name for a long text. The browser's own digests need HTTPS, which a node need not have.

/**
 * Two 32-bit multiplicative hashes side by side. It tells texts apart, and hides nothing from an attacker.
 * @param {string} text
 */
export function digest(text) {
  let [a, b] = [0x811c9dc5, text.length];
  for (let i = 0; i < text.length; i++) {
    a = Math.imul(a ^ text.charCodeAt(i), 0x01000193);
    b = Math.imul(b ^ (b >>> 15) ^ text.charCodeAt(i), 0x5bd1e995);
  }
  return `${(a >>> 0).toString(36)}-${(b >>> 0).toString(36)}`;
}
