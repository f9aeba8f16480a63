// "Keeping a live copy" in docs/integrate/lobby.md gives the steps, and why they end in exactly the server's lobby.

import type { ServerClock } from "./clock.js";
import type { Call, Connection } from "./connection.js";
import { asQuestdError, QuestdError } from "./error.js";
import { parse } from "./json.js";
import { applyChanges, badgesOf, byId, hasUnknown, nextDeadline, overlay, same } from "./quests.js";
import { serverSentEvents } from "./stream.js";
import type { Badges, Filter, Lobby, Notice, Quest } from "./types.js";
import { backoffMs, sleep, Watchdog } from "./wait.js";

export interface LobbyChange {
  /** The quests that changed or appeared, as they are now. */
  changed: Quest[];
  /** The ids of those that went. */
  hidden: number[];
}

export interface LobbyEvents {
  /** `quests` is another list. */
  change: LobbyChange;
  /** For a notice's `grants`, `messages` and `boxes`. Notices can be lost, so never pay from one. */
  notice: Notice;
  /** The stream has opened, or has ended. */
  connected: boolean;
  /** A try has failed. The copy keeps trying until it is closed. */
  error: QuestdError;
}

/** The part of a live copy that a game uses. It follows the server until it is closed. */
export interface LiveLobby {
  /** The visible quests, in catalog order. The list, and each quest, is another object only if it has changed. */
  readonly quests: readonly Quest[];
  /** The red dots of `quests`. */
  readonly badges: Badges;
  /** Whether the stream is open. */
  readonly connected: boolean;
  /** Adds a listener, and returns the function that removes it. */
  on<Name extends keyof LobbyEvents>(name: Name, listener: (event: LobbyEvents[Name]) => void): () => void;
  /** Asks the server now, once. The copy does so by itself whenever it needs to. */
  sync(): Promise<void>;
  close(): void;
}

/** What a copy has from its client. */
export interface Owner {
  connection: Connection;
  clock: ServerClock;
  playerPath: string;
  lang(): string | undefined;
  closed(): void;
}

const syncAfterNoticeMs = 5000;
const syncEveryMs = 60_000;
/** Everyone's dailies reset at the same moment, so each copy waits up to this much longer. */
const deadlineSpreadMs = 2000;
/** The server sends a comment every 15 s. */
const streamSilenceMs = 40_000;
/** A stream that ends sooner counts as one more failure, so the pauses grow. */
const steadyStreamMs = 5000;

export class LobbyCopy implements LiveLobby {
  quests: readonly Quest[] = [];
  connected = false;

  readonly #owner: Owner;
  readonly #filter: Filter;
  readonly #life = new AbortController();
  readonly #listeners: { [Name in keyof LobbyEvents]: Set<(event: LobbyEvents[Name]) => void> } = {
    change: new Set(),
    notice: new Set(),
    connected: new Set(),
    error: new Set(),
  };

  /** The lobby of the last answer. Notices never touch it, since the cursor describes exactly this. */
  #base: { quests: Quest[]; cursor: string; etag: string | undefined; catalog: Lobby["catalog"] } | undefined;
  /** The notices since the running sync began, which may be newer than its answer. */
  #recent: Notice[] | undefined;
  #running: Promise<unknown> = Promise.resolve();
  #waiting: Promise<void> | undefined;
  #due: { atMs: number; timer: ReturnType<typeof setTimeout> } | undefined;
  #syncFailures = 0;

  constructor(owner: Owner, filter: Filter) {
    this.#owner = owner;
    this.#filter = filter;
  }

  /** Resolves once there are quests to show. */
  async start(): Promise<void> {
    try {
      await this.#owner.connection.persist(() => this.sync());
    } catch (error) {
      this.close();
      throw error;
    }
    if (typeof document !== "undefined") {
      const wake = (): void => {
        if (!document.hidden) this.syncIn(0);
      };
      document.addEventListener("visibilitychange", wake, { signal: this.#life.signal });
    }
    void this.#follow();
  }

  get badges(): Badges {
    return badgesOf(this.quests);
  }

  on<Name extends keyof LobbyEvents>(name: Name, listener: (event: LobbyEvents[Name]) => void): () => void {
    this.#listeners[name].add(listener);
    return () => {
      this.#listeners[name].delete(listener);
    };
  }

  close(): void {
    this.#life.abort();
    this.#cancelDueSync();
    this.connected = false;
    this.#owner.closed();
  }

  /** A sync that is running may have begun too early, so callers share the one that follows it. */
  sync(): Promise<void> {
    if (this.#waiting === undefined) {
      this.#waiting = this.#running.then(() => {
        this.#waiting = undefined;
        return this.#syncOnce();
      });
      this.#running = Promise.allSettled([this.#waiting]);
    }
    return this.#waiting;
  }

  /** Has a sync begin within this time. */
  syncIn(ms: number): void {
    const atMs = performance.now() + ms;
    if (this.#closed() || (this.#due !== undefined && this.#due.atMs <= atMs)) return;
    this.#cancelDueSync();
    const timer = setTimeout(() => {
      this.sync().catch((error: unknown) => {
        this.#emit("error", asQuestdError(error));
      });
    }, ms);
    this.#due = { atMs, timer };
  }

  /** Shows a notice, or the quest in a request's answer, until a sync brings the truth. */
  hear(notice: Notice): void {
    const otherCatalog = notice.catalog !== undefined && notice.catalog !== this.#base?.catalog;
    // A copy with a filter hears of other classes' quests all the time.
    const filtered = this.#filter.class !== undefined || this.#filter.area !== undefined;
    const incomplete = otherCatalog || notice.full === true || (!filtered && hasUnknown(this.quests, notice));
    this.syncIn(incomplete ? 0 : syncAfterNoticeMs);
    this.#recent?.push(notice);
    this.#show(this.#layOver(this.quests, notice));
  }

  #layOver(quests: readonly Quest[], notice: Notice): readonly Quest[] {
    const fits = notice.catalog === undefined || notice.catalog === this.#base?.catalog;
    return fits ? overlay(quests, notice) : quests;
  }

  async #syncOnce(): Promise<void> {
    if (this.#closed()) return;
    this.#cancelDueSync();
    const recent: Notice[] = (this.#recent = []);
    try {
      const answeredAtMs = await this.#updateBase();
      const base = this.#base?.quests ?? [];
      const untilDeadlineMs = Math.max(0, nextDeadline(base, answeredAtMs) - this.#owner.clock.now());
      this.#syncFailures = 0;
      this.syncIn(Math.min(syncEveryMs, untilDeadlineMs + Math.random() * deadlineSpreadMs));
      this.#show(recent.reduce<readonly Quest[]>((quests, notice) => this.#layOver(quests, notice), base));
    } catch (error) {
      if (this.#closed()) return;
      const failure = asQuestdError(error);
      this.syncIn(pauseAfter(++this.#syncFailures, failure));
      throw failure;
    } finally {
      this.#recent = undefined;
    }
  }

  /** Returns the server's time, as far as the answer tells it. */
  async #updateBase(): Promise<number> {
    const { connection, clock, playerPath } = this.#owner;
    const { headers, body } = await connection.tryOnce({
      method: "GET",
      path: `${playerPath}/quests`,
      query: { ...this.#filter, lang: this.#owner.lang(), since: this.#base?.cursor },
      headers: { "If-None-Match": this.#base?.etag },
      signal: this.#life.signal,
    });
    if (body === undefined) {
      const dateMs = Date.parse(headers.get("Date") ?? "") || clock.now();
      clock.correct(dateMs);
      return dateMs;
    }
    const answer = body as Lobby;
    const quests = applyChanges(answer.full === true ? [] : (this.#base?.quests ?? []), answer);
    this.#base = { quests, cursor: answer.cursor, etag: headers.get("ETag") ?? undefined, catalog: answer.catalog };
    const nowMs = Date.parse(answer.now);
    clock.set(nowMs);
    return nowMs;
  }

  async #follow(): Promise<void> {
    for (let failures = 0; !this.#closed();) {
      const beganMs = performance.now();
      const failure = await this.#readStream().then(() => undefined, asQuestdError);
      const wasSteady = this.connected && performance.now() - beganMs > steadyStreamMs;
      failures = wasSteady ? 1 : failures + 1;
      this.#setConnected(false);
      if (failure !== undefined) this.#emit("error", failure);
      await sleep(pauseAfter(failures, failure), this.#life.signal);
    }
  }

  /** It reads with fetch, since EventSource is not in Node 20, sends no token in a header, and hides the status. */
  async #readStream(): Promise<void> {
    const { connection, playerPath } = this.#owner;
    const call: Call = { method: "GET", path: `${playerPath}/stream`, query: { view: "progress" } };
    const watchdog = new Watchdog(connection.timeoutMs, this.#life.signal);
    const heard = (): void => {
      watchdog.allow(streamSilenceMs);
      if (!this.connected) this.syncIn(0); // for what happened while there was no stream
      this.#setConnected(true);
    };
    try {
      const { body } = await connection.open(call, watchdog);
      if (!body) throw new QuestdError("invalid_request", "this fetch cannot read a stream");
      for await (const data of serverSentEvents(body, heard)) {
        const notice = parse(data) as Notice;
        this.hear(notice);
        this.#emit("notice", notice);
      }
    } finally {
      watchdog.stop();
    }
  }

  #show(fresh: readonly Quest[]): void {
    const before = byId(this.quests);
    const quests = fresh.map((quest) => {
      const old = before.get(quest.id);
      return old !== undefined && same(old, quest) ? old : quest;
    });
    if (same(quests, this.quests)) return;
    const after = byId(quests);
    const changed = quests.filter((quest) => quest !== before.get(quest.id));
    const hidden = [...before.keys()].filter((id) => !after.has(id));
    this.quests = quests;
    this.#emit("change", { changed, hidden });
  }

  #setConnected(connected: boolean): void {
    if (connected === this.connected) return;
    this.connected = connected;
    this.#emit("connected", connected);
  }

  #emit<Name extends keyof LobbyEvents>(name: Name, event: LobbyEvents[Name]): void {
    for (const listener of new Set(this.#listeners[name])) {
      try {
        if (!this.#closed()) listener(event);
      } catch (error) {
        // The game's fault is reported as uncaught, and is not taken for the network's.
        queueMicrotask(() => {
          throw error;
        });
      }
    }
  }

  #cancelDueSync(): void {
    clearTimeout(this.#due?.timer);
    this.#due = undefined;
  }

  #closed(): boolean {
    return this.#life.signal.aborted;
  }
}

/** A refusal, such as of the token, is unlikely to pass soon. */
function pauseAfter(failures: number, failure: QuestdError | undefined): number {
  return failure?.retryable === false ? syncEveryMs : backoffMs(failures, failure);
}
