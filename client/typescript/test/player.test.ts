import assert from "node:assert/strict";
import { test } from "node:test";

import { parseJson, stringifyJson } from "questd-client";

import { backend, caughtUp, control, newPlayer, play, refused, spy, taskOf, truth, until, watch } from "./fixture.js";

test("a claim whose answer is lost pays once, and still tells what it paid", async () => {
  const { sent, fetch } = spy();
  const client = newPlayer({ fetch });
  await play(client, "win", "win", "win");

  // With no run given, only the key keeps the second try from claiming the next tier.
  await control("lose-answer");
  const { grants } = await client.claim({ id: 3 }, { id: 1 });
  assert.deepEqual(
    sent.map(({ body, status }) => [body, status]),
    [
      ["{}", 200], // and then no body
      ["{}", 200],
    ],
  );
  assert.equal(grants.length, 1);
  assert.deepEqual(await backend.pendingGrants(client.player), grants);

  await backend.acknowledge(client.player, [grants[0]?.id ?? ""]);
  assert.deepEqual(await backend.pendingGrants(client.player), []);
});

test("a second tap does not claim the next tier", async () => {
  const client = newPlayer();
  await play(client, "win", "win");
  const seen = taskOf(await client.lobby(), 3, 1);
  await client.claim(...seen);
  await refused(client.claim(...seen), "wrong_state");
});

test("each request does its job, and the copy follows", async (t) => {
  const client = newPlayer();
  const lobby = await watch(t, client);
  await play(client, "win", "win", "win", "loss", { attr: "level", value: 5 });
  await caughtUp(client, lobby);

  const { grants } = await client.claim(...taskOf(lobby, 1, 2), "bow");
  assert.equal(grants[0]?.item, "bow");
  await client.accept(...taskOf(lobby, 2));
  assert.equal((await client.abandon(...taskOf(lobby, 2))).quest.tasks[0]?.state, "abandoned");
  const { quest } = await client.reroll(...taskOf(lobby, 6));
  assert.equal(quest.rerolls_left, 0);
  const tokens = await client.claimAll({ class: "pass" });
  assert.equal(tokens.map(({ item }) => item).join(), "token,token,token");
  assert.equal((await client.boxes())[0]?.amount, 10);
  assert.equal((await client.openBox("piggy"))[0]?.amount, 10);
  await caughtUp(client, lobby);
  assert.equal(lobby.badges.claimable, 1);
});

test("refusals have codes, and are not tried again", async () => {
  const { sent, fetch } = spy();
  const client = newPlayer({ fetch });
  await play(client, "win");
  await refused(client.claim({ id: 3 }, { id: 2 }), "condition_unmet");
  await refused(client.claim({ id: 99 }, { id: 1 }), "not_found");
  await refused(client.claimAll({ class: [] }), "invalid_request", /class is empty/);
  assert.equal(sent.length, 2);

  const { token } = await backend.playerToken("someone else");
  await refused(newPlayer({ token }).watch(), "forbidden");
  await refused(newPlayer({ token: () => "wrong" }).watch(), "unauthorized");
  await refused(newPlayer({ token: "two\nlines" }).watch(), "unauthorized");
  assert.throws(() => newPlayer({ player: ".." }), /player must be/);
  assert.throws(() => newPlayer({ url: "127.0.0.1:7480" }), /url must be/);
});

test("a client gives up on a server, or a backend, that does not answer", async (t) => {
  const impatient = { timeoutMs: 50, giveUpAfterMs: 0 };
  const token = (): Promise<string> => new Promise(() => {});
  await refused(newPlayer({ ...impatient, token }).lobby(), "unavailable", /could not get a token: no answer/);
  await control("offline");
  t.after(() => control("online"));
  await refused(newPlayer({ giveUpAfterMs: 300 }).watch(), "unavailable");
});

test("an expired token is replaced, once for all who wait, and the stream goes on", async (t) => {
  const player = "forgetful";
  let asked = 0;
  async function token(): Promise<string> {
    asked++;
    if (asked === 2) throw new Error("the backend is down");
    return (await backend.playerToken(player, { ttlSeconds: asked === 1 ? 2 : 900 })).token;
  }
  const client = newPlayer({ player, token });
  const lobby = await watch(t, client);
  await until("the stream to end with its token", () => asked > 1 || !lobby.connected);
  await Promise.all([client.badges(), client.lobby(), client.boxes()]);
  await until("the stream to open again", () => lobby.connected);
  await play(client, "win");
  await caughtUp(client, lobby);
  assert.equal(asked, 3);
});

test("2^53 + 1 stays exact in events, lobbies, notices and grants", async (t) => {
  const large = 2n ** 53n + 1n;
  const client = newPlayer();
  const lobby = await watch(t, client);
  assert.deepEqual(taskOf(lobby, 1)[0].meta, { icon: "sun", seed: large });
  let noticed: unknown;
  lobby.on("notice", ({ quests = [] }) => (noticed ??= quests.find(({ id }) => id === 4)?.tasks[0]?.progress));

  await play(client, { attr: "gold", delta: large });
  await until("the notice", () => noticed !== undefined);
  assert.equal(noticed, large);
  const [, task] = taskOf(await truth(client).lobby(), 4, 1);
  assert.deepEqual([task.progress, task.target], [large, large + 2n]);

  await play(client, { attr: "gold", delta: 2 });
  assert.equal((await client.claim({ id: 4 }, { id: 1 })).grants[0]?.amount, large);
});

test("only large whole numbers become bigints, and text stays text", () => {
  const value = { text: 'a "9007199254740993" \\', least: -(2n ** 63n), safe: 2 ** 53 - 1, part: 0.12345678901234566 };
  assert.deepEqual(parseJson(stringifyJson(value)), value);
  assert.deepEqual(parseJson('[9007199254740992,1e21,"9007199254740993"]'), [2n ** 53n, 1e21, "9007199254740993"]);
});
