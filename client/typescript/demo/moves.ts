// The part that a real game keeps on its server, where players cannot make events up.

import type { GameEvent, ServerClient } from "questd-client";

import { find, h, icon, showFailure } from "./dom.js";
import type { Word } from "./words.js";

type Deed = Omit<GameEvent, "player">;

const maps = ["dunes", "ruins", "harbor"];

/** Signs the player in, and adds the buttons that play. */
export async function startPlaying(server: ServerClient, player: string): Promise<void> {
  const profile = await server.patchProfile(player, { platform: "pc", guild: "embers" });
  let level = Number(profile["level"] ?? 1);
  let battles = 0;

  async function send(...deeds: Deed[]): Promise<void> {
    const events = deeds.map((deed) => ({ player, ...deed }));
    find("#sent").textContent = events.map((event) => spaced(event)).join("\n\n");
    await Promise.all(events.map((event) => server.enqueue(event)));
  }

  function battle(result: string): Deed {
    return { attr: "battle", tags: { result, mode: "ranked", map: maps[battles++ % maps.length] } };
  }

  async function levelUp(): Promise<void> {
    level++;
    // The page has no database, so the profile keeps the level over a reload.
    await Promise.all([send({ attr: "level", value: level }), server.patchProfile(player, { level })]);
  }

  find("#moves").replaceChildren(
    move("win", "sword", () => send(battle("win"), { attr: "gold", delta: 250 })),
    move("lose", "shield", () => send(battle("loss"))),
    move("spend", "gold", () => send({ attr: "gold", delta: -250 })),
    move("train", "bolt", () => send({ attr: "xp", delta: 60 })),
    move("levelUp", "up", levelUp),
    move("buyPremium", "crown", () => send({ attr: "premium" }, { attr: "pay", delta: 999 })),
  );
  await send({ attr: "signup", id: "signup" }, { attr: "login" }, { attr: "level", value: level });
}

/** JSON on one line, with spaces at which it can wrap. */
function spaced(event: GameEvent): string {
  return JSON.stringify(event, undefined, 1).replaceAll(/\n */g, " ");
}

function move(word: Word, symbol: string, play: () => Promise<void>): HTMLElement {
  const button = h("button", {}, icon(symbol), h("span", { "data-word": word }));
  button.addEventListener("click", () => {
    play().catch(showFailure);
  });
  return button;
}
