// Reads a file that the user has chosen.

const maxBytes = 32 << 20; // a whole catalog's limit

/**
 * Decodes UTF-8, or UTF-16 with a byte-order mark. File.text() would replace other encodings' letters silently.
 * @param {File} file
 */
export async function readText(file) {
  if (file.size > maxBytes) throw new Error(`${file.name} is larger than the limit of ${maxBytes >> 20} MiB.`);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()] ?? "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. Save it as UTF-8, or a spreadsheet as CSV UTF-8.`);
  }
}
