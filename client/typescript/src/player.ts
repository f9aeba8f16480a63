import { ServerClock } from "./clock.js";
import { type Call, Connection, type ConnectionOptions, playerPath, segment } from "./connection.js";
import { QuestdError } from "./error.js";
import { randomId } from "./id.js";
import { stringify } from "./json.js";
import { type LiveLobby, LobbyCopy, type Owner } from "./live.js";
import type { Badges, Box, Filter, Grant, Lobby, Quest, Result, Task, TaskRequest } from "./types.js";

export interface PlayerOptions extends ConnectionOptions {
  player: string;
  /** The language of names and descriptions, such as `de`. By default a browser sends its user's. */
  lang?: string | undefined;
}

/** A quest as the player saw it. If its `period` has passed, the request is refused as `wrong_state`. */
export type SeenQuest = Pick<Quest, "id" | "period">;
/** A task as the player saw it. If its `run` has passed, the request is refused as `wrong_state`. */
export type SeenTask = Pick<Task, "id"> & Partial<Pick<Task, "run">>;

/** One player's view of questd, for the game. */
export class PlayerClient {
  readonly player: string;
  readonly #path: string;
  readonly #connection: Connection;
  readonly #clock = new ServerClock();
  readonly #copies = new Set<LobbyCopy>();
  #lang: string | undefined;

  constructor(options: PlayerOptions) {
    this.player = options.player;
    this.#path = playerPath(options.player);
    this.#connection = new Connection(options);
    this.#lang = options.lang;
  }

  /** Live lobbies follow a change. */
  get lang(): string | undefined {
    return this.#lang;
  }

  set lang(lang: string | undefined) {
    this.#lang = lang;
    this.#syncCopies();
  }

  /** Loads the lobby, and keeps it up to date until it is closed. */
  async watch(filter: Filter = {}): Promise<LiveLobby> {
    const owner: Owner = {
      connection: this.#connection,
      clock: this.#clock,
      playerPath: this.#path,
      lang: () => this.#lang,
      closed: () => this.#copies.delete(copy),
    };
    const copy: LobbyCopy = new LobbyCopy(owner, checked(filter));
    this.#copies.add(copy);
    await copy.start();
    return copy;
  }

  /** Loads the lobby once. */
  async lobby(filter: Filter = {}): Promise<Lobby> {
    const lobby = await this.#get<Lobby>("/quests", { ...checked(filter), lang: this.#lang });
    this.#clock.set(Date.parse(lobby.now));
    return lobby;
  }

  /** The red dots, without loading the lobby. */
  async badges(filter: Filter = {}): Promise<Badges> {
    return this.#get("/badges", checked(filter));
  }

  async boxes(): Promise<Box[]> {
    const { boxes } = await this.#get<{ boxes: Box[] }>("/boxes", {});
    return boxes;
  }

  /** The server's time in milliseconds, like `Date.now()`. It is the device's until a lobby has been loaded. */
  now(): number {
    return Math.floor(this.#clock.now());
  }

  /** For a countdown to a time such as `resets_at`, by the server's clock. It stops at 0. */
  msUntil(time: string): number {
    return Math.max(0, Date.parse(time) - this.now());
  }

  /** Claims a task's reward. `option` names the choice, if the task has `options`. */
  claim(quest: SeenQuest, task: SeenTask, option?: string): Promise<Result> {
    return this.#actOnTask("claim", quest, task, option);
  }

  accept(quest: SeenQuest, task: SeenTask): Promise<Result> {
    return this.#actOnTask("accept", quest, task);
  }

  abandon(quest: SeenQuest, task: SeenTask): Promise<Result> {
    return this.#actOnTask("abandon", quest, task);
  }

  reroll(quest: SeenQuest, task: SeenTask): Promise<Result> {
    return this.#actOnTask("reroll", quest, task);
  }

  /** Claims all that needs no choice, and what those claims make claimable. */
  async claimAll(filter: Filter & { quest?: number | undefined } = {}): Promise<Grant[]> {
    const { grants } = await this.#post<{ grants: Grant[] }>({ path: "/claim-all", query: checked(filter) });
    this.#syncCopies();
    return grants;
  }

  async openBox(name: string): Promise<Grant[]> {
    const { grants } = await this.#post<{ grants: Grant[] }>({ path: `/boxes/${segment("name", name)}/open` });
    return grants;
  }

  async #actOnTask(verb: string, quest: SeenQuest, task: SeenTask, option?: string): Promise<Result> {
    const request: TaskRequest = { option, period: quest.period, run: task.run };
    const path = `/quests/${quest.id}/tasks/${task.id}/${verb}`;
    const result = await this.#post<Result>({ path, query: { lang: this.#lang }, json: stringify(request) });
    for (const copy of this.#copies) copy.hear({ player: this.player, quests: [result.quest] });
    return result;
  }

  #get<Answer>(path: string, query: NonNullable<Call["query"]>): Promise<Answer> {
    return this.#connection.request({ method: "GET", path: this.#path + path, query });
  }

  /** All tries share one key, so the request takes effect once, and a lost answer is given again. */
  async #post<Answer>(call: Pick<Call, "path" | "query" | "json">): Promise<Answer> {
    const headers = { "Idempotency-Key": randomId() };
    try {
      return await this.#connection.request<Answer>({ ...call, method: "POST", path: this.#path + call.path, headers });
    } catch (error) {
      this.#syncCopies(); // the player most likely acted on something that is out of date
      throw error;
    }
  }

  #syncCopies(): void {
    for (const copy of this.#copies) copy.syncIn(0);
  }
}

/** The server takes an empty filter for none, so an empty list of classes would claim everything. */
function checked<F extends Filter>(filter: F): F {
  for (const [name, value] of Object.entries(filter)) {
    if (String(value) === "") throw new QuestdError("invalid_request", `${name} is empty; leave it out to pick all`);
  }
  return { ...filter };
}
