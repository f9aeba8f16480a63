import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import type { TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import {
  type ErrorCode,
  type Filter,
  type GameEvent,
  type LiveLobby,
  PlayerClient,
  type PlayerOptions,
  type Quest,
  QuestdError,
  ServerClient,
  type Task,
} from "questd-client";

export function setting(name: string): string {
  return process.env[name] ?? assert.fail(`${name} is not set; run these tests with go test`);
}

const direct = { url: setting("DIRECT"), token: setting("GAME_TOKEN") };

/** The game's server, on a line that no test breaks. */
export const backend = new ServerClient(direct);

/** The options of a game's server behind the proxy. */
export const proxied = { ...direct, url: setting("PROXY") };

export async function control(action: "offline" | "online" | "lose-answer" | "restart"): Promise<void> {
  const response = await fetch(`${setting("CONTROLS")}/test/${action}`, { method: "POST" });
  assert.equal(response.status, 200);
}

export async function operate(method: string, path: string, body?: string): Promise<void> {
  const headers = { Authorization: `Bearer ${setting("OPERATOR_TOKEN")}` };
  const response = await fetch(`${direct.url}/v1/admin${path}`, { method, headers, body: body ?? null });
  assert.equal(response.status, 200, await response.text());
}

/** Publishes the catalog with an edit, until the test ends. */
export async function publish(t: TestContext, edit: (catalog: string) => string): Promise<void> {
  const catalog = await readFile(setting("CATALOG"), "utf8");
  await operate("PUT", "/catalog", edit(catalog));
  t.after(() => operate("PUT", "/catalog", catalog));
}

let players = 0;

/** A new player's game, behind the proxy and with a token of its own. The id needs escaping in a URL. */
export function newPlayer(options: Partial<PlayerOptions> = {}): PlayerClient {
  const player = `p/${++players} ü?#%`;
  const token = async (): Promise<string> => (await backend.playerToken(player)).token;
  return new PlayerClient({ url: proxied.url, player, token, ...options });
}

export async function watch(t: TestContext, client: PlayerClient, filter?: Filter): Promise<LiveLobby> {
  const lobby = await client.watch(filter);
  t.after(() => {
    lobby.close();
  });
  await until("the stream to open", () => lobby.connected);
  return lobby;
}

export async function play({ player }: PlayerClient, ...deeds: (string | Omit<GameEvent, "player">)[]): Promise<void> {
  const tally = await backend.send(
    deeds.map((deed) => ({ player, ...(typeof deed === "string" ? { attr: deed } : deed) })),
  );
  assert.equal(tally.applied, deeds.length);
}

/** The player as the server has them, past the proxy. */
export function truth({ player, lang }: Pick<PlayerClient, "player" | "lang">): PlayerClient {
  return new PlayerClient({ ...direct, player, lang });
}

/** Waits until a copy is exactly the server's lobby. */
export async function caughtUp(client: PlayerClient, lobby: LiveLobby, filter?: Filter): Promise<void> {
  const { quests } = await truth(client).lobby(filter);
  await eventually(() => {
    assert.deepEqual(lobby.quests, quests);
  });
  assert.deepEqual(lobby.badges, await truth(client).badges(filter));
}

export function until(what: string, holds: () => boolean): Promise<void> {
  return eventually(() => {
    assert.ok(holds(), `gave up waiting for ${what}`);
  });
}

/** It gives up before a copy's sync of each minute, which would hide a missed one. */
async function eventually(check: () => void): Promise<void> {
  const deadline = performance.now() + 40_000;
  for (;;) {
    try {
      check();
      return;
    } catch (error) {
      if (performance.now() > deadline) throw error;
    }
    await sleep(20);
  }
}

export function taskOf(lobby: { quests: readonly Quest[] }, questId: number, taskId?: number): [Quest, Task] {
  const quest = lobby.quests.find(({ id }) => id === questId);
  const task = quest?.tasks.find(({ id }) => taskId === undefined || id === taskId);
  assert.ok(quest && task, `the lobby has no task ${questId}/${taskId}`);
  return [quest, task];
}

export async function refused(request: Promise<unknown>, code: ErrorCode, detail = /./): Promise<void> {
  await assert.rejects(request, (error) => {
    assert.ok(error instanceof QuestdError, String(error));
    assert.equal(error.code, code);
    assert.match(error.message, detail);
    return true;
  });
}

export interface Exchange {
  url: string;
  body: string;
  /** Absent until there is an answer. */
  status?: number;
}

/** A fetch that notes each request in `sent`. */
export function spy(): { sent: Exchange[]; fetch: (url: string, init: RequestInit) => Promise<Response> } {
  const sent: Exchange[] = [];
  return {
    sent,
    async fetch(url, init) {
      const exchange: Exchange = { url, body: typeof init.body === "string" ? init.body : "" };
      sent.push(exchange);
      const response = await fetch(url, init);
      exchange.status = response.status;
      return response;
    },
  };
}
