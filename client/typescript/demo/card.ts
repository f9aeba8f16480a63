// Draws one quest.

import type { LiveLobby, PlayerClient, Quest, Result, Task, Unmet } from "questd-client";

import { h, icon, onPress } from "./dom.js";
import { type Bag, itemIcon, rewardChip } from "./rewards.js";
import { digits, itemName, say, type Word } from "./words.js";

export interface Game {
  client: PlayerClient;
  lobby: LiveLobby;
  bag: Bag;
}

const tiersShown = 5;

export function questCard(game: Game, quest: Quest): HTMLElement {
  const rewards = (quest.rewards ?? []).map((reward) => rewardChip(reward));
  return h(
    "article",
    { id: `quest-${quest.id}` },
    h("div", { class: "heading" }, h("h2", {}, nameOf(quest)), questStatus(quest)),
    needs(game, quest, quest.locked_by),
    h("ul", {}, ...quest.tasks.map((task) => taskRow(game, quest, task))),
    rewards.length > 0 && h("p", { class: "rewards" }, h("span", { class: "note" }, say("forAll")), ...rewards),
  );
}

function questStatus(quest: Quest): HTMLElement | undefined {
  if (quest.state === "expired") return h("span", { class: "note" }, say("expired"));
  return (
    countdown("startsIn", quest.starts_at) ??
    countdown("resetsIn", quest.resets_at) ??
    countdown("endsIn", quest.ends_at)
  );
}

/** The screen fills in each `time` as the clock goes. */
function countdown(word: Word, time: string | undefined): HTMLElement | undefined {
  if (time === undefined) return undefined;
  return h("span", { class: "note" }, icon("clock"), say(word), " ", h("time", { datetime: time }));
}

function taskRow(game: Game, quest: Quest, task: Task): HTMLElement {
  const rewards = (task.rewards ?? []).map((reward) => rewardChip(reward));
  const goal = h(
    "div",
    { class: "goal" },
    h("h3", {}, nameOf(task)),
    progressBar(task),
    rewards.length > 0 && h("p", { class: "rewards" }, ...rewards),
    needs(game, quest, task.blocked_by),
    countdown("opensIn", task.opens_at) ?? countdown("endsIn", task.ends_at),
  );
  return h(
    "li",
    {
      id: `task-${quest.id}-${task.id}`,
      class: `task ${task.can_claim === true ? "ready" : task.state}`,
      tabindex: "-1",
    },
    goal,
    h("div", { class: "actions" }, ...actions(game, quest, task)),
    quest.class === "pass" && rewards.length > 0 && tiers(task),
  );
}

function progressBar({ progress, target }: Task): HTMLElement {
  const fill = h("div", {});
  fill.style.width = `${Math.min(100, (100 * Number(progress)) / Math.max(1, Number(target)))}%`;
  const count = h("span", { class: "count" }, `${digits(progress)} / ${digits(target)}`);
  return h("div", { class: "progress" }, h("div", { class: "bar" }, fill), count);
}

function actions({ client, bag }: Game, quest: Quest, task: Task): HTMLElement[] {
  function button(label: string, style: string, request: () => Promise<Result>): HTMLElement {
    return onPress(h("button", { class: style, "aria-label": `${label}: ${nameOf(task)}` }, label), async () => {
      const { grants } = await request();
      bag.receive(grants);
    });
  }

  switch (task.state) {
    case "available":
      return [button(say("accept"), "", () => client.accept(quest, task))];
    case "active":
      return (quest.rerolls_left ?? 0) > 0 ? [button(say("reroll"), "", () => client.reroll(quest, task))] : [];
    case "claimable":
      if (task.can_claim !== true) return [h("span", { class: "note" }, icon("lock"), say("locked"))];
      if (task.options === undefined) return [button(say("claim"), "claim", () => client.claim(quest, task))];
      return task.options.map(({ name }) => button(itemName(name), "claim", () => client.claim(quest, task, name)));
    case "done":
      return [h("span", { class: "note done" }, icon("check"), say("done"))];
    case "locked":
    case "abandoned":
    case "expired":
      break;
  }
  return [h("span", { class: "note" }, say(task.state))];
}

/** A track of a pass is a task that loops, so its run is the tier. */
function tiers(task: Task): HTMLElement {
  const first = Math.max(1, task.run - (task.state === "done" ? tiersShown - 1 : 2));
  const tiles = Array.from({ length: tiersShown }, (_, place) => {
    const tier = first + place;
    const paid = tier < task.run || task.state === "done";
    const symbol = paid ? icon("check") : itemIcon(task.rewards?.[0]?.item);
    return h("li", { "aria-current": tier === task.run ? "step" : undefined }, symbol, `${say("tier")} ${tier}`);
  });
  return h("ol", { class: "tiers" }, ...tiles);
}

/** Says what stands in the way of an unlock or a claim. */
function needs({ lobby }: Game, quest: Quest, unmet: Unmet[] | undefined): HTMLElement | undefined {
  function describe(part: Unmet): string {
    if (part.name !== undefined) return part.name;
    if (part.parts !== undefined) {
      const parts = part.parts.map((inner) => describe(inner)).join(part.kind === "any" ? ` ${say("or")} ` : ", ");
      return part.kind === "not" ? `${say("not")} ${parts}` : parts;
    }
    const quests = lobby.quests.filter(({ id }) => part.quests?.includes(id) === true);
    const tasks = quest.tasks.filter(({ id }) => part.tasks?.includes(id) === true);
    const names = [...quests, ...tasks].map((named) => nameOf(named));
    if (names.length === 0) return `${part.attr ?? part.kind} ${digits(part.progress)} / ${digits(part.target)}`;
    return names.join(Number(part.target) - Number(part.progress) < names.length ? ` ${say("or")} ` : ", ");
  }

  if (unmet === undefined) return undefined;
  return h("p", { class: "note" }, icon("lock"), `${say("needs")} ${unmet.map((part) => describe(part)).join(", ")}`);
}

function nameOf({ id, name }: Quest | Task): string {
  return name ?? `#${id}`;
}
