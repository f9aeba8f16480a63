import type { components } from "./schema.js";

type Schemas = components["schemas"];

/** The server's codes, and `bad_signature` for a webhook. A server that cannot be reached is `unavailable`. */
export type ErrorCode = Schemas["Problem"]["code"] | Schemas["Rejection"]["code"] | "bad_signature";

interface Particulars {
  status?: number;
  players?: string[] | undefined;
  retryAfterMs?: number;
  cause?: unknown;
}

/** A refusal or a failure. Act on `code`; the message is for people. */
export class QuestdError extends Error {
  override readonly name = "QuestdError";
  readonly code: ErrorCode;
  /** The HTTP status, if there was an answer. */
  readonly status: number | undefined;
  /** If a request of events failed only in part: the players whose events did. */
  readonly players: string[] | undefined;
  /** How long the server asked to be left alone. */
  readonly retryAfterMs: number;

  constructor(code: ErrorCode, detail: string, particulars: Particulars = {}) {
    super(`${code}: ${detail}`, "cause" in particulars ? { cause: particulars.cause } : undefined);
    this.code = code;
    this.status = particulars.status;
    this.players = particulars.players;
    this.retryAfterMs = particulars.retryAfterMs ?? 0;
  }

  /** Whether the trouble may pass. If so, the request may also have taken effect. */
  get retryable(): boolean {
    return this.code === "busy" || this.code === "unavailable";
  }
}

/** Takes anything that is not already a refusal for a failure of the network. */
export function asQuestdError(error: unknown): QuestdError {
  if (error instanceof QuestdError) return error;
  return new QuestdError("unavailable", describe(error), { cause: error });
}

/** Node's fetch says only "fetch failed", and keeps the reason in `cause`. */
export function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? `${error.message}: ${error.cause.message}` : error.message;
}
