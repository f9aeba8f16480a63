// The quest screen: tabs with red dots, and the quests of the open tab.

import type { Quest } from "questd-client";

import { type Game, questCard } from "./card.js";
import { find, h, onPress } from "./dom.js";
import { say, timeLeft } from "./words.js";

const tabs = ["daily", "pass", "story", "more"] as const;
type Tab = (typeof tabs)[number];

/** A class that has no tab of its own goes under "more". */
function tabOf(questClass: string | undefined): Tab {
  return tabs.find((tab) => tab === questClass) ?? "more";
}

export class QuestScreen {
  readonly #game: Game;
  #open: Tab = "daily";
  /** A quest is the same object until it changes, so its card need not be drawn again. */
  #cards = new WeakMap<Quest, HTMLElement>();

  constructor(game: Game) {
    this.#game = game;
    find("#tabs").replaceChildren(...tabs.map((tab) => this.#tabButton(tab)));
    onPress(find("#claim-all"), async () => {
      const classes = new Set(this.#quests().flatMap((quest) => quest.class ?? []));
      game.bag.receive(await game.client.claimAll({ class: [...classes] }));
    });
    game.lobby.on("change", () => {
      this.#draw();
    });
    setInterval(() => {
      this.#tick();
    }, 250);
  }

  /** Draws everything anew, as another language needs. */
  redraw(): void {
    this.#cards = new WeakMap();
    this.#draw();
  }

  #tabButton(tab: Tab): HTMLElement {
    const button = h("button", { id: `tab-${tab}`, role: "tab", "aria-controls": "panel" });
    button.addEventListener("click", () => {
      this.#show(tab);
    });
    button.addEventListener("keydown", (event) => {
      const place = tabs.indexOf(tab);
      const to = { ArrowLeft: place - 1, ArrowRight: (place + 1) % tabs.length, Home: 0, End: -1 }[event.key];
      if (to === undefined) return;
      event.preventDefault();
      this.#show(tabs.at(to) ?? tab);
    });
    return button;
  }

  #show(tab: Tab): void {
    this.#open = tab;
    this.#draw();
    find(`#tab-${tab}`).focus();
  }

  #quests(): Quest[] {
    return this.#game.lobby.quests.filter((quest) => tabOf(quest.class) === this.#open);
  }

  #claimable(tab: Tab): number {
    const counts = Object.entries(this.#game.lobby.badges.by_class);
    return counts.reduce((sum, [questClass, count]) => (tabOf(questClass) === tab ? sum + count : sum), 0);
  }

  #draw(): void {
    for (const tab of tabs) this.#drawTab(tab);
    const panel = find("#panel");
    panel.setAttribute("aria-labelledby", `tab-${this.#open}`);
    keepingFocus(panel, () => {
      const cards = this.#quests().map((quest) => this.#card(quest));
      replaceChanged(find("#quests"), cards);
      find("#claim-all").hidden = this.#claimable(this.#open) < 2;
    });
    this.#tick();
  }

  #drawTab(tab: Tab): void {
    const count = this.#claimable(tab);
    const button = find(`#tab-${tab}`);
    button.replaceChildren(say(tab), ...(count > 0 ? [h("span", { class: "dot" }, String(count))] : []));
    button.ariaLabel = count > 0 ? `${say(tab)}, ${count} ${say("toClaim")}` : null;
    button.ariaSelected = String(tab === this.#open);
    button.tabIndex = tab === this.#open ? 0 : -1;
  }

  #card(quest: Quest): HTMLElement {
    const card = this.#cards.get(quest) ?? questCard(this.#game, quest);
    this.#cards.set(quest, card);
    return card;
  }

  #tick(): void {
    for (const time of document.querySelectorAll("time")) {
      const text = timeLeft(this.#game.client.msUntil(time.dateTime));
      if (time.textContent !== text) time.textContent = text;
    }
  }
}

/** Leaves the children that stay in the document, so that a press on one of them is not lost. */
function replaceChanged(parent: HTMLElement, children: HTMLElement[]): void {
  const kept = new Set<Element>(children);
  for (const old of Array.from(parent.children)) {
    if (!kept.has(old)) old.remove();
  }
  for (const [place, child] of children.entries()) {
    const there = parent.children.item(place);
    if (there !== child) parent.insertBefore(child, there);
  }
}

/** If drawing takes away what had the focus, this gives it to the same button, the same task, or else the panel. */
function keepingFocus(panel: HTMLElement, draw: () => void): void {
  const focused = document.activeElement;
  const wasInside = focused !== null && panel.contains(focused);
  const taskId = focused?.closest(".task")?.id;
  draw();
  if (!wasInside || (focused.isConnected && !focused.hasAttribute("hidden"))) return;
  const task = taskId === undefined ? null : panel.querySelector<HTMLElement>(`#${taskId}`);
  const button = [...(task?.querySelectorAll("button") ?? [])].find((one) => one.ariaLabel === focused.ariaLabel);
  (button ?? task ?? panel).focus({ preventScroll: true });
}
