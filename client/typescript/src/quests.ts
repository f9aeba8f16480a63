// What a live copy does to lists of quests. Nothing here changes its arguments.

import type { Badges, Lobby, Notice, Part, Quest, Task, Unmet } from "./types.js";

/** Applies an answer to `since` to the quests of the answer before. */
export function applyChanges(base: readonly Quest[], answer: Lobby): Quest[] {
  const quests = byId([...base, ...answer.quests]);
  for (const id of answer.hidden ?? []) quests.delete(id);
  return (answer.order ?? [...quests.keys()]).flatMap((id) => quests.get(id) ?? []);
}

/** Lays a notice in the progress view over quests. It passes over quests and tasks whose texts they lack. */
export function overlay(shown: readonly Quest[], notice: Notice): Quest[] {
  const fresh = byId(notice.quests ?? []);
  const hidden = new Set(notice.hidden);
  return shown
    .filter((quest) => !hidden.has(quest.id))
    .map((quest) => {
      const update = fresh.get(quest.id);
      return update === undefined ? quest : updateQuest(quest, update);
    });
}

/** Whether `overlay` would pass over any of a notice. */
export function hasUnknown(shown: readonly Quest[], notice: Notice): boolean {
  const known = byId(shown);
  return (notice.quests ?? []).some((quest) => {
    const tasks = byId(known.get(quest.id)?.tasks ?? []);
    return !known.has(quest.id) || quest.tasks.some((task) => !tasks.has(task.id));
  });
}

function updateQuest(old: Quest, fresh: Quest): Quest {
  const known = byId(old.tasks);
  const quest = withTexts(old, fresh);
  quest.tasks = fresh.tasks.flatMap((task) => {
    const oldTask = known.get(task.id);
    return oldTask === undefined ? [] : updateTask(oldTask, task);
  });
  if (fresh.locked_by) quest.locked_by = updateParts(old.locked_by, fresh.locked_by);
  return quest;
}

function updateTask(old: Task, fresh: Task): Task {
  const task = withTexts(old, fresh);
  if (fresh.parts) task.parts = updateParts(old.parts, fresh.parts);
  if (fresh.blocked_by) task.blocked_by = updateParts(old.blocked_by, fresh.blocked_by);
  return task;
}

/** Parts have no ids, so only a list of the same length can lend its texts. */
function updateParts<P extends Part | Unmet>(old: P[] | undefined, fresh: P[]): P[] {
  return fresh.map((part, place) => {
    const oldPart = old?.length === fresh.length ? old[place] : undefined;
    if (oldPart === undefined) return part;
    const updated = withTexts(oldPart, part);
    if (part.parts) updated.parts = updateParts(oldPart.parts, part.parts);
    return updated;
  });
}

/** The fields that the progress view leaves out. */
const texts = new Set(["name", "description", "class", "area", "model", "meta", "rewards", "options"]);

function withTexts<T extends object>(old: T, fresh: T): T {
  const kept = Object.entries(old).filter(([field]) => texts.has(field));
  return { ...Object.fromEntries(kept), ...fresh };
}

/** The first time after `afterMs` at which one of the quests changes by itself, or Infinity. */
export function nextDeadline(quests: readonly Quest[], afterMs: number): number {
  return quests
    .flatMap((quest) => [
      quest.starts_at,
      quest.resets_at,
      quest.ends_at,
      quest.claim_until,
      ...quest.tasks.flatMap((task) => [task.ends_at, task.opens_at]),
    ])
    .map((time) => (time === undefined ? Infinity : Date.parse(time)))
    .reduce((first, ms) => (ms > afterMs ? Math.min(first, ms) : first), Infinity);
}

/** Counts as the server's `badges` does. */
export function badgesOf(quests: readonly Quest[]): Badges {
  const owners = quests.flatMap((quest) => quest.tasks.filter((task) => task.can_claim === true).map(() => quest));
  return {
    claimable: owners.length,
    by_class: countEach(owners.flatMap((quest) => quest.class ?? [])),
    by_area: countEach(owners.flatMap((quest) => quest.area ?? [])),
  };
}

function countEach(names: string[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const name of names) counts.set(name, (counts.get(name) ?? 0) + 1);
  return Object.fromEntries(counts);
}

export function byId<T extends { id: number }>(items: readonly T[]): Map<number, T> {
  return new Map(items.map((item) => [item.id, item]));
}

/** Whether two JSON values are equal, in whatever order their fields are. */
export function same(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  const others = new Map<string, unknown>(Object.entries(b));
  const fields = Object.entries(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    fields.length === others.size &&
    fields.every(([name, value]) => same(value, others.get(name)))
  );
}
