// The game that `questd demo` serves at /play/. `?player=` and `?lang=` pick who plays, and in which language.

import { PlayerClient, ServerClient } from "questd-client";

import { find, h } from "./dom.js";
import { startPlaying } from "./moves.js";
import { Bag } from "./rewards.js";
import { QuestScreen } from "./screen.js";
import { say, translatePage } from "./words.js";

const address = new URL(location.href);
const url = new URL("..", address);
const player = address.searchParams.get("player") ?? "you";
const languageButtons = document.querySelectorAll<HTMLElement>("#languages button");

function setLanguage(lang: string): void {
  document.documentElement.lang = lang;
  for (const button of languageButtons) button.ariaPressed = String(button.lang === lang);
  translatePage();
}

function showConnection(connected: boolean): void {
  find("#connection").textContent = say(connected ? "live" : "connecting");
  find("#connection").classList.toggle("live", connected);
}

async function start(): Promise<void> {
  const server = new ServerClient({ url });
  const client = new PlayerClient({ url, player, lang: document.documentElement.lang });
  await startPlaying(server, player);
  const bag = new Bag();
  bag.add(await server.pendingGrants(player));
  const lobby = await client.watch();
  const screen = new QuestScreen({ client, lobby, bag });

  lobby.on("connected", showConnection);
  lobby.on("notice", (notice) => {
    bag.receive(notice.grants ?? []);
  });
  for (const button of languageButtons) {
    button.addEventListener("click", () => {
      address.searchParams.set("lang", button.lang);
      history.replaceState(null, "", address);
      client.lang = button.lang;
      setLanguage(button.lang);
      showConnection(lobby.connected);
      bag.draw();
      screen.redraw();
    });
  }
  translatePage();
  screen.redraw();
}

setLanguage((address.searchParams.get("lang") ?? navigator.language).startsWith("de") ? "de" : "en");
showConnection(false);
find("#player").textContent = player;
find("#console").setAttribute("href", `../#/player?${new URLSearchParams({ id: player }).toString()}`);
try {
  await start();
} catch (error) {
  find("main").replaceWith(h("p", { class: "broken", role: "alert" }, String(error)));
}
