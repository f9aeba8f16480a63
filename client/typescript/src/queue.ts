import type { Call, Connection } from "./connection.js";
import { asQuestdError, QuestdError } from "./error.js";
import type { Tally } from "./types.js";
import { backoffMs, sleep } from "./wait.js";

interface Entry {
  player: string;
  json: string;
  deadlineMs: number;
  failures: number;
  resolve(): void;
  reject(error: QuestdError): void;
}

const batchEvents = 5000;
/** The server's limit on an event, in bytes. A far larger one would have its whole batch refused. */
const eventCharacters = 1 << 20;
/** At 3 bytes each, these and one more event fit the server's 16 MiB. */
const batchCharacters = 4 << 20;

export function sendEvents(events: string[]): Call {
  return { method: "POST", path: "/v1/events", json: `[${events.join(",")}]` };
}

/**
 * Gathers events into batches. One request is in flight at a time, so a player's events apply in order, also through
 * retries. A player whose events failed rests, and holds up nobody else.
 */
export class EventQueue {
  readonly #connection: Connection;
  readonly #limit: number;
  #waiting: Entry[] = [];
  readonly #unsettled = new Set<Promise<void>>();
  readonly #resting = new Set<string>();
  /** Set while a request is in flight, and during the pause after one that failed as a whole. */
  #busy = false;

  constructor(connection: Connection, limit: number) {
    this.#connection = connection;
    this.#limit = limit;
  }

  async add(player: string, json: string): Promise<void> {
    if (this.#unsettled.size >= this.#limit) throw new QuestdError("busy", `${this.#limit} events are queued already`);
    if (json.length > eventCharacters) throw new QuestdError("limit_exceeded", "the event is over 1 MiB");
    const deadlineMs = Date.now() + this.#connection.giveUpAfterMs;
    const outcome = new Promise<void>((resolve, reject) => {
      this.#waiting.push({ player, json, deadlineMs, failures: 0, resolve, reject });
    });
    this.#unsettled.add(outcome);
    void this.#drain();
    try {
      await outcome;
    } finally {
      this.#unsettled.delete(outcome);
    }
  }

  async flush(): Promise<void> {
    await Promise.allSettled(this.#unsettled);
  }

  async #drain(): Promise<void> {
    if (this.#busy) return;
    this.#busy = true;
    await sleep(0); // so that the events of one turn of the event loop share a request
    for (let batch = this.#takeBatch(); batch.length > 0; batch = this.#takeBatch()) {
      try {
        const { body } = await this.#connection.tryOnce(sendEvents(batch.map((entry) => entry.json)));
        settle(batch, body as Tally);
      } catch (error) {
        await this.#recover(batch, asQuestdError(error));
      }
    }
    this.#busy = false;
  }

  #takeBatch(): Entry[] {
    const batch: Entry[] = [];
    const left: Entry[] = [];
    let characters = 0;
    for (const entry of this.#waiting) {
      const full = batch.length === batchEvents || characters > batchCharacters;
      if (full || this.#resting.has(entry.player)) {
        left.push(entry);
      } else {
        batch.push(entry);
        characters += entry.json.length;
      }
    }
    this.#waiting = left;
    return batch;
  }

  /** All of the batch goes again, since a refusal does not say which of the other players' events were rejected. */
  async #recover(batch: Entry[], failure: QuestdError): Promise<void> {
    if (!failure.retryable) {
      for (const entry of batch) entry.reject(failure);
      return;
    }
    const troubled = new Set(failure.players);
    const partial = batch.some((entry) => troubled.has(entry.player));
    const hit = (entry: Entry): boolean => !partial || troubled.has(entry.player);
    const failed = batch.filter((entry) => hit(entry));
    for (const entry of failed) entry.failures++;
    const pauseMs = backoffMs(Math.max(...failed.map((entry) => entry.failures)), failure);

    const queued = [...batch, ...this.#waiting];
    const nextTryMs = Date.now() + pauseMs;
    const expired = new Set(queued.filter((entry) => hit(entry) && entry.deadlineMs < nextTryMs));
    for (const entry of expired) entry.reject(failure);
    this.#waiting = queued.filter((entry) => !expired.has(entry));
    if (partial) void this.#rest(troubled, pauseMs);
    else if (this.#waiting.length > 0) await sleep(pauseMs);
  }

  async #rest(players: Set<string>, ms: number): Promise<void> {
    for (const player of players) this.#resting.add(player);
    await sleep(ms);
    for (const player of players) this.#resting.delete(player);
    await this.#drain();
  }
}

function settle(batch: Entry[], tally: Tally): void {
  const rejections = new Map(tally.rejected.map((rejection) => [rejection.index, rejection]));
  for (const [index, entry] of batch.entries()) {
    const rejection = rejections.get(index);
    if (rejection === undefined) entry.resolve();
    else entry.reject(new QuestdError(rejection.code, rejection.detail));
  }
}
