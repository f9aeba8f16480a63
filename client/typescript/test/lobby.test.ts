import assert from "node:assert/strict";
import { test } from "node:test";

import type { LobbyChange } from "questd-client";

import { backend, caughtUp, control, newPlayer, operate, play, publish, spy, taskOf, until, watch } from "./fixture.js";

test("notices alone bring a copy up to date, with its texts, however the stream is cut up", async (t) => {
  let mayAsk = true;
  const byteByByte = (): TransformStream<Uint8Array, Uint8Array> =>
    new TransformStream({
      transform(chunk, out) {
        for (const byte of chunk) out.enqueue(Uint8Array.of(byte));
      },
    });
  const client = newPlayer({
    async fetch(url, init) {
      if (!url.includes("/stream")) return mayAsk ? fetch(url, init) : new Response(null, { status: 503 });
      const response = await fetch(url, init);
      return new Response(response.body?.pipeThrough(byteByByte()), response);
    },
  });
  const lobby = await watch(t, client);
  await lobby.sync();
  mayAsk = false;
  const [untouched] = taskOf(lobby, 6);
  const changes: LobbyChange[] = [];
  const heardOf = new Set<string>();
  lobby.on("change", (change) => changes.push(change));
  lobby.on("notice", (notice) => heardOf.add(notice.player));

  await play(client, "win", "win");
  await caughtUp(client, lobby);
  assert.deepEqual(lobby.badges, { claimable: 2, by_class: { daily: 1, pass: 1 }, by_area: { arena: 1 } });
  assert.deepEqual(new Set(changes.flatMap(({ changed }) => changed.map(({ id }) => id))), new Set([1, 3, 5]));
  assert.equal(taskOf(lobby, 6)[0], untouched);
  assert.deepEqual([...heardOf], [client.player]);
});

test("a copy catches up after a dropped connection, with only what changed", async (t) => {
  const { sent, fetch } = spy();
  const client = newPlayer({ fetch });
  const lobby = await watch(t, client);
  await until("an unchanged lobby to be a 304", () => sent.some(({ status }) => status === 304));
  const codes = new Set<string>();
  lobby.on("error", (error) => codes.add(error.code));

  await control("offline");
  await until("the stream to end", () => !lobby.connected);
  await play(client, "win", "loss", { attr: "level", value: 5 });
  await control("online");
  await caughtUp(client, lobby);
  assert.deepEqual(
    lobby.quests.map(({ id }) => id),
    [1, 2, 3, 4, 5, 6],
  );
  assert.deepEqual([...codes], ["unavailable"]);
  assert.equal(sent.filter(({ url }) => url.includes("/quests") && !url.includes("since=")).length, 1);
});

test("a copy and a claim live through a crash of the server", async (t) => {
  const client = newPlayer();
  const lobby = await watch(t, client);
  await play(client, "win", "win");
  await caughtUp(client, lobby);

  await control("restart");
  const [{ grants }] = await Promise.all([client.claim(...taskOf(lobby, 1, 1)), play(client, "win", "loss")]);
  assert.equal(grants.length, 1);
  await caughtUp(client, lobby);
  await until("the stream to open again", () => lobby.connected);
  assert.deepEqual(await backend.pendingGrants(client.player), grants);
});

test("a copy follows a publish, a pause, another language and an erase", async (t) => {
  const client = newPlayer();
  const lobby = await watch(t, client);
  const hidden: number[] = [];
  lobby.on("change", (change) => hidden.push(...change.hidden));

  await publish(t, (catalog) => catalog.replace("name: Pass", "name: Season"));
  await play(client, "win", { attr: "level", value: 5 });
  await caughtUp(client, lobby);
  assert.equal(taskOf(lobby, 3)[0].name, "Season");

  await operate("PUT", "/quests/6/mode", '{"mode": "paused"}');
  t.after(() => operate("PUT", "/quests/6/mode", '{"mode": "live"}'));
  await lobby.sync();
  await caughtUp(client, lobby);

  client.lang = "de";
  await caughtUp(client, lobby);
  assert.equal(taskOf(lobby, 1)[0].name, "Aufwärmen");

  await operate("DELETE", `/players/${encodeURIComponent(client.player)}`);
  await caughtUp(client, lobby);
  assert.deepEqual(hidden, [6, 2]);
});

test("a copy with a filter holds only its classes", async (t) => {
  const client = newPlayer();
  const filter = { class: ["daily", "pass"] };
  const lobby = await watch(t, client, filter);
  await play(client, "win", "loss");
  await caughtUp(client, lobby, filter);
  assert.deepEqual(
    lobby.quests.map(({ id }) => id),
    [1, 3],
  );
});

test("an answer that is older than a notice does not undo it", async (t) => {
  let beforeAnswer: (() => Promise<void>) | undefined;
  const client = newPlayer({
    async fetch(url, init) {
      const response = await fetch(url, init);
      await beforeAnswer?.();
      return response;
    },
  });
  const lobby = await watch(t, client);
  await lobby.sync();
  beforeAnswer = async () => {
    beforeAnswer = undefined;
    await play(client, "win");
    await until("the notice", () => taskOf(lobby, 5, 1)[1].progress === 1);
  };
  await lobby.sync();
  assert.equal(taskOf(lobby, 5, 1)[1].progress, 1);
});

test("countdowns go by the server's clock, and the copy looks again when one ends", async (t) => {
  const from = new Date(Date.now() + 3000).toISOString().slice(0, 19);
  const tasks = "[{id: 1, complete: {when: {count: win, at_least: 1}}}]";
  await publish(t, (catalog) => `${catalog}  - {id: 7, window: {from: ${from}, preview: 1d}, tasks: ${tasks}}\n`);
  const trueNow = Date.now.bind(Date);
  t.mock.method(Date, "now", () => trueNow() - 3_600_000);

  const client = newPlayer();
  const lobby = await watch(t, client);
  assert.ok(client.msUntil(`${from}Z`) <= 3000);
  await until("the window to open", () => taskOf(lobby, 7)[0].state === "active");
  assert.equal(client.msUntil(`${from}Z`), 0);
});
