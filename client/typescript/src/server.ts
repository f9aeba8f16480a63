import { Connection, type ConnectionOptions, playerPath } from "./connection.js";
import { randomId } from "./id.js";
import { stringify } from "./json.js";
import { EventQueue, sendEvents } from "./queue.js";
import type { GameEvent, Grant, PlayerToken, Tag, Tally } from "./types.js";

export interface ServerOptions extends ConnectionOptions {
  /** How many events `enqueue` holds before it refuses more as `busy`. The default is 100,000. */
  maxQueued?: number | undefined;
}

/** questd for the game's server. Its token needs the role `ingest`, and `display` to make players' tokens. */
export class ServerClient {
  readonly #connection: Connection;
  readonly #queue: EventQueue;
  readonly #idPrefix = randomId();
  #idsMade = 0;

  constructor(options: ServerOptions) {
    this.#connection = new Connection(options);
    this.#queue = new EventQueue(this.#connection, options.maxQueued ?? 100_000);
  }

  /**
   * Sends events now, in one request. Those with no `id` get one, so each counts once however many tries it takes.
   * Bad events are listed in the answer's `rejected`. With `changes`, the answer says which tasks moved.
   */
  async send(events: readonly GameEvent[], options: { changes?: boolean } = {}): Promise<Tally> {
    const call = sendEvents(events.map((event) => this.#encode(event)));
    const query = { return: options.changes === true ? "changes" : undefined };
    return this.#connection.request({ ...call, query });
  }

  /**
   * Sends an event in a batch with others, after those that were queued before it for its player.
   * Resolves once questd has stored it, or found that no quest needs it.
   */
  async enqueue(event: GameEvent): Promise<void> {
    await this.#queue.add(event.player, this.#encode(event));
  }

  /** Waits until each event that is queued now has been stored or has failed. Call it before the process exits. */
  flush(): Promise<void> {
    return this.#queue.flush();
  }

  /** Makes a token with which a `PlayerClient` acts for this player alone. It lasts 15 minutes by default. */
  async playerToken(player: string, options: { ttlSeconds?: number } = {}): Promise<PlayerToken> {
    return this.#write("POST", `${playerPath(player)}/token`, { ttl_seconds: options.ttlSeconds });
  }

  /** Sets some fields of a player's profile; `null` removes one. Returns the whole profile. */
  async patchProfile(player: string, fields: Record<string, Tag | null | undefined>): Promise<Record<string, Tag>> {
    return this.#write("PATCH", `${playerPath(player)}/profile`, fields);
  }

  /** The grants that have not been acknowledged. Each keeps its `id` however often it is offered. */
  async pendingGrants(player: string): Promise<Grant[]> {
    const path = `${playerPath(player)}/grants`;
    const { grants } = await this.#connection.request<{ grants: Grant[] }>({ method: "GET", path });
    return grants;
  }

  /** Says that grants have been paid, so that they are offered no more. */
  async acknowledge(player: string, grantIds: readonly string[]): Promise<void> {
    if (grantIds.length > 0) await this.#write("POST", `${playerPath(player)}/grants/ack`, { ids: grantIds });
  }

  #write<Answer>(method: "POST" | "PATCH", path: string, body: object): Promise<Answer> {
    return this.#connection.request({ method, path, json: stringify(body) });
  }

  #encode(event: GameEvent): string {
    const id = event.id ?? "";
    return stringify({ ...event, id: id === "" ? `${this.#idPrefix}-${this.#idsMade++}` : id });
  }
}
