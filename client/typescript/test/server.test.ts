import assert from "node:assert/strict";
import { test } from "node:test";

import { type GameEvent, type Int64, ServerClient } from "questd-client";

import { backend, control, proxied, refused, spy, taskOf, truth } from "./fixture.js";

async function veteran(player: string): Promise<{ wins: Int64; level: Int64 }> {
  const lobby = await truth({ player, lang: undefined }).lobby();
  return { wins: taskOf(lobby, 5, 1)[1].progress, level: taskOf(lobby, 5, 2)[1].progress };
}

test("a batch whose answer is lost counts once", async () => {
  const server = new ServerClient(proxied);
  const win = { player: "batch", attr: "win" };
  await control("lose-answer");
  const tally = await server.send([win, win, { ...win, id: "own" }, { ...win, delta: 0.5 }]);
  assert.deepEqual([tally.applied, tally.duplicate, tally.rejected.map(({ index }) => index)], [0, 3, [3]]);

  const { changes } = await new ServerClient(proxied).send([win, { ...win, id: "own" }], { changes: true });
  const moved = changes?.[0]?.tasks.find(({ quest }) => quest === 5);
  assert.deepEqual([moved?.before, moved?.after], [3, 4]);
});

test("queued events share requests, keep their order and count once", async () => {
  const { sent, fetch } = spy();
  const server = new ServerClient({ ...proxied, fetch });
  await control("lose-answer");
  for (let level = 1; level <= 2600; level++) {
    void server.enqueue({ player: "queue", attr: "win" });
    void server.enqueue({ player: "queue", attr: "level", value: level });
  }
  const bad = refused(server.enqueue({ player: "queue", attr: "win", time: new Date("2001-01-01") }), "too_old");
  await server.flush();
  assert.deepEqual(await veteran("queue"), { wins: 2600, level: 2600 });
  assert.ok(sent.length >= 3 && sent.length < 10, `${sent.length} requests`);
  await bad;
});

test("one player's trouble holds up nobody else in the queue", async () => {
  let troubled = true;
  const problem = JSON.stringify({ code: "busy", detail: "try later", players: ["slow"] });
  const server = new ServerClient({
    ...proxied,
    async fetch(url, init) {
      if (!troubled || typeof init.body !== "string" || !init.body.includes('"slow"')) return fetch(url, init);
      return new Response(problem, { status: 429, headers: { "Content-Type": "application/problem+json" } });
    },
  });
  void server.enqueue({ player: "slow", attr: "level", value: 1 });
  await server.enqueue({ player: "quick", attr: "win" });
  troubled = false;
  await server.enqueue({ player: "slow", attr: "level", value: 2 });
  await server.flush();
  assert.deepEqual(await veteran("quick"), { wins: 1, level: 0 });
  assert.deepEqual(await veteran("slow"), { wins: 0, level: 2 });
});

test("a queue is bounded, gives up in an outage, and works again after it", async () => {
  const server = new ServerClient({ ...proxied, giveUpAfterMs: 0, maxQueued: 10 });
  const win = { player: "outage", attr: "win" };
  await refused(server.enqueue({ ...win, tags: { text: "x".repeat(1 << 20) } }), "limit_exceeded");
  await control("offline");
  const queued = Promise.allSettled(Array.from({ length: 10 }, () => server.enqueue(win)));
  await refused(server.enqueue(win), "busy");
  assert.ok((await queued).every(({ status }) => status === "rejected"));
  await control("online");
  await server.enqueue(win);
  assert.equal((await veteran("outage")).wins, 1);
});

test("an unset field is never sent, and a zero is", async () => {
  const { sent, fetch } = spy();
  const server = new ServerClient({ ...proxied, fetch });
  const level = { id: "a", player: "unset", attr: "level" };
  await server.send([{ ...level, value: 0, delta: undefined, time: undefined, tags: { map: undefined } }]);
  assert.equal(sent[0]?.body, '[{"id":"a","player":"unset","attr":"level","value":0,"tags":{}}]');
  assert.equal(sent[0].url, `${proxied.url}/v1/events`);
});

test("a value that JSON would change is refused", async () => {
  const inexact: Partial<GameEvent>[] = [{ delta: Number.NaN }, { value: 2 ** 53 }, { time: new Date("soon") }];
  for (const fields of inexact) {
    await refused(backend.send([{ player: "inexact", attr: "win", ...fields }]), "invalid_request");
  }
  assert.equal((await veteran("inexact")).wins, 0);
});

test("a patch sets and removes a profile's fields", async () => {
  await backend.patchProfile("profiled", { platform: "ios", guild: "embers" });
  assert.deepEqual(await backend.patchProfile("profiled", { platform: undefined, guild: null }), { platform: "ios" });
});
