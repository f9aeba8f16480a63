import { QuestdError } from "./error.js";
import { parse } from "./json.js";
import type { Grant, Message, Notice } from "./types.js";

/** What questd posts: `grants` to the reward URL, `messages` to the message URL, `notices` to the progress URL. */
export interface Delivery {
  grants: Grant[];
  messages: Message[];
  notices: Notice[];
}

/** A request's headers, as fetch or node:http gives them. */
export type WebhookHeaders = { get(name: string): string | null } | Record<string, string | string[] | undefined>;

const keyPrefix = "whsec_";
const toleranceSeconds = 300;

/**
 * Checks a webhook's signature and age, and returns what it holds. Throws `bad_signature` otherwise.
 *
 * @param secret The server's `--reward-secret`.
 * @param body The body as it arrived: JSON that was parsed and written again has another signature.
 */
export async function verifyWebhook(
  secret: string,
  headers: WebhookHeaders,
  body: string | Uint8Array | ArrayBuffer,
): Promise<Delivery> {
  const keys = await Promise.all(keysOf(secret).map((key) => importKey(key)));
  const text = textOf(body);
  const timestamp = header(headers, "webhook-timestamp");
  const signed = new TextEncoder().encode(`${header(headers, "webhook-id")}.${timestamp}.${text}`);
  const checks = signaturesIn(header(headers, "webhook-signature")).flatMap((signature) =>
    keys.map((key) => crypto.subtle.verify("HMAC", key, signature, signed)),
  );
  const verdicts = await Promise.all(checks);
  if (!verdicts.includes(true)) throw new QuestdError("bad_signature", "no signature matches the secret");

  const fresh = Math.abs(Date.now() / 1000 - Number(timestamp)) <= toleranceSeconds;
  if (!fresh) throw new QuestdError("bad_signature", "the timestamp is over 5 minutes from this clock");
  return { grants: [], messages: [], notices: [], ...(parse(text) as Partial<Delivery>) };
}

/** Reads a secret as the server does: keys in base64 with spaces between, or else any text as the key itself. */
function keysOf(secret: unknown): Uint8Array<ArrayBuffer>[] {
  if (typeof secret !== "string" || secret === "") throw new TypeError("the webhook's secret is empty");
  if (!secret.startsWith(keyPrefix)) return [new TextEncoder().encode(secret)];
  return secret
    .trim()
    .split(/ +/)
    .map((key) => {
      if (!/^whsec_[A-Za-z0-9+/\r\n]{2,}={0,2}$/.test(key)) {
        throw new TypeError("the secret starts with whsec_, but what follows is not a key in base64");
      }
      return fromBase64(key.slice(keyPrefix.length));
    });
}

function importKey(key: Uint8Array<ArrayBuffer>): Promise<CryptoKey> {
  return crypto.subtle.importKey("raw", key, { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
}

/** Takes at most 8, since a stranger could otherwise have a large body hashed hundreds of times. */
function signaturesIn(offered: string): Uint8Array<ArrayBuffer>[] {
  const signatures = offered.split(" ").filter((one) => /^v1,[A-Za-z0-9+/]{43}=$/.test(one));
  return signatures.slice(0, 8).map((one) => fromBase64(one.slice("v1,".length)));
}

function textOf(body: unknown): string {
  if (typeof body === "string") return body;
  if (body instanceof ArrayBuffer || ArrayBuffer.isView(body)) return new TextDecoder().decode(body);
  throw new TypeError("give the webhook's body as it arrived, as text or bytes, and not parsed");
}

function header(headers: WebhookHeaders, name: string): string {
  const value = typeof headers.get === "function" ? headers.get(name) : (headers as Record<string, unknown>)[name];
  if (typeof value !== "string") throw new QuestdError("bad_signature", `the header ${name} is missing`);
  return value;
}

function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(text), (character) => character.codePointAt(0) ?? 0);
}
