/** 96 random bits in hex. It does without crypto.randomUUID, which a page that is not on HTTPS lacks. */
export function randomId(): string {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
