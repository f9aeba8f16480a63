import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";

import { PlayerClient, ServerClient, verifyWebhook } from "questd-client";

import { refused, setting } from "./fixture.js";

test("questd's webhook verifies, and a forged or replayed one does not", async (t) => {
  const secret = setting("REWARD_SECRET");
  const { hostname, port } = new URL(setting("WEBHOOK"));
  const receiver = createServer().listen(Number(port), hostname);
  t.after(() => receiver.close());
  const arrival = once(receiver, "request");

  const url = setting("PUSHER");
  await new ServerClient({ url }).send([{ player: "jörg", attr: "gold", delta: 2n ** 60n }]);
  const { grants } = await new PlayerClient({ url, player: "jörg" }).claim({ id: 4 }, { id: 1 });
  const [request, response] = (await arrival) as [IncomingMessage, ServerResponse];
  const { headers } = request;
  const body = await buffer(request);
  response.writeHead(200, { Connection: "close" }).end();

  assert.equal(grants[0]?.amount, 2n ** 53n + 1n);
  const delivery = { grants, messages: [], notices: [] };
  const otherSecret = `whsec_${btoa("another secret")}`;
  assert.deepEqual(await verifyWebhook(secret, headers, body), delivery);
  assert.deepEqual(await verifyWebhook(secret, new Headers(headers as Record<string, string>), String(body)), delivery);
  assert.deepEqual(await verifyWebhook(`${otherSecret} ${secret}`, headers, body), delivery);

  await refused(verifyWebhook(otherSecret, headers, body), "bad_signature");
  await refused(verifyWebhook(secret, headers, String(body).replace("dust", "gold")), "bad_signature");
  for (const name of ["webhook-id", "webhook-timestamp", "webhook-signature"]) {
    await refused(verifyWebhook(secret, { ...headers, [name]: "1" }, body), "bad_signature", /no signature/);
    await refused(verifyWebhook(secret, { ...headers, [name]: undefined }, body), "bad_signature", /missing/);
  }
  await assert.rejects(verifyWebhook("", headers, body), /secret is empty/);
  await assert.rejects(verifyWebhook("whsec_", headers, body), /not a key in base64/);
  await assert.rejects(verifyWebhook(secret, headers, delivery as never), /not parsed/);

  const later = Date.now() + 600_000;
  t.mock.method(Date, "now", () => later);
  await refused(verifyWebhook(secret, headers, body), "bad_signature", /timestamp/);
});

test("a secret without whsec_ is itself the key, and any one signature is enough", async () => {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const sign = (key: string): string => `v1,${createHmac("sha256", key).update(`7.${timestamp}.{}`).digest("base64")}`;
  const signature = `${sign("the old")} ${sign("the new")}`;
  const headers = { "webhook-id": "7", "webhook-timestamp": timestamp, "webhook-signature": signature };
  assert.deepEqual(await verifyWebhook("the new", headers, "{}"), { grants: [], messages: [], notices: [] });
});
