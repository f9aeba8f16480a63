// Requests to questd: the token, the time limit, and sending again.

import { asQuestdError, describe, QuestdError } from "./error.js";
import { parse } from "./json.js";
import type { components } from "./schema.js";
import { backoffMs, sleep, Watchdog } from "./wait.js";

export interface ConnectionOptions {
  /** Where questd is, such as `https://quests.example`. It may have a path. */
  url: string | URL;
  /** A token, or a function that fetches one. That is called at first, and again whenever questd refuses the last. */
  token?: string | (() => string | Promise<string>) | undefined;
  /** How long one try may take. The default is 15 seconds. */
  timeoutMs?: number | undefined;
  /** How long a request is sent again while questd is busy or out of reach. The default is 2 minutes. */
  giveUpAfterMs?: number | undefined;
  /** Stands in for the global `fetch`. */
  fetch?: ((url: string, init: RequestInit) => Promise<Response>) | undefined;
}

export interface Call {
  method: "GET" | "POST" | "PATCH";
  path: string;
  /** What is undefined is left out, and a list is joined with commas. */
  query?: Record<string, string | number | readonly string[] | undefined>;
  json?: string;
  headers?: Record<string, string | undefined>;
  signal?: AbortSignal | undefined;
}

/** questd remembers ids and idempotency keys for a day by default. What is sent again later could count twice. */
const dayMs = 24 * 60 * 60 * 1000;

export class Connection {
  readonly timeoutMs: number;
  readonly giveUpAfterMs: number;
  readonly #options: ConnectionOptions;
  readonly #base: string;
  /** Shared by all requests, so that many refusals at once fetch one new token. */
  #token: Promise<string> | undefined;

  constructor(options: ConnectionOptions) {
    this.#options = options;
    this.#base = String(options.url).replace(/\/+$/, "");
    this.timeoutMs = options.timeoutMs ?? 15_000;
    this.giveUpAfterMs = options.giveUpAfterMs ?? 120_000;
    if (!/^https?:\/\/[^?#]+$/i.test(this.#base)) {
      throw new TypeError(`url must be like http://127.0.0.1:7480, not "${this.#base}"`);
    }
    if (!(this.timeoutMs > 0 && this.timeoutMs < dayMs && this.giveUpAfterMs >= 0 && this.giveUpAfterMs < dayMs)) {
      throw new RangeError("timeoutMs must be above 0, giveUpAfterMs at least 0, and both under a day");
    }
  }

  /** Sends a call until it is answered or refused, and returns the body. Every call must be safe to repeat. */
  async request<Answer>(call: Call): Promise<Answer> {
    const { body } = await this.persist(() => this.tryOnce(call));
    return body as Answer;
  }

  /** Repeats an attempt while its trouble may pass, until it is time to give up. */
  async persist<T>(attempt: () => Promise<T>): Promise<T> {
    const deadlineMs = Date.now() + this.giveUpAfterMs;
    for (let failures = 1; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        const failure = asQuestdError(error);
        const pauseMs = backoffMs(failures, failure);
        if (!failure.retryable || Date.now() + pauseMs > deadlineMs) throw failure;
        await sleep(pauseMs);
        // A phone may sleep through the pause for days, by when questd has forgotten the call's key.
        if (Date.now() > deadlineMs + this.timeoutMs) throw failure;
      }
    }
  }

  /** The body is undefined for a 304. */
  async tryOnce(call: Call): Promise<{ headers: Headers; body: unknown }> {
    const watchdog = new Watchdog(this.timeoutMs, call.signal);
    try {
      const response = await this.open(call, watchdog);
      const text = await response.text();
      return { headers: response.headers, body: response.status === 304 ? undefined : parse(text) };
    } finally {
      watchdog.stop();
    }
  }

  /** Returns a successful answer, with its body unread. */
  async open(call: Call, watchdog: Watchdog): Promise<Response> {
    let response = await this.#fetch(call, watchdog);
    if (response.status === 401 && typeof this.#options.token === "function") {
      await response.body?.cancel();
      response = await this.#fetch(call, watchdog);
    }
    if (!response.ok && response.status !== 304) throw await refusalOf(response);
    return response;
  }

  async #fetch(call: Call, watchdog: Watchdog): Promise<Response> {
    const asked = (this.#token ??= this.#askForToken());
    const forget = (): void => {
      if (this.#token === asked) this.#token = undefined;
    };
    const token = await watchdog.watch(asked).catch((error: unknown) => {
      forget();
      if (error instanceof QuestdError) throw error;
      throw new QuestdError("unavailable", `could not get a token: ${describe(error)}`, { cause: error });
    });

    const headers = defined({
      Authorization: token === "" ? undefined : `Bearer ${token}`,
      "Content-Type": call.json === undefined ? undefined : "application/json",
      ...call.headers,
    });
    const query = new URLSearchParams(defined(call.query ?? {})).toString();
    const send = this.#options.fetch ?? fetch;
    const response = await send(this.#base + call.path + (query === "" ? "" : `?${query}`), {
      method: call.method,
      headers,
      body: call.json ?? null,
      signal: watchdog.signal,
      cache: "no-store", // or a browser answers a 304 with the lobby that it kept, whose `now` is old
    });
    if (response.status === 401) forget();
    return response;
  }

  async #askForToken(): Promise<string> {
    const { token = "" } = this.#options;
    const given: unknown = typeof token === "function" ? await token() : token;
    // fetch would refuse anything else with an error that looks like the network's, and that quotes the token.
    if (typeof given !== "string" || !/^[!-~]*$/.test(given.trim())) {
      throw new QuestdError("unauthorized", "a token must be a string in ASCII, with no space inside");
    }
    return given.trim();
  }
}

export function playerPath(player: string): string {
  return `/v1/players/${segment("player", player)}`;
}

/** One part of a path. */
export function segment(name: string, value: unknown): string {
  // URLs resolve "." and "..", however they are encoded.
  if (typeof value !== "string" || ["", ".", ".."].includes(value)) {
    throw new QuestdError("invalid_request", `${name} must be a string, and not empty, "." or ".."`);
  }
  return encodeURIComponent(value);
}

function defined(fields: NonNullable<Call["query"]>): Record<string, string> {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([name, value]) => [name, String(value)]));
}

async function refusalOf(response: Response): Promise<QuestdError> {
  const { status, headers } = response;
  const retryAfterMs = (Number(headers.get("Retry-After")) || 0) * 1000;
  if (headers.get("Content-Type")?.startsWith("application/problem+json") === true) {
    const problem = parse(await response.text()) as components["schemas"]["Problem"];
    return new QuestdError(problem.code, problem.detail, { status, retryAfterMs, players: problem.players });
  }
  const passing = status >= 500 || status === 408 || status === 429;
  const detail = `status ${status} from something that is not questd, such as a proxy`;
  return new QuestdError(passing ? "unavailable" : "invalid_request", detail, { status, retryAfterMs });
}
